"""The declarations of CSS custom properties and SCSS variables, and the substitution of references to them."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from imgquant.palette.formats.css_tokens import (
    Token,
    get_keyword,
    remove_whitespace,
    serialize_css,
    split_tokens,
    tokenize_css,
)

type Scope = tuple[int, ...]  # The index of each enclosing block among the tokens of its parent.

# SCSS's line comments are not CSS, so they are removed before tokenizing. "//" may be part of the first alternatives.
LINE_COMMENT_PATTERN = r"""(?x)
    (?P<kept> "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' | url\([^\s"'()]*\) | /\*(?s:.*?)(?:\*/|\Z) )
    | //.*
"""
MAX_SUBSTITUTIONS = 64  # For one value. This ends cyclic references, and those that expand exponentially.


class Declaration(NamedTuple):
    """The assignment of a variable, or an entry of an SCSS map."""

    name: str  # With its leading "--" or "$".
    value: list[Token]  # Without flags.
    flags: list[str]  # Such as "default" and "important".
    scope: Scope
    position: tuple[int, int]  # The line and the column, from 1.


class VariableTable:
    """The variables of a stylesheet.

    Parameters
    ----------
    text : str
        CSS or SCSS, with LF line endings.

    Raises
    ------
    InputError
        If the blocks are nested too deeply.
    """

    def __init__(self, text: str) -> None:
        self._declarations: dict[str, list[Declaration]] = {}
        tokens = tokenize_css(re.sub(LINE_COMMENT_PATTERN, lambda match: match["kept"] or "", text))
        for declaration in _iterate_declarations(tokens, ()):
            if "default" not in declaration.flags or self._find_declaration(declaration.name, declaration) is None:
                self._declarations.setdefault(declaration.name, []).append(declaration)

    def get_effective_declarations(self) -> list[Declaration]:
        """Return the declarations that no other one in the same block overrides, in document order."""
        declarations = sorted(itertools.chain(*self._declarations.values()), key=_get_priority)
        effective = {(declaration.name, declaration.scope): declaration for declaration in declarations}
        return sorted(effective.values(), key=lambda declaration: declaration.position)

    def expand_value(self, declaration: Declaration) -> str:
        """Return a value with its references replaced. Raise ValueError if one is undefined or cyclic."""
        return self._expand_tokens(declaration.value, declaration, itertools.count(1)).strip()

    def _find_declaration(self, name: str, context: Declaration) -> Declaration | None:
        """Return the declaration of `name` that applies where `context` is declared."""
        candidates = self._declarations.get(name, [])
        if name.startswith("$"):
            candidates = [candidate for candidate in candidates if candidate.position < context.position]
        visible = [candidate for candidate in candidates if context.scope[: len(candidate.scope)] == candidate.scope]
        if not visible and name.startswith("--"):
            # The property is inherited from another rule. The first is normally the default theme's.
            visible = [candidate for candidate in candidates if candidate.scope == candidates[0].scope]
        return max(visible, key=lambda candidate: (len(candidate.scope), _get_priority(candidate)), default=None)

    def _expand_tokens(self, tokens: Sequence[Token], context: Declaration, counter: Iterator[int]) -> str:
        """Serialize `tokens`, replacing var(--name), $name and #{...}. `counter` counts the substitutions."""
        parts: list[str] = []
        for previous, token in zip([None, *tokens], tokens, strict=False):
            if previous == "$" and token.type == "ident":
                parts[-1] = self._expand_reference(f"${token.value}", None, context, counter)
            elif _is_interpolation(previous, token):
                parts[-1] = self._expand_nested(token.content, context, counter)
            elif token.type == "function":
                parts.append(self._expand_function(token, context, counter))
            else:
                parts.append(serialize_css([token]) or " ")
        return "".join(parts)

    def _expand_function(self, function: Token, context: Declaration, counter: Iterator[int]) -> str:
        """Replace a call to var(), or the references in the arguments of another function."""
        if function.lower_name != "var":
            return f"{function.name}({self._expand_nested(function.arguments, context, counter)})"
        name_tokens = split_tokens(function.arguments, ",")[0]
        fallback = function.arguments[len(name_tokens) + 1 :] or None
        return self._expand_reference(serialize_css(name_tokens), fallback, context, counter)

    def _expand_reference(
        self, name: str, fallback: list[Token] | None, context: Declaration, counter: Iterator[int]
    ) -> str:
        """Return the expanded value of the variable `name`, or of `fallback` if that is undefined."""
        declaration = self._find_declaration(name, context)
        if declaration is not None:
            return self._expand_nested(declaration.value, declaration, counter)
        if fallback is None:
            raise ValueError(f"the variable {name!r} is not defined in this file; define it")
        return self._expand_nested(fallback, context, counter)

    def _expand_nested(self, tokens: Sequence[Token], context: Declaration, counter: Iterator[int]) -> str:
        """Expand the tokens of one substitution, unless there have been `MAX_SUBSTITUTIONS` already."""
        if next(counter) > MAX_SUBSTITUTIONS:
            raise ValueError(f"the value has over {MAX_SUBSTITUTIONS} references and functions; look for a cycle")
        return self._expand_tokens(tokens, context, counter).strip()


def _get_priority(declaration: Declaration) -> tuple[bool, tuple[int, int]]:
    """Return a key that is largest for the declaration that wins among those of one block."""
    return "important" in declaration.flags, declaration.position


def _is_interpolation(previous: Token | None, token: Token) -> bool:
    """Return whether two consecutive tokens are SCSS's "#{...}"."""
    return bool(previous == "#" and token.type == "{} block")


def _iterate_declarations(tokens: Sequence[Token], scope: Scope) -> Iterator[Declaration]:
    """Yield the declarations of a block and of the blocks in it. The semicolon between two of them is optional."""
    statement: list[Token] = []
    for index, (previous, token) in enumerate(zip([None, *tokens], tokens, strict=False)):
        if token.type == "{} block" and not _is_interpolation(previous, token):
            yield from _iterate_declarations(token.content, (*scope, index))
            statement = []
        elif token == ";":
            yield from _parse_statement(statement, scope)
            statement = []
        elif statement and _parse_name(tokens[index : index + 4]):
            yield from _parse_statement(statement, scope)
            statement = [token]
        elif statement or token.type != "whitespace":
            statement.append(token)
    yield from _parse_statement(statement, scope)


def _parse_name(tokens: Sequence[Token]) -> str:
    """Return the variable's name if `tokens` start with "--name:" or "$name:", and otherwise ""."""
    match remove_whitespace(tokens):
        case _ if not tokens or tokens[0].type == "whitespace":
            return ""
        case [name, ":", *_] if get_keyword(name).startswith("--"):
            return str(name.value)
        case ["$", name, ":", *_] if name.type == "ident":
            return f"${name.value}"
    return ""


def _parse_statement(tokens: list[Token], scope: Scope) -> Iterator[Declaration]:
    """Yield the declaration that a statement is, or those with which "@use ... with (...)" configures a module."""
    name = _parse_name(tokens)
    if name:
        yield from _parse_value(name, tokens, scope)
        return
    match remove_whitespace(tokens):
        case [*_, keyword, block] if get_keyword(keyword) == "with" and block.type == "() block":
            for entry in split_tokens(block.content, ","):
                yield from _iterate_declarations(entry, scope)


def _parse_value(name: str, statement: list[Token], scope: Scope) -> Iterator[Declaration]:
    """Yield the declaration "name: value !flag", or one for each entry if the value is an SCSS map."""
    value, *flag_lists = split_tokens(statement[statement.index(":") + 1 :], "!")
    match remove_whitespace(value):
        case [block] if block.type == "() block" and ":" in block.content:
            for entry in split_tokens(block.content, ","):
                if ":" in entry:
                    yield from _parse_value(f"{name}-{_get_map_key(entry)}", entry, scope)
        case _:
            flags = [get_keyword(token) for token in itertools.chain(*flag_lists)]
            yield Declaration(name, value, flags, scope, (statement[0].source_line, statement[0].source_column))


def _get_map_key(entry: list[Token]) -> str:
    """Return the key of an SCSS map's entry, without its quotes."""
    return serialize_css(entry[: entry.index(":")]).strip("\"'")
