"""Excel workbooks, turned into the CSV that the rest of this package reads."""

import csv
import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError

MAX_EXPANDED_BYTES = 2 * 2**30


def is_workbook(file: Path, head: bytes) -> bool:
    return head.startswith(b"PK\3\4") and (
        file.suffix.lower() in (".xlsx", ".xlsm") or b"xl/workbook" in head
    )


def pages_as_csv(file: Path, max_rows: int | None = None) -> Iterator[bytes]:
    """Each worksheet in turn."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with zipfile.ZipFile(file) as package:
            if sum(entry.file_size for entry in package.infolist()) > MAX_EXPANDED_BYTES:
                message = _("{file}: the workbook expands past {limit} GiB. Save it as CSV.")
                raise ProfileError(message.format(file=file, limit=MAX_EXPANDED_BYTES // 2**30))
        with file.open("rb") as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
        for name in workbook.sheet_names:
            text = io.StringIO()
            csv.writer(text).writerows(workbook.get_sheet_by_name(name).to_python(nrows=max_rows))
            yield text.getvalue().encode()
    except (CalamineError, zipfile.BadZipFile) as error:
        message = _("{file}: the workbook is damaged ({cause}).")
        raise ProfileError(message.format(file=file, cause=error)) from error
