"""The only call into oxipng, so that its binding can be replaced."""

import json
import os
import sys
from collections.abc import Mapping
from functools import cache
from typing import Any
lazy import subprocess

lazy import oxipng

from imgquant.core.effort import EffortPreset

OXIPNG_SCRIPT = """
import json, sys, oxipng
sys.stdout.buffer.write(oxipng.optimize_from_memory(sys.stdin.buffer.read(), **json.loads(sys.argv[1])))
"""


def recompress_png(data: bytes, effort: EffortPreset, *, preserve_samples: bool) -> bytes:
    """Return the smaller of a PNG and oxipng's recompression of it.

    oxipng tries row filters and, unless `preserve_samples`, other bit depths, color types and palette orders. It
    keeps the colors under alpha 0 and the color profile.
    """
    allows_reduction = not preserve_samples
    options = {
        "level": effort.encoder.oxipng_level,
        "optimize_alpha": False,
        "bit_depth_reduction": allows_reduction,
        "color_type_reduction": allows_reduction,
        "palette_reduction": allows_reduction,
        "grayscale_reduction": allows_reduction,
    }
    return min(data, _run_oxipng(data, options), key=len)


def _run_oxipng(data: bytes, options: Mapping[str, Any]) -> bytes:
    """Call oxipng, in a new interpreter if this process inherited its thread pool by a fork, which leaves no thread."""
    if _get_pool_process_id() == os.getpid():
        return oxipng.optimize_from_memory(data, **options)
    command = [sys.executable, "-P", "-c", OXIPNG_SCRIPT, json.dumps(options)]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


@cache
def _get_pool_process_id() -> int:
    """Return the ID of the process that first called oxipng. A forked child inherits the cached value."""
    return os.getpid()
