"""Why text that looks like one of the profiler's tables was not taken for one."""

from pathlib import Path

from ascend_viewer.model.notice import Notice
from ascend_viewer.readers.csv.reading import FORMATS
from ascend_viewer.readers.csv.sheets.sheet import MAX_LINES_ABOVE_HEADER, SEPARATORS

_TELLING_COLUMNS = 4


def near_miss(text: str, file: Path) -> Notice | None:
    for number, line in enumerate(text.splitlines()):
        similar = [
            (count, layout.missing_from(header), table)
            for header in map(line.split, filter(line.__contains__, SEPARATORS))
            for layout, table in FORMATS.items()
            if (count := layout.count_in(header)) >= _TELLING_COLUMNS
        ]
        if not similar:
            continue
        if number > MAX_LINES_ABOVE_HEADER:
            return Notice.of("header-too-low", file=file, limit=MAX_LINES_ABOVE_HEADER)
        _count, missing, table = max(similar, key=lambda entry: entry[0])
        if missing:
            code = "columns-missing" if "operators" in table.tables else "table-columns-missing"
            return Notice.of(code, file=file, columns=", ".join(missing))
    return None
