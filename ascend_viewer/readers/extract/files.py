"""The ranks of an unpacked extract, from its descriptions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.sources import Facts, Source
from ascend_viewer.readers.extract import layout
from ascend_viewer.readers.extract.layout import Header, Manifest, StoredRank
from ascend_viewer.readers.priorities import ranked
from ascend_viewer.readers.reader import Folder

T = TypeVar("T")

_MOST_BYTES = 16 * 2**20
_MOST = 2**24
_LATEST_NS = 2**62


def find_ranks(folder: Folder) -> Iterator[Source]:
    """Yields a source for each rank, even one with a damaged description: reading it says why."""
    if (file := folder.path / layout.MANIFEST) not in folder.files:
        return
    for place in range(manifest_in(folder.path).ranks):
        description = folder.path / str(place) / layout.RANK_FILE
        try:
            stored = stored_rank(description)
        except ProfileError:
            stored = StoredRank(Facts(), ["operators"], [])
        tables = [name for name in layout.TABLES if name in stored.tables]
        files = (file, description, *(description.with_name(layout.table_file(t)) for t in tables))
        provides = ranked(layout.KIND, tables or ["operators"])
        yield Source(layout.KIND, description, files, provides, facts=stored.facts)


def manifest_in(folder: Path) -> Manifest:
    file = folder / layout.MANIFEST
    header = _decoded(file, Header)
    if header.format != layout.FORMAT or header.version < 1:
        raise ProfileError(_("{file} does not describe an extract").format(file=file.name))
    if header.version > layout.VERSION:
        message = _("it is an extract of format {version}, which needs a newer Ascend Viewer")
        raise ProfileError(message.format(version=header.version))
    return _decoded(file, Manifest)


def stored_rank(file: Path) -> StoredRank:
    stored = _decoded(file, StoredRank)
    facts = stored.facts
    times_ns = (facts.capture_start_ns, facts.capture_end_ns, facts.origin_ns)
    chip = (facts.cube_cores, facts.vector_cores, facts.core_mhz, facts.level)
    job = (facts.rank, facts.device, facts.world_size, facts.groups, facts.parallel_sizes)
    if not (_are_within(times_ns, -_LATEST_NS, _LATEST_NS) and _are_within([chip, job], 0, _MOST)):
        raise ProfileError(_("{file} states an impossible number").format(file=file.name))
    return stored


def _are_within(value: Any, low: int, high: int) -> bool:
    """Whether every number in a nested value lies between `low` and `high`."""
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        return all(_are_within(item, low, high) for item in items)
    return value is None or low <= value <= high


def _decoded(file: Path, kind: type[T]) -> T:
    try:
        if file.stat().st_size > _MOST_BYTES:
            raise ValueError(_("it is larger than {size} MiB").format(size=_MOST_BYTES // 2**20))
        return msgspec.json.decode(file.read_bytes(), type=kind)
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise ProfileError(f"{file.name}: {cause}") from error
