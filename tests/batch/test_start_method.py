"""Workers are forked only from a process without other threads. Each test needs a fresh interpreter."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.helpers import SAMPLES

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")


def run_script(source):
    """Run `source` with OpenBLAS's threads and with fork warnings shown, and return what it prints."""
    Path("script.py").write_text(textwrap.dedent(source))
    process = subprocess.run(
        [sys.executable, "-W", "always::DeprecationWarning", "script.py"],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "2"},
        capture_output=True,
        text=True,
        check=True,
        timeout=120,
    )
    assert "fork()" not in process.stderr
    return process.stdout.strip()


@linux_only
def test_script_without_a_main_guard_runs_once(plots):
    printed = run_script("""
        import imgquant
        print([result.status for result in imgquant.compress_files("in", "out", k=4, jobs=2)])
    """)
    assert printed == str(["written"] * 3)


@linux_only
def test_thread_unknown_to_the_threading_module_prevents_forking():
    printed = run_script("""
        import _thread, time
        from imgquant.batch.start_method import choose_start_method
        _thread.start_new_thread(time.sleep, (100,))
        print(choose_start_method())
    """)
    assert printed == "spawn"


def test_batch_runs_after_the_same_program_has_used_oxipng(plots):
    printed = run_script(f"""
        import imgquant
        if __name__ == "__main__":
            imgquant.compress({str(SAMPLES / "logo.png")!r}, 8, effort="max")
            print(len(imgquant.compress_files("in", "out", k=8, effort="max", jobs=2).run()))
    """)
    assert int(printed) == len(plots)


@linux_only
def test_oxipng_gives_the_same_bytes_in_a_forked_child():
    source = f"""
        import multiprocessing, warnings
        import imgquant

        def compress_logo():
            return imgquant.compress({str(SAMPLES / "logo.png")!r}, effort="max").data

        warnings.simplefilter("ignore")
        expected = compress_logo()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply_async(compress_logo).get(60) == expected)
    """
    assert run_script(source) == "True"
