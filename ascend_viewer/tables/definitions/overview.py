"""Where the time went. The Overview page and the report both show this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ascend_viewer.analysis.operators.statistics import total_of
from ascend_viewer.analysis.scoping import in_steps, within_steps
from ascend_viewer.analysis.steps.overlap import outside_steps_ns, overlap_in
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.i18n import N_
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.operators import GROUPINGS, Statistics, rows_in, statistics
from ascend_viewer.tables.definitions.steps import steps_table
from ascend_viewer.tables.query import Query, view_of

PARTS = {
    "computing": N_("Computing"),
    "notOverlapped": N_("Exposed communication"),
    "free": N_("Idle"),
}
"""The columns of the `steps` table that add up to a step."""


@dataclass(frozen=True)
class TopOperator:
    row: int
    """Its row in the statistics that it comes from."""
    type: str | None
    name: str
    count: int | None
    total_ns: int
    share: float
    colour_key: str | None
    exposed_ns: int | None


@dataclass(frozen=True, eq=False)
class TimeSplit:
    steps: Frame
    """The rows of the `steps` table that have a total, with `is_chosen` for those in scope."""
    parts_ns: dict[str, int]
    """The time of the scope's steps under the keys of `PARTS`; empty if that is unknown."""
    outside_ns: int
    """The scope's time in no step."""
    step_count: int
    """The number of steps in scope."""
    why_empty: str
    notices: Sequence[Notice]

    @property
    def total_ns(self) -> int:
        return sum(self.parts_ns.values())


def slowest(times: Frame, at_most: int) -> Frame:
    """Thin rows out to the largest `total` of each stretch, so that no outlier is lost."""
    stretches = np.arange(len(times)) * at_most // max(len(times), 1)
    order = np.lexsort((-times["total"], stretches))
    return times.take(order[np.diff(stretches, prepend=-1) > 0])


def time_split(scope: Scope) -> TimeSplit:
    table = steps_table(replace(scope, step=None))
    steps = table.data.take(known(table.data["total"]))
    steps = steps.assign(is_chosen=in_steps(scope, steps["step"]))
    chosen = steps.take(steps["is_chosen"])
    # A range that the user drew is taken whole.
    outside_ns = outside_steps_ns(scope) if scope.range_ns is None else 0
    overlap = overlap_in(within_steps(scope) if outside_ns else scope)
    if overlap.window:
        spans = overlap.computing, overlap.not_overlapped, overlap.free
        parts_ns = {key: span.total_ns for key, span in zip(PARTS, spans, strict=True)}
    else:
        parts_ns = {key: total_of(chosen[key]) for key in PARTS}
    return TimeSplit(
        steps,
        parts_ns if any(parts_ns.values()) else {},
        outside_ns,
        len(chosen),
        table.why_empty,
        table.notices,
    )


def top_operators(
    scope: Scope, table_name: str, count: int
) -> tuple[Statistics, list[TopOperator]]:
    """The largest groups of `operator-types` or `communication-types`.

    The AI CPU kernel that queues a collective is left out, since the collective has its own row.
    """
    grouping, members = GROUPINGS[table_name], None
    if grouping.of_communication and scope.rank.operators:
        members = rows_in(scope, True)
        members = members[~scope.rank.operators["core"][members].isin("AI_CPU")]
    table = statistics(scope, grouping, members)
    rows = [(int(i), table.data.row(i)) for i in view_of(table, Query(top=count)).rows]
    whole_ns = max(total_of(table.data["totalTime"]), 1) if table.data else 1
    names = [row["opType"] for _index, row in rows]

    def name(row: dict) -> str:
        is_ambiguous = names.count(row["opType"]) > 1
        return f"{row['opType']} ({row.get('accCore')})" if is_ambiguous else row["opType"] or "?"

    return table, [
        TopOperator(
            index,
            row["opType"],
            name(row),
            row["count"],
            row["totalTime"],
            (row["share"] or 0) if members is None else 100 * row["totalTime"] / whole_ns,
            row["colourKey"],
            row["exposedTime"],
        )
        for index, row in rows
        if row["totalTime"] is not None
    ]
