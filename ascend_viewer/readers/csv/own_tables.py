"""Tables that this program wrote, whose columns are keys such as `startTime`."""

import re

from ascend_viewer.columns.frame import Frame
from ascend_viewer.i18n import N_
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.schema import conform, in_time_order
from ascend_viewer.model.sources import Reading
from ascend_viewer.readers.csv.counters import counter_header
from ascend_viewer.readers.csv.sheets.layout import Column, Kind, Layout
from ascend_viewer.readers.csv.sheets.sheet import Sheet
from ascend_viewer.readers.csv.table_format import TableFormat

_KEY = re.compile(r"[a-z][a-zA-Z0-9]*( \((µs|ms|%|B)\))?")  # `--units` adds the unit
_COLUMNS = (
    Column("name", Kind.TEXT, "name", required=True),
    Column("duration_ns", Kind.DURATION, "duration", required=True),
    Column("start_ns", Kind.INSTANT, "startTime", unit="ms"),
    Column("wait_ns", Kind.DURATION, "waitTime"),
    Column("type", Kind.TEXT, "type"),
    Column("core", Kind.TEXT, "accCore"),
    Column("state", Kind.TEXT, "opState"),
    Column("blocks", Kind.INTEGER, "blockNum"),
    Column("mix_blocks", Kind.INTEGER, "mixBlockNum"),
    *(Column(key, Kind.INTEGER, key) for key in ("step", "model", "stream", "task")),
    *(
        Column(f"{side}_{what}s", Kind.TEXT, side + what.title())
        for side in ("input", "output")
        for what in ("shape", "type", "format")
    ),
)


def is_own(sheet: Sheet) -> bool:
    """Whether this program wrote the sheet: it has `startTime` instead of `Start Time(us)`."""
    titles = [sheet.fields[c.key].title for c in sheet.layout.columns if c.key in sheet.fields]
    return all(map(_KEY.fullmatch, titles)) and not all(map(str.islower, titles))


def _convert(rows: Frame, sheet: Sheet) -> Reading:
    operators = in_time_order("operators", conform("operators", rows))
    stated = operators.select(*(key for key in operators if key in rows))
    return Reading({"operators": stated}, notices=[Notice.of("own-table", file=sheet.file)])


OPERATORS = TableFormat(
    "own_operators",
    N_("Operator table of this program"),
    Layout(_COLUMNS, never=("kind",), extra_key=counter_header),
    ("operators",),
    _convert,
)
