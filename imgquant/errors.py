"""Exception types and argument validation.

Every error message is one line that names the parameter, its value and the fix.
"""

import math
from collections.abc import Collection
from numbers import Integral, Real


class ImgquantError(Exception):
    """Base class of the exceptions that imgquant raises."""


class OptionError(ImgquantError, ValueError):
    """An option is out of range or is incompatible with another option."""


class InputError(ImgquantError):
    """An image, palette or table cannot be decoded correctly."""


class OutputError(ImgquantError):
    """An output cannot be written, or writing it would lose data."""


class TargetError(ImgquantError):
    """A requested quality, size or number of colors is not achievable for the image."""


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Raise `OptionError` unless the parameter `name` has a `value` in `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise OptionError(f"{name}={value!r} must be one of {', '.join(choices)}")


def check_number(name: str, value: object, low: float, high: float | None = None, *, integer: bool = True) -> None:
    """Check that a parameter is a finite number within a closed interval.

    Parameters
    ----------
    name : str
        The parameter's name, for the error message.
    value : object
        The value to check. A bool is not accepted as a number.
    low : float
        The inclusive lower bound.
    high : float, optional
        The inclusive upper bound. By default there is none.
    integer : bool, default True
        Whether `value` must be an integer.

    Raises
    ------
    OptionError
        If `value` has the wrong type, is not finite or is outside the interval.
    """
    number_type = Integral if integer else Real
    if isinstance(value, number_type) and not isinstance(value, bool):
        number = float(value)
        upper_bound = math.inf if high is None else high
        if math.isfinite(number) and low <= number <= upper_bound:
            return
    type_text = "an integer" if integer else "a number"
    range_text = f"of at least {low}" if high is None else f"from {low} to {high}"
    raise OptionError(f"{name}={value!r} must be {type_text} {range_text}")


def describe_cause(error: BaseException) -> str:
    """Return the message of another library's exception as a single line."""
    message = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return " ".join(message.split())
