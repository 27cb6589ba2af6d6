"""Rules that change the options of `compress` for the inputs whose path matches a pattern."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from imgquant.batch.patterns import normalize_patterns
from imgquant.errors import OptionError

MATCH_KEY = "match"
# An option resets these options of an earlier layer, with which it would conflict, to the given values.
DISPLACED_OPTIONS: Mapping[str, Mapping[str, object]] = frozendict(
    lossless=frozendict(quality=None, max_size=None, k=None, palette=None, pin=()),
    quality=frozendict(lossless=False),
    max_size=frozendict(lossless=False),
    k=frozendict(lossless=False),
    palette=frozendict(lossless=False),
    widths=frozendict(resize=None, fit="contain"),
    resize=frozendict(widths=None),
)


class Rule(NamedTuple):
    """Normalized patterns, and the keyword arguments for the inputs that match one of them."""

    patterns: list[str]
    arguments: dict[str, Any]


def parse_rules(rules: Sequence[Mapping[str, Any]], option_names: Collection[str]) -> list[Rule]:
    """Separate the patterns of each rule from its options.

    Raises
    ------
    OptionError
        If a rule has no valid "match", or has a key that is not among `option_names`.
    """
    return [_parse_rule(rule, f"rule {number}", option_names) for number, rule in enumerate(rules, 1)]


def _parse_rule(rule: Mapping[str, Any], label: str, option_names: Collection[str]) -> Rule:
    match = rule.get(MATCH_KEY)
    if not match or not is_pattern_list(match):
        raise OptionError(f'{label}: match={match!r} must be a pattern such as "icons/*.png", or a list of patterns')
    arguments = {name: value for name, value in rule.items() if name != MATCH_KEY}
    for name in arguments:
        if name not in option_names:
            raise OptionError(f"{label}: {name!r} is not an option of a rule; use one of {', '.join(option_names)}")
    return Rule(normalize_patterns(match), arguments)


def is_pattern_list(value: object) -> bool:
    """Return whether `value` is a string, or a sequence of strings."""
    return isinstance(value, Sequence) and all(isinstance(item, str) for item in value)


def merge_arguments(earlier: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `earlier` keyword arguments overridden by the `later` ones, and without those that conflict."""
    merged = dict(earlier)
    for name, value in later.items():
        if value:
            merged |= DISPLACED_OPTIONS.get(name, {})
    return merged | dict(later)
