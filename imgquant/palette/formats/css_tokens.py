"""Tokenizing CSS with tinycss2, and splitting lists of its component values."""

from collections.abc import Sequence
from typing import Any

lazy import tinycss2

from imgquant.palette.formats.common import check_nesting_depth

type Token = Any  # A node of `tinycss2.ast`, which has no type annotations.

BLOCK_TYPES = ("() block", "[] block", "{} block")


def tokenize_css(text: str) -> list[Token]:
    """Return the component values of `text` without comments. Raise InputError if they are nested too deeply."""
    tokens: list[Token] = tinycss2.parse_component_value_list(text, skip_comments=True)
    check_nesting_depth(tokens, _get_children)
    return tokens


def serialize_css(tokens: Sequence[Token]) -> str:
    """Return the text of component values, without surrounding whitespace."""
    return str(tinycss2.serialize(tokens)).strip()


def remove_whitespace(tokens: Sequence[Token]) -> list[Token]:
    """Return `tokens` without those of whitespace."""
    return [token for token in tokens if token.type != "whitespace"]


def split_tokens(tokens: Sequence[Token], separator: str) -> list[list[Token]]:
    """Split `tokens` at each literal `separator`, as `str.split` does."""
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token == separator:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def get_keyword(token: Token) -> str:
    """Return an identifier in lowercase, or "" for any other token."""
    return str(token.lower_value) if token.type == "ident" else ""


def _get_children(token: Token) -> Sequence[Token]:
    """Return the arguments of a function or the content of a block."""
    children: Sequence[Token] = ()
    if token.type == "function":
        children = token.arguments
    elif token.type in BLOCK_TYPES:
        children = token.content
    return children
