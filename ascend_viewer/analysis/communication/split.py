"""A rank's exposed communication, by what the time went on."""

from dataclasses import dataclass, field

import numpy as np

from ascend_viewer.analysis.communication.summary import Summary
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.intervals import Intervals, without_overlaps
from ascend_viewer.columns.sorting import stable_order

PARTS = ("transfer_ns", "late_ns", "pipeline_ns", "unexplained_ns")


@dataclass(frozen=True, eq=False)
class Split:
    """The four `PARTS` add up to the rank's exposed communication, to the nanosecond."""

    transfer_ns: int = 0
    """Data was under way."""
    late_ns: int = 0
    """Waiting in a collective for an open rank that arrived later."""
    pipeline_ns: int = 0
    """Waiting in a send or receive for the neighbouring stage."""
    unexplained_ns: int = 0
    """No data moved and no open rank was missing: handshakes, stalls, ranks that are not open."""
    runs: Frame = field(default_factory=Frame)
    """The rank's rows of `Job.runs` with exposed time. `PARTS` hold only that, each moment once."""
    is_estimated: bool = False
    """Transfers are judged by like runs, or the rank has no operators to show what was exposed."""

    @property
    def total_ns(self) -> int:
        return self.transfer_ns + self.late_ns + self.pipeline_ns + self.unexplained_ns

    @property
    def between_stages_ns(self) -> int:
        """The part of `late_ns` in which the late rank was of another pipeline stage."""
        return int(self.runs["late_ns"][self.runs["crosses_stages"]].sum()) if self.runs else 0


def split_of(summary: Summary, runs: Frame) -> Split:
    """`runs` are the rank's rows of `Job.runs`."""
    total_ns = summary.times.not_overlapped_ns or 0
    runs = runs and runs.take(~runs["is_fused"])
    if not runs or not total_ns:
        return Split(unexplained_ns=total_ns)
    if summary.is_reported:
        parts = _in_proportion(runs, total_ns)
    else:
        parts = _exposed(runs, Intervals(summary.exposed["start_ns"], summary.exposed["end_ns"]))
    runs = runs.assign(**parts).take(np.any([*parts.values()], axis=0))
    transfer_ns, late_ns, pipeline_ns = (int(runs[part].sum()) for part in PARTS[:3])
    return Split(
        transfer_ns,
        late_ns,
        pipeline_ns,
        total_ns - transfer_ns - late_ns - pipeline_ns,
        runs,
        summary.is_reported
        or bool(100 * runs["transfer_ns"][runs["is_estimated"]].sum() > transfer_ns),
    )


def _exposed(runs: Frame, exposed: Intervals) -> dict[str, np.ndarray]:
    """Where collectives run side by side, a moment goes to the first of `PARTS` that has it."""
    start_ns, end_ns = runs["start_ns"], runs["end_ns"]
    spans = {
        "transfer_ns": (end_ns - runs["transfer_ns"], end_ns),
        "late_ns": (start_ns, start_ns + runs["late_ns"]),
        "pipeline_ns": (start_ns, start_ns + runs["pipeline_ns"]),
        "unexplained_ns": (start_ns, end_ns),
    }
    parts = {part: np.zeros(len(runs), np.int64) for part in PARTS}
    for part, (from_ns, to_ns) in spans.items():
        if (to_ns > from_ns).any():
            order = stable_order(from_ns)
            trimmed = without_overlaps(from_ns[order], to_ns[order])
            parts[part][order] = exposed.covered_ns(*trimmed)
            exposed = exposed - Intervals.union_of(*trimmed)
    return parts


def _in_proportion(runs: Frame, total_ns: int) -> dict[str, np.ndarray]:
    """Without operators, the same share of every collective counts as exposed."""
    rest_ns = runs["duration_ns"] - sum(runs[part] for part in PARTS[:3])
    runs, in_scope = runs.assign(unexplained_ns=rest_ns), runs["in_scope"]
    share = min(1, total_ns / max(int(runs["duration_ns"][in_scope].sum()), 1))
    return {part: (runs[part] * in_scope * share).astype(np.int64) for part in PARTS}
