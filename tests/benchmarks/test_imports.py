import pkgutil
from importlib import import_module

import pytest

import benchmarks
from benchmarks.__main__ import SUITES

MODULE_NAMES = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]


def import_benchmark(module_name):
    """Import a benchmark module. Skip the test if an optional peer is missing, but not if our own module is."""
    try:
        return import_module(f"benchmarks.{module_name}")
    except ModuleNotFoundError as error:
        if error.name.partition(".")[0] in ("imgquant", "benchmarks"):
            raise
        pytest.skip(f"the peer {error.name} is not installed")


@pytest.mark.parametrize("module_name", MODULE_NAMES)
def test_module_imports_and_suite_has_main(module_name):
    module = import_benchmark(module_name)
    if module_name in SUITES:
        assert callable(module.main)
    assert module.__doc__
