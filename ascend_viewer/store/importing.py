"""Reading a source into the cache, in this process or wherever a runner puts it."""

import logging
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol, TypeVar

from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import Progress, no_progress
from ascend_viewer.model.schema import in_time_order
from ascend_viewer.model.sources import Reading, Source
from ascend_viewer.readers.registry import READERS
from ascend_viewer.store import cache

T = TypeVar("T")

BRIEF_FROM_BYTES = 32 * 2**20
"""A smaller source is read whole at once, which the next command will be glad of."""

_log = logging.getLogger(__name__)


class Runner(Protocol):
    """Calls `job(*arguments, progress)` and waits. `label` names the work for a progress bar."""

    def __call__(self, label: str, job: Callable[..., T], *arguments: Any) -> T: ...


def run_here(label: str, job: Callable[..., T], *arguments: Any) -> T:
    return job(*arguments, no_progress)


def read_source(source: Source, progress: Progress = no_progress) -> list[Reading]:
    """Read without the cache. Raises `ProfileError` if nothing can be read."""
    try:
        readings = READERS[source.kind].read(source, progress)
    except ProfileError:
        raise
    except OSError as error:
        raise ProfileError(error.strerror or str(error)) from error
    except Exception as error:
        # Damage that a reader did not foresee must cost one source, not the whole profile.
        _log.info("reading %s failed", source.path, exc_info=True)
        raise ProfileError(f"{type(error).__name__}: {error}") from error
    for reading in readings:
        for name, frame in reading.tables.items():
            reading.tables[name] = in_time_order(name, frame)
    return readings


def unreadable(source: Source, error: ProfileError) -> list[Reading]:
    cause = str(error).removeprefix(f"{source.path}: ")
    return [Reading(notices=[Notice.of("source-unreadable", file=source.path, cause=cause)])]


def _import(source: Source, key: str, progress: Progress) -> list[Reading] | None:
    """Returns the readings only if the cache could not take them."""
    readings = read_source(source, progress)
    try:
        cache.remember(key, readings)
    except OSError as error:
        cause = error.strerror or str(error)
        notice = Notice.of("cache-unwritable", file=cache.cache_folder(), cause=cause)
        for reading in readings:
            reading.notices.append(notice)
        return readings
    return None


def _is_worth_abridging(source: Source) -> bool:
    if source.is_brief or not READERS[source.kind].reads_briefly:
        return False
    return sum(file.stat().st_size for file in source.files if file.exists()) >= BRIEF_FROM_BYTES


class Importer:
    """The `Load` of a profile's ranks: each source is imported once, however many ask for it."""

    def __init__(self, run: Runner = run_here, *, brief: bool = False) -> None:
        """With `brief`, a big source that is not in the cache is read as one that `is_brief`."""
        self._run, self._brief = run, brief
        self._readings: dict[Source, list[Reading]] = {}
        self._locks: dict[Source, threading.Lock] = {}

    def __call__(self, source: Source) -> list[Reading]:
        with self._locks.setdefault(source, threading.Lock()):
            if source not in self._readings:
                self._readings[source] = self._load(source)
            return self._readings[source]

    def _load(self, source: Source) -> list[Reading]:
        key = cache.key_of([source])
        try:
            readings = cache.recall(key)
            if readings is None and self._brief and _is_worth_abridging(source):
                return self._load(replace(source, is_brief=True))
            if readings is None:
                readings = self._run(source.path.name, _import, source, key) or cache.recall(key)
            # Someone may have cleared the cache between the import and the recall.
            return (
                self._run(source.path.name, read_source, source) if readings is None else readings
            )
        except ProfileError as error:
            return unreadable(source, error)
