"""How long each step takes from end to end."""

import numpy as np

from ascend_viewer.analysis.steps.boundaries import host_marks, steps_of
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown, where_known
from ascend_viewer.columns.joins import find
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.schema import STEP_DURATIONS


@per_rank
def durations_of(rank: Rank) -> Frame:
    """For each of `step_numbers`:

    preparing_ns    from the framework's mark to the step's first operator
    lead_ns         the part of that in which the device had nothing left to do
    end_to_end_ns   from the start of its lead to the start of the next step's
    comparable_ns   the same, but the last step gains the usual pause, which the capture cut off
    """
    steps = steps_of(rank)
    if kept := rank.table("kept_steps"):
        rows = find(kept["step"], steps.numbers)
        return Frame({name: take_or_unknown(kept[name], rows) for name in STEP_DURATIONS})
    if not known(steps.start_ns).any():
        return _reported(rank)
    preparing_ns = _preparing_ns(rank)
    gap_ns = np.maximum(steps.end_ns - np.maximum.accumulate(steps.work_end_ns), 0)
    lead_ns = np.maximum(preparing_ns, 0)
    lead_ns[1:] = np.minimum(lead_ns[1:], gap_ns[:-1])
    end_to_end_ns = steps.end_ns - steps.start_ns + lead_ns - np.append(lead_ns[1:], 0)
    comparable_ns = end_to_end_ns.copy()
    if len(pauses_ns := np.sort(gap_ns[:-1] - lead_ns[1:])):
        comparable_ns[-1] += pauses_ns[(len(pauses_ns) - 1) // 2]
    return Frame(
        preparing_ns=preparing_ns,
        lead_ns=lead_ns,
        end_to_end_ns=end_to_end_ns,
        comparable_ns=comparable_ns,
    )


def _preparing_ns(rank: Rank) -> np.ndarray:
    """Returns each step's preparing time, as the export reports it or else from the marks."""
    steps = steps_of(rank)
    if not steps.is_marked:
        return np.full(len(steps), UNKNOWN)
    reported = rank.table("reported_steps")
    stated_ns = take_or_unknown(reported["preparing_ns"], find(reported["step"], steps.numbers))
    if known(stated_ns).all() or not (marks := host_marks(rank)):
        return where_known(stated_ns, stated_ns >= 0)
    marked_ns = take_or_unknown(marks["start_ns"], find(marks["step"], steps.numbers))
    return where_known(steps.start_ns - marked_ns, known(marked_ns) & (marked_ns <= steps.start_ns))


def _reported(rank: Rank) -> Frame:
    """The export's own figures, where no operator has a start time."""
    reported, steps = rank.table("reported_steps"), steps_of(rank)
    if len(steps):
        rows = find(reported["step"], steps.numbers)
        reported = Frame({name: take_or_unknown(reported[name], rows) for name in reported})
    parts = np.array([reported[name] for name in ("computing_ns", "not_overlapped_ns", "free_ns")])
    # Among several steps, each one's idle time holds the next one's preparing already.
    lead_ns = np.maximum(reported["preparing_ns"], 0) * (len(reported) == 1)
    total_ns = where_known(parts.sum(axis=0) + lead_ns, np.logical_and.reduce(known(parts)))
    return Frame(
        preparing_ns=reported["preparing_ns"],
        lead_ns=lead_ns,
        end_to_end_ns=total_ns,
        comparable_ns=total_ns,
    )
