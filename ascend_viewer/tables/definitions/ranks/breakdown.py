"""The ranks of a job, one row each."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ascend_viewer.analysis.communication import Job, LateRanks, Summary
from ascend_viewer.analysis.communication.split import PARTS
from ascend_viewer.columns.frame import UNKNOWN, Frame, integers_of, known, where_known
from ascend_viewer.columns.grouping import Groups
from ascend_viewer.i18n import N_
from ascend_viewer.model.notice import Notice, unique
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.rank_summaries import job_of
from ascend_viewer.tables.definitions.operator_columns import TRANSIT, WAIT
from ascend_viewer.tables.definitions.steps import (
    COMMUNICATION,
    COMPUTING,
    FREE,
    NOT_OVERLAPPED,
    TOTAL,
)
from ascend_viewer.tables.names import rank_numbers_of
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec

RANK = Column("rank", N_("Rank"), Kind.ID, is_name=True)
DEVICE = Column("device", N_("Device"), Kind.ID)
WAITED = Column(
    "waited",
    N_("Arrived Early By"),
    Kind.MICROSECONDS,
    help=N_(
        "How much longer this rank's collectives lasted than those of the rank that arrived last."
    ),
)
STAGE = Column("stage", N_("Stage"), Kind.ID, help=N_("Its pipeline stage, from 0."))
LIMITING = Column(
    "limiting",
    N_("Limiting"),
    Kind.FLAG,
    help=N_("The other ranks wait for this one, because it computes or stands idle for longer."),
)
SPLIT = (
    Column(
        "transfer",
        N_("Transfer"),
        Kind.MICROSECONDS,
        help=N_("The part of the exposed communication in which data moved."),
    ),
    Column(
        "lateWait",
        N_("Late-Rank Wait"),
        Kind.MICROSECONDS,
        help=N_(
            "The part of the exposed communication spent in collectives that an open rank had not "
            "reached yet."
        ),
    ),
    Column(
        "pipelineWait",
        N_("Pipeline Wait"),
        Kind.MICROSECONDS,
        help=N_(
            "The part of the exposed communication spent in sends and receives, waiting for a "
            "neighbouring stage."
        ),
    ),
    Column(
        "unexplained",
        N_("Unexplained"),
        Kind.MICROSECONDS,
        help=N_(
            "The rest of the exposed communication: handshakes, stalls, and waits for ranks that "
            "are not open."
        ),
    ),
)
"""The columns for the parts of exposed communication, in the order of `PARTS`."""
_WINDOW_ORDER = (
    *("rank", "stage", "limiting", "device", "total", "computing", "waitInKernels", "free"),
    *("notOverlapped", *(column.key for column in SPLIT)),
)
_RANK_COLUMNS = (
    RANK,
    replace(DEVICE, hidden=True),
    COMPUTING,
    NOT_OVERLAPPED,
    FREE,
    TOTAL,
    Column(
        "delayCaused",
        N_("Delay Caused"),
        Kind.MICROSECONDS,
        help=N_("How long the other ranks waited, in the collectives that this one reached last."),
        adds_up=True,
        hidden=True,
    ),
    Column(
        "timesLast",
        N_("Last Arrivals"),
        Kind.COUNT,
        help=N_("The number of collectives that this rank reached last."),
        adds_up=True,
        hidden=True,
    ),
    replace(WAITED, hidden=True),
    replace(WAIT, hidden=True),
    replace(TRANSIT, hidden=True),
    replace(COMMUNICATION, hidden=True),
    Column("steps", N_("Step Count"), Kind.COUNT, hidden=True),
    Column(
        "clockOffset",
        N_("Clock Offset"),
        Kind.MICROSECONDS,
        help=N_(
            "How far this rank's clock is ahead of the first rank's, judged by when collectives "
            "end."
        ),
        hidden=True,
    ),
    Column(
        "reported",
        N_("From Summary"),
        Kind.FLAG,
        help=N_(
            "The times come from the profiler's own summary, because the rank has no operator list."
        ),
        hidden=True,
    ),
    STAGE,
    replace(SPLIT[2], adds_up=True),
    Column(
        "waitInKernels",
        N_("Wait in Kernels"),
        Kind.MICROSECONDS,
        help=N_(
            "An estimate of the part of computing in which MoE dispatch and combine or MC2 kernels "
            "waited for other ranks."
        ),
        adds_up=True,
    ),
    LIMITING,
    *(replace(column, adds_up=True) for column in SPLIT if column.key != "pipelineWait"),
    Column(
        "estimated",
        N_("Split Estimated"),
        Kind.FLAG,
        help=N_(
            "The parts of the exposed communication are estimates, because the rank has no transit "
            "times or no operator list."
        ),
        hidden=True,
    ),
)


def ranks_table(scope: Scope) -> Table:
    job = job_of(scope)
    summaries = job.summaries
    times = [summary.times for summary in summaries]
    data = identities(scope, summaries).assign(
        computing=integers_of(part.computing_ns for part in times),
        notOverlapped=integers_of(part.not_overlapped_ns for part in times),
        free=integers_of(part.free_ns for part in times),
        total=integers_of(part.total_ns for part in times),
        communication=integers_of(part.communication_ns for part in times),
        wait=integers_of(summary.collectives_ns("wait_ns") for summary in summaries),
        transit=integers_of(summary.collectives_ns("transit_ns") for summary in summaries),
        steps=integers_of(len(summary.steps) or None for summary in summaries),
        reported=np.array([summary.is_reported for summary in summaries]),
        clockOffset=job.clock_offsets_ns,
        stage=job.layout.stages,
        waitInKernels=job.waits_in_kernels_ns,
        limiting=job.is_limiting,
        **_lateness(late_in(scope, job), len(summaries)),
        **_splits(job),
    )
    # A kernel capture never has a timeline, so that is nothing to warn of.
    notices = [] if scope.rank.provides("kernel_launches") else notices_of(summaries)
    if reported := data["reported"].sum():
        notices.append(Notice.of("ranks-reported", count=reported))
    return Table(_RANK_COLUMNS, data, notices=notices, scope=scope)


def in_window_order(ranks: Table) -> Table:
    """Puts each total before its parts, and hides the parts that no rank has."""
    places = {key: place for place, key in enumerate(_WINDOW_ORDER)}
    optional = {"waitInKernels", *(column.key for column in SPLIT)}
    empty = {key for key in optional if not (ranks.data[key] > 0).any()}
    empty |= set() if known(ranks.data["stage"]).any() else {"stage"}
    columns = sorted(ranks.columns, key=lambda column: places.get(column.key, len(places)))
    return replace(ranks, columns=[replace(c, hidden=c.hidden or c.key in empty) for c in columns])


def late_in(scope: Scope, job: Job) -> LateRanks:
    ranks = scope.ranks
    return job.late(ranks.index(scope.rank) if scope.rank in ranks else None)


def _splits(job: Job) -> dict[str, np.ndarray]:
    """Returns the parts of exposed communication; unknown for a rank with only its total."""
    splits = [job.split(place) for place in range(len(job.summaries))]
    is_known = np.array(
        [
            summary.times.not_overlapped_ns == 0 or bool(split.executions)
            for summary, split in zip(job.summaries, splits, strict=True)
        ]
    )
    return {
        column.key: where_known(integers_of(getattr(split, part) for split in splits), is_known)
        for column, part in zip(SPLIT, PARTS, strict=True)
    } | {"estimated": np.array([split.is_estimated for split in splits])}


def identities(scope: Scope, summaries: Sequence[Summary]) -> Frame:
    return Frame(
        rank=integers_of(rank_numbers_of(scope)),
        device=integers_of(summary.device for summary in summaries),
        place=np.arange(len(summaries)),
    )


def _lateness(late: LateRanks, count: int) -> dict[str, np.ndarray]:
    """Returns the columns on lateness; unknown for a rank that shares no collective."""
    if not late.collectives:
        return dict.fromkeys(("delayCaused", "timesLast", "waited"), np.full(count, UNKNOWN))
    last, all_ranks = (Groups.numbered(f["rank"], count) for f in (late.collectives, late.arrivals))
    figures = {
        "delayCaused": last.sum(late.collectives["delay_ns"]),
        "timesLast": last.sum(late.collectives["delay_ns"] > 0),
        "waited": all_ranks.sum(late.arrivals["waited_ns"]),
    }
    return {key: where_known(values, all_ranks.counts > 0) for key, values in figures.items()}


def notices_of(summaries: Sequence[Summary]) -> list[Notice]:
    return unique(notice for summary in summaries for notice in summary.notices)


TABLES = (TableSpec("ranks", N_("Ranks"), ranks_table, across_ranks=True),)
