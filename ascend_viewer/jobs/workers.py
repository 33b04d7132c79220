"""Jobs in spawned processes, which can be killed, contain a crash and give their memory back."""

import importlib
import itertools
import math
import multiprocessing
import os
import signal
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from ascend_viewer import i18n
from ascend_viewer.i18n import _
from ascend_viewer.jobs.processes import ProcessWithoutMain
from ascend_viewer.model.errors import Cancelled, ProfileError
from ascend_viewer.model.stopping import stop_if_cancelled, stop_if_superseded

T = TypeVar("T")

OnProgress = Callable[[int, str, float | None], None]
"""Receives, from any thread, a job's number, label and share done; None when it has ended."""

_RETIRE_AFTER_S = 1.0  # a longer job probably grew the process
_PROGRESS_EVERY_S = 0.05
_CHECK_EVERY_S = 0.2


class Workers:
    """A `model.progress.Runner`. Calls block, so make them from a thread other than the UI's."""

    def __init__(self, on_progress: OnProgress, preload: Sequence[str] = ()) -> None:
        self._on_progress = on_progress
        self._preload = tuple(preload)
        self._slots = threading.Semaphore(max(2, min(4, os.cpu_count() or 2)))
        self._lock = threading.Lock()
        self._numbers = itertools.count()
        self._spare: _Worker | None = None
        self._busy: set[_Worker] = set()
        self._cancellations = 0
        self._is_closed = False

    def __call__(self, label: str, job: Callable[..., T], *arguments: Any) -> T:
        """Run `job(*arguments, progress)`. Raises `Cancelled`, or whatever the job raised."""
        cancellations, number = self._cancellations, next(self._numbers)
        with self._slots:
            stop_if_cancelled()
            stop_if_superseded()
            worker = self._take_worker(cancellations)
            self._on_progress(number, label, 0.0)
            try:
                return worker.run(
                    job, arguments, lambda share: self._on_progress(number, label, share)
                )
            except Cancelled:
                worker.stop()
                raise
            except (EOFError, OSError) as error:
                worker.stop()
                if self._cancellations != cancellations:
                    raise Cancelled from None
                message = _("The process that read {name} was stopped, perhaps for lack of memory.")
                raise WorkerDied(message.format(name=label)) from error
            finally:
                self._on_progress(number, label, None)
                self._release(worker, reusable=not worker.job_is_long())

    def warm(self) -> None:
        """Have a process ready, so that the next job does not wait for its imports."""
        with self._lock:
            if self._spare is None and not self._is_closed:
                self._spare = _Worker(self._preload)

    def cancel(self) -> None:
        """Stop every job that is running or waiting."""
        with self._lock:
            self._cancellations += 1
            for worker in self._busy:
                worker.kill()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            spare, self._spare = self._spare, None
        self.cancel()
        if spare:
            spare.stop()

    def _take_worker(self, cancellations: int) -> "_Worker":
        with self._lock:
            if self._is_closed or self._cancellations != cancellations:
                raise Cancelled
            spare, self._spare = self._spare, None
            worker = spare if spare and spare.is_alive() else _Worker(self._preload)
            self._busy.add(worker)
            return worker

    def _release(self, worker: "_Worker", reusable: bool) -> None:
        with self._lock:
            self._busy.discard(worker)
            if reusable and worker.is_alive() and self._spare is None and not self._is_closed:
                self._spare = worker
                return
        worker.stop()
        self.warm()


class WorkerDied(Exception):
    """A worker process died. That says nothing about the input, so trying again makes sense."""


class _Worker:
    def __init__(self, preload: tuple[str, ...]) -> None:
        self._pipe, far_end = multiprocessing.Pipe()
        self._process = ProcessWithoutMain(target=_serve, args=(far_end, preload), daemon=True)
        self._process.start()
        self._is_killed = False
        self._long_from = math.inf
        far_end.close()

    def run(self, job: Callable[..., T], arguments: tuple, progress: Callable[[float], None]) -> T:
        self._long_from = math.inf
        self._pipe.send((i18n.language(), job, arguments))
        while True:
            if self.job_is_long():  # sooner, a new process costs more
                stop_if_superseded()
            if not self._pipe.poll(_CHECK_EVERY_S):
                continue
            kind, value = self._pipe.recv()
            if kind == "result":
                return value
            if kind == "error":
                raise value
            if kind == "started":
                self._long_from = time.monotonic() + max(_RETIRE_AFTER_S, value)
            else:
                progress(value)

    def job_is_long(self) -> bool:
        """Whether the job itself has taken longer than the imports of a new process would.

        Where imports are slow, as on Windows, a fixed limit would retire every process at once.
        """
        return time.monotonic() > self._long_from

    def is_alive(self) -> bool:
        return not self._is_killed and self._process.is_alive()

    def kill(self) -> None:
        self._is_killed = True
        self._process.kill()

    def stop(self) -> None:
        self.kill()
        self._process.join()
        self._pipe.close()


def _serve(pipe: Connection, preload: tuple[str, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in the terminal is for the parent
    multiprocessing.current_process().daemon = False  # so that it may start helpers
    started = time.monotonic()
    for module in preload:
        importlib.import_module(module)
    imports_s = time.monotonic() - started
    try:
        while True:
            language, job, arguments = pipe.recv()
            i18n.set_language(language)
            pipe.send(("started", imports_s))
            pipe.send(_outcome(job, (*arguments, _progress_sender(pipe))))
    except (EOFError, OSError, MemoryError):
        return  # the parent has gone, or will report that this process has


def _outcome(job: Callable[..., Any], arguments: tuple) -> tuple[str, Any]:
    try:
        return "result", job(*arguments)
    except ProfileError as error:
        return "error", error
    except MemoryError:
        raise
    except Exception:
        return "error", RuntimeError(traceback.format_exc())


def _progress_sender(pipe: Connection) -> Callable[[float], None]:
    lock = threading.Lock()
    last_sent = 0.0

    def send(share: float) -> None:
        nonlocal last_sent
        with lock:
            if time.monotonic() - last_sent >= _PROGRESS_EVERY_S:
                last_sent = time.monotonic()
                pipe.send(("progress", float(share)))

    return send
