"""Queries off the UI thread. A newer request supersedes an older one, whose result is dropped."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import shiboken6
from PySide6.QtCore import QObject, Qt, Signal

from ascend_viewer.jobs.workers import Workers
from ascend_viewer.model.errors import Cancelled
from ascend_viewer.model.stopping import StopFlags, current_flags
from ascend_viewer.ui.modules import load_core

T = TypeVar("T")

# One query may be stuck behind a long import while its successor needs none of it.
_MOST_RUNNING = 2


@dataclass(eq=False, kw_only=True)
class _Request(StopFlags):
    channel: Channel
    work: Callable[[], Any]
    on_result: Callable[[Any], object]
    on_error: Callable[[Exception], object] | None
    result: Any = None
    error: Exception | None = None
    used_worker: bool = False


def _paged_out(result: T) -> T:
    """Moves a result's long columns to files if the capture is very large, as pages keep it."""
    from ascend_viewer.columns import heap, nested, paging

    result = nested.paged_out(result)
    if paging.is_in_use():
        heap.release_free_memory()
    return result


class WindowWorkers(Workers):
    """Workers that raise on the UI thread, where waiting for an import would freeze the window."""

    def __call__(self, label: str, job: Callable[..., T], *arguments: Any) -> T:
        if threading.current_thread() is threading.main_thread():
            raise RuntimeError(f"{label} must be read in a query, not on the UI thread")
        result = super().__call__(label, job, *arguments)
        if isinstance(request := current_flags.get(), _Request):
            request.used_worker = True
        return result


class Background(QObject):
    """Runs requests in threads and brings their results back to the UI thread."""

    failed = Signal(object)
    """An exception that its requester did not ask to handle."""
    imported = Signal()
    """A request has ended for which a worker read something."""
    _finished = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._running: set[_Request] = set()
        self._is_closed = False
        self._is_answering_cancelled = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def is_idle(self) -> bool:
        return not self._running

    def cancel(self) -> None:
        """Keeps pending requests, and any that their callbacks make, from starting an import."""
        for request in self._running:
            request.is_cancelled = True
            if newest := request.channel._newest:
                newest.is_cancelled = True

    def leave_scope(self) -> None:
        """Drop every request that is about the scope."""
        for request in self._running:
            if not request.channel.outlives_scope:
                request.channel.drop()

    def close(self) -> None:
        """Drop whatever still arrives."""
        self._is_closed = True

    def _start(self, request: _Request) -> None:
        self._running.add(request)
        threading.Thread(target=self._work, args=(request,), daemon=True).start()

    def _running_for(self, channel: Channel) -> int:
        return sum(request.channel is channel for request in self._running)

    def _work(self, request: _Request) -> None:
        current_flags.set(request)
        try:
            load_core()
            request.result = request.work()
            request.result = _paged_out(request.result)
        except Exception as error:
            request.error = error
        if shiboken6.isValid(self):
            self._finished.emit(request)

    def _deliver(self, request: _Request) -> None:
        self._running.discard(request)
        if self._is_closed:
            return
        self._is_answering_cancelled = request.is_cancelled
        try:
            if request.channel._settle(request):
                self._answer(request)
            if request.used_worker:
                self.imported.emit()
        finally:
            self._is_answering_cancelled = False

    def _answer(self, request: _Request) -> None:
        if request.error is None:
            request.on_result(request.result)
        elif request.on_error:
            request.on_error(request.error)
        elif not isinstance(request.error, Cancelled):
            self.failed.emit(request.error)


class Channel:
    """A series of requests, of which only the newest is answered, and only while `owner` lives.

    A change of scope drops the request, unless the channel `outlives_scope`.
    """

    def __init__(self, background: Background, owner: QObject, outlives_scope: bool) -> None:
        self.outlives_scope = outlives_scope
        self._background = background
        self._owner = owner
        self._newest: _Request | None = None
        self._is_waiting = False

    @property
    def is_busy(self) -> bool:
        return self._newest is not None

    def run(
        self,
        work: Callable[[], T],
        on_result: Callable[[T], object],
        on_error: Callable[[Exception], object] | None = None,
    ) -> None:
        """`work` runs in a thread and must not touch widgets; callbacks run on the UI thread."""
        self.drop()
        self._newest = _Request(channel=self, work=work, on_result=on_result, on_error=on_error)
        self._newest.is_cancelled = self._background._is_answering_cancelled
        self._is_waiting = self._background._running_for(self) >= _MOST_RUNNING
        if not self._is_waiting:
            self._background._start(self._newest)

    def drop(self) -> None:
        """Discard the pending answer. Its work stops before it asks for another cached result."""
        if self._newest:
            self._newest.is_superseded = True
        self._newest, self._is_waiting = None, False

    def _settle(self, request: _Request) -> bool:
        """Start the request that was waiting, and say whether this one is still wanted."""
        if self._newest and self._is_waiting:
            self._is_waiting = False
            self._background._start(self._newest)
        if request is not self._newest:
            return False
        self._newest = None
        return shiboken6.isValid(self._owner)
