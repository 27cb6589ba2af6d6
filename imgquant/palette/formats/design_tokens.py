"""W3C design tokens (.tokens.json).

This module writes token files and interprets single tokens. `nested_colors` traverses the groups of a file.
"""

import json
from typing import Any
lazy from urllib.parse import unquote

from imgquant.palette.data import PaletteData
from imgquant.palette.formats.css_color import has_color_syntax
from imgquant.palette.swatch import OPAQUE_ALPHA, Swatch, quote_excerpt
lazy from imgquant.palette.formats.variable_names import assign_variable_names

ROOT_TOKEN_KEY = "$root"  # The token that has its group's name.
RESOLVER_KEYS = ("resolutionOrder", "sets", "sources")  # A resolver document has its tokens under these.
LEGACY_GROUP_PROPERTIES = ("type", "description", "comment")  # The earlier syntax has no "$" before these.
REFERENCE_KEY = "$ref"
MAX_REFERENCE_CHAIN = 16  # Ends a cycle of references.
COMPONENT_DECIMALS = 4  # Enough to recover every 8-bit level.
CSS_FUNCTION_SPACES = ("hsl", "hwb", "lab", "lch", "oklab", "oklch")  # CSS writes any other space with color().


def write_tokens(palette: PaletteData, *, ramps: bool = False) -> bytes:
    """Write a group named "color", with one token for each variable and one alias for each role."""
    variables = assign_variable_names(palette, ramps=ramps)
    tokens: dict[str, Any] = {}
    for name, color in variables.colors.items():
        tokens[name] = {"$type": "color", "$value": _encode_color_value(color)}
    for role, name in variables.role_aliases.items():
        tokens[role] = {"$type": "color", "$value": f"{{color.{name}}}"}
    return (json.dumps({"color": tokens}, indent=2) + "\n").encode()


def is_group_property(key: str, value: Any) -> bool:
    """Return whether `key` is a property of a group, such as "$description", and not one of its members."""
    if key in LEGACY_GROUP_PROPERTIES:
        return isinstance(value, str) and not has_color_syntax(value)
    return key.startswith("$") and key != ROOT_TOKEN_KEY


def is_token(node: Any) -> bool:
    """Return whether a JSON value is a token, in the current syntax or in the earlier one without "$"."""
    return isinstance(node, dict) and ("$value" in node or "value" in node)


def get_token_colors(token: dict[str, Any], inherited_type: Any) -> list[Any]:
    """Return a list with the token's color value, which is empty for an alias or a token of another type."""
    token_type = token.get("$type", token.get("type", inherited_type))
    value = token.get("$value", token.get("value"))
    has_color_space = isinstance(value, dict) and "colorSpace" in value
    if not (token_type == "color" or has_color_space or has_color_syntax(str(value))):
        return []
    is_alias = REFERENCE_KEY in value if isinstance(value, dict) else str(value).startswith("{")
    return [] if is_alias else [value]


def has_components(value: Any) -> bool:
    """Return whether a token's value is an object with a color space and components."""
    return isinstance(value, dict) and "components" in value


def format_css_color(value: dict[str, Any], document: dict[str, Any]) -> str:
    """Convert a token's color space, components and alpha to a CSS color function.

    `document` is the target of references. Raise ValueError for an invalid reference or number of components.
    """
    color_space = str(_resolve_reference(value.get("colorSpace"), document))
    components = _resolve_reference(value["components"], document)
    if not isinstance(components, list) or len(components) != 3:
        raise ValueError(f"components={quote_excerpt(json.dumps(components))} is not a colour; give three numbers")
    # In hsl() and hwb(), a number means the same as a percentage, so every component is written as it is.
    channels = " ".join(_format_component(component, document) for component in components)
    arguments = f"{channels} / {_format_component(value.get('alpha', 1), document)}"
    if color_space in CSS_FUNCTION_SPACES:
        return f"{color_space}({arguments})"
    return f"color({color_space} {arguments})"


def _encode_color_value(color: Swatch) -> dict[str, Any]:
    """Return the "$value" of a color token."""
    components = [round(level / 255, COMPONENT_DECIMALS) for level in color.rgb]
    value: dict[str, Any] = {"colorSpace": "srgb", "components": components}
    if color.alpha < OPAQUE_ALPHA:
        value["alpha"] = round(color.alpha / 255, COMPONENT_DECIMALS)
    value["hex"] = color.hex
    return value


def _format_component(component: Any, document: dict[str, Any]) -> str:
    """Return a number, "none" or a reference to one of them as CSS."""
    component = _resolve_reference(component, document)
    # A null component must fail to parse. Python's "None" would be read as the CSS keyword "none", which means 0.
    return "null" if component is None else str(component)


def _resolve_reference(node: Any, document: dict[str, Any]) -> Any:
    """Return the value to which {"$ref": pointer} refers, or any other node unchanged."""
    for _ in range(MAX_REFERENCE_CHAIN):
        if not isinstance(node, dict) or REFERENCE_KEY not in node:
            return node
        node = _follow_pointer(str(node[REFERENCE_KEY]), document)
    raise ValueError(f"over {MAX_REFERENCE_CHAIN} references follow each other; look for a cycle")


def _follow_pointer(pointer: str, document: dict[str, Any]) -> Any:
    """Return the value at a JSON pointer such as "#/blue/$value/components/0" (RFC 6901)."""
    node: Any = {"#": document}
    try:
        for part in pointer.split("/"):
            key = unquote(part).replace("~1", "/").replace("~0", "~")
            node = node[int(key) if isinstance(node, list) else key]
    except LookupError, TypeError, ValueError:
        raise ValueError(f"$ref={quote_excerpt(pointer)} is not in this file; correct it") from None
    return node
