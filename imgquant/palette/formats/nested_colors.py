"""Flattening nested JSON objects of named colors: design tokens, Tailwind themes, or a mixture of both."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from imgquant.palette.formats import design_tokens, tailwind
from imgquant.palette.formats.css_color import has_color_syntax

COLOR_SECTION_KEYS = ("color", "colors")
# At the top level, these are not part of a color's name.
CONTAINER_KEYS = (*COLOR_SECTION_KEYS, *tailwind.THEME_KEYS, *design_tokens.RESOLVER_KEYS)
GROUP_DEFAULT_KEYS = (tailwind.DEFAULT_SHADE_KEY, design_tokens.ROOT_TOKEN_KEY)


class NestedColor(NamedTuple):
    """A value that is meant as a color."""

    name: str  # Its keys, joined with hyphens.
    value: Any  # A string, a list of channels, a color record, or the value of a token.
    is_incidental: bool = False  # Whether it is neither a token nor in a section of colors.


class Context(NamedTuple):
    """What a JSON value inherits from its ancestors."""

    path: tuple[str, ...]  # The parts of its name.
    token_type: Any  # The "$type" of the nearest typed ancestor.
    expects_colors: bool  # If false, only tokens and strings with color syntax are colors.


def iterate_nested_colors(document: dict[str, Any]) -> Iterator[NestedColor]:
    """Yield the colors of a JSON object in document order."""
    has_other_settings = any(isinstance(document.get(key), dict | list) for key in CONTAINER_KEYS)
    expects_colors = not has_other_settings and not contains_token(document)
    return _iterate_group(document, Context((), None, expects_colors))


def _iterate_group(group: dict[str, Any], context: Context) -> Iterator[NestedColor]:
    """Yield the colors of each member of an object."""
    token_type = group.get("$type", context.token_type)
    for key, node in group.items():
        if design_tokens.is_group_property(key, node):
            continue
        is_structural = key in GROUP_DEFAULT_KEYS or (not context.path and key in CONTAINER_KEYS)
        path = context.path if is_structural else (*context.path, key)
        is_color_section = key in COLOR_SECTION_KEYS and isinstance(node, dict | list)
        yield from _iterate_node(node, Context(path, token_type, context.expects_colors or is_color_section))


def _iterate_node(node: Any, context: Context) -> Iterator[NestedColor]:
    """Yield the colors of a token, a group, a list or a single value."""
    name = "-".join(context.path)
    if design_tokens.is_token(node):
        for value in design_tokens.get_token_colors(node, context.token_type):
            if not tailwind.is_non_color_keyword(value):
                yield NestedColor(name, value)
    elif isinstance(node, dict) and not _is_color_record(node):
        yield from _iterate_group(node, context)
    elif isinstance(node, list) and not _is_channel_list(node):
        for index, item in enumerate(node):
            item_path = (*context.path, str(index)) if context.path else ()
            yield from _iterate_node(item, context._replace(path=item_path))
    elif context.expects_colors:
        if not tailwind.is_non_color_keyword(node):
            yield NestedColor(name, node)
    elif isinstance(node, dict) or (isinstance(node, str) and has_color_syntax(node)):
        yield NestedColor(name, node, is_incidental=True)


def contains_token(node: Any) -> bool:
    """Return whether a JSON value is a design token, or an object with one at any depth."""
    return isinstance(node, dict) and (design_tokens.is_token(node) or any(map(contains_token, node.values())))


def _is_channel_list(items: list[Any]) -> bool:
    """Return whether a list holds the numbers of one color, as opposed to several colors."""
    return any(isinstance(item, int | float) for item in items)


def _is_color_record(node: dict[str, Any]) -> bool:
    """Return whether an object describes one color, by "hex", by "rgb", or by "r", "g" and "b"."""
    has_value = any(key.lower() in ("hex", "rgb") and not design_tokens.is_token(value) for key, value in node.items())
    return has_value or (node.keys() >= {"r", "g", "b"} and not design_tokens.is_token(node["r"]))
