"""Reading one table of an extract. Nothing in the file is trusted: it came from elsewhere."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import Frame, Values, known, unknown_value, where_known
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import _
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import Progress
from ascend_viewer.model.schema import SCHEMAS, conform
from ascend_viewer.model.sources import Reading, Source, Wanted
from ascend_viewer.readers.conventions import LARGEST
from ascend_viewer.readers.extract import layout
from ascend_viewer.readers.extract.files import stored_rank

MOST_COLUMNS = 1000
MOST_BYTES = 16 * 2**30
MOST_EXPANSION = 1000
"""How many times its file's size a table above `_ALWAYS_ALLOWED_BYTES` may take in memory."""
_ALWAYS_ALLOWED_BYTES = 256 * 2**20
_CELL_BYTES = 8
_MOST_SIZE = 2**50


def read_rank(source: Source, wanted: Wanted, progress: Progress) -> list[Reading]:
    """Reads the wanted tables of one rank.

    A damaged table gives a notice, and the rest are read.
    """
    stored = stored_rank(source.path)
    tables, notices = {}, [notice for notice in stored.notices if _can_be_worded(notice)]
    for name in wanted.tables.intersection(stored.tables, layout.TABLES):
        file = source.path.with_name(layout.table_file(name))
        try:
            tables[name], count = _plausible(conform(name, _table_in(file, name)))
        except (OSError, ValueError, pa.ArrowException) as error:
            cause = getattr(error, "strerror", None) or str(error).strip()
            notices.append(Notice.of("source-unreadable", file=file, cause=cause))
        else:
            notices += [Notice.of("kernel-values-absurd", file=file, count=count)] if count else []
    return [Reading(tables, stored.facts, notices)]


def _can_be_worded(notice: Notice) -> bool:
    try:
        return bool(notice.message)
    except (LookupError, TypeError, ValueError):
        return False


def _table_in(file: Path, name: str) -> Frame:
    with file.open("rb") as stream:
        metadata = pq.read_metadata(stream)
        _check_size(metadata, file.stat().st_size)
        kinds = {column: _kind_of(name, column) for column in metadata.schema.names}
        texts = [column for column, kind in kinds.items() if kind is Text]
        reader = pq.ParquetFile(
            stream, metadata=metadata, read_dictionary=texts, page_checksum_verification=True
        )
        return Frame({key: _values(reader.read([key]), key, kind) for key, kind in kinds.items()})


def _check_size(metadata: pq.FileMetaData, file_bytes: int) -> None:
    """Raises `ValueError` for a table that is too large.

    A few bytes can stand for billions of rows.
    """
    if metadata.num_columns > MOST_COLUMNS:
        raise ValueError(_("it has more than {count:,} columns").format(count=MOST_COLUMNS))
    size_bytes = 0
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            cells = max(chunk.num_values, group.num_rows, 0)
            size_bytes += cells * _CELL_BYTES + max(chunk.total_uncompressed_size, 0)
    if size_bytes > min(MOST_BYTES, max(_ALWAYS_ALLOWED_BYTES, MOST_EXPANSION * file_bytes)):
        message = _("it would take {size:,} MiB of memory, which is past the limit for its size")
        raise ValueError(message.format(size=size_bytes // 2**20))


def _kind_of(table: str, column: str) -> Any:
    if column in SCHEMAS[table]:
        return SCHEMAS[table][column]
    if table == "operators":  # a hardware counter
        return np.float64
    raise ValueError(_("it has an unknown column, {column}").format(column=column))


def _values(read: pa.Table, name: str, kind: Any) -> Values:
    expected = pa.string() if kind is Text else pa.from_numpy_dtype(kind)
    if kind is Text:
        expected = pa.dictionary(pa.int32(), expected)
    if read.schema.types != [expected]:
        raise ValueError(_("its column {column} has the wrong type").format(column=name))
    read.validate(full=True)
    if kind is Text:
        return Text.concat([Text.of([]), *map(Text.from_arrow, read.column(0).chunks)])
    return arrow.to_numpy(read.column(0), null=unknown_value(np.dtype(kind)))


def _plausible(rows: Frame) -> tuple[Frame, int]:
    """A number that would overflow in a sum becomes unknown. Also returns how many did."""
    count = 0
    for key in rows:
        values = rows[key]
        is_size = key.endswith("bytes")
        if not isinstance(values, Text) and (is_size or "_ns" in key or values.dtype.kind == "f"):
            is_absurd = known(values) & (np.abs(values) > (_MOST_SIZE if is_size else LARGEST))
            if is_absurd.any():
                count += int(is_absurd.sum())
                rows = rows.assign(**{key: where_known(values, ~is_absurd)})
    return rows, count
