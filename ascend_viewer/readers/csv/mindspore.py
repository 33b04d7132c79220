"""The `profiler/` folder of MindSpore before `*_ascend_ms`: one mean time per operator."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ascend_viewer.columns.frame import Frame, take_or_unknown
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import Progress
from ascend_viewer.model.schema import TENSOR_COLUMNS, in_time_order
from ascend_viewer.model.sources import Facts, Reading, Source, Wanted
from ascend_viewer.readers.csv.rows import read_rows
from ascend_viewer.readers.csv.sheets.layout import Column, Kind, Layout
from ascend_viewer.readers.csv.sheets.sheet import find_sheet
from ascend_viewer.readers.normalise.operators import waits_ns
from ascend_viewer.readers.priorities import ranked
from ascend_viewer.readers.reader import Folder, Reader, head_of

_KIND = "mindspore_legacy"
_NAME = Column("name", Kind.TEXT, "full_op_name", "op_name", required=True)
_STREAM = Column("stream", Kind.INTEGER, "stream_id")
_TIMES = Layout(
    [_NAME, Column("duration_ns", Kind.DURATION, "execution_time", required=True, unit="ms")]
)
_DESCRIPTIONS = Layout(
    [
        _NAME,
        _STREAM,
        Column("task", Kind.INTEGER, "task_id"),
        Column("blocks", Kind.INTEGER, "block_dim"),
        Column("type", Kind.TEXT, "op_type", required=True),
        Column("tensors", Kind.TEXT, "op_info", required=True),
    ]
)
_EXECUTIONS = Layout(
    [
        _NAME,
        _STREAM,
        Column("start_ns", Kind.INSTANT, "start_time", required=True, unit="ms"),
        Column("duration_ns", Kind.DURATION, "duration", required=True, unit="ms"),
    ]
)
_TENSOR_FIELDS = {"shapes": "shape", "types": "data_type", "formats": "format"}


def _recognise(folder: Folder) -> Iterator[Source]:
    for file in folder.files:
        if b"full_op_name" in folder.head(file)[:512] and find_sheet(
            file, folder.head(file), (_TIMES,)
        ):
            number = "".join(re.findall(r"_(\d{1,4})_detail", file.name)[-1:])
            names = [f"framework_raw_{number}.csv", f"output_timeline_data_{number}.txt"]
            # The same executions again, on another clock: claimed so as not to be read as a trace.
            names.append(f"ascend_timeline_display_{number}.json")
            companions = [path for path in map(file.with_name, names) if path.is_file()]
            provides = ranked(_KIND, ("operators", "tasks"))
            device = int(number) if number else None
            facts = Facts(device=device, framework="MindSpore")
            yield Source(_KIND, file, (file, *companions), provides, (device,), facts)


def _read(source: Source, wanted: Wanted, progress: Progress) -> list[Reading]:
    notices = [Notice.of("mindspore-means", file=source.path)]
    operators, descriptions, executions = (
        _rows(source.files, layout, notices) for layout in (_TIMES, _DESCRIPTIONS, _EXECUTIONS)
    )
    names = operators["name"]
    operators = operators.assign(
        core=Text.repeat("AI_CORE", len(names)), type=names.without(r"^.*/|-op\d+$")
    )
    if descriptions:
        described = _first_by_name(descriptions, names)
        tensors = {key: _tensors(described["tensors"], key) for key in TENSOR_COLUMNS}
        ids = {key: described[key] for key in ("stream", "task", "blocks") if key in described}
        operators = operators.assign(
            type=described["type"].fill(operators["type"]), **tensors, **ids
        )
    if executions:
        executions = in_time_order("tasks", executions).assign(
            kind=Text.repeat("AI_CORE", len(executions))
        )
        firsts = _first_by_name(executions.assign(wait_ns=waits_ns(executions)), names)
        operators = operators.assign(**firsts.select("start_ns", "wait_ns").columns)
    if executions and descriptions:  # only the executions include the AI CPU's operators
        unlisted = {*executions["name"].labels} & {*descriptions["name"].labels} - {*names.labels}
        if unlisted:
            notices.append(Notice.of("operators-unlisted", file=source.path, count=len(unlisted)))
    return [Reading({"operators": operators, "tasks": executions}, source.facts, notices)]


def _rows(files: tuple[Path, ...], layout: Layout, notices: list[Notice]) -> Frame:
    for file in files:
        if sheet := find_sheet(file, head_of(file), (layout,)):
            rows, faults = read_rows(sheet)
            notices += faults
            return rows
    return Frame()


def _first_by_name(rows: Frame, names: Text) -> Frame:
    codes = Text.concat([names, rows["name"]]).codes
    from_end = find(codes[len(names) :][::-1], codes[: len(names)])
    found = np.where(from_end < 0, -1, len(rows) - 1 - from_end)
    return Frame({key: take_or_unknown(rows[key], found) for key in rows})


def _tensors(descriptions: Text, column: str) -> Text:
    side, part = column.split("_")

    def joined(description: str) -> str | None:
        try:
            tensors = [t for key, t in json.loads(description).items() if key.startswith(side)]
            values = [tensor[_TENSOR_FIELDS[part]] for tensor in tensors]
        except (ValueError, AttributeError, KeyError, TypeError):
            return None
        return ";".join(re.sub(r"[\[\] ]|NUMBER_TYPE_", "", str(value)) for value in values) or None

    return descriptions.map(joined)


READER = Reader(_KIND, N_("Older MindSpore profile"), _recognise, _read, claims_first=True)
