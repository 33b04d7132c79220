"""One job over many items, in batches, on local processes or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import closing
from typing import Protocol, TypeVar

from ascend_viewer import i18n
from ascend_viewer.i18n import _
from ascend_viewer.jobs.cluster import Cluster
from ascend_viewer.jobs.pool import Pool
from ascend_viewer.model.errors import ProfileError

T = TypeVar("T")
R = TypeVar("R")

_LARGEST_BATCH = 16
_BATCHES_PER_SLOT = 4
_HEARTBEAT_S = 0.2


class _Backend(Protocol):
    executor: Executor
    slots: int
    deaths: tuple[type[BaseException], ...]
    """What a batch raises when its worker died."""

    def recover(self) -> None:
        """Be ready for more work after a death."""

    def check(self) -> None:
        """Raise `ProfileError` if waiting is futile."""

    def close(self) -> None: ...


def run_batches(
    job: Callable[[T], R], items: Sequence[T], cluster: str | None, heartbeat: Callable[[], None]
) -> Iterator[tuple[int, R | None]]:
    """Yield each item's position and result as they come; None if the item kills its worker.

    `heartbeat` is called several times a second. Raising from it stops the workers.
    """
    with closing(Cluster(cluster) if cluster else Pool(len(items))) as backend:
        size = max(1, min(_LARGEST_BATCH, len(items) // (_BATCHES_PER_SLOT * backend.slots)))
        places = range(len(items))
        batches = deque(places[first : first + size] for first in places[::size])
        while batches:
            lost: list[int] = []
            yield from _run(backend, job, items, batches, lost, heartbeat)
            # A death takes bystanders with it. Alone, only the guilty item fails again.
            for place in lost:
                again: list[int] = []
                yield from _run(backend, job, items, deque([places[place:][:1]]), again, heartbeat)
                if again:
                    yield place, None


def _run(
    backend: _Backend,
    job: Callable[[T], R],
    items: Sequence[T],
    batches: deque[range],
    lost: list[int],
    heartbeat: Callable[[], None],
) -> Iterator[tuple[int, R]]:
    """Work through `batches` until a worker dies; the items that were under way go to `lost`."""
    running: dict[Future[list[R]], range] = {}
    while running or (batches and not lost):
        while batches and not lost and len(running) <= backend.slots:
            batch = batches.popleft()
            try:
                work = [items[place] for place in batch]
                running[backend.executor.submit(_run_batch, i18n.language(), job, work)] = batch
            except backend.deaths:
                lost += batch
        done, _waiting = wait(running, _HEARTBEAT_S, FIRST_COMPLETED)
        heartbeat()
        backend.check()
        for future in done:
            batch = running.pop(future)
            try:
                results = future.result()
            except backend.deaths:
                lost += batch
            except Exception as error:
                cause = f"{type(error).__name__}: {error}"
                raise ProfileError(_("A worker failed: {cause}").format(cause=cause)) from error
            else:
                yield from zip(batch, results, strict=True)
    if lost:
        backend.recover()


def _run_batch(language: str, job: Callable[[T], R], items: list[T]) -> list[R]:
    i18n.set_language(language)
    return [job(item) for item in items]
