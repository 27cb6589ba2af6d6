"""Run benchmark suites, and print their results as Markdown tables."""

import argparse
import os
from importlib import import_module
from multiprocessing import set_start_method

from benchmarks.common import EFFORT_VARIABLE, HALF_VARIABLE, HALVES, LIMIT_VARIABLE, OUTPUT_DIRECTORY

# Each suite is a module of this package with a main function.
SUITES = (
    "same_k",
    "same_score",
    "formats",
    "gradients",
    "score_check",
    "single_images",
    "directories",
    "call_count",
    "clustering",
    "animations",
    "palettes",
    "nuclei",
    "scribbles",
    "bands",
    "regions",
    "tables",
    "memory",
    "dask_overhead",
    "sweep",
)
BLAS_VARIABLES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")  # If set, these slow the peers down.


def parse_arguments() -> argparse.Namespace:
    """Parse and validate the command line."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", choices=SUITES, metavar="SUITE", help="%(choices)s (default: all)")
    parser.add_argument("--limit", type=int, help="the maximum number of images in each set")
    parser.add_argument("--half", choices=HALVES, help="the half of the corpus (default: confirming)")
    parser.add_argument("--effort", choices=("fast", "default", "max"), help="for same_k and same_score")
    arguments = parser.parse_args()
    if arguments.limit is not None and arguments.limit < 1:
        parser.error(f"--limit={arguments.limit} must be at least 1")
    return arguments


def main() -> None:
    """Export the options to the environment, which worker processes inherit, and run each suite."""
    arguments = parse_arguments()
    options = {LIMIT_VARIABLE: arguments.limit, HALF_VARIABLE: arguments.half, EFFORT_VARIABLE: arguments.effort}
    for variable, value in options.items():
        if value is not None:
            os.environ[variable] = str(value)
    for variable in BLAS_VARIABLES:
        os.environ.pop(variable, None)
    set_start_method("spawn")  # A forked worker would deadlock on oxipng's thread pool.
    OUTPUT_DIRECTORY.mkdir(parents=True, exist_ok=True)
    for suite in arguments.suites or SUITES:
        import_module(f"benchmarks.{suite}").main()


if __name__ == "__main__":
    main()
