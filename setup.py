"""Compile every module of imgquant/_kernels. The rest of the build is in pyproject.toml."""

import compileall
import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

KERNEL_DIRECTORY = Path("imgquant/_kernels")
# Cython generates this module. It holds the support code for memoryviews, which each kernel would otherwise compile.
SHARED_MODULE_NAME = "_cython_support"
CHECKS_BOUNDS = os.environ.get("IMGQUANT_BOUNDSCHECK") == "1"
# No fused multiply-add, so that every processor rounds alike and writes the same bytes.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
# gcc would unroll a loop over 16 lanes before it could vectorize it. clang ignores this.
FLAGS.append("--param=max-completely-peel-times=8")
if sys.platform == "win32":
    FLAGS = ["/O2", "/fp:precise"]


def create_extension(source: Path) -> Extension:
    """Return the extension module of one source file, for the stable ABI."""
    return Extension(
        f"imgquant._kernels.{source.stem}",
        [source.as_posix()],
        extra_compile_args=FLAGS,
        define_macros=[("Py_LIMITED_API", "0x030F0000")],
        py_limited_api=True,
    )


def cythonize_kernels() -> list[Extension]:
    """Translate the kernels to C, on all cores."""
    sources = [*sorted(KERNEL_DIRECTORY.glob("*.pyx")), KERNEL_DIRECTORY / f"{SHARED_MODULE_NAME}.c"]
    return cythonize(
        [create_extension(source) for source in sources],
        nthreads=os.process_cpu_count(),
        build_dir="build/checked" if CHECKS_BOUNDS else "build/c",
        shared_utility_qualified_name=f"imgquant._kernels.{SHARED_MODULE_NAME}",
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKS_BOUNDS,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
            "show_performance_hints": False,
        },
    )


if __name__ == "__main__":  # Cython's worker processes may import this file.
    if "editable_wheel" in sys.argv:  # As an installer does for a wheel; else each start may compile them anew.
        compileall.compile_dir("imgquant", quiet=1)
    setup(
        ext_modules=cythonize_kernels(),
        options={"bdist_wheel": {"py_limited_api": "cp315"}, "build_ext": {"parallel": os.process_cpu_count()}},
    )
