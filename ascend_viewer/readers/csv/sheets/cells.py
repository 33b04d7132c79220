"""One block of rows as columns.

A block as the profiler writes it is converted by Arrow in one pass. Only a block that this pass
refuses goes the careful way, so one odd cell does not slow a whole file down.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import Values
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.csv.sheets import numbers
from ascend_viewer.readers.csv.sheets.blocks import MAX_ROW_BYTES
from ascend_viewer.readers.csv.sheets.encoding import WIDE_ENCODINGS, text_of
from ascend_viewer.readers.csv.sheets.layout import Field, Kind
from ascend_viewer.readers.csv.sheets.sheet import Sheet

UNREADABLE = "has_unreadable_cell"
"""A column beside the fields: 1 for the rows with words where a number belongs."""

_UNIT = r"^\s*[(\[]?(?i:[nuµμm]s|[kmg]b(/s)?|%)[)\]]?\s*$"
_CODED_TEXT = pa.dictionary(pa.int32(), pa.string())


class Block(NamedTuple):
    columns: dict[str, Values]
    faults: Counter[str]
    """The number of faults, by notice code."""


class BlockParser:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._fields = list(sheet.fields.values())
        self._arrow_types = {field: _arrow_type(field) for field in self._fields}
        self._numeric_fields = [field for field in self._fields if field.kind is not Kind.TEXT]
        self._sample = [cell for field in self._numeric_fields for cell in sheet.sample(field.key)]
        self._groups_by_points = any(map(re.compile(numbers.GROUPED["."]).match, self._sample))
        # Arrow would take a quote after a space for part of the cell.
        self._is_padded = f'{sheet.separator} "' in sheet.opening

    @cached_property
    def _marks(self) -> numbers.Marks:
        marks = numbers.Marks.of(arrow.strings(self._sample))
        is_continental = self._sheet.separator == ";" and not any(marks)
        return numbers.Marks(decimal=frozenset(",")) if is_continental else marks

    def __call__(self, block: memoryview) -> Block:
        encoding = self._sheet.encoding
        if encoding not in ("utf_8", *WIDE_ENCODINGS):
            block = memoryview(str(block, encoding, "replace").encode())
        if not self._groups_by_points and not self._is_padded:
            try:
                return Block(self._typed(block), Counter())
            except ValueError:
                pass
        return self._carefully(text_of(bytes(block)))

    def _typed(self, block: memoryview) -> dict[str, Values]:
        table = self._split(block, self._arrow_types)
        columns = {field.key: _converted(cells, field) for field, cells in table.items()}
        # A round time may be what a spreadsheet left of one, which only its text can tell.
        suspects = [f for f in table if f.kind is Kind.INSTANT and _has_round_time(columns[f.key])]
        texts = self._split(block, dict.fromkeys(suspects, pa.string())) if suspects else {}
        for cells in texts.values():
            if numbers.matches(pc.utf8_trim_whitespace(cells), numbers.SHORTENED).any():
                raise ValueError("shortened times")
        return columns | {UNREADABLE: np.zeros(len(next(iter(table.values()))), np.int8)}

    def _carefully(self, text: str) -> Block:
        faults: Counter[str] = Counter()
        table = self._as_strings(text, faults)
        is_data = ~_is_header_row(table)
        keep = arrow.to_arrow(is_data)
        columns: dict[str, Values] = {}
        unreadable = shortened = np.zeros(is_data.sum(), bool)
        for field, cells in table.items():
            if field.kind is Kind.TEXT:
                columns[field.key] = Text.from_arrow(cells.filter(keep))
            else:
                parsed = numbers.parse(cells.filter(keep), field, self._marks)
                columns[field.key] = parsed.values
                unreadable = unreadable | parsed.is_unreadable
                shortened = shortened | parsed.is_shortened
        columns[UNREADABLE] = unreadable.astype(np.int8)
        faults["times-destroyed"] = int(np.sum(shortened))
        return Block(columns, faults)

    def _as_strings(self, text: str, faults: Counter[str]) -> dict[Field, pa.Array]:
        types = dict.fromkeys(self._fields, pa.string())
        if not self._is_padded:
            try:
                return self._split(text.encode(), types)
            except pa.ArrowInvalid:
                pass
        return self._split(self._squared(text, faults), types)

    def _squared(self, text: str, faults: Counter[str]) -> bytes:
        """The rows that can be trusted, each with as many cells as the header."""
        width = self._sheet.width
        needed = 2 + max(field.position for field in self._fields if field.required)
        last_wanted = max(field.position for field in self._fields)
        csv.field_size_limit(2 * MAX_ROW_BYTES)
        rows = [row for row in self._sheet.split(text) if "".join(row).strip(" \t`\0\x1a")]
        if rows and len(rows[-1]) < width and not text.endswith(("\n", "\r")):
            faults["rows-skipped"] += "".join(rows.pop()).count("\n")
            faults["file-cut"] += 1
        squared = io.StringIO()
        writer = csv.writer(squared, delimiter=self._sheet.separator)
        for row in rows:
            if len(row) < min(needed, width) or "".join(row[width:]).strip():
                # After a stray quote, one such row holds many lines.
                faults["rows-skipped"] += len("".join(row).strip().splitlines())
            else:
                if len(row) <= last_wanted:
                    faults["rows-short"] += 1
                    row = row[: needed - 1] if self._is_shifted(row) else row
                writer.writerow((row + [""] * width)[:width])
        return squared.getvalue().encode()

    def _is_shifted(self, row: list[str]) -> bool:
        """Whether a short row lost a cell before its end, as words in a column of numbers show."""
        cells = (row[f.position] for f in self._numeric_fields if f.position < len(row))
        return any(cell.isalpha() and cell not in numbers.MISSING for cell in cells)

    def _split(
        self, block: bytes | memoryview, types: Mapping[Field, pa.DataType]
    ) -> dict[Field, pa.Array]:
        by_name = {str(field.position): kind for field, kind in types.items()}
        table = arrow_csv.read_csv(
            pa.BufferReader(block or b"\n"),
            arrow_csv.ReadOptions(
                column_names=[str(position) for position in range(self._sheet.width)],
                use_threads=False,
                block_size=len(block) + 2,
            ),
            arrow_csv.ParseOptions(delimiter=self._sheet.separator, newlines_in_values=True),
            arrow_csv.ConvertOptions(
                column_types=by_name, include_columns=list(by_name), null_values=numbers.MISSING
            ),
        )
        return dict(zip(types, map(arrow.single_chunk, table.columns), strict=True))


def _arrow_type(field: Field) -> pa.DataType:
    if field.kind is Kind.TEXT:
        return _CODED_TEXT
    return numbers.exact_type(field) if field.kind is Kind.INSTANT else pa.float64()


def _converted(cells: pa.Array, field: Field) -> Values:
    """Turns Arrow's cells into the field's values, in its unit."""
    if field.kind is Kind.TEXT:
        return Text.from_arrow(cells)
    if field.kind is not Kind.INSTANT:
        return numbers.from_floats(arrow.to_numpy(cells, null=np.nan), field)
    return numbers.from_decimals(cells)


def _has_round_time(instants_ns: Any) -> bool:
    return bool(np.any((instants_ns > 0) & (instants_ns % 10**8 == 0)))


def _is_header_row(table: Mapping[Field, pa.Array]) -> np.ndarray:
    """Rows of units, and headers that come again where files were joined."""
    is_header = np.zeros(len(next(iter(table.values()))), bool)
    for field, cells in table.items():
        if field.kind is not Kind.TEXT:
            is_header |= numbers.matches(cells, _UNIT)
            is_header |= arrow.to_numpy(pc.starts_with(cells, field.title))
    return is_header
