"""Excel workbooks, turned into the CSV that the rest of this package reads."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.readers.reader import HEAD_BYTES

MAX_EXPANDED_BYTES = 2 * 2**30
MAX_CELLS = 100_000_000
"""The most cells in the rectangle around a worksheet's content. Empty ones take memory too."""

_LAST_CELL = re.compile(rb'dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,10})"')


class Worksheet(NamedTuple):
    name: str
    height: int
    as_csv: bytes


def is_workbook(file: Path, head: bytes) -> bool:
    return head.startswith(b"PK\3\4") and (
        file.suffix.lower() in (".xlsx", ".xlsm") or b"xl/workbook" in head
    )


def worksheets(file: Path, max_rows: int | None = None, only: str = "") -> Iterator[Worksheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_size(file)
        with file.open("rb") as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
        for name in [only] if only else workbook.sheet_names:
            cells, text = workbook.get_sheet_by_name(name), io.StringIO()
            csv.writer(text).writerows(cells.to_python(nrows=max_rows))
            yield Worksheet(name, cells.height, text.getvalue().encode())
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        message = _("{file}: the workbook is damaged ({cause}).")
        raise ProfileError(message.format(file=file, cause=error)) from error


def _check_size(file: Path) -> None:
    with zipfile.ZipFile(file) as package:
        if sum(entry.file_size for entry in package.infolist()) > MAX_EXPANDED_BYTES:
            message = _("{file}: the workbook expands past {limit} GiB. Save it as CSV.")
            raise ProfileError(message.format(file=file, limit=MAX_EXPANDED_BYTES // 2**30))
        for name in package.namelist():
            with package.open(name) as part:
                if _cell_count(part.read(HEAD_BYTES)) > MAX_CELLS:
                    message = _("{file}: a worksheet spans over {limit:,} cells. Save it as CSV.")
                    raise ProfileError(message.format(file=file, limit=MAX_CELLS))


def _cell_count(worksheet_head: bytes) -> int:
    last = _LAST_CELL.search(worksheet_head)
    if last is None:
        return 0
    columns = sum((letter - ord("@")) * 26**place for place, letter in enumerate(last[1][::-1]))
    return columns * int(last[2])
