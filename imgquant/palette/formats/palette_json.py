"""JSON palettes: imgquant's native format, lists of colors, and nested objects of named colors."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from imgquant.errors import InputError
from imgquant.palette.data import PaletteData
from imgquant.palette.formats.common import NESTING_ERROR, check_nesting_depth
from imgquant.palette.formats.saved_classes import add_class_fields, read_class_parameters, requires_version_3
from imgquant.text import decode_text, split_lines
lazy from imgquant.palette.formats.json_theme import is_json_theme, read_json_theme
lazy from imgquant.palette.formats.records import parse_color_list

FORMAT_IDENTIFIER = "imgquant-palette"
CURRENT_VERSION = 3
COMPATIBLE_VERSION = 2  # Written wherever it holds the palette, so that older releases read the file.
READABLE_VERSIONS = (1, 2, 3, "1", "2", "3")


def read_json(data: bytes) -> PaletteData:
    """Read a native palette, a list of colors, design tokens or a Tailwind theme."""
    document = _parse_json(data)
    if isinstance(document, list):
        document = {"colors": document}
    if not isinstance(document, dict):
        raise InputError('line 1: expected a list of colours, such as ["#1a73e8"]')
    is_native = document.get("format") == FORMAT_IDENTIFIER
    if is_native and document.get("version") not in READABLE_VERSIONS:
        raise InputError(
            f"the palette has version={document.get('version')!r}, and the newest supported version is "
            f"{CURRENT_VERSION}; upgrade imgquant"
        )
    if is_native and not isinstance(document.get("colors"), list):
        raise InputError("the palette has no list under the key 'colors'; save it again")
    if not is_native and is_json_theme(document):
        return read_json_theme(document)
    colors = parse_color_list(document["colors"], is_native=is_native)
    class_parameters = read_class_parameters(document, is_native=is_native)
    palette = PaletteData(colors, str(document.get("name") or ""), class_parameters=class_parameters)
    return _restore_dominant_role(palette, document.get("roles")) if is_native else palette


def write_json(palette: PaletteData, *, ramps: bool = False) -> bytes:
    """Write the native format, with the colors and roles of `PaletteData.to_dict`."""
    return _encode_document(palette, palette.to_dict(ramps=ramps))


def write_minimal_json(palette: PaletteData) -> bytes:
    """Write the native format without color names or roles, so that no descriptive name is read back as stored."""
    color_records = [{"hex": color.css, "share": color.share} for color in palette.colors]
    return _encode_document(palette, {"colors": color_records})


def _parse_json(data: bytes) -> Any:
    """Parse JSON, and check its depth so that it can be traversed recursively."""
    text = "\n".join(split_lines(decode_text(data)))
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: invalid JSON ({error.msg}); correct it") from None
    except RecursionError:
        raise InputError(NESTING_ERROR) from None
    except ValueError:
        raise InputError("invalid JSON (an integer has too many digits); correct it") from None
    check_nesting_depth([document], _get_members)
    return document


def _get_members(node: Any) -> Iterable[Any]:
    """Return the values of a JSON object or array."""
    if isinstance(node, dict):
        return node.values()
    return node if isinstance(node, list) else ()


def _restore_dominant_role(palette: PaletteData, stored_roles: Any) -> PaletteData:
    """Set `dominant` if the stored role differs from the one that the shares imply."""
    if not isinstance(stored_roles, dict):
        return palette
    implied_color = palette.roles.get("dominant")
    implied_hex = None if implied_color is None else implied_color.hex
    stored_hex = stored_roles.get("dominant")
    if stored_hex == implied_hex:
        return palette
    return replace(palette, dominant=str(stored_hex))


def _encode_document(palette: PaletteData, body: dict[str, Any]) -> bytes:
    """Encode the header, the class fields and `body`, which has one record for each color under "colors"."""
    version = CURRENT_VERSION if requires_version_3(palette.class_parameters) else COMPATIBLE_VERSION
    header = {"format": FORMAT_IDENTIFIER, "version": version, "name": palette.name}
    return (json.dumps(header | add_class_fields(body, palette), indent=2) + "\n").encode()
