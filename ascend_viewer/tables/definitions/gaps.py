"""The device's idle gaps."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.host.gaps import CAUSE_NAMES, gaps_between, idle_in, with_causes
from ascend_viewer.analysis.operators.columns import since_origin_ns, types_or_names
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.structure.times import gap_phases
from ascend_viewer.columns.frame import known, take_or_unknown
from ascend_viewer.columns.grouping import group_by
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.operator_columns import DURATION, PHASE, START, STEP
from ascend_viewer.tables.fields import hiding_unknown
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec

_COLUMNS = (
    START,
    DURATION,
    Column(
        "cause",
        N_("Cause"),
        help=N_(
            "The cause is judged by when the host launched the next operator and by what the "
            "device was doing."
        ),
        is_coded=True,
    ),
    Column(
        "hostCall",
        N_("Host Call"),
        help=N_(
            "The shortest host call that covers half of the gap or, if there is none, the call "
            "that covers most of it."
        ),
    ),
    Column(
        "hostCallTime",
        N_("Time in Call"),
        Kind.MICROSECONDS,
        help=N_("The part of the gap that the host spent in that call."),
        adds_up=True,
    ),
    Column("nextOperator", N_("Next Operator"), is_name=True),
    Column("previousOperator", N_("Previous Operator"), hidden=True),
    STEP,
    Column(
        "nextType", N_("Next Operator Type"), help=N_("The type of the operator that ends the gap.")
    ),
    PHASE,
)


class IdleSum(NamedTuple):
    name: str
    total_ns: int
    share: float
    """Its share of all idle time in scope."""


IdleSums = dict[str, list[IdleSum]]


def gaps_table(scope: Scope) -> Table:
    """Lists the idle gaps. Its data also holds the columns of `with_causes`."""
    rank = scope.rank
    gaps = with_causes(rank, gaps_between(rank, idle_in(scope)))
    data = gaps.assign(
        startTime=since_origin_ns(rank, gaps["start_ns"]),
        duration=gaps["duration_ns"],
        cause=Text.coded(gaps["cause"], CAUSE_NAMES),
        hostCall=gaps["call"],
        hostCallTime=gaps["call_ns"],
        nextOperator=take_or_unknown(rank.operators["name"], gaps["after"]),
        previousOperator=take_or_unknown(rank.operators["name"], gaps["before"]),
        step=take_or_unknown(steps_of(rank).of_operators, gaps["before"]),
        nextType=take_or_unknown(types_or_names(rank), gaps["after"]),
        phase=gap_phases(rank, gaps),
    )
    why_empty = _(
        "There are no idle gaps in the chosen scope. Gaps are measured between operators that "
        "have start times."
    )
    columns = hiding_unknown(_COLUMNS, data)
    return Table(columns, data, sort="duration", descending=True, why_empty=why_empty, scope=scope)


def idle_sums(gaps: Table, keys: Sequence[str], count: int) -> IdleSums:
    """For each of these columns, the `count` values with the most idle time.

    A host call counts only the part of each gap that the host spent in it.
    """
    whole_ns, sums = int(np.sum(gaps.data["duration"])), {}
    for key in keys:
        summed = "hostCallTime" if key == "hostCall" else "duration"
        totals = group_by(gaps.data, key).agg(total_ns=(summed, "sum"))
        totals = totals.take(known(totals[key]))
        largest = map(totals.row, stable_order(-totals["total_ns"])[:count].tolist())
        sums[key] = [IdleSum(r[key], r["total_ns"], r["total_ns"] / whole_ns) for r in largest]
    return sums


TABLES = (TableSpec("gaps", N_("Idle Gaps"), gaps_table),)
