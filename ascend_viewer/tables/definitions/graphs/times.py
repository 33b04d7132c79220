"""The tables beside a graph that is coloured by time."""

from collections.abc import Mapping
from dataclasses import replace
from textwrap import dedent

import numpy as np

from ascend_viewer.analysis.graphs.times import GraphTimes
from ascend_viewer.analysis.pypto.program import Line, Program
from ascend_viewer.columns.frame import Frame, integers_of, known, take_or_unknown
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.pypto.tasks import subgraphs_table
from ascend_viewer.tables.table import Column, Kind, Table

_LINES_AROUND = 3
_BRIEF = ("label", "count", "totalTime", "maxTime")
_NODE_COLUMNS = (
    Column("name", N_("Name")),
    Column("type", N_("Type")),
    Column("nodes", N_("Nodes"), Kind.COUNT, help=N_("Nodes that were fused share one operator.")),
    Column("count", N_("Count"), Kind.COUNT, adds_up=True),
    Column("totalTime", N_("Total Time"), Kind.MICROSECONDS, adds_up=True),
    Column("share", N_("Share"), Kind.PERCENT, adds_up=True,
           help=N_("Of the time of all operators.")),
    Column("avgTime", N_("Mean"), Kind.MICROSECONDS),
    Column("maxTime", N_("Max"), Kind.MICROSECONDS),
)  # fmt: skip
_NO_MATCH = N_(
    "No operator of the profile has the name of a node of this graph. Open the dump of the last "
    "stage, or the .om model, from the same compilation."
)


def node_times_table(scope: Scope, times: GraphTimes) -> Table:
    """A GE graph's operators. The data's `position` is the first node of each."""
    positions = np.flatnonzero(times.groups >= 0)
    nodes = group_rows(times.groups[positions])
    groups = nodes.first(times.groups[positions])
    figures = times.figures.take(groups)
    data = scope.rank.operators.select("name", "type").take(figures["longest"])
    data = data.assign(
        nodes=nodes.counts,
        count=figures["count"],
        totalTime=figures["total_ns"],
        share=100 * figures["total_ns"] / (times.figures["total_ns"].sum() or np.nan),
        avgTime=figures["mean_ns"],
        maxTime=figures["max_ns"],
        position=nodes.first(positions),
        index=groups,
    )
    data = data.take(stable_order(-data["totalTime"]))
    return Table(_NODE_COLUMNS, data, why_empty=_(_NO_MATCH), scope=scope)


def brief_subgraphs(scope: Scope, program: Program) -> Table:
    """`pypto-subgraphs` for a low, narrow pane."""
    table = subgraphs_table(scope, program)
    shown = {"subgraph" if known(table.data["subgraph"]).any() else "call", *_BRIEF}
    columns = [
        replace(c, hidden=c.hidden or c.key not in shown, adds_up=False) for c in table.columns
    ]
    return replace(table, columns=columns, notices=())


def source_table(lines: Table, texts: Mapping[str, str]) -> Table:
    """`pypto-lines` with the text of each line, and with the lines between and around them."""
    cells = zip(lines.data["file"].tolist(), lines.data["line"].tolist(), strict=True)
    timed = {Line(*cell): row for row, cell in enumerate(cells)}
    code: dict[Line, str] = {}
    for file, text in texts.items():
        numbers = [line.number for line in timed if line.file == file]
        first = max(min(numbers, default=0) - _LINES_AROUND, 1)
        shown = text.split("\n")[first - 1 : max(numbers, default=0) + _LINES_AROUND]
        dedented = dedent("\n".join(shown).expandtabs(4)).split("\n") if shown else []
        code |= {Line(file, number): line.rstrip() for number, line in enumerate(dedented, first)}
    listed = sorted({*timed, *code})
    rows = np.array([timed.get(line, -1) for line in listed], np.int64)
    data = Frame(
        {key: take_or_unknown(lines.data[key], rows) for key in ("totalTime", "share", "row")},
        file=Text.of(line.file for line in listed),
        line=integers_of(line.number for line in listed),
        code=Text.of(map(code.get, listed)),
    )
    is_one_file = len(data["file"].labels) == 1 and bool(code)
    columns = (
        replace(lines.column("file"), hidden=is_one_file),
        replace(lines.column("line"), is_name=True),
        lines.column("totalTime"),
        replace(lines.column("share"), hidden=True),
        Column("code", N_("Code"), hidden=not code),
    )
    return Table(columns, data, why_empty=lines.why_empty, scope=lines.scope)
