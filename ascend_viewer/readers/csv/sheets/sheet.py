"""Sniffing a file: which table it holds, where its header is and how its cells are split."""

import contextlib
import csv
import io
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

from ascend_viewer.readers.csv.sheets.encoding import WIDE_ENCODINGS, encoding_of
from ascend_viewer.readers.csv.sheets.layout import Field, Kind, Layout, parse_title
from ascend_viewer.readers.csv.sheets.workbook import is_workbook, worksheets
from ascend_viewer.readers.reader import HEAD_BYTES

MAX_LINES_ABOVE_HEADER = 50
SEPARATORS = ",;\t|"
_MAX_HEADER_LENGTH = 16_000
_PADDING = SEPARATORS + '" \r\n'
_SAMPLE_ROWS = 8
_TAIL_BYTES = 4096
_WORKBOOK_SNIFF_ROWS = 200

_TIMESTAMP_CELL = re.compile(r",[0-9]{16}\.[0-9]")
"""Matches a row of data, which is quicker than looking in it for the words of a header."""
_HEADER_WORDS = re.compile("time|duration|computing|fusion|op_info", re.IGNORECASE)
"""Every header has one of these words, so a line without any need not be split."""
_JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*"')
_UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")


@dataclass(frozen=True)
class Sheet:
    file: Path
    layout: Layout
    fields: dict[str, Field]
    width: int
    separator: str
    header_line: int
    """The header's line in the file, counted from 0."""
    opening: str
    """The whole lines after the header, as far as the file was sniffed."""
    is_whole: bool
    """Whether the file ends with those lines."""
    encoding: str = "utf_8"
    worksheet: str | None = None
    passed_over: tuple[str, ...] = ()
    """The other worksheets that hold times."""

    def split(self, text: str) -> Iterator[list[str]]:
        return split_rows(io.StringIO(text, newline=""), self.separator)

    @cached_property
    def first_rows(self) -> list[list[str]]:
        return list(islice(self._full_rows(self.opening), _SAMPLE_ROWS))

    @cached_property
    def last_rows(self) -> list[list[str]] | None:
        """The file's last rows, or None if finding them would mean reading the whole file."""
        if self.is_whole:
            tail = self.opening[-_TAIL_BYTES:]
        elif self.worksheet is not None or self.encoding in WIDE_ENCODINGS:
            return None
        else:
            with self.file.open("rb") as stream:
                stream.seek(-_TAIL_BYTES, os.SEEK_END)
                tail = stream.read().decode(self.encoding, "replace")
        lines = tail.splitlines()[len(tail) < len(self.opening) :]
        return list(self._full_rows("\n".join(lines[-_SAMPLE_ROWS:])))

    def sample(self, key: str) -> list[str]:
        """A column's cells in the first and last rows."""
        if key not in self.fields:
            return []
        position = self.fields[key].position
        return [row[position].strip(' \t"') for row in self.first_rows + (self.last_rows or [])]

    def _full_rows(self, text: str) -> Iterator[list[str]]:
        with contextlib.suppress(csv.Error):
            yield from (row for row in self.split(text) if len(row) == self.width and any(row))


def split_rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def find_sheet(file: Path, head: bytes, layouts: tuple[Layout, ...]) -> Sheet | None:
    """The table in `file`, if it has one of `layouts`. Earlier layouts win."""
    if is_workbook(file, head):
        return _best_worksheet(file, layouts)
    if _JSON_START.match(head) or is_binary(head):
        return None
    is_whole = len(head) < HEAD_BYTES
    if not is_whole and not head.startswith(_UTF_16_MARKS):
        head = head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1]
    encoding = encoding_of(head)
    sheet = _sheet_in(file, head.decode(encoding, "replace"), is_whole, layouts)
    return sheet and replace(sheet, encoding=encoding)


def is_binary(head: bytes) -> bool:
    return head.count(0, 0, 4096) > 8 and not head.startswith(_UTF_16_MARKS)


def _best_worksheet(file: Path, layouts: tuple[Layout, ...]) -> Sheet | None:
    """Returns the longest worksheet with start times, of the best kind of table.

    That passes over excerpts, copies and pivot tables.
    """
    kinds = [[column.key for column in layout.columns] for layout in layouts]
    found, names = [], []
    for name, height, content in worksheets(file, _WORKBOOK_SNIFF_ROWS):
        if _HEADER_WORDS.search(text := content.decode()):
            names.append(name)
        if sheet := _sheet_in(file, text, False, layouts):
            kind = kinds.index(kinds[layouts.index(sheet.layout)])
            is_untimed, is_copy = "start_ns" not in sheet.fields, name.endswith(")")  # "list (2)"
            order = (kind, is_untimed, sheet.header_line - height, -len(sheet.fields), is_copy)
            found.append((order, replace(sheet, worksheet=name)))
    best = min(found, key=lambda entry: entry[0])[1] if found else None
    return best and replace(best, passed_over=tuple(n for n in names if n != best.worksheet))


def _sheet_in(file: Path, text: str, is_whole: bool, layouts: tuple[Layout, ...]) -> Sheet | None:
    lines = io.StringIO(text.removeprefix("\ufeff"), newline="")
    for number, line in enumerate(islice(lines, MAX_LINES_ABOVE_HEADER + 1)):
        if len(line.rstrip(_PADDING)) > _MAX_HEADER_LENGTH or _TIMESTAMP_CELL.search(line):
            continue
        if not _HEADER_WORDS.search(line):
            continue
        if header := _as_header(line, layouts):
            return _with_fitting_units(Sheet(file, *header, number, lines.read(), is_whole))
    return None


def _with_fitting_units(sheet: Sheet) -> Sheet:
    """Sets the unit to ns for timestamps that name none and are too large to be in µs."""
    for key, field in sheet.fields.items():
        if field.kind is Kind.INSTANT and not parse_title(field.title).unit:
            digits = [re.split(r"\D", cell, flags=re.ASCII)[0][:30] for cell in sheet.sample(key)]
            if any(int(number or 0) * field.scale >= 8 * 10**18 for number in digits):
                sheet = replace(sheet, fields=sheet.fields | {key: field._replace(scale=1)})
    return sheet


@lru_cache(maxsize=256)
def _as_header(
    line: str, layouts: tuple[Layout, ...]
) -> tuple[Layout, dict[str, Field], int, str] | None:
    for separator in filter(line.__contains__, SEPARATORS):
        cells = next(split_rows([line], separator))
        titles = next(split_rows([line.rstrip(f"{separator}\r\n")], separator))
        for layout in layouts:
            if fields := layout.fields_in(titles):
                return layout, fields, len(cells), separator
    return None
