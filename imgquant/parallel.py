"""Thread-parallel maps for kernels that release the GIL.

Callers split their data into chunks of a fixed size, so that results do not depend on the number of threads.
"""

import itertools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any
lazy from concurrent.futures import Future, ThreadPoolExecutor

# The most threads that a map may use in this context; None means one for each usable core.
# It is 1 inside a worker, so that nested maps run serially.
thread_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)

MIN_PIPELINED_ITEMS = 3  # One item being produced and two being processed.


def count_usable_cores() -> int:
    """Return the number of cores on which this process may run."""
    return os.process_cpu_count() or 1


def get_thread_count() -> int:
    """Return the number of threads that a map may use in this context."""
    return thread_limit.get() or count_usable_cores()


def thread_map[Item, Result](function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Apply a function to each item, on threads.

    The calling thread is one of the workers and no thread outlives the call, so nested calls and forks are safe.

    Parameters
    ----------
    function : callable
        Called once with each item.
    items : sequence
        The arguments.

    Returns
    -------
    list
        The results, in the order of `items`.

    Raises
    ------
    BaseException
        The first exception that `function` raised. No further item is started after it.
    """
    if len(items) > 1:
        thread_count = min(len(items), get_thread_count())
        if thread_count > 1:
            return _map_on_threads(function, items, thread_count)
    return [function(item) for item in items]


def _map_on_threads[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], thread_count: int
) -> list[Result]:
    """Run `thread_map` on the calling thread and ``thread_count - 1`` new threads."""
    results: list[Any] = [None] * len(items)
    exceptions: list[BaseException] = []
    shared_indices = itertools.count()  # Its increment is atomic, so each index goes to one thread.

    def process_items() -> None:
        token = thread_limit.set(1)
        try:
            for index in shared_indices:
                if exceptions or index >= len(items):
                    break
                results[index] = function(items[index])
        except BaseException as exception:
            exceptions.append(exception)
        finally:
            thread_limit.reset(token)

    threads = [threading.Thread(target=process_items) for _ in range(thread_count - 1)]
    for thread in threads:
        thread.start()
    process_items()
    for thread in threads:
        thread.join()
    if exceptions:
        raise exceptions[0]
    return results


def thread_imap[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], max_in_flight: int
) -> Iterator[Result]:
    """Apply a function to each item of a stream, on threads, with bounded memory.

    Parameters
    ----------
    function : callable
        Called once with each item.
    items : iterable
        The arguments. Only the calling thread advances this iterable.
    max_in_flight : int
        The most items that are consumed and not yet yielded. Below 3, `function` runs on the calling
        thread, where it may use threads itself.

    Yields
    ------
    object
        The results, in the order of `items`.
    """
    thread_count = get_thread_count()
    if thread_count < 2 or max_in_flight < MIN_PIPELINED_ITEMS:
        yield from map(function, items)
        return
    worker_count = min(thread_count, max_in_flight - 1)
    max_pending = min(max_in_flight, 2 * thread_count)
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(worker_count, initializer=thread_limit.set, initargs=(1,)) as executor:
        for item in items:
            pending.append(executor.submit(function, item))
            if len(pending) >= max_pending:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
