"""A rank reduced to what the comparison of ranks needs: small, and free of references to files."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ascend_viewer.analysis.communication.collectives import (
    collectives_of,
    group_keys_of,
    sync_points_of,
)
from ascend_viewer.analysis.communication.placement import Placement, groups_by_role, placement_of
from ascend_viewer.analysis.communication.transfers import traffic_of
from ascend_viewer.analysis.scoping import in_steps
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.steps.overlap import overlap_in, step_times
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.schema import GROUP_COLUMNS, STEP_PARTS
from ascend_viewer.model.scope import Scope
from ascend_viewer.model.sources import Facts


@dataclass(frozen=True)
class Breakdown:
    """A rank's time by what the device did. A field is None if it is unknown."""

    computing_ns: int | None = None
    communication_ns: int | None = None
    not_overlapped_ns: int | None = None
    free_ns: int | None = None

    @classmethod
    def sum_of(cls, steps: Frame) -> Breakdown:
        return cls(*(known_sum(steps[part]) for part in STEP_PARTS))

    @property
    def total_ns(self) -> int | None:
        if self.computing_ns is None or self.not_overlapped_ns is None or self.free_ns is None:
            return None
        return self.computing_ns + self.not_overlapped_ns + self.free_ns


@dataclass(frozen=True, eq=False)
class Summary:
    rank_id: int | None
    device: int | None
    times: Breakdown = Breakdown()
    is_reported: bool = False
    """The times are the export's own figures, since the rank has no operators."""
    steps: Frame = field(default_factory=Frame)
    """`step`, and the four parts of a `Breakdown`."""
    collectives: Frame = field(default_factory=Frame)
    """See `collectives_of`. `group_size` is how many ranks the group has, where that is known."""
    traffic: Frame = field(default_factory=Frame)
    """See `traffic_of`."""
    groups: dict[str, np.ndarray] = field(default_factory=dict)
    """The global ranks of each communication group, where the profile lists them."""
    notices: tuple[Notice, ...] = ()
    placement: Placement = field(default_factory=Placement)
    exposed: Frame = field(default_factory=Frame)
    """`start_ns`, `end_ns` and `step` of the stretches of exposed communication, in order."""

    def in_steps_of(self, scope: Scope) -> Summary:
        """Narrows a summary of all steps to the scope's, so that no file is read again.

        Which steps are steady or of a kind is decided on the scope's rank, for all ranks alike.
        """
        if scope.step is None:
            return self
        steps, collectives, traffic = self.steps, self.collectives, self.traffic
        if steps:
            steps = steps.take(in_steps(scope, steps["step"]))
        if collectives:
            in_scope = collectives["in_scope"] & in_steps(scope, collectives["step"])
            collectives = collectives.assign(in_scope=in_scope)
        return replace(
            self,
            times=Breakdown.sum_of(steps) if steps else Breakdown(),
            steps=steps,
            collectives=collectives,
            exposed=self.exposed and self.exposed.take(in_steps(scope, self.exposed["step"])),
            traffic=traffic and traffic.take(in_steps(scope, traffic["step"])),
        )

    def collectives_ns(self, column: str) -> int | None:
        """The sum of `wait_ns` or `transit_ns` over the collectives in scope, up to its end."""
        if not (executions := self.collectives):
            return None
        room_ns = executions["inside_ns"]
        if column == "transit_ns":  # a collective waits first
            room_ns = (room_ns - executions["wait_ns"].clip(0)).clip(0)
        is_cut = executions["inside_ns"] < executions["duration_ns"]
        times_ns = np.where(is_cut, np.minimum(executions[column], room_ns), executions[column])
        return known_sum(times_ns[executions["in_scope"]])


def summary_of(scope: Scope, transfers: Frame) -> Summary:
    """The summary of `scope.rank`, with the links of these of its `transfers`."""
    rank, whole = scope.rank, replace(scope, step=None)
    steps, is_reported = step_times(whole)
    times = Breakdown.sum_of(steps)
    if known(steps_of(rank).start_ns).any():  # then some time may lie outside every step
        times = Breakdown(*(part.total_ns for part in overlap_in(whole).parts.values()))
    collectives, traffic = map(_detached, (collectives_of(whole), traffic_of(whole, transfers)))
    facts = rank.facts
    groups = _groups_in_use(facts, collectives, traffic)
    collectives = collectives.assign(group_size=_group_sizes(rank, collectives, traffic, groups))
    summary = Summary(
        facts.rank,
        facts.device,
        times,
        is_reported,
        steps.select("step", *STEP_PARTS),
        collectives,
        traffic,
        groups,
        tuple(notice for notice in rank.notices if notice.severity != "info"),
        placement_of(facts),
        _by_step(rank, overlap_in(whole).not_overlapped),
    )
    return summary.in_steps_of(scope)


def timing_summary(rank: Rank) -> Summary:
    """Returns a summary with only what it takes to match collectives across ranks."""
    collectives, facts = sync_points_of(rank), rank.facts
    return Summary(
        rank.rank_id,
        rank.device,
        collectives=collectives,
        groups=_groups_in_use(facts, collectives),
        placement=placement_of(facts),
    )


def _by_step(rank: Rank, time: Intervals) -> Frame:
    """Cuts the intervals at the edges of the steps, and gives each piece its `step`."""
    steps = steps_of(rank)
    is_timed = known(steps.start_ns) & (steps.end_ns > steps.start_ns)
    spans = Intervals(steps.start_ns[is_timed], steps.end_ns[is_timed])
    inside, outside = time & spans, time - Intervals.union_of(spans.start_ns, spans.end_ns)
    places = np.searchsorted(spans.start_ns, inside.start_ns, "right") - 1
    pieces = Frame(
        start_ns=np.append(inside.start_ns, outside.start_ns),
        end_ns=np.append(inside.end_ns, outside.end_ns),
        step=take_or_unknown(steps.numbers[is_timed], np.append(places, np.full(len(outside), -1))),
    )
    return pieces.take(stable_order(pieces["start_ns"]))


def _group_sizes(
    rank: Rank, collectives: Frame, traffic: Frame, groups: dict[str, np.ndarray]
) -> np.ndarray:
    """Returns the size of each collective's group: as listed, or else from its transfers."""
    keys, sizes = group_keys_of(rank, collectives), np.full(len(collectives), UNKNOWN)
    for key in traffic["group"].labels:
        links = traffic.take(traffic["group"].isin(key))
        if (count := len(np.union1d(links["source_rank"], links["target_rank"]))) > 1:
            sizes[collectives["group"].isin(key)] = count
    for key in groups.keys() & keys.labels:
        sizes[keys.isin(key)] = len(groups[key])
    return sizes


def _detached(frame: Frame) -> Frame:
    """Drops the strings that no row uses, so that the summary stays small."""
    return Frame(
        {
            name: values.compact() if isinstance(values, Text) else values
            for name, values in frame.columns.items()
        }
    )


def _groups_in_use(facts: Facts, *frames: Frame) -> dict[str, np.ndarray]:
    """Returns the members of the groups in these frames, as arrays to save memory."""
    groups = groups_by_role(facts) | (facts.groups or {})
    used = {key for frame in frames for name in GROUP_COLUMNS for key in frame[name].labels}
    return {key: np.array(groups[key]) for key in used & groups.keys()}


def known_sum(values: np.ndarray) -> int | None:
    values = values[known(values)]
    return int(values.sum()) if len(values) else None
