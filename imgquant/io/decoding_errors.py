"""Report every failure of a decoder as one of imgquant's errors."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from imgquant.errors import ImgquantError, InputError, describe_cause

# These libraries log conditions that are harmless or precede an exception. An application's handlers still get them.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())
logging.getLogger("tifffile").addHandler(logging.NullHandler())


@contextmanager
def translate_decoding_errors(path: str | None) -> Iterator[None]:
    """Convert the arbitrary exceptions that decoders raise on bad data to InputError, and prefix errors with `path`."""
    prefix = "" if path is None else f"{path}: "
    try:
        yield
    except ImgquantError as error:
        raise type(error)(f"{prefix}{error}") from None
    except MemoryError:
        raise
    except Exception as error:
        cause = describe_cause(error)
        if isinstance(error, OSError) and error.filename:
            raise InputError(f"{prefix}{cause}; check the path and its permissions") from error
        raise InputError(f"{prefix}unsupported or damaged ({cause}); export it again") from error
