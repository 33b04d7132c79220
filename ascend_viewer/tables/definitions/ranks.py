"""Tables across the ranks of a job."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ascend_viewer.analysis.communication import Job, LateRanks, Summary, link_totals
from ascend_viewer.analysis.communication.split import PARTS
from ascend_viewer.analysis.operators.statistics import percent_of
from ascend_viewer.columns.frame import UNKNOWN, Frame, integers_of, known, where_known
from ascend_viewer.columns.grouping import Groups
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.notice import Notice, unique
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.rank_summaries import job_of, summaries_of
from ascend_viewer.tables.definitions.operator_columns import DURATION, GROUP, START, TRANSIT, WAIT
from ascend_viewer.tables.definitions.steps import (
    COMMUNICATION,
    COMPUTING,
    FREE,
    NOT_OVERLAPPED,
    STEP,
    TOTAL,
)
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec

CAUSE_NAMES = {
    "computing": N_("computing"),
    "communicating": N_("communicating in another group"),
    "idle": N_("idle"),
    "started later": N_("started later"),
}

_RANK = Column("rank", N_("Rank"), Kind.ID, is_name=True)
_DEVICE = Column("device", N_("Device"), Kind.ID)
_WAITED = Column(
    "waited",
    N_("Arrived Early By"),
    Kind.MICROSECONDS,
    help=N_(
        "How much longer this rank's collectives lasted than those of the rank that arrived last."
    ),
)
_SPLIT = (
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
"""In the order of `PARTS`."""
_WINDOW_ORDER = (
    *("rank", "stage", "limiting", "device", "total", "computing", "waitInKernels", "free"),
    *("notOverlapped", *(column.key for column in _SPLIT)),
)
_RANK_COLUMNS = (
    _RANK,
    replace(_DEVICE, hidden=True),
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
    replace(_WAITED, hidden=True),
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
    Column("stage", N_("Stage"), Kind.ID, help=N_("Its pipeline stage, from 0.")),
    _SPLIT[2],
    Column(
        "waitInKernels",
        N_("Wait in Kernels"),
        Kind.MICROSECONDS,
        help=N_(
            "An estimate of the part of computing in which MoE dispatch and combine or MC2 kernels "
            "waited for other ranks."
        ),
    ),
    Column(
        "limiting",
        N_("Limiting"),
        Kind.FLAG,
        help=N_(
            "The other ranks wait for this one, because it computes or stands idle for longer."
        ),
    ),
    *(column for column in _SPLIT if column.key != "pipelineWait"),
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
_LINK_COLUMNS = (
    Column("source", N_("Source Rank"), Kind.ID),
    Column("target", N_("Target Rank"), Kind.ID),
    Column("link", N_("Link")),
    Column("bytes", N_("Size"), Kind.BYTES, adds_up=True),
    Column(
        "transit",
        N_("Transit"),
        Kind.MICROSECONDS,
        help=N_("Time in which data moved on this link."),
        adds_up=True,
    ),
    Column(
        "bandwidth",
        N_("Bandwidth"),
        Kind.NUMBER,
        unit="GB/s",
        help=N_("The size divided by the transit time."),
    ),
    Column(
        "largeBandwidth",
        N_("Large-Packet Bandwidth"),
        Kind.NUMBER,
        unit="GB/s",
        help=N_("The bandwidth of transfers of 1 MB or more, which are not limited by latency."),
    ),
    Column(
        "ofTypical",
        N_("% of Median Link"),
        Kind.NUMBER,
        decimals=1,
        unit="%",
        help=N_("The large-packet bandwidth, as a share of the median of all links of this kind."),
    ),
    Column(
        "inGroup",
        N_("Numbered in Group"),
        Kind.FLAG,
        help=N_(
            "The source or target rank is numbered within its group, because its global rank is "
            "not known."
        ),
        hidden=True,
    ),
)


@dataclass(frozen=True, eq=False)
class LateCollectives(Table):
    """Its data also holds `place`, the late rank among `scope.ranks`, and its operator `row`."""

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
        return Table((_RANK, _DEVICE, DURATION, _WAITED, share), data, sort="waited")


def ranks_table(scope: Scope) -> Table:
    job = job_of(scope)
    summaries = job.summaries
    times = [summary.times for summary in summaries]
    data = _identities(scope, summaries).assign(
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
        **_lateness(_late_in(scope, job), len(summaries)),
        **_splits(job),
    )
    notices = _notices(summaries)
    if reported := data["reported"].sum():
        notices.append(Notice.of("ranks-reported", count=reported))
    return Table(_RANK_COLUMNS, data, notices=notices, scope=scope)


def in_window_order(ranks: Table) -> Table:
    """Each total before its parts, and without the parts that no rank has."""
    places = {key: place for place, key in enumerate(_WINDOW_ORDER)}
    optional = {"waitInKernels", *(column.key for column in _SPLIT)}
    empty = {key for key in optional if not (ranks.data[key] > 0).any()}
    empty |= set() if known(ranks.data["stage"]).any() else {"stage"}
    columns = sorted(ranks.columns, key=lambda column: places.get(column.key, len(places)))
    return replace(ranks, columns=[replace(c, hidden=c.hidden or c.key in empty) for c in columns])


def late_collectives_table(scope: Scope) -> LateCollectives:
    job = job_of(scope)
    late, ranks = _late_in(scope, job), _identities(scope, job.summaries)
    notices = _notices(job.summaries)
    if late.unmatched:
        notices.append(Notice.of("collectives-unmatched", count=late.unmatched))
    data = _no_rows(_LATE_COLUMNS)
    if found := late.collectives:
        data = found.select("name", "kernel", "step", "ranks", "row").assign(
            group=found["group"],
            lateRank=np.where(found["delay_ns"] > 0, ranks["rank"][found["rank"]], UNKNOWN),
            causedBy=np.where(found["delay_ns"] > 0, ranks["rank"][found["origin"]], UNKNOWN),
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


def links_table(scope: Scope) -> Table:
    summaries = summaries_of(scope)
    notices, data = _notices(summaries), _no_rows(_LINK_COLUMNS)
    if totals := link_totals(summaries):
        data = totals.select("link", "bytes").assign(
            source=totals["source_rank"],
            target=totals["target_rank"],
            transit=np.where(totals["transit_ns"] > 0, totals["transit_ns"], UNKNOWN),
            bandwidth=totals["gb_per_s"],
            largeBandwidth=totals["large_gb_per_s"],
            ofTypical=100 * totals["large_gb_per_s"] / totals["typical_gb_per_s"],
            inGroup=totals["in_group"],
        )
        if totals["in_group"].any():
            notices.append(Notice.of("links-in-group"))
    why_empty = _(
        "No transfer between ranks is in scope. They come from communication_matrix.json, "
        "analysis.db, or a capture at level 1 or above."
    )
    return Table(_LINK_COLUMNS, data, notices=notices, why_empty=why_empty)


def _late_in(scope: Scope, job: Job) -> LateRanks:
    ranks = scope.ranks
    return job.late(ranks.index(scope.rank) if scope.rank in ranks else None)


def _splits(job: Job) -> dict[str, np.ndarray]:
    """Unknown for a rank with exposed time of which nothing more is recorded."""
    splits = [job.split(place) for place in range(len(job.summaries))]
    is_known = np.array(
        [
            summary.times.not_overlapped_ns == 0 or bool(split.runs)
            for summary, split in zip(job.summaries, splits, strict=True)
        ]
    )
    return {
        column.key: where_known(integers_of(getattr(split, part) for split in splits), is_known)
        for column, part in zip(_SPLIT, PARTS, strict=True)
    } | {"estimated": np.array([split.is_estimated for split in splits])}


def _identities(scope: Scope, summaries: Sequence[Summary]) -> Frame:
    numbers = dict(zip(scope.profile.ranks, scope.profile.rank_numbers, strict=True))
    return Frame(
        rank=integers_of(numbers[rank] for rank in scope.ranks),
        device=integers_of(summary.device for summary in summaries),
        place=np.arange(len(summaries)),
    )


def _lateness(late: LateRanks, count: int) -> dict[str, np.ndarray]:
    """Unknown for the ranks that share no collective with another."""
    if not late.collectives:
        return dict.fromkeys(("delayCaused", "timesLast", "waited"), np.full(count, UNKNOWN))
    last, all_ranks = (Groups.numbered(f["rank"], count) for f in (late.collectives, late.arrivals))
    figures = {
        "delayCaused": last.sum(late.collectives["delay_ns"]),
        "timesLast": last.sum(late.collectives["delay_ns"] > 0),
        "waited": all_ranks.sum(late.arrivals["waited_ns"]),
    }
    return {key: where_known(values, all_ranks.counts > 0) for key, values in figures.items()}


def _notices(summaries: Sequence[Summary]) -> list[Notice]:
    return unique(notice for summary in summaries for notice in summary.notices)


def _no_rows(columns: Sequence[Column]) -> Frame:
    return Frame(
        {c.key: Text.of([]) if c.kind is Kind.TEXT else np.zeros(0, np.int64) for c in columns}
    )


TABLES = (
    TableSpec("ranks", N_("Ranks"), ranks_table, across_ranks=True),
    TableSpec("late-collectives", N_("Late Ranks"), late_collectives_table, across_ranks=True),
    TableSpec("links", N_("Links"), links_table, across_ranks=True),
)
