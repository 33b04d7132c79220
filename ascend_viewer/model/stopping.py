"""How work in a background thread learns that it should stop."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from ascend_viewer.model.errors import Cancelled


@dataclass(eq=False)
class StopFlags:
    """Set by the window, and read by the thread that does the work."""

    is_cancelled: bool = False
    """The user pressed Cancel, so the work may start no import."""
    is_superseded: bool = False
    """Nobody wants its result any more."""


current_flags: ContextVar[StopFlags | None] = ContextVar("stop flags", default=None)
_is_shared: ContextVar[bool] = ContextVar("is shared", default=False)


def stop_if_cancelled() -> None:
    if (flags := current_flags.get()) and flags.is_cancelled:
        raise Cancelled


def stop_if_superseded() -> None:
    if (flags := current_flags.get()) and flags.is_superseded and not _is_shared.get():
        raise Cancelled


@contextmanager
def shared_work() -> Iterator[None]:
    """Marks work that other threads may wait for, so that it is finished even when superseded."""
    token = _is_shared.set(True)
    try:
        yield
    finally:
        _is_shared.reset(token)
