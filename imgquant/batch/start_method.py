"""Choose how worker processes start.

A fork starts at once and does not import the caller's main module. However, the child inherits every lock without
the thread that holds it, so a fork is safe only on Linux and only from a process with one thread. The threads of
native libraries count too: a child hangs when it uses oxipng's thread pool.
"""

import os
import sys
import threading
import warnings
from typing import Literal


def choose_start_method() -> Literal["fork", "spawn"]:
    """Return "fork" if this process can be forked safely, and otherwise "spawn"."""
    if sys.platform != "linux" or threading.active_count() > 1:
        return "spawn"
    try:
        if _count_native_threads() > 1:
            _run_fork_handlers()
        return "fork" if _count_native_threads() == 1 else "spawn"
    except OSError:  # /proc is not mounted.
        return "spawn"


def _count_native_threads() -> int:
    """Count the threads of this process, including those that the `threading` module does not know."""
    return len(os.listdir("/proc/self/task"))


def _run_fork_handlers() -> None:
    """Fork a child that exits at once, so that fork-safe libraries stop their threads.

    OpenBLAS starts a thread pool when NumPy is imported, stops it in a `pthread_atfork` handler, and restarts it on
    demand. Counting those threads would rule out forking in nearly every program that uses NumPy.
    """
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # This child acquires no lock.
        process_id = os.fork()
        if process_id == 0:
            os._exit(0)
    os.waitpid(process_id, 0)
