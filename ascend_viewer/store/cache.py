"""The import cache: readings as Arrow IPC files that are memory-mapped when they are used.

An entry appears by one rename, so processes may import at the same time and a killed import leaves
nothing that seems whole. Entries are disposable: any damage is a miss.
"""

import contextlib
import hashlib
import io
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import platformdirs
import pyarrow as pa

from ascend_viewer import __version__
from ascend_viewer.columns import arrow, paging
from ascend_viewer.columns.frame import Frame, Values
from ascend_viewer.columns.text import Text
from ascend_viewer.files import entries
from ascend_viewer.files.versions import version_of
from ascend_viewer.files.windows import usual_name
from ascend_viewer.jobs.parts import in_threads
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import Progress, no_progress
from ascend_viewer.model.sources import Facts, Reading, Source

SIZE_CAP_BYTES = 20 * 2**30
_LARGE_BYTES = 128 * 2**20
_THREADED_FROM_BYTES = 16 * 2**20
_MANIFEST = "manifest.json"
_IN_USE_FOR_S = 3600
"""An entry that was used this recently may be open in another process, and is never trimmed."""
_RECOUNT_AFTER_S = 24 * 3600
_TRIMMED_SHARE = 0.9
"""Trimming stops below the cap, so that a full cache is not counted again after every import."""
_PACKAGES_WITHOUT_CACHED_DATA = ("cli", "reports", "ui")


class _Key(str):
    """A key that knows its files, so that `remember` can see whether they changed meanwhile."""

    files: tuple[Path, ...]
    versions: bytes


class _StoredReading(msgspec.Struct):
    tables: list[str]
    facts: Facts
    notices: list[Notice]


def cache_folder() -> Path:
    return Path(
        os.environ.get("ASCEND_VIEWER_CACHE") or platformdirs.user_cache_dir("ascend-viewer")
    )


paging.keep_files_in(cache_folder)


def scratch_folder() -> Path:
    """Where archives and the demo are unpacked; each child is capped and cleared like an entry."""
    return cache_folder() / "unpacked"


def key_of(sources: Iterable[Source], purpose: str = "import") -> str:
    """Returns a cache key that changes with the files, their discovered facts and the program."""
    sources = list(sources)
    files = tuple(file for source in sources for file in source.files)
    versions = _versions_of(files)
    # Readers use discovery's facts, which are an older file's if it was replaced in between.
    # They also report devices that discovery missed, unless it could not list the devices.
    seen = [
        (s.kind, s.facts, sorted(s.provides), s.devices is None, s.share, s.details_from_ns)
        for s in sources
    ]
    description = f"{_program_version()} {purpose} {seen!a}".encode()
    key = _Key(hashlib.sha256(description + versions).hexdigest()[:32])
    key.files, key.versions = files, versions
    return key


def recall(key: str) -> list[Reading] | None:
    """Returns an entry's readings, mapped from its files, or None if it is missing or damaged."""
    entry = _imports_folder() / key
    if not entries.is_intact(entry):
        return None
    try:
        stored = msgspec.json.decode((entry / _MANIFEST).read_bytes(), type=list[_StoredReading])
        readings = [
            Reading(
                {name: _map_frame(entry / f"{i}-{j}.arrow") for j, name in enumerate(item.tables)},
                item.facts,
                item.notices,
            )
            for i, item in enumerate(stored)
        ]
    except (OSError, ValueError, IndexError, msgspec.DecodeError, pa.ArrowException):
        return None
    entries.mark_used(entry)
    return readings


def holds(key: str) -> bool:
    return entries.is_intact(_imports_folder() / key)


def free_bytes() -> int | None:
    """Returns the free space on the cache's disk, or None if it is unknown."""
    folder = cache_folder().absolute()
    with contextlib.suppress(OSError):
        return shutil.disk_usage(next(f for f in (folder, *folder.parents) if f.exists())).free
    return None


def remember(key: str, readings: list[Reading], progress: Progress = no_progress) -> None:
    """Store an entry, unless its files have changed since `key_of`. May raise `OSError`."""
    if isinstance(key, _Key) and _versions_of(key.files) != key.versions:
        return
    with entries.filling(_imports_folder() / key) as draft:
        frames = {
            draft / f"{i}-{j}.arrow": frame
            for i, reading in enumerate(readings)
            for j, frame in enumerate(reading.tables.values())
        }
        _write_frames(frames, progress)
        stored = [_StoredReading(list(r.tables), r.facts, r.notices) for r in readings]
        manifest = msgspec.json.encode(stored, enc_hook=lambda number: number.item())
        (draft / _MANIFEST).write_bytes(manifest)


def size_bytes() -> int:
    return sum(map(entries.size_of, _entries()))


def clear(keep: Iterable[Path] = ()) -> None:
    """Remove every entry but those that hold one of `keep`."""
    kept = {folder for path in map(usual_name, keep) for folder in (path, *path.parents)}
    for entry in set(_entries()) - kept:
        entries.remove(entry)
    with contextlib.suppress(OSError):
        _next_count_file().unlink()


def trim(cap_bytes: int = SIZE_CAP_BYTES) -> None:
    """Remove what killed imports left and, above the cap, the longest unused entries.

    The entries are only listed once a day, or when the ledgers say that the cap is passed.
    """
    with contextlib.suppress(OSError):
        if _is_count_due(cap_bytes):
            _count_and_trim(cap_bytes)


