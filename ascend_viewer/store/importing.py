"""Reading a source into the cache, in this process or wherever a runner puts it."""

import logging
from collections.abc import Iterable
from functools import partial

from ascend_viewer.columns import paging
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.memo import Memo
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import (
    Progress,
    Runner,
    no_progress,
    only_forwards,
    part_of,
    run_here,
)
from ascend_viewer.model.sources import Reading, Source, Wanted
from ascend_viewer.readers.normalise import checked, normalise
from ascend_viewer.readers.reader import everything, size_bytes
from ascend_viewer.readers.registry import READERS
from ascend_viewer.store import cache

PAGED_FROM_BYTES = 2 * 10**9
_READING_SHARE = 0.85
"""Of the progress bar; the rest is writing the cache. `benchmarks.large` checks such shares."""

_log = logging.getLogger(__name__)


def read_source(source: Source, wanted: Wanted, progress: Progress = no_progress) -> list[Reading]:
    """Read without the cache. Raises `ProfileError` if nothing can be read."""
    try:
        reader = READERS[source.kind]
        settle = checked if reader.is_normalised else normalise
        return [settle(reading, source) for reading in reader.read(source, wanted, progress)]
    except ProfileError:
        raise
    except OSError as error:
        raise ProfileError(error.strerror or str(error)) from error
    except Exception as error:
        # Damage that a reader did not foresee must cost one source, not the whole profile.
        _log.info("reading %s failed", source.path, exc_info=True)
        raise ProfileError(f"{type(error).__name__}: {error}") from error


def unreadable(source: Source, error: ProfileError) -> list[Reading]:
    cause = str(error).removeprefix(f"{source.path}: ")
    return [Reading(notices=[Notice.of("source-unreadable", file=source.path, cause=cause)])]


def import_bytes(source: Source) -> float:
    """An estimate of the memory or disk that importing the source takes at its peak."""
    return size_bytes(source.files) * source.share * READERS[source.kind].growth


def _import(source: Source, wanted: Wanted, key: str, progress: Progress) -> list[Reading] | None:
    """Reads a part of a source into the cache. Returns the readings only if that write failed."""
    needed_bytes = import_bytes(source)
    if needed_bytes < PAGED_FROM_BYTES:
        return _read_into_cache(source, wanted, key, progress)
    _ensure_room(needed_bytes)
    with paging.in_use():
        return _read_into_cache(source, wanted, key, progress)


def _read_into_cache(
    source: Source, wanted: Wanted, key: str, progress: Progress
) -> list[Reading] | None:
    progress = only_forwards(progress)
    readings = read_source(source, wanted, part_of(progress, 0, _READING_SHARE))
    try:
        cache.remember(key, readings, part_of(progress, _READING_SHARE, 1))
    except OSError as error:
        cause = error.strerror or str(error)
        notice = Notice.of("cache-unwritable", file=cache.cache_folder(), cause=cause)
        for reading in readings:
            reading.notices.append(notice)
        return readings
    return None


def _ensure_room(needed_bytes: float) -> None:
    """Raises `ProfileError` if the cache's disk lacks room for an import too large for memory."""
    free_bytes = cache.free_bytes()
    if free_bytes is not None and free_bytes < needed_bytes:
        message = _(
            "importing it needs about {needed:,.1f} GB of disk in {folder}, where {free:,.1f} GB "
            "are free. Free some space, or point ASCEND_VIEWER_CACHE at another folder."
        )
        sizes = {"needed": needed_bytes / 1e9, "free": free_bytes / 1e9}
        raise ProfileError(message.format(folder=cache.cache_folder(), **sizes))


def is_imported(source: Source, table: str) -> bool:
    wanted = READERS[source.kind].widen(source, Wanted(frozenset([table])))
    return cache.holds(_key_of(source, wanted))


def _key_of(source: Source, wanted: Wanted) -> str:
    return cache.key_of(
        [source], f"{sorted(wanted.tables)} {sorted(wanted.operator_columns or ())}"
    )


class Importer:
    """The `Load` of a profile's ranks. Each part of a source is imported once, for all who ask.

    Cancelling an import cancels everyone who waits for it.
    """

    def __init__(
        self,
        run: Runner = run_here,
        operator_columns: frozenset[str] | None = None,
        *,
        fills_cache: bool = True,
    ) -> None:
        """With `operator_columns`, the operators of a large source may lack the other columns."""
        self._run, self._operator_columns, self._fills_cache = run, operator_columns, fills_cache
        self._parts = Memo()

    def __call__(self, source: Source, table: str) -> list[Reading]:
        widen = partial(READERS[source.kind].widen, source)
        wanted = widen(Wanted(frozenset([table]), self._operator_columns))
        # A larger part that was read earlier serves as well.
        parts = list(dict.fromkeys([wanted, widen(Wanted(frozenset([table]))), everything(source)]))
        part = next((part for part in parts if (source, part) in self._parts), wanted)
        return self._parts.get((source, part), lambda: self._load(source, parts))

    def release(self, sources: Iterable[Source]) -> None:
        """Drops the readings of these sources. They come from the cache when next asked for."""
        sources = set(sources)
        self._parts.forget(lambda key: key[0] in sources)

    def _load(self, source: Source, parts: list[Wanted]) -> list[Reading]:
        """Any of these parts from the cache, or else the first from the files."""
        for part in parts:
            if (readings := cache.recall(_key_of(source, part))) is not None:
                return readings
        label, wanted, key = source.path.name, parts[0], _key_of(source, parts[0])
        try:
            if self._fills_cache:
                readings = self._run(label, _import, source, wanted, key) or cache.recall(key)
            # Someone may also have cleared the cache between the import and the recall.
            return self._run(label, read_source, source, wanted) if readings is None else readings
        except ProfileError as error:
            return unreadable(source, error)
