"""Entry point of the `imgquant` command.

Start-up dominates the run time for a small image, so the process is tuned before NumPy is imported.
"""

import gc
import os
import sys

lazy from imgquant.cli.main import run_command_line

# Freeing one block of this size raises glibc's dynamic mmap threshold, which is capped at 32 MiB. Later arrays then
# reuse heap memory instead of page-faulting new mappings.
MMAP_THRESHOLD_BYTES = 30 << 20
MODULES_WITH_EXIT_HANDLERS = ("distributed", "fsspec")


def main() -> None:
    """Run the command line and terminate the process with its exit code."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # OpenBLAS's idle threads would busy-wait from import onward.
    gc.disable()  # Imports allocate many objects and no garbage. Batch commands enable the collector again.
    bytes(MMAP_THRESHOLD_BYTES)

    exit_code = run_command_line()

    if any(name in sys.modules for name in MODULES_WITH_EXIT_HANDLERS):
        sys.exit(exit_code)
    os._exit(exit_code)  # All output is flushed, so skip interpreter finalization, which takes 10 ms.


if __name__ == "__main__":
    main()
