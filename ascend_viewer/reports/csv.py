"""A view as CSV."""

from collections.abc import Sequence
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from ascend_viewer.columns import arrow
from ascend_viewer.columns.text import Text
from ascend_viewer.tables.cells import plain_strings
from ascend_viewer.tables.query import View
from ascend_viewer.tables.table import Column

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER_OR_SHAPE = r"^[+\-]?[0-9]*\.?[0-9]*([,;]+-?[0-9]*)*$"


def write_csv(view: View, stream: BinaryIO, separator: str = ",") -> None:
    keys = safe_cells(arrow.strings([column.key for column in view.columns]), separator)
    stream.write(f"{separator.join(keys.to_pylist())}\n".encode())
    for chunk in view.chunks():
        cells = [_cells(chunk, column, separator) for column in view.columns]
        stream.write(_lines(cells, separator))


def _cells(view: View, column: Column, separator: str) -> pa.Array:
    values = view.values(column.key)
    if isinstance(values, Text):
        values = values.compact()
        values = Text(values.codes, safe_cells(values.values, separator))
    return plain_strings(column, values)


def safe_cells(texts: pa.Array, separator: str) -> pa.Array:
    """Disarm what a spreadsheet would run as a formula, and quote what needs it."""
    is_formula = pc.and_not(
        pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _NUMBER_OR_SHAPE)
    )
    texts = pc.if_else(is_formula, pc.binary_replace_slice(texts, 0, 0, "'"), texts)
    quote, nothing = arrow.string_scalar('"'), arrow.string_scalar("")
    quoted = pc.binary_join_element_wise(
        quote, pc.replace_substring(texts, '"', '""'), quote, nothing
    )
    return pc.if_else(pc.match_substring_regex(texts, f'["\\r\\n{separator}]'), quoted, texts)


def _lines(cells: Sequence[pa.Array], separator: str) -> pa.Buffer | bytes:
    # A line of one empty cell would be skipped as a blank line.
    unknown = '""' if len(cells) == 1 else ""
    rows = pc.binary_join_element_wise(
        *cells, arrow.string_scalar(separator), null_handling="replace", null_replacement=unknown
    )
    lines = pc.binary_join_element_wise(rows, arrow.string_scalar(""), arrow.string_scalar("\n"))
    return arrow.string_bytes(lines)
