"""The arguments of a batch function, as the report shows them."""

from collections.abc import Callable, Mapping

from imgquant.batch.run import Batch


def drop_default_arguments(arguments: Mapping[str, object], function: Callable[..., Batch]) -> dict[str, object]:
    """Return the keyword `arguments` of `function` without the scalars that equal their default."""
    defaults = function.__kwdefaults__ or {}
    return {
        name: value
        for name, value in arguments.items()
        if not (isinstance(value, str | int | float | None) and value == defaults[name])
    }