def _is_count_due(cap_bytes: int) -> bool:
    try:
        due_s, excess_bytes = map(int, _next_count_file().read_bytes().split())
        ledgers = [entries.ledger_of(parent).read_bytes() for parent in _entry_parents()]
        total_bytes = sum(int(line) for ledger in ledgers for line in ledger.split())
    except (OSError, ValueError):
        return True
    return total_bytes > cap_bytes + excess_bytes or not 0 < due_s - time.time() <= _RECOUNT_AFTER_S


def _count_and_trim(cap_bytes: int) -> None:
    cache_folder().mkdir(parents=True, exist_ok=True)
    _next_count_file().unlink(missing_ok=True)
    # Emptied first: an entry that another process adds meanwhile counts twice rather than never.
    for parent in _entry_parents():
        entries.ledger_of(parent).write_bytes(b"")
    now_s = time.time()
    found = []
    for entry in _entries():
        with contextlib.suppress(OSError):
            found.append((now_s - entry.stat().st_mtime, entry, entries.size_of(entry)))
    total_bytes = sum(size for _age_s, _entry, size in found)
    goal_bytes = _TRIMMED_SHARE * cap_bytes if total_bytes > cap_bytes else cap_bytes
    kept_bytes = dict.fromkeys(_entry_parents(), 0)
    for age_s, entry, size in sorted(found, reverse=True):
        is_unwanted = total_bytes > goal_bytes or entry.name.startswith(entries.UNFINISHED)
        if is_unwanted and age_s > _IN_USE_FOR_S:
            entries.remove(entry)
            total_bytes -= size
        else:
            kept_bytes[entry.parent] += size
    for parent, size in kept_bytes.items():
        entries.add_to_ledger(parent, size)
    # What is over the cap is in use, so counting again is futile until it has aged or grown.
    excess_bytes = max(total_bytes - cap_bytes, 0)
    due_s = now_s + (_IN_USE_FOR_S if excess_bytes else _RECOUNT_AFTER_S)
    _next_count_file().write_bytes(b"%d %d" % (due_s, excess_bytes))


def _versions_of(files: Iterable[Path]) -> bytes:
    digest = hashlib.sha256()
    for file in files:
        digest.update(os.fsencode(file) + b"\0")
        with contextlib.suppress(OSError):
            digest.update(version_of(file).encode())
    return digest.digest()


@cache
def _program_version() -> str:
    """The release and the time of the newest source file, so that editing a checkout counts."""
    times_ns = (status.st_mtime_ns for status in map(os.stat, _source_files()))
    return f"{__version__} {max(times_ns, default=0)}"


def _source_files() -> Iterator[str]:
    """The code that may shape cached data. A new package is included unless it is listed."""
    package = str(Path(__file__).parents[1])
    for parent, folders, files in os.walk(package):
        skipped = ("__pycache__", *(_PACKAGES_WITHOUT_CACHED_DATA if parent == package else ()))
        folders[:] = [name for name in folders if name not in skipped]
        yield from (f"{parent}{os.sep}{name}" for name in files if name.endswith(".py"))


def _imports_folder() -> Path:
    return cache_folder() / "imports"


def _next_count_file() -> Path:
    """Holds when the entries are to be counted again, and by how much they passed the cap."""
    return cache_folder() / "next-count"


def _entry_parents() -> tuple[Path, Path]:
    return _imports_folder(), scratch_folder()


def _entries() -> list[Path]:
    return [entry for parent in _entry_parents() for entry in parent.glob("*")]


def _write_frames(frames: dict[Path, Frame], progress: Progress) -> None:
    """Writes each frame to its file, in threads if they are large, the largest first."""
    sizes = {file: sum(map(_size_bytes, frame.columns.values())) for file, frame in frames.items()}
    total_bytes, done_bytes = sum(sizes.values()), 0

    class Sink(io.BufferedWriter):
        def write(self, content: Any) -> int:
            nonlocal done_bytes
            done_bytes += (count := super().write(content))
            progress(min(done_bytes / max(total_bytes, 1), 1))
            return count

    def write(file: Path) -> None:
        batch = _as_batch(frames[file])
        with Sink(file.open("wb", 0)) as sink, pa.ipc.new_file(sink, batch.schema) as writer:
            writer.write_batch(batch)

    each = in_threads if total_bytes > _THREADED_FROM_BYTES else map
    list(each(write, sorted(frames, key=sizes.__getitem__, reverse=True)))


def _size_bytes(values: Values) -> int:
    return values.codes.nbytes + values.values.nbytes if isinstance(values, Text) else values.nbytes


def _as_batch(frame: Frame) -> pa.RecordBatch:
    # Unknown values keep their markers instead of becoming nulls, so that they map without a copy.
    arrays = [
        values.to_arrow() if isinstance(values, Text) else arrow.to_arrow(values)
        for values in frame.columns.values()
    ]
    return pa.RecordBatch.from_arrays(arrays, names=list(frame))


def _map_frame(file: Path) -> Frame:
    if file.stat().st_size > _LARGE_BYTES:
        content = pa.py_buffer(paging.mapped_file(file))
    else:
        # Arrow's mapping outlives the handle, so a small table holds no file descriptor.
        with pa.memory_map(os.fsencode(file)) as mapped:
            content = mapped.read_buffer()
    batch = pa.ipc.open_file(content).get_batch(0)
    batch.validate()
    return Frame(dict(zip(batch.schema.names, map(_view, batch.columns), strict=True)))


def _view(array: pa.Array) -> Values:
    if pa.types.is_dictionary(array.type):
        # The slots behind nulls still hold -1, so the codes need no copy.
        return Text(arrow.to_numpy(array.indices), array.dictionary)
    return arrow.to_numpy(array)
