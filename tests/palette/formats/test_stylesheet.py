"""Tests of `imgquant.palette.formats.stylesheet`."""

import pytest

import imgquant
from tests.palette.helpers import NAMED_PALETTE, THEME_COLORS, get_named_colors, read_text


@pytest.mark.parametrize(
    ("format_name", "text"),
    [
        (
            "css",
            ":root{/* --old: #000; */--brand-500:hsl(0 100% 50%);--gap:4px;"
            "--link:var(--brand-500);--sea:rgb(0, 0, 255)}",
        ),
        ("css", ".a {\n  --brand-500: oklch(62.796% 0.25768 29.23);\n  --sea: 240 100% 50%;\n}"),
        ("css", ".a { --brand-500: 255, 0, 0; --flex: 1 1 0; --sea: 0 0 255 }"),
        ("scss", "// $old: #000;\n$brand-500: red !default;\n$sea: #00F;\n$gap: 4px;"),
    ],
)
def test_only_color_variables_are_read(format_name, text):
    assert get_named_colors(read_text(text, format_name)) == THEME_COLORS


def test_names_are_reduced_to_identifiers():
    assert NAMED_PALETTE.to_bytes("css").decode().splitlines()[:4] == [
        ":root {",
        "  --sky-light-é: #1a73e8;",
        "  --1-1: #00000100;",
        "  --text-b: #1a73e880;",
    ]


def test_scss_variable_does_not_start_with_a_digit():
    assert b"$color-1-1: #00000100;" in NAMED_PALETTE.to_bytes("scss")


def test_duplicate_names_are_numbered():
    palette = read_text(imgquant.load_palette("f00,f00,f00").to_bytes("css").decode(), "css")
    assert [color.name for color in palette.colors] == ["red", "red-2", "red-3"]


def test_prefix_is_not_added_twice():
    palette = read_text("$brand-sea: #00f;", "scss")
    assert b"--brand-sea: #0000ff" in palette.to_bytes("css", "brand")


@pytest.mark.parametrize(
    "text",
    [
        "@theme default { --font: 'a;b', serif; --brand-500:\n #f00; @keyframes a { to { top: 0 } } --sea: blue }",
        ":root { --brand-500: #0f0; --brand-500: #f00 !important; --brand-500: #ff0; --sea: blue }",
        ":root { --hue: 240; --brand-500: #f00; } a { --sea: hsl(var(--hue) 100% 50%) } .dark { --hue: 10 }",
        ":root { --hue: 0; --brand-500: #f00; } .cool { --hue: 240; --sea: hsl(var(--hue) 100% 50%) }",
        ":root { --brand-500: 0 100% 50%; --alias: hsl(var(--brand-500)); --sea: var(--undefined, #00f) }",
        ":root { --text: '--old: #000;'; --icon: url(//example.org/a.png); --brand-500: #f00; --sea: #00f }",
        "$brand-500: #f00; // it's (not closed {\n$brand-500: #0f0 !default;\n$sea: #00f;",
        "$brand-500: #f00\r$sea: #00f\r",
        "$brand-500: #f00; $level: 255; $sea: rgb(0, 0, $level); $level: 0; :root { --alias: #{$sea}; }",
        '$brand: ("500": #f00, gap: 4px) !default; $sea: #00f; @mixin a($color: #123) { color: $color }',
        '@use "library" with ($brand-500: #f00, $sea: #00f);',
    ],
)
def test_variables_are_resolved(text):
    palette = read_text(text, "scss")
    assert get_named_colors(palette) == THEME_COLORS
    assert palette.notes == ()


@pytest.mark.parametrize(
    "value",
    ["#ggg", "rgb(1 2)", "#{$undefined}", "hsl(var(--undefined))", "rgb(var(--bad))", "color.scale(red, $red: 1%)"],
)
def test_unreadable_color_is_left_out_with_a_note(value):
    palette = read_text(f"a {{ --brand-500: #f00;\n--bad: {value};\n--sea: #00f; --worse: #1 }}", "scss")
    assert get_named_colors(palette) == THEME_COLORS
    [note] = palette.notes
    assert note.startswith("left out 2 unreadable colours, starting at line 2: ")


def test_file_with_only_unreadable_colors_is_rejected_with_the_line():
    with pytest.raises(imgquant.InputError, match="line 2: '#ggg' is not a colour"):
        read_text("a {\n--bad: #ggg }", "css")


def test_exponential_expansion_is_stopped():
    doublings = "".join(f"--v{index + 1}: var(--v{index}) var(--v{index});" for index in range(60))
    palette = read_text(f"a {{ --sea: #00f; --v0: 1; {doublings} --bad: rgb(var(--v60)) }}", "css")
    assert "look for a cycle" in palette.notes[0]


@pytest.mark.parametrize("opening", ["a {", "rgb(", "["])
def test_deep_nesting_is_rejected(opening):
    with pytest.raises(imgquant.InputError, match="limit of 64 levels"):
        read_text("--a:" + opening * 2000, "css")
