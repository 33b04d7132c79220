"""The import cache: readings as Arrow IPC files that are memory-mapped when they are used.

An entry is a sealed folder, so processes may import at the same time and a killed import leaves
nothing that looks whole. Entries are disposable: any damage is a miss.
"""

import contextlib
import hashlib
import os
import shutil
import time
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import msgspec
import platformdirs
import pyarrow as pa

from ascend_viewer import __version__
from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import Frame, Values
from ascend_viewer.columns.text import Text
from ascend_viewer.files import entries
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.sources import Facts, Reading, Source

SIZE_CAP_BYTES = 20 * 2**30
_MANIFEST = "manifest.json"
_ABANDONED_AFTER_S = 3600


class _StoredReading(msgspec.Struct):
    tables: list[str]
    facts: Facts
    notices: list[Notice]


def cache_folder() -> Path:
    return Path(
        os.environ.get("ASCEND_VIEWER_CACHE") or platformdirs.user_cache_dir("ascend-viewer")
    )


def scratch_folder() -> Path:
    """Where archives and the demo are unpacked; each child is capped and cleared like an entry."""
    return cache_folder() / "unpacked"


def key_of(sources: Iterable[Source], purpose: str = "import") -> str:
    """Changes whenever a file's path, size or time does, or the program."""
    digest = hashlib.sha256(f"{_program_version()} {purpose}".encode())
    for source in sources:
        # A reader reports devices that discovery missed, unless discovery left them open.
        digest.update(f"{source.kind} {source.devices is None}".encode())
        for file in source.files:
            digest.update(os.fsencode(file))
            with contextlib.suppress(OSError):
                status = file.stat()
                digest.update(f" {status.st_size} {status.st_mtime_ns}".encode())
    return digest.hexdigest()[:32]


def recall(key: str) -> list[Reading] | None:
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


def remember(key: str, readings: list[Reading]) -> None:
    """Store an entry. Raises OSError if the cache cannot take it."""
    with entries.filling(_imports_folder() / key) as draft:
        for i, reading in enumerate(readings):
            for j, frame in enumerate(reading.tables.values()):
                _write_frame(frame, draft / f"{i}-{j}.arrow")
        stored = [_StoredReading(list(r.tables), r.facts, r.notices) for r in readings]
        manifest = msgspec.json.encode(stored, enc_hook=lambda number: number.item())
        (draft / _MANIFEST).write_bytes(manifest)


def size_bytes() -> int:
    return sum(map(_folder_bytes, _entries()))


def clear(keep: Iterable[Path] = ()) -> None:
    """Remove every entry but those that hold one of `keep`."""
    kept = {folder for path in keep for folder in (path, *path.parents)}
    for entry in set(_entries()) - kept:
        shutil.rmtree(entry, ignore_errors=True)


def trim(cap_bytes: int = SIZE_CAP_BYTES) -> None:
    """Remove what killed imports left, then the longest unused entries until the rest fit."""
    with contextlib.suppress(OSError):
        kept_bytes = 0
        for entry in sorted(_entries(), key=lambda entry: -entry.stat().st_mtime):
            is_old = time.time() - entry.stat().st_mtime > _ABANDONED_AFTER_S
            kept_bytes += _folder_bytes(entry)
            if is_old and (kept_bytes > cap_bytes or entry.name.startswith(entries.UNFINISHED)):
                shutil.rmtree(entry, ignore_errors=True)


@cache
def _program_version() -> str:
    """The release and, in a checkout, the age of its code: no one has to remember to bump it."""
    package = Path(__file__).parents[1]
    files = (
        f
        for part in ("columns", "model", "readers", "analysis", "demo")
        for f in (package / part).rglob("*.py")
    )
    return f"{__version__} {max((file.stat().st_mtime_ns for file in files), default=0)}"


def _imports_folder() -> Path:
    return cache_folder() / "imports"


def _entries() -> list[Path]:
    return [*_imports_folder().glob("*"), *scratch_folder().glob("*")]


def _folder_bytes(folder: Path) -> int:
    total = 0
    with contextlib.suppress(OSError):
        for parent, _folders, files in os.walk(folder):
            total += sum(Path(parent, name).stat().st_size for name in files)
    return total


def _write_frame(frame: Frame, file: Path) -> None:
    # Unknown values keep their markers instead of becoming nulls, so that they map without a copy.
    arrays = [
        values.to_arrow() if isinstance(values, Text) else arrow.to_arrow(values)
        for values in frame.columns.values()
    ]
    batch = pa.RecordBatch.from_arrays(arrays, names=list(frame))
    with pa.OSFile(os.fsencode(file), "wb") as sink, pa.ipc.new_file(sink, batch.schema) as writer:
        writer.write_batch(batch)


def _map_frame(file: Path) -> Frame:
    # The mapping outlives the handle, so an open profile holds no file descriptors.
    with pa.memory_map(os.fsencode(file)) as mapped:
        batch = pa.ipc.open_file(mapped.read_buffer()).get_batch(0)
    batch.validate()
    return Frame(dict(zip(batch.schema.names, map(_view, batch.columns), strict=True)))


def _view(array: pa.Array) -> Values:
    if pa.types.is_dictionary(array.type):
        # The slots behind nulls still hold -1, so the codes need no copy.
        return Text(arrow.to_numpy(array.indices), array.dictionary)
    return arrow.to_numpy(array)
