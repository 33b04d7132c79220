"""The collectives that several open ranks ran, and the rank that each waited for."""

from dataclasses import dataclass, field, replace

import numpy as np

from ascend_viewer.analysis.communication import LateRanks
from ascend_viewer.analysis.operators.statistics import percent_of
from ascend_viewer.columns.frame import UNKNOWN, Frame, where_known
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.rank_summaries import job_of
from ascend_viewer.tables.definitions.operator_columns import DURATION, GROUP, START
from ascend_viewer.tables.definitions.ranks.breakdown import (
    DEVICE,
    RANK,
    WAITED,
    identities,
    late_in,
    notices_of,
)
from ascend_viewer.tables.definitions.steps import (
    STEP,
)
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec, no_rows

CAUSE_NAMES = {
    "computing": N_("computing"),
    "communicating": N_("communicating in another group"),
    "idle": N_("idle"),
    "started later": N_("started later"),
}

_LATE_COLUMNS = (
    Column("name", N_("Collective")),
    Column("lateRank", N_("Late Rank"), Kind.ID),
    Column(
        "delay",
        N_("Delay"),
        Kind.MICROSECONDS,
        help=N_("The median time that the other ranks waited for the late rank."),
        adds_up=True,
    ),
    Column(
        "cause",
        N_("Cause"),
        help=N_(
            "What the late rank did for longer than the other ranks since the group's previous "
            "collective."
        ),
        is_coded=True,
    ),
    Column(
        "kernel",
        N_("Longest Kernel"),
        help=N_("The longest kernel on the late rank since the group's previous collective."),
    ),
    STEP,
    GROUP,
    Column("ranks", N_("Rank Count"), Kind.COUNT, hidden=True),
    Column(
        "shortest",
        N_("Shortest"),
        Kind.MICROSECONDS,
        help=N_("Its duration on the rank that arrived last."),
    ),
    Column(
        "longest",
        N_("Longest"),
        Kind.MICROSECONDS,
        help=N_("Its duration on the rank that arrived first."),
    ),
    replace(START, hidden=True),
    Column(
        "causedBy",
        N_("Caused By"),
        Kind.ID,
        help=N_(
            "The rank that the delay goes back to. It differs from the late rank if that one was "
            "itself waiting in another group."
        ),
    ),
)


@dataclass(frozen=True, eq=False)
class LateCollectives(Table):
    """The table of matched collectives, each with the rank that came last.

    Its data also holds `place`, the late rank among `scope.ranks`, and its operator `row`.
    """

    late: LateRanks = field(kw_only=True)
    ranks: Frame = field(kw_only=True)

    def arrivals(self, collective: int) -> Table:
        """Every rank's part in one row of this table, with its own `place` and `row`."""
        arrivals = self.late.arrivals
        arrivals = arrivals.take(arrivals["collective"] == collective)
        data = self.ranks.take(arrivals["rank"]).assign(
            waited=arrivals["wait_ns"],
            duration=arrivals["wait_ns"] + self.data["shortest"][collective],
            share=percent_of(arrivals["wait_ns"], self.data["longest"][collective]),
            row=arrivals["row"],
        )
        share = Column(
            "share",
            N_("Waiting Share"),
            Kind.PERCENT,
            help=N_("The wait, as a share of the collective's longest duration on any rank."),
        )
        return Table((RANK, DEVICE, DURATION, WAITED, share), data, sort="waited")


def late_collectives_table(scope: Scope) -> LateCollectives:
    job = job_of(scope)
    late, ranks = late_in(scope, job), identities(scope, job.summaries)
    notices = notices_of(job.summaries)
    if late.unmatched:
        notices.append(Notice.of("collectives-unmatched", count=late.unmatched))
    data = no_rows(_LATE_COLUMNS)
    if found := late.collectives:
        data = found.select("name", "kernel", "step", "ranks", "row").assign(
            group=found["group"],
            lateRank=np.where(found["delay_ns"] > 0, ranks["rank"][found["rank"]], UNKNOWN),
            causedBy=where_known(
                ranks["rank"][found["origin"]], (found["delay_ns"] > 0) & (found["row"] >= 0)
            ),
            delay=found["delay_ns"],
            cause=found["cause"].map(CAUSE_NAMES.get),
            shortest=found["duration_ns"],
            longest=found["longest_ns"],
            startTime=found["offset_ns"],
            place=found["rank"],
        )
    why_empty = _(
        "No collective in scope ran on two of the open ranks. Open the folder that holds all "
        "ranks of the job."
    )
    return LateCollectives(
        _LATE_COLUMNS,
        data,
        sort="delay",
        descending=True,
        notices=notices,
        why_empty=why_empty,
        scope=scope,
        late=late,
        ranks=ranks,
    )


TABLES = (
    TableSpec("late-collectives", N_("Late Ranks"), late_collectives_table, across_ranks=True),
)
