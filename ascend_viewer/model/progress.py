"""How slow functions say how far they are, and how they are run."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

T = TypeVar("T")

Progress = Callable[[float], None]
"""Called with the share of the work that is done, from 0 to 1."""


def no_progress(share: float) -> None:
    pass


def part_of(progress: Progress, first: float, last: float) -> Progress:
    """Returns the `Progress` of a stage that takes the work from share `first` to `last`."""
    return lambda share: progress(first + (last - first) * share)


def only_forwards(progress: Progress) -> Progress:
    """Wraps `progress` so that it never goes back, as threads may report out of turn."""
    highest = 0.0

    def report(share: float) -> None:
        nonlocal highest
        progress(highest := max(highest, share))

    return report


class Runner(Protocol):
    """Calls `job(*arguments, progress)` and waits. `label` names the work for a progress bar."""

    def __call__(self, label: str, job: Callable[..., T], *arguments: Any) -> T: ...


def run_here(label: str, job: Callable[..., T], *arguments: Any) -> T:
    return job(*arguments, no_progress)
