"""Compiled inner loops, written in Cython.

Bounds checks are off, so each entry point validates its array shapes once. Inputs come first and
outputs last, and loops over pixels or samples release the GIL. A kernel allocates its own scratch arrays.
"""

from importlib.util import find_spec

if find_spec("imgquant._kernels.assign") is None:
    raise ImportError(
        f"imgquant's kernels in {__path__[0]} are not compiled: run `pip install -e .` in this checkout, "
        "or start Python in another directory to use the installed copy"
    )
