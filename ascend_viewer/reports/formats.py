"""A view as a file of any format that tables can be written in."""

import codecs
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.text import Text
from ascend_viewer.files.atomic import atomic_file
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.reports.csv import write_csv
from ascend_viewer.reports.json_text import joined, literals, quoted
from ascend_viewer.tables.cells import in_shown_unit, plain_strings
from ascend_viewer.tables.query import View
from ascend_viewer.tables.table import Column, Table

FILE_KINDS = {
    "CSV": ".csv",
    "TSV": ".tsv",
    "JSON": ".json",
    "Markdown": ".md",
    "Parquet": ".parquet",
}
"""The name and the usual suffix of each of `WRITERS`."""
_SUFFIXES = {suffix: name.lower() for name, suffix in FILE_KINDS.items()}
_SUFFIXES |= {".markdown": "markdown", ".pq": "parquet"}
_UNWRITTEN_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods", ".html", ".htm", ".pdf", ".xml", ".jsonl"}
_UNWRITTEN_SUFFIXES |= {".db", ".sqlite", ".feather", ".arrow", ".pkl", ".zip", ".gz", ".png"}
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])(?<!_)_+")
"""Underscores that follow a letter or a digit cannot begin emphasis, so they stay as they are."""


def format_of(file: Path) -> str:
    """Returns the format that a file's suffix names, or CSV for an unknown suffix."""
    if file.suffix.lower() in _UNWRITTEN_SUFFIXES:
        message = _("Tables cannot be written as {suffix} files. The formats are: {formats}")
        raise UsageError(message.format(suffix=file.suffix, formats=", ".join(WRITERS)))
    return _SUFFIXES.get(file.suffix.lower(), "csv")


def save_view(view: View, file: Path, file_format: str | None = None, lead: bytes = b"") -> None:
    file_format = file_format or format_of(file)
    with atomic_file(file) as stream:
        if file_format in ("csv", "tsv"):  # without it, Excel garbles Chinese
            stream.write(codecs.BOM_UTF8)
        stream.write(lead)
        WRITERS[file_format](view, stream)


def with_units_in_keys(view: View) -> View:
    """Adds each column's unit to its key, so that `totalTime` becomes `totalTime (µs)`."""
    columns = [replace(column, key=column.with_unit(column.key)) for column in view.columns]
    data = {
        new.key: view.table.data[old.key] for new, old in zip(columns, view.columns, strict=True)
    }
    return View(Table(columns, Frame(data)), columns, view.rows)


def _write_json(view: View, stream: BinaryIO) -> None:
    stream.write(b"[")
    for number, chunk in enumerate(view.chunks()):
        pieces: list[str | pa.Array] = []
        for column in view.columns:
            values = chunk.values(column.key)
            cells = literals(values) if isinstance(values, Text) else plain_strings(column, values)
            pieces += ["," if pieces else ",\n{", f"{quoted(column.key)}:", _filled(cells, "null")]
        stream.write(arrow.string_bytes(joined(*pieces, "}"))[0 if number else 1 :])
    stream.write(b"\n]\n" if view else b"]\n")


def _write_markdown(view: View, stream: BinaryIO) -> None:
    """Writes a padded table, which also reads well in a terminal."""
    keys = [arrow.strings([as_plain_text(column.key)]) for column in view.columns]
    widths = [max(_width(key), 3) for key in keys]
    for chunk in view.chunks():
        widths = list(map(max, widths, map(_width, _markdown_cells(chunk))))
    rules = [
        arrow.strings(["-" * (width - 1) + (":" if column.is_numeric else "-")])
        for column, width in zip(view.columns, widths, strict=True)
    ]

    def write(cells: list[pa.Array]) -> None:
        pieces: list[str | pa.Array] = []
        for column, width, texts in zip(view.columns, widths, cells, strict=True):
            pieces += [
                "| ",
                (pc.utf8_lpad if column.is_numeric else pc.utf8_rpad)(texts, width),
                " ",
            ]
        stream.write(arrow.string_bytes(joined(*pieces, "|\n")))

    write(keys)
    write(rules)
    for chunk in view.chunks():
        write(_markdown_cells(chunk))


def _markdown_cells(view: View) -> list[pa.Array]:
    cells = []
    for column in view.columns:
        if isinstance(values := view.values(column.key), Text):
            values = values.compact().map(as_plain_text)
        cells.append(_filled(plain_strings(column, values), ""))
    return cells


def as_plain_text(text: str) -> str:
    escaped = _MARKUP.sub(lambda found: "".join(f"\\{mark}" for mark in found[0]), text)
    return " ".join(escaped.splitlines())


def _width(texts: pa.Array) -> int:
    return pc.max(pc.utf8_length(texts)).as_py()


def _filled(texts: pa.Array, filler: str) -> pa.Array:
    return pc.coalesce(texts, arrow.string_scalar(filler))


def _write_parquet(view: View, stream: BinaryIO) -> None:
    """Writes Parquet, with each column's unit in its metadata."""
    import pyarrow.parquet as pq

    no_rows = replace(view, rows=view.rows[:0])
    schema = pa.schema(
        pa.field(c.key, _typed(no_rows, c).type, metadata={"unit": c.exact_unit or ""})
        for c in view.columns
    )
    with pq.ParquetWriter(stream, schema) as writer:
        for chunk in view.chunks():
            arrays = [_typed(chunk, column) for column in view.columns]
            writer.write_batch(pa.RecordBatch.from_arrays(arrays, schema=schema))


def _typed(view: View, column: Column) -> pa.Array:
    values = view.values(column.key)
    if isinstance(values, Text):
        return values.to_arrow().dictionary_decode()
    shown: np.ndarray = in_shown_unit(column, values) if column.time_decimals else values
    return arrow.to_arrow(shown, known(values))


WRITERS: dict[str, Callable[[View, BinaryIO], None]] = {
    "csv": write_csv,
    "tsv": partial(write_csv, separator="\t"),
    "json": _write_json,
    "markdown": _write_markdown,
    "parquet": _write_parquet,
}
