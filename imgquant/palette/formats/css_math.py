"""Numeric CSS values: numbers, percentages, angles, calc(), min(), max() and clamp() (CSS Values Level 4)."""

import math
from collections.abc import Mapping, Sequence

from imgquant.palette.formats.css_tokens import Token, get_keyword, remove_whitespace, split_tokens

DEGREES_PER_UNIT = frozendict(deg=1, grad=0.9, rad=180 / math.pi, turn=360)


def evaluate_number(token: Token, percentage_basis: float, keywords: Mapping[str, float] = frozendict()) -> float:
    """Evaluate a numeric value.

    Parameters
    ----------
    token : Token
        A number, percentage, angle, keyword or math function.
    percentage_basis : float
        The value of 100%.
    keywords : mapping of str to float, optional
        The value of each keyword, such as the channels of a relative color.

    Returns
    -------
    float
        The value. An angle is in degrees.

    Raises
    ------
    ValueError
        If `token` is not a supported numeric value.
    """
    match token.type:
        case "number":
            return float(token.value)
        case "percentage":
            return float(token.value) * percentage_basis / 100
        case "dimension" if token.lower_unit in DEGREES_PER_UNIT:
            return float(token.value * DEGREES_PER_UNIT[token.lower_unit])
        case "ident" if get_keyword(token) in keywords:
            return keywords[get_keyword(token)]
        case "() block":
            return _evaluate_sum(token.content, percentage_basis, keywords)
        case "function":
            arguments = split_tokens(token.arguments, ",")
            values = [_evaluate_sum(argument, percentage_basis, keywords) for argument in arguments]
            return _apply_math_function(token.lower_name, values)
    raise ValueError(f"expected a number, not a token of type {token.type!r}")


def _evaluate_sum(tokens: Sequence[Token], percentage_basis: float, keywords: Mapping[str, float]) -> float:
    """Evaluate operands that are joined by +, -, * and /."""
    tokens = remove_whitespace(tokens)
    terms: list[float] = []
    for operator, token in zip(["+", *tokens[1::2]], tokens[::2], strict=True):
        operand = evaluate_number(token, percentage_basis, keywords)
        if operator in ("+", "-"):
            terms.append(operand if operator == "+" else -operand)
        elif operator == "*":
            terms[-1] *= operand
        elif operator == "/":
            terms[-1] /= operand
        else:
            raise ValueError("expected +, -, * or / between two operands")
    return sum(terms)


def _apply_math_function(name: str, values: list[float]) -> float:
    """Apply calc(), min(), max() or clamp() to its evaluated arguments."""
    match name, values:
        case "calc", [value]:
            return value
        case "min", _:
            return min(values)
        case "max", _:
            return max(values)
        case "clamp", [minimum, value, maximum]:
            return max(minimum, min(value, maximum))
    raise ValueError(f"{name}() with {len(values)} arguments is not a supported math function")
