"""`imgquant.toml`, `--config` and `--no-config`."""

import inspect
import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

import imgquant
from imgquant.cli.commands.compress import COMMAND_PARAMETER_NAMES, compress
from tests.helpers import encode_image, make_photo, run_cli, run_cli_error

CONFIG = """
[compress]
k = 16

[[compress.rules]]
match = "assets/icons"
k = 8

[[compress.rules]]
match = ["small-*", "tiny-*"]
k = 4
"""


@pytest.fixture(autouse=True)
def write_project(change_to_temporary_directory):
    Path("assets/icons").mkdir(parents=True)
    for name in ("a.png", "icons/b.png", "icons/small-c.png"):
        Path("assets", name).write_bytes(encode_image(make_photo((48, 32))))
    Path("imgquant.toml").write_text(CONFIG)


@pytest.fixture
def get_field(invoke_app):
    """Return a function that compresses `assets/`, and returns one JSON field for each input."""

    def compress_assets(field, *options):
        text = invoke_app("compress", "assets", "-o", "out", "--json", "--jobs", 1, *options)
        return [json.loads(line)[field] for line in text.splitlines()]

    return compress_assets


def test_later_rules_take_precedence(get_field):
    assert get_field("colors") == [16, 8, 4]


def test_command_line_takes_precedence_over_rules(get_field):
    assert get_field("colors", "-k", 2) == [2, 2, 2]


def test_default_value_on_the_command_line_takes_precedence(get_field):
    Path("imgquant.toml").write_text('[compress]\nresize = "16x16"\nfit = "cover"')
    assert get_field("output_height", "--fit", "contain") == [11] * 3


def test_option_displaces_a_conflicting_one_of_an_earlier_layer(get_field):
    Path("imgquant.toml").write_text('[compress]\nquality = 50\n[[compress.rules]]\nmatch = "icons"\nlossless = true')
    assert get_field("exact") == [False, True, True]


def test_false_restores_a_default(get_field):
    Path("imgquant.toml").write_text('[compress]\nresize = 24\n[[compress.rules]]\nmatch = "icons"\nresize = false')
    assert get_field("output_width") == [24, 48, 48]


def test_output_extension_takes_precedence_over_the_format(invoke_app):
    Path("imgquant.toml").write_text('[compress]\nformat = "avif,webp"')
    invoke_app("compress", "assets/a.png", "-o", "a.gif")
    assert Image.open("a.gif").format == "GIF"


def test_no_config_ignores_the_file(get_field):
    assert get_field("colors", "--no-config", "--lossless") == [None] * 3


def test_library_ignores_the_file():
    [result] = imgquant.compress_files("assets/a.png", "a.png", min_quality=0).run()
    assert result.details["colors"] > 16


def test_palette_path_is_relative_to_the_file(get_field):
    Path("settings").mkdir()
    Path("settings/brand.hex").write_text("000000\nffffff\n")
    Path("settings/other.toml").write_text('[compress]\npalette = "brand.hex"')
    assert get_field("colors", "--config", "settings/other.toml") == [2, 2, 2]


def test_changed_rule_invalidates_the_inputs_that_it_matches(get_field):
    get_field("status")
    Path("imgquant.toml").write_text(CONFIG.replace("k = 8", "k = 6"))
    assert get_field("status", "--update") == ["skipped", "written", "skipped"]


def test_hook_that_names_files_agrees_with_a_check_of_the_directory():
    shutil.copytree("assets/icons", "assets/vendor")
    Path("imgquant.toml").write_text(CONFIG.replace("k = 16", 'k = 16\nexclude = ["assets/vendor"]'))
    run_cli("compress", "--in-place", "--quiet", *Path("assets").rglob("*.png"))
    assert len(Image.open("assets/icons/b.png").getcolors()) == 8
    assert Image.open("assets/vendor/b.png").mode == "RGB"
    assert "3 kept, 2 excluded" in run_cli("compress", "assets", "--check").out


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("[compress]\nqualty = 80", "'qualty' is unknown; use quality"),
        ("[compress]\nmax-size = 80", "use max_size"),
        ("[compress]\nquality = 200", "quality=200"),
        ('[compress]\nquality = "high"', "quality='high'"),
        ('[compress]\nhard_alpha = "no"', "hard_alpha='no'"),
        ("[compress]\nexclude = 3", "exclude=3"),
        ("[compress]\npin = [1]", r"pin=\[1\]"),
        ("[compress]\njobs = 0", "jobs=0"),
        ("[compress]\neffort = [1]", "effort="),
        ("[compress]\nin_place = true", "'in_place' cannot be set"),
        ("[compress]\nforce = true", "'force' cannot be set"),
        ('[compress]\noutput = "dist"', "'output' cannot be set"),
        ('[compress]\nscheduler = "name"', "'scheduler' cannot be set"),
        ("quality = 80", r"'quality' is unknown; put options under \[compress\]"),
        ('[compress.rules]\nmatch = "a"', "array of tables"),
        ("[[compress.rules]]\nk = 8", "rule 1: match=None"),
        ('[[compress.rules]]\nmatch = "unused"\nk = 0', "rule 1: k=0"),
        ('[[compress.rules]]\nmatch = "a"\njobs = 1', "whole run"),
        ("[compress]\nk = = 8", "line 2"),
    ],
)
def test_invalid_file_is_an_error_that_names_the_key(get_field, text, expected_message):
    Path("imgquant.toml").write_text(text)
    with pytest.raises(imgquant.OptionError, match=f"^imgquant.toml: .*{expected_message}"):
        get_field("status")


@pytest.mark.parametrize("options", [("--config", "missing.toml"), ("--config", "missing.toml", "--no-config")])
def test_unusable_config_option_is_a_usage_error(options):
    assert "missing.toml" in run_cli_error("compress", "assets", *options, code=2)


def test_command_shows_the_defaults_of_the_library():
    library_parameters = inspect.signature(imgquant.compress_files).parameters
    parameters = inspect.signature(compress).parameters
    names = parameters.keys() - COMMAND_PARAMETER_NAMES - {"context"}
    expected = {name: library_parameters[name].default or None for name in names}
    assert {name: parameters[name].default or None for name in names} == expected
