"""One job over many items, in batches, on local processes or on a Dask cluster."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from contextlib import closing
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType
from typing import Any, Protocol, TypeVar

from ascend_viewer import i18n
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError

T = TypeVar("T")
R = TypeVar("R")

CLUSTER_TIMEOUT_S = 4.0
"""How long a scheduler may take to answer."""
NO_WORKERS_TIMEOUT_S = 15.0
"""How long a cluster may be without workers: long enough for a killed one to be restarted."""

_MOST_PROCESSES = 8
_LARGEST_BATCH = 16
_BATCHES_PER_SLOT = 4
_HEARTBEAT_S = 0.2

_starting = threading.Lock()


class _Backend(Protocol):
    executor: Executor
    slots: int
    deaths: tuple[type[BaseException], ...]
    """What a batch raises when its worker died."""

    def recover(self) -> None:
        """Be ready for more work after a death."""

    def check(self) -> None:
        """Raise `ProfileError` if waiting is futile."""

    def close(self) -> None: ...


def run_batches(
    job: Callable[[T], R], items: Sequence[T], cluster: str | None, heartbeat: Callable[[], None]
) -> Iterator[tuple[int, R | None]]:
    """Yield each item's position and result as they come; None if the item kills its worker.

    `heartbeat` is called several times a second. Raising from it stops the workers.
    """
    with closing(_Cluster(cluster) if cluster else _Processes(len(items))) as backend:
        size = max(1, min(_LARGEST_BATCH, len(items) // (_BATCHES_PER_SLOT * backend.slots)))
        places = range(len(items))
        batches = deque(places[first : first + size] for first in places[::size])
        while batches:
            lost: list[int] = []
            yield from _run(backend, job, items, batches, lost, heartbeat)
            # A death takes bystanders with it. Alone, only the guilty item fails again.
            for place in lost:
                again: list[int] = []
                yield from _run(backend, job, items, deque([places[place:][:1]]), again, heartbeat)
                if again:
                    yield place, None


def _run(
    backend: _Backend,
    job: Callable[[T], R],
    items: Sequence[T],
    batches: deque[range],
    lost: list[int],
    heartbeat: Callable[[], None],
) -> Iterator[tuple[int, R]]:
    """Work through `batches` until a worker dies; the items that were under way go to `lost`."""
    running: dict[Future[list[R]], range] = {}
    while running or (batches and not lost):
        while batches and not lost and len(running) <= backend.slots:
            batch = batches.popleft()
            try:
                work = [items[place] for place in batch]
                running[backend.executor.submit(_run_batch, i18n.language(), job, work)] = batch
            except backend.deaths:
                lost += batch
        done, _waiting = wait(running, _HEARTBEAT_S, FIRST_COMPLETED)
        heartbeat()
        backend.check()
        for future in done:
            batch = running.pop(future)
            try:
                results = future.result()
            except backend.deaths:
                lost += batch
            except Exception as error:
                cause = f"{type(error).__name__}: {error}"
                raise ProfileError(_("A worker failed: {cause}").format(cause=cause)) from error
            else:
                yield from zip(batch, results, strict=True)
    if lost:
        backend.recover()


def _run_batch(language: str, job: Callable[[T], R], items: list[T]) -> list[R]:
    i18n.set_language(language)
    return [job(item) for item in items]


class _ProcessWithoutMain(SpawnProcess):
    """Spawning runs the main script again, which a script with no `__main__` guard cannot bear."""

    def start(self) -> None:
        with _starting:
            main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
            try:
                super().start()
            finally:
                sys.modules["__main__"] = main


class _Context(SpawnContext):
    """Keeps the processes of a pool, which has no way of its own to kill them."""

    def __init__(self) -> None:
        self.processes: list[SpawnProcess] = []

    def Process(self, *arguments: Any, **options: Any) -> SpawnProcess:  # type: ignore[override]
        self.processes.append(_ProcessWithoutMain(*arguments, **options))
        return self.processes[-1]


def _prepare_process() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in the terminal is for the parent

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


class _Processes:
    deaths: tuple[type[BaseException], ...] = (BrokenExecutor,)

    def __init__(self, item_count: int) -> None:
        self.slots = max(1, min(os.cpu_count() or 1, _MOST_PROCESSES, item_count))
        self._start()

    def recover(self) -> None:
        self.close()
        self._start()

    def check(self) -> None:
        pass

    def close(self) -> None:
        for process in self._context.processes:
            if process.pid is not None:
                process.kill()
        self.executor.shutdown(cancel_futures=True)

    def _start(self) -> None:
        self._context = _Context()
        self.executor: Executor = (
            ThreadPoolExecutor(1)  # a daemon may have no children
            if multiprocessing.current_process().daemon
            else ProcessPoolExecutor(self.slots, self._context, _prepare_process)
        )


def _within(timeout_s: float, work: Callable[[], R]) -> R:
    """Dask's own timeout does not cover a server that accepts the connection and stays silent."""
    outcome: Future[R] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    return outcome.result(timeout_s)


class _Cluster:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client, KilledWorker
            from distributed.comm import get_address_host_port
        except ImportError:
            message = _("Using a cluster needs Dask. Install it with: {command}")
            command = 'pip install "ascend-viewer[cluster]"'
            raise ProfileError(message.format(command=command)) from None
        try:
            get_address_host_port(address)  # a client given a malformed one is slow to close
            self._client = _within(
                CLUSTER_TIMEOUT_S,
                lambda: Client(address, timeout=CLUSTER_TIMEOUT_S, set_as_default=False),
            )
        except Exception as error:
            message = _(
                "No Dask scheduler answers at {address}. Check the address, such as "
                "tcp://HOST:8786, and that the scheduler is running."
            )
            raise ProfileError(message.format(address=address)) from error
        self._address = address
        self._staffed_at = time.monotonic()
        self.deaths: tuple[type[BaseException], ...] = (KilledWorker,)
        self.executor: Executor = self._client.get_executor(pure=False)
        self.slots = max(1, sum(self._client.nthreads().values()))

    def recover(self) -> None:
        pass  # the scheduler moves work to the workers that are left

    def check(self) -> None:
        if self._client.status != "running":
            message = _("The connection to the Dask scheduler at {address} was lost.")
            raise ProfileError(message.format(address=self._address))
        if threads := sum(self._client.nthreads().values()):
            self.slots, self._staffed_at = threads, time.monotonic()
        elif time.monotonic() - self._staffed_at > NO_WORKERS_TIMEOUT_S:
            message = _(
                "The Dask scheduler at {address} has no workers. Start some with: {command}"
            )
            command = f"dask worker {self._address}"
            raise ProfileError(message.format(address=self._address, command=command))

    def close(self) -> None:
        self._client.close()
