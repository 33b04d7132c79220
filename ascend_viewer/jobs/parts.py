"""The parts of one large source, read on every core and handed back in order."""

import multiprocessing
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from ascend_viewer import i18n
from ascend_viewer.jobs.processes import ProcessWithoutMain, become_helper, core_count

T = TypeVar("T")
R = TypeVar("R")

FEWEST_SHARED = 4
"""The fewest parts for which helpers are started. Fewer are read before one could start."""
_WHILE_STARTING = 2
_MOST_CORES_WITH_OWN_SHARE = 3
_NOTHING = object()


def in_order(read: Callable[[T], R], parts: Sequence[T]) -> Generator[R, None, None]:
    """The same as `map(read, parts)`. Close it to stop the helpers early.

    A helper waits until its result is taken, so memory holds two parts for each core. The parts of
    a helper that fails are read here, where the same error can reach the caller.
    """
    cores = min(core_count(), len(parts)) if len(parts) >= FEWEST_SHARED else 1
    # With many cores, this process has enough to do with taking the results.
    own = 1 if cores <= _MOST_CORES_WITH_OWN_SHARE else 0
    helpers: dict[int, _Helper] = {}
    try:
        with suppress(OSError):
            for turn in range(own, cores):
                helpers[turn] = _Helper(read, parts[_WHILE_STARTING + turn :: cores])
        yield from map(read, parts[:_WHILE_STARTING])
        for place, part in enumerate(parts[_WHILE_STARTING:]):
            try:
                result = helpers[place % cores].pipe.recv()
            except (KeyError, EOFError, OSError):
                result = _NOTHING
            yield read(part) if result is _NOTHING else result
    finally:
        for helper in helpers.values():
            helper.stop()


def in_threads(read: Callable[[T], R], parts: Iterable[T], ahead: int = 2) -> Iterator[R]:
    """As `in_order`, for a `read` that spends its time in a library, without Python's lock.

    For each core, `ahead` results may wait for an earlier one.
    """
    if (count := core_count()) == 1:
        yield from map(read, parts)
        return
    with ThreadPoolExecutor(count) as pool:
        running: deque[Future[R]] = deque()
        for part in parts:
            running.append(pool.submit(copy_context().run, read, part))  # so that Cancel reaches it
            if len(running) > ahead * count:
                yield running.popleft().result()
        yield from (future.result() for future in running)


class _Helper:
    def __init__(self, read: Callable[[T], Any], parts: Sequence[T]) -> None:
        self.pipe, far_end = multiprocessing.Pipe(duplex=False)
        with far_end:
            self._process = ProcessWithoutMain(
                target=_serve, args=(far_end, i18n.language(), read, parts), daemon=True
            )
            self._process.start()

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def _serve(pipe: Connection, language: str, read: Callable[[T], Any], parts: Sequence[T]) -> None:
    become_helper()
    i18n.set_language(language)
    with suppress(Exception), ThreadPoolExecutor(1) as sender:
        sending = None
        for result in map(read, parts):
            if sending:
                sending.result()
            sending = sender.submit(pipe.send, result)
