"""What all helper processes have in common."""

import multiprocessing
import os
import signal
import sys
import threading
from multiprocessing.context import SpawnProcess
from types import ModuleType

_MOST_PROCESSES = 8

_starting = threading.Lock()


class ProcessWithoutMain(SpawnProcess):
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


def core_count() -> int:
    """How many cores to use for one job. A helper has one, since the others have helpers too."""
    if multiprocessing.current_process().daemon:
        return 1
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(allowed or 1, _MOST_PROCESSES)


def become_helper() -> None:
    """Called first in a new helper process, which then ends with its parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in the terminal is for the parent
    multiprocessing.current_process().daemon = True

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)  # the parent was killed, and only this ends a process from a side thread

    threading.Thread(target=follow_parent, daemon=True).start()
