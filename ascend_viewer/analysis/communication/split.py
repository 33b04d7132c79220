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
    """A rank's exposed communication in four `PARTS`, which add up to it exactly."""

    transfer_ns: int = 0
    """Data was under way."""
    late_ns: int = 0
    """Waiting in a collective for an open rank that arrived later."""
    pipeline_ns: int = 0
    """Waiting in a send or receive for the neighbouring stage."""
    unexplained_ns: int = 0
    """No data moved and no open rank was missing: handshakes, stalls, ranks that are not open."""
    executions: Frame = field(default_factory=Frame)
    """The rank's rows of `Job.executions` with exposed time, which their `PARTS` divide."""
    is_estimated: bool = False
    """Whether transfer times come from similar executions, or the rank has no operators."""

    @property
    def total_ns(self) -> int:
        return self.transfer_ns + self.late_ns + self.pipeline_ns + self.unexplained_ns

    @property
    def between_stages_ns(self) -> int:
        """The part of `late_ns` in which the late rank was of another pipeline stage."""
        return (
            int(self.executions["late_ns"][self.executions["crosses_stages"]].sum())
            if self.executions
            else 0
        )


def split_of(summary: Summary, executions: Frame) -> Split:
    """Splits a rank's exposed communication. `executions` are its rows of `Job.executions`."""
    total_ns = summary.times.not_overlapped_ns or 0
    executions = executions and executions.take(~executions["is_fused"])
    if not executions or not total_ns:
        return Split(unexplained_ns=total_ns)
    if summary.is_reported:
        parts = _in_proportion(executions, total_ns)
    else:
        parts = _exposed(
            executions, Intervals(summary.exposed["start_ns"], summary.exposed["end_ns"])
        )
    executions = executions.assign(**parts).take(np.any([*parts.values()], axis=0))
    transfer_ns, late_ns, pipeline_ns = (int(executions[part].sum()) for part in PARTS[:3])
    return Split(
        transfer_ns,
        late_ns,
        pipeline_ns,
        total_ns - transfer_ns - late_ns - pipeline_ns,
        executions,
        summary.is_reported
        or bool(100 * executions["transfer_ns"][executions["is_estimated"]].sum() > transfer_ns),
    )


def _exposed(executions: Frame, exposed: Intervals) -> dict[str, np.ndarray]:
    """Divides the exposed time among the executions and their `PARTS`.

    Where collectives run side by side, a moment goes to the first of the parts that has it.
    """
    start_ns, end_ns = executions["start_ns"], executions["end_ns"]
    spans = {
        "transfer_ns": (end_ns - executions["transfer_ns"], end_ns),
        "late_ns": (start_ns, start_ns + executions["late_ns"]),
        "pipeline_ns": (start_ns, start_ns + executions["pipeline_ns"]),
        "unexplained_ns": (start_ns, end_ns),
    }
    parts = {part: np.zeros(len(executions), np.int64) for part in PARTS}
    for part, (from_ns, to_ns) in spans.items():
        if (to_ns > from_ns).any():
            order = stable_order(from_ns)
            trimmed = without_overlaps(from_ns[order], to_ns[order])
            parts[part][order] = exposed.covered_ns(*trimmed)
            exposed = exposed - Intervals.union_of(*trimmed)
    return parts


def _in_proportion(executions: Frame, total_ns: int) -> dict[str, np.ndarray]:
    """Without operators, the same share of every collective counts as exposed."""
    rest_ns = executions["duration_ns"] - sum(executions[part] for part in PARTS[:3])
    executions, in_scope = executions.assign(unexplained_ns=rest_ns), executions["in_scope"]
    share = min(1, total_ns / max(int(executions["duration_ns"][in_scope].sum()), 1))
    return {part: (executions[part] * in_scope * share).astype(np.int64) for part in PARTS}
