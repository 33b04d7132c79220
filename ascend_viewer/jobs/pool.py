"""Local processes as a backend of `run_batches`."""

import multiprocessing
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing.context import SpawnContext, SpawnProcess
from typing import Any

from ascend_viewer.jobs.processes import ProcessWithoutMain, become_helper, core_count


class _Context(SpawnContext):
    """Keeps the processes of a pool, which has no way of its own to kill them."""

    def __init__(self) -> None:
        self.processes: list[SpawnProcess] = []

    def Process(self, *arguments: Any, **options: Any) -> SpawnProcess:  # type: ignore[override]
        self.processes.append(ProcessWithoutMain(*arguments, **options))
        return self.processes[-1]


class Pool:
    deaths: tuple[type[BaseException], ...] = (BrokenExecutor,)

    def __init__(self, item_count: int) -> None:
        self.slots = max(1, min(core_count(), item_count))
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
            else ProcessPoolExecutor(self.slots, self._context, become_helper)
        )
