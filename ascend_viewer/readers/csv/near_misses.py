"""Why text that looks like an operator list was not taken for one."""

from pathlib import Path

from ascend_viewer.model.notice import Notice
from ascend_viewer.readers.csv import operators
from ascend_viewer.readers.csv.sheets.sheet import MAX_LINES_ABOVE_HEADER, SEPARATORS

_TELLING_COLUMNS = 4


def near_miss(text: str, file: Path) -> Notice | None:
    for number, line in enumerate(text.splitlines()):
        shortfalls = [
            table.layout.missing_from(header)
            for header in map(line.split, filter(line.__contains__, SEPARATORS))
            for table in operators.FORMATS
            if table.layout.count_in(header) >= _TELLING_COLUMNS
        ]
        if shortfalls and number > MAX_LINES_ABOVE_HEADER:
            return Notice.of("header-too-low", file=file, limit=MAX_LINES_ABOVE_HEADER)
        if missing := min(shortfalls, key=len, default=None):
            return Notice.of("columns-missing", file=file, columns=", ".join(missing))
    return None
