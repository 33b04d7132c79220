"""Queries off the UI thread. A newer request supersedes an older one, whose result is dropped."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import shiboken6
from PySide6.QtCore import QObject, Qt, Signal

from ascend_viewer.ui.modules import load_core

T = TypeVar("T")

# One query may be stuck behind a long import while its successor needs none of it.
_MOST_RUNNING = 2


@dataclass(eq=False)
class _Request:
    slot: Latest
    work: Callable[[], Any]
    on_result: Callable[[Any], object]
    on_error: Callable[[Exception], object] | None
    result: Any = None
    error: Exception | None = None


class Background(QObject):
    """Runs requests in threads and brings their results back to the UI thread."""

    failed = Signal(object)
    """An exception that its requester did not ask to handle."""
    _finished = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._running: set[_Request] = set()
        self._is_closed = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def is_idle(self) -> bool:
        return not self._running

    def close(self) -> None:
        """Drop whatever still arrives."""
        self._is_closed = True

    def _start(self, request: _Request) -> None:
        self._running.add(request)
        threading.Thread(target=self._work, args=(request,), daemon=True).start()

    def _running_for(self, slot: Latest) -> int:
        return sum(request.slot is slot for request in self._running)

    def _work(self, request: _Request) -> None:
        try:
            load_core()
            request.result = request.work()
        except Exception as error:
            request.error = error
        if shiboken6.isValid(self):
            self._finished.emit(request)

    def _deliver(self, request: _Request) -> None:
        self._running.discard(request)
        if not self._is_closed and request.slot._settle(request):
            if request.error is None:
                request.on_result(request.result)
            else:
                (request.on_error or self.failed.emit)(request.error)


class Latest:
    """One line of requests, of which only the newest is answered, and only while `owner` lives."""

    def __init__(self, background: Background, owner: QObject) -> None:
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
        self._newest = _Request(self, work, on_result, on_error)
        self._is_waiting = self._background._running_for(self) >= _MOST_RUNNING
        if not self._is_waiting:
            self._background._start(self._newest)

    def drop(self) -> None:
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
