"""Results that are worked out once, however many threads ask for them."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, TypeVar

from ascend_viewer.columns.nested import paged_out
from ascend_viewer.model.stopping import shared_work, stop_if_superseded

T = TypeVar("T")


class Memo:
    """A thread-safe cache of results, by key.

    If a computation fails or is cancelled, all who wait for it get that error. A failure is not
    kept, so a later call tries again.
    """

    def __init__(self, keep: int | None = None) -> None:
        """With `keep`, only that many of the most recently used results stay."""
        self._keep = keep
        self._futures: dict[Hashable, Future[Any]] = {}
        self._lock = threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        """Whether `get` would return at once."""
        with self._lock:
            future = self._futures.get(key)
        return future is not None and future.done()

    def forget(self, is_unwanted: Callable[[Any], bool]) -> None:
        """Drop the finished results with such keys."""
        with self._lock:
            futures = self._futures.items()
            self._futures = {key: f for key, f in futures if not (f.done() and is_unwanted(key))}

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        stop_if_superseded()
        with self._lock:
            is_first = key not in self._futures
            future = self._futures[key] = Future() if is_first else self._futures.pop(key)
            if self._keep is not None and len(self._futures) > self._keep:
                del self._futures[next(iter(self._futures))]
        if is_first:
            try:
                with shared_work():
                    future.set_result(paged_out(compute()))
            except BaseException as error:
                with self._lock:
                    self._futures.pop(key, None)
                future.set_exception(error)
                raise
        return future.result()
