"""Writing a scope as an extract. `readers.extract.layout` describes the file."""

import zipfile
from dataclasses import replace
from pathlib import Path
from typing import IO

import msgspec
import pyarrow.parquet as pq

from ascend_viewer.analysis.cutting import Cut
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.text import Text
from ascend_viewer.files.atomic import atomic_file
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice, unique
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.progress import Progress, no_progress
from ascend_viewer.model.schema import SCHEMAS, counter_names
from ascend_viewer.model.scope import Scope
from ascend_viewer.model.stopping import stop_if_cancelled
from ascend_viewer.readers.discovery.allowance import MAX_ENTRIES, MAX_EXPANDED_BYTES
from ascend_viewer.readers.extract import layout
from ascend_viewer.store.importing import Importer
from ascend_viewer.store.rank_summaries import FEW_RANKS

_ROWS_PER_GROUP = 2**18
_RISING_TIMES = ("start_ns", "time_ns", "to_ns", "from_ns", "allocated_ns")
"""These columns are stored as differences, which are small."""


def write_extract(scope: Scope, file: Path, progress: Progress = no_progress) -> list[Notice]:
    """Writes every rank of the scope. Raises `ProfileError` if that is nothing or too much."""
    notices, has_rows = [], False
    if scope.profile.graph_files:
        notices.append(Notice.of("extract-without-graphs", count=len(scope.profile.graph_files)))
    with atomic_file(file) as stream, zipfile.ZipFile(stream, "w") as package:
        manifest = layout.Manifest(
            layout.FORMAT, layout.VERSION, scope.profile.name, _options(scope), len(scope.ranks)
        )
        package.writestr(layout.MANIFEST, msgspec.json.encode(manifest))
        for place, rank in enumerate(scope.ranks):
            progress(place / len(scope.ranks))
            if len(scope.ranks) > FEW_RANKS and rank is not scope.rank:
                # Use a copy of the rank, so that its tables are freed and stay out of the cache.
                rank = Rank(rank.process, rank.device, Importer(fills_cache=False))
            stored = _write_rank(package, str(place), scope, rank)
            notices += stored.notices
            has_rows |= bool(stored.tables)
            if len(package.filelist) > MAX_ENTRIES or package.start_dir > MAX_EXPANDED_BYTES:
                message = _("The extract would be too large to open. Choose fewer steps or ranks.")
                raise ProfileError(message)
        if not has_rows:
            raise ProfileError(_("Nothing lies in this scope, so no extract was written."))
    return unique(notices)


def _options(scope: Scope) -> str:
    """The scope as one would type it."""
    given = {name: value for name, value in scope.filters.items() if name != "range_ns"}
    if isinstance(scope.step, tuple):
        given["step"] = "{}:{}".format(*scope.step)
    if scope.range_ns:
        given["range"] = ":".join(f"{time_ns / 1e6:.12g}" for time_ns in scope.range_ns)
    if len(scope.ranks) < len(scope.profile.ranks):
        given["rank"] = scope.profile.rank_numbers[scope.profile.ranks.index(scope.ranks[0])]
    return " ".join(f"--{name} {value}" for name, value in given.items() if value is not None)


def _write_rank(
    package: zipfile.ZipFile, folder: str, scope: Scope, rank: Rank
) -> layout.StoredRank:
    cut, tables = Cut(scope, rank), []
    for name in layout.TABLES:
        stop_if_cancelled()
        if rows := _stated_columns(name, cut.table(name)):
            with package.open(f"{folder}/{layout.table_file(name)}", "w", force_zip64=True) as sink:
                _write_table(rows, sink)
            tables.append(name)
    facts = replace(rank.facts, origin_ns=rank.origin_ns)
    of_profile = scope.profile.notices if rank is scope.rank else []
    stored = layout.StoredRank(facts, tables, [*of_profile, *rank.notices])
    description = msgspec.json.encode(stored, enc_hook=lambda number: number.item())
    package.writestr(f"{folder}/{layout.RANK_FILE}", description)
    return stored


def _stated_columns(name: str, rows: Frame) -> Frame:
    """Drops the columns without any value, except counters, which tables show as columns."""
    stated = [key for key in SCHEMAS[name] if key in rows and known(rows[key]).any()]
    return rows.select(*stated, *(counter_names(rows) if name == "operators" else ()))


def _write_table(rows: Frame, sink: IO[bytes]) -> None:
    texts = [key for key in rows if isinstance(rows[key], Text)]
    with pq.ParquetWriter(
        sink,
        rows.take(slice(0)).to_arrow().schema,
        compression="zstd",
        use_dictionary=[key for key in rows if key not in _RISING_TIMES],
        column_encoding={key: "DELTA_BINARY_PACKED" for key in rows if key in _RISING_TIMES},
        store_schema=False,
        write_statistics=False,
        write_page_checksum=True,
    ) as writer:
        for first in range(0, len(rows), _ROWS_PER_GROUP):
            group = rows.take(slice(first, first + _ROWS_PER_GROUP))
            # Unused strings would give away what was left out, and be written for each group.
            group = group.assign(**{key: group[key].compact() for key in texts})
            writer.write_batch(group.to_arrow())
