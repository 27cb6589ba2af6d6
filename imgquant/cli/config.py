"""`imgquant.toml`: the options of `imgquant compress` for a project, with rules by path."""

import os
from collections.abc import Mapping
from typing import Any
lazy import difflib
lazy import tomllib

from imgquant.batch.api.compress import IMAGE_OPTION_NAMES, compress_files
from imgquant.batch.options import BatchOptions
from imgquant.batch.rules import MATCH_KEY, is_pattern_list, merge_arguments, parse_rules
from imgquant.codecs.registry import get_path_format
from imgquant.errors import ImgquantError, OptionError
from imgquant.storage import read_bytes
from imgquant.text import decode_text
lazy from imgquant.compression.variants import resolve_variant_options

CONFIG_NAME = "imgquant.toml"
RULES_KEY = "rules"
PATTERN_OPTION_NAMES = ("include", "exclude")
TABLE_OPTION_NAMES = (*IMAGE_OPTION_NAMES, *PATTERN_OPTION_NAMES, "shared_palette", "copy_others", "jobs")
DEFAULTS: Mapping[str, Any] = compress_files.__kwdefaults__ or {}
# Lets a value be validated alone, although another table or the command line may supply what it depends on.
COMPANION_ARGUMENTS = frozendict(fit=frozendict(resize=(1, 1)))


def find_config(config: str | None, no_config: bool) -> str | None:
    """Return the path of the configuration file that `--config` and `--no-config` select, if there is one."""
    if config is not None and no_config:
        raise OptionError(f"config={config!r} conflicts with --no-config; drop one")
    if config is None and not no_config and os.path.exists(CONFIG_NAME):
        return CONFIG_NAME
    return config


def apply_config(path: str, given_arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Combine a configuration file with the command line, which takes precedence.

    Parameters
    ----------
    path : str
        The TOML file.
    given_arguments : mapping
        The keyword arguments of `compress_files` that the command line gave explicitly.

    Returns
    -------
    dict
        The keyword arguments of `compress_files`.

    Raises
    ------
    OptionError
        If the file cannot be read, or has an invalid key or value.
    """
    try:
        table, rules = _read_config(path)
    except ImgquantError as error:
        raise OptionError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None

    overrides = dict(given_arguments)
    output_format = get_path_format(overrides.get("output") or "")
    if output_format and any("format" in layer for layer in [table, *rules]):
        overrides.setdefault("format", output_format)
    arguments = merge_arguments(table, overrides)
    if rules:
        final_rule = {name: value for name, value in overrides.items() if name in IMAGE_OPTION_NAMES}
        arguments[RULES_KEY] = [*rules, {MATCH_KEY: "*", **final_rule}]
    if any(name in table and name not in overrides for name in PATTERN_OPTION_NAMES):
        # A hook names files, and not their directory, so that a pattern such as "vendor" needs the whole path.
        arguments["pattern_root"] = os.curdir
    return arguments


def _read_config(path: str) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Return the validated options of the `[compress]` table, and its rules."""
    try:
        document = tomllib.loads(decode_text(read_bytes(path)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise OptionError(f"{error}; correct the TOML syntax") from None
    table = document.pop("compress", {})
    for key in document:
        raise OptionError(f"the key {key!r} is unknown; put options under [compress], or [[compress.rules]]")
    if not isinstance(table, dict):
        raise OptionError(f"compress={table!r} must be a table; write it as [compress]")
    rules = table.pop(RULES_KEY, [])
    if not isinstance(rules, list) or not all(isinstance(rule, dict) for rule in rules):
        raise OptionError("rules must be an array of tables; start each rule with [[compress.rules]]")

    directory = os.path.dirname(path)
    parsed_rules = [
        _parse_table(rule, f"rule {number}", (MATCH_KEY, *IMAGE_OPTION_NAMES), directory)
        for number, rule in enumerate(rules, 1)
    ]
    parse_rules(parsed_rules, IMAGE_OPTION_NAMES)
    return _parse_table(table, "[compress]", TABLE_OPTION_NAMES, directory), parsed_rules


def _parse_table(table: Mapping[str, Any], label: str, keys: tuple[str, ...], directory: str) -> dict[str, Any]:
    """Validate each key and value of one table, whether or not an input will use it."""
    arguments = {}
    try:
        for key, value in table.items():
            _check_key(key, keys)
            arguments[key] = value if key == MATCH_KEY else _parse_value(key, value, directory)
    except ImgquantError as error:
        raise OptionError(f"{label}: {error}") from None
    return arguments


def _check_key(key: str, keys: tuple[str, ...]) -> None:
    if key in keys:
        return
    if key in TABLE_OPTION_NAMES:
        raise OptionError(f"{key!r} applies to the whole run; move it under [compress], above the rules")
    if key == "output" or (key in DEFAULTS and key != RULES_KEY):
        raise OptionError(f"{key!r} cannot be set in a configuration file; give it on the command line")
    suggestions = difflib.get_close_matches(key, keys, n=1) or keys
    raise OptionError(f"the key {key!r} is unknown; use {' or '.join(suggestions)}")


def _parse_value(key: str, value: Any, directory: str) -> Any:
    """Return the keyword argument for a TOML value. TOML has no null, so `false` stands for an option's default."""
    default = DEFAULTS[key]
    if isinstance(default, bool):
        if not isinstance(value, bool):
            raise OptionError(f"{key}={value!r} must be true or false")
        return value
    if value is False:
        return default
    if key == "palette" and isinstance(value, str) and os.path.isfile(os.path.join(directory, value)):
        value = os.path.join(directory, value)
    _check_value(key, value)
    return value


def _check_value(key: str, value: Any) -> None:
    if key in (*PATTERN_OPTION_NAMES, "pin", "palette", "background") and not is_pattern_list(value):
        raise OptionError(f"{key}={value!r} must be a string, or an array of strings")
    if key == "jobs":
        BatchOptions(jobs=value)
    elif key in IMAGE_OPTION_NAMES and key != "palette":  # How a palette is loaded depends on `k`.
        resolve_variant_options({key: value, **COMPANION_ARGUMENTS.get(key, {})})
