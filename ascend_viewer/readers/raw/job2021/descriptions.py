"""The JOB layout's text files: each task's operator and tensors, and the AI CPU's log."""

import re

import numpy as np

from ascend_viewer.columns.frame import Frame, take_or_unknown
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.text import Text
from ascend_viewer.model.schema import TENSOR_COLUMNS
from ascend_viewer.readers.raw.format.enums import DATA_TYPES, format_name
from ascend_viewer.readers.raw.format.slices import Slices

TASKS = "Framework.task_desc_info"
GRAPHS = "Framework.graph_desc_info"
AI_CPU_LOG = "DATA_PREPROCESS.AICPU"

_NUMBER = r"([0-9]{1,9})"
_TASK = re.compile(rf"(\S+) (\S+) {_NUMBER} {_NUMBER} {_NUMBER} {_NUMBER}\s*")
_OPERATOR = re.compile(r"model_name:(\S+) op_name:(\S+) op_type:(\S+) (.*)model_id:[0-9]+\s*")
_TENSOR = re.compile(
    rf'(input|output)_format:{_NUMBER} \1_data_type:{_NUMBER} \1_shape:"([-0-9,]*)"'
)
_AI_CPU_EXECUTION = re.compile(
    r"Node:(\S{1,4096}), Run start:[0-9]+ ([0-9]{1,18}),[^\n]{0,200}Run end:[0-9]+ ([0-9]{1,18})"
)


def described_tasks(slices: Slices) -> tuple[Frame, int]:
    """A row for each task that is an operator, and the number of lines that do not parse."""
    lines, bad_tasks = _parsed(slices, TASKS, _TASK, "model_name name blocks task stream model")
    graphs, bad_graphs = _parsed(slices, GRAPHS, _OPERATOR, "model_name name type tensors")
    both = Frame.concat([frame.select("model_name", "name") for frame in (graphs, lines)])
    ids = group_rows(*both.columns.values()).ids
    rows = find(ids[: len(graphs)], ids[len(graphs) :])
    details = {"type": graphs["type"], **_tensor_columns(graphs["tensors"])}
    tasks = lines.assign(
        **{name: _numbers(lines[name]) for name in ("blocks", "task", "stream", "model")},
        **{name: take_or_unknown(column, rows) for name, column in details.items()},
    )
    return tasks, bad_tasks + bad_graphs


def ai_cpu_executions(slices: Slices) -> Frame:
    """Returns each execution's `name`, and its `ticks` and `end` on the device's counter."""
    executions = _columns(_AI_CPU_EXECUTION.findall(slices.text(AI_CPU_LOG)), "name ticks end")
    return executions.assign(ticks=_numbers(executions["ticks"]), end=_numbers(executions["end"]))


def _parsed(slices: Slices, kind: str, pattern: re.Pattern[str], names: str) -> tuple[Frame, int]:
    """Returns the lines that match, as columns, and the number of those that do not."""
    lines = [line for line in slices.text(kind).splitlines() if line.strip()]
    rows = [match.groups() for match in map(pattern.fullmatch, lines) if match]
    return _columns(rows, names), len(lines) - len(rows)


def _columns(rows: list[tuple[str, ...]], names: str) -> Frame:
    return Frame({name: Text.of(row[i] for row in rows) for i, name in enumerate(names.split())})


def _numbers(digits: Text) -> np.ndarray:
    return digits.spread(np.array(digits.labels, np.int64), 0)


def _tensor_columns(fields: Text) -> dict[str, Text]:
    cells = [_tensor_cells(label) for label in fields.labels]
    return {
        column: Text.coded(fields.codes, [cell.get(column) for cell in cells])
        for column in TENSOR_COLUMNS
    }


def _tensor_cells(fields: str) -> dict[str, str]:
    parts: dict[str, list[str]] = {}
    for side, layout, data_type, shape in _TENSOR.findall(fields):
        parts.setdefault(f"{side}_shapes", []).append(shape)
        parts.setdefault(f"{side}_types", []).append(DATA_TYPES.get(int(data_type), data_type))
        parts.setdefault(f"{side}_formats", []).append(format_name(int(layout)))
    return {column: ";".join(words) for column, words in parts.items()}
