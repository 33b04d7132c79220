"""Local processes as a backend of `run_batches`."""

import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType
from typing import Any

_MOST_PROCESSES = 8

_starting = threading.Lock()


class _ProcessWithoutMain(SpawnProcess):
    """Hides the main script, which spawning would otherwise run again in every process.

    A user's script that calls the API without a `__main__` guard would start itself for ever.
    """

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
            os._exit(1)  # the parent was killed, and only this ends a process from a side thread

    threading.Thread(target=follow_parent, daemon=True).start()


class Pool:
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
