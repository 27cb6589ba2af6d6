"""Map a function over tasks, in order: in the calling process, on a process pool, or on a Dask cluster."""

import os
import signal
import sys
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, islice
from typing import Any
lazy import multiprocessing
lazy from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

lazy import distributed

from imgquant.batch.options import BatchOptions
from imgquant.batch.planning import Task
from imgquant.errors import ImgquantError, describe_cause
from imgquant.parallel import count_usable_cores
lazy from imgquant.batch.start_method import choose_start_method

# Small files are submitted in chunks, to amortize the cost of communication between processes.
MAX_CHUNK_BYTES = 200_000
MAX_CHUNK_TASKS = 32
MIN_CHUNKS_PER_WORKER = 4  # Balances the load.
MAX_IN_FLIGHT_PER_WORKER = 8  # Chunks. Bounds the memory held by results that wait for an earlier one.
MAX_WINDOWS_WORKERS = 61  # The limit of ProcessPoolExecutor on Windows.
CONNECT_TIMEOUT_SECONDS = 4
WORKER_TIMEOUT_SECONDS = 30
POLL_INTERVAL_SECONDS = 5  # How often a wait for a result checks that the cluster still has workers.

type TaskFunction[Result] = Callable[[Task], Result]


class Executor:
    """Runs tasks in the calling process.

    Attributes
    ----------
    thread_count : int
        The number of threads that each task may use.
    working_directory : str
        The caller's working directory if the workers have another, and otherwise "".
    """

    def __init__(self, thread_count: int, working_directory: str = "") -> None:
        self.thread_count = thread_count
        self.working_directory = working_directory

    def map[Result](
        self, function: TaskFunction[Result], tasks: Sequence[Task], on_crash: TaskFunction[Result]
    ) -> Iterator[Result]:
        """Yield `function(task)` for each task in order, or `on_crash(task)` if the task terminates its process."""
        return map(function, tasks)

    def close(self) -> None:
        """Release the workers, and cancel the tasks that have not started."""


class ChunkedExecutor(Executor, ABC):
    """Submits chunks of tasks to other processes, with a bounded number in flight.

    Attributes
    ----------
    worker_count : int
        The number of tasks that can run at once.
    crash_error : type
        The exception that reports the death of a worker.
    """

    worker_count: int
    crash_error: type[BaseException]

    @abstractmethod
    def submit_chunk(self, function: TaskFunction[Any], chunk: Sequence[Task]) -> Any:
        """Return a future for the list of the chunk's results."""

    def wait_for_result(self, future: Any) -> Any:
        """Block until `future` is done, and return its result."""
        return future.result()

    def recover_from_crash(self) -> None:
        """Make the executor usable again after `crash_error`."""

    def map[Result](
        self, function: TaskFunction[Result], tasks: Sequence[Task], on_crash: TaskFunction[Result]
    ) -> Iterator[Result]:
        """Yield `function(task)` for each task in order, or `on_crash(task)` if the task terminates its process."""
        balanced_chunk_size = len(tasks) // (MIN_CHUNKS_PER_WORKER * self.worker_count)
        chunks = split_into_chunks(tasks, max(min(balanced_chunk_size, MAX_CHUNK_TASKS), 1))
        in_flight: deque[Sequence[Task]] = deque()
        futures: deque[Any] = deque()
        while True:
            try:
                capacity = max(MAX_IN_FLIGHT_PER_WORKER * self.worker_count - len(in_flight), 0)
                for chunk in islice(chunks, capacity):
                    in_flight.append(chunk)
                    futures.append(self.submit_chunk(function, chunk))
                if not in_flight:
                    return
                results = self.wait_for_result(futures.popleft())
            except self.crash_error:  # Any task in flight may be the cause, so each is retried alone.
                self.recover_from_crash()
                for task in chain.from_iterable(in_flight):
                    yield self._run_alone(function, task, on_crash)
                in_flight.clear()
                futures.clear()
            else:
                in_flight.popleft()
                yield from results

    def _run_alone[Result](self, function: TaskFunction[Result], task: Task, on_crash: TaskFunction[Result]) -> Result:
        try:
            [result] = self.wait_for_result(self.submit_chunk(function, [task]))
        except self.crash_error:
            self.recover_from_crash()
            return on_crash(task)
        return result


def run_chunk[Result](function: TaskFunction[Result], chunk: Sequence[Task]) -> list[Result]:
    """Apply `function` to each task of a chunk, in a worker."""
    return [function(task) for task in chunk]


