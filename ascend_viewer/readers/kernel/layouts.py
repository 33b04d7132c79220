"""The CSVs of a kernel capture."""

import re
from pathlib import Path

from ascend_viewer.columns.frame import Frame
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import no_progress
from ascend_viewer.readers.csv.sheets.cells import UNREADABLE
from ascend_viewer.readers.csv.sheets.layout import Column, Kind, Layout, Title, parse_title
from ascend_viewer.readers.csv.sheets.reading import read_cells
from ascend_viewer.readers.csv.sheets.sheet import Sheet, find_sheet
from ascend_viewer.readers.reader import head_of

_SIGNS = re.compile(rb"(?i)sub.?block|aic.?time|call.?count|block.?dim")
"""Every header of these CSVs matches this, so other files are passed over quickly."""
_COUNTER = re.compile(r"ai[cv]_\w+|\w+_to_\w+_datas\w*")


def _counter_key(title: Title) -> str | None:
    """The header in lower case and without its unit: `gm_to_ub_datas`, `aiv_vec_time`."""
    key = "_".join(title.words).removesuffix("_kb_estimate")
    return key if _COUNTER.fullmatch(key) else None


BASICS = Layout(
    [
        Column("name", Kind.TEXT, "Op Name", required=True),
        Column("type", Kind.TEXT, "Op Type", required=True),
        Column("exact_us", Kind.REAL, "Task Duration(us)", required=True),
        Column("blocks", Kind.INTEGER, "Block Dim", "Block Num"),
        Column("mix_blocks", Kind.INTEGER, "Mix Block Dim", "Mix Block Num"),
        Column("device", Kind.INTEGER, "Device Id"),
        Column("mhz", Kind.REAL, "Current Freq"),
        Column("rated_mhz", Kind.REAL, "Rated Freq"),
    ],
    one_of=["Pid", "Current Freq", "Rated Freq"],
    never=["Task Start Time", "Task Type", "Stream ID"],
)
COUNTERS = Layout(
    [
        Column("block", Kind.INTEGER, "block_id", required=True),
        Column("core", Kind.TEXT, "sub_block_id", required=True),
    ],
    one_of=["aic_time(us)", "aiv_time(us)"],
    extra_key=_counter_key,
)
MEAN_COUNTERS = Layout(
    [
        Column("aic_time", Kind.REAL, "aic_time(us)", required=True),
        Column("aic_total_cycles", Kind.REAL, "aic_total_cycles", required=True),
    ],
    never=["Op Name", "Name", "aiv_time(us)"],
    extra_key=_counter_key,
)
"""The 310P's counters: one row, averaged over the cores."""
_COST = [
    Column("count", Kind.INTEGER, "call_count", required=True),
    Column("cycles", Kind.INTEGER, "cycles", required=True),
    Column("time_ns", Kind.DURATION, "running_time(us)"),
]
INSTRUCTIONS = Layout(
    [
        Column("name", Kind.TEXT, "instr", required=True),
        Column("address", Kind.TEXT, "addr", required=True),
        Column("pipe", Kind.TEXT, "pipe"),
        *_COST,
        Column("operands", Kind.TEXT, "detail"),
    ]
)
LINES = Layout([Column("code", Kind.TEXT, "code", required=True), *_COST])
_LAYOUTS = (BASICS, COUNTERS, MEAN_COUNTERS, INSTRUCTIONS, LINES)


def sheet_in(path: Path, head: bytes) -> Sheet | None:
    has_sign = _SIGNS.search(head[:8192].replace(b"\0", b""))
    return find_sheet(path, head, _LAYOUTS) if has_sign else None


def rows_of(path: Path, notices: list[Notice]) -> Frame:
    """The file's fields under their keys. What was wrong with it is added to `notices`."""
    sheet = sheet_in(path, head_of(path))
    if sheet is None:
        raise ProfileError(_("it changed after the profile was opened"))
    try:
        rows, faults = read_cells(sheet, no_progress)
    except ProfileError as error:
        cause = str(error).removeprefix(f"{path}: ")
        notices.append(Notice.of("source-unreadable", file=path, cause=cause))
        return Frame()
    faults["cells-unreadable"] = int((rows[UNREADABLE] > 0).sum())
    notices += [Notice.of(code, file=path, count=count) for code, count in faults.items() if count]
    if duration := sheet.fields.get("exact_us"):  # whole ns would be too coarse for a bandwidth
        scale = {"ns": 1e-3, "ms": 1e3}.get(parse_title(duration.title).unit, 1)
        rows = rows.assign(exact_us=rows["exact_us"] * scale)
    texts = {key: rows[key].map(text_of) for key, f in sheet.fields.items() if f.kind is Kind.TEXT}
    return rows.without(UNREADABLE).assign(**texts)


def text_of(cell: object) -> str | None:
    text = "" if cell is None else str(cell).strip()
    return None if text in ("", "NA", "N/A") else text