def split_into_chunks(tasks: Sequence[Task], max_task_count: int) -> Iterator[list[Task]]:
    """Group consecutive tasks until they number `max_task_count` or their inputs reach `MAX_CHUNK_BYTES`."""
    chunk: list[Task] = []
    chunk_bytes = 0
    for task in tasks:
        chunk.append(task)
        # The size of a remote input is unknown, so it is assumed to be large.
        chunk_bytes += os.path.getsize(task.input) if os.path.isfile(task.input) else MAX_CHUNK_BYTES
        if len(chunk) == max_task_count or chunk_bytes >= MAX_CHUNK_BYTES:
            yield chunk
            chunk = []
            chunk_bytes = 0
    if chunk:
        yield chunk


class ProcessExecutor(ChunkedExecutor):
    """Runs tasks on a pool of local processes, which starts with the first submission."""

    def __init__(self, worker_count: int, thread_count: int) -> None:
        super().__init__(thread_count)
        self.worker_count = worker_count
        self.crash_error = BrokenExecutor
        self._pool: ProcessPoolExecutor | None = None

    def submit_chunk(self, function: TaskFunction[Any], chunk: Sequence[Task]) -> Any:
        """Submit a chunk to the pool."""
        if self._pool is None:
            context = multiprocessing.get_context(choose_start_method())
            self._pool = ProcessPoolExecutor(self.worker_count, context, _initialize_worker_process)
        return self._pool.submit(run_chunk, function, chunk)

    def recover_from_crash(self) -> None:
        """Discard the broken pool."""
        self.close()

    def close(self) -> None:
        """Shut the pool down."""
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None


def _initialize_worker_process() -> None:
    """Leave the handling of Ctrl-C to the parent process, and exit when that does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    parent = multiprocessing.parent_process()
    if parent is not None:
        threading.Thread(target=_exit_after, args=(parent,), daemon=True).start()


def _exit_after(process: multiprocessing.process.BaseProcess) -> None:
    process.join()
    os._exit(1)


class DaskExecutor(ChunkedExecutor):
    """Runs tasks on the Dask cluster whose scheduler is at `address`.

    Raises
    ------
    ImgquantError
        If Dask is not installed, the scheduler does not answer, or it has no workers.
    """

    def __init__(self, address: str) -> None:
        super().__init__(thread_count=1, working_directory=os.getcwd())
        self._address = address
        self._client = _connect_to_scheduler(address)
        self.crash_error = distributed.KilledWorker
        try:
            self._update_worker_count()
        except ImgquantError:
            self.close()
            raise

    def submit_chunk(self, function: TaskFunction[Any], chunk: Sequence[Task]) -> Any:
        """Submit a chunk to the scheduler."""
        with self._translate_errors():
            # The arguments are bound here, because Dask would take a file name among them for one of its keys.
            return self._client.submit(partial(run_chunk, function, chunk), pure=False)

    def wait_for_result(self, future: Any) -> Any:
        """Wait for `future` for as long as the cluster has workers."""
        while True:
            with self._translate_errors(), suppress(TimeoutError):
                return future.result(timeout=POLL_INTERVAL_SECONDS)
            self._update_worker_count()

    def close(self) -> None:
        """Disconnect from the scheduler."""
        with suppress(Exception):
            self._client.close(timeout=CONNECT_TIMEOUT_SECONDS)

    def _update_worker_count(self) -> None:
        with self._translate_errors():
            if not self._client.nthreads():
                self._client.wait_for_workers(1, timeout=WORKER_TIMEOUT_SECONDS)
            self.worker_count = max(sum(self._client.nthreads().values()), 1)

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        """Convert any exception other than `crash_error` to an ImgquantError."""
        try:
            yield
        except self.crash_error:
            raise
        except Exception as error:
            raise ImgquantError(
                f"the cluster at {self._address} failed ({describe_cause(error)}); "
                "check its workers, then rerun with --update"
            ) from None


def _connect_to_scheduler(address: str) -> Any:
    try:
        client_type = distributed.Client
    except ImportError:
        raise ImgquantError("--scheduler needs the dask extra; run: pip install 'imgquant[dask]'") from None
    try:
        return client_type(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except Exception as error:
        raise ImgquantError(
            f"cannot reach the scheduler {address} ({describe_cause(error)}); start it, or check the address"
        ) from None


def create_executor(settings: BatchOptions, task_count: int) -> Executor:
    """Return the executor for a batch. Locally, workers times threads never exceeds `settings.jobs`."""
    if settings.dry_run:
        return Executor(thread_count=1)
    if settings.scheduler:
        return DaskExecutor(settings.scheduler)
    core_count = settings.jobs or count_usable_cores()
    worker_count = min(core_count, task_count)
    if sys.platform == "win32":
        worker_count = min(worker_count, MAX_WINDOWS_WORKERS)
    if worker_count <= 1:
        return Executor(thread_count=core_count)
    return ProcessExecutor(worker_count, thread_count=core_count // worker_count)
