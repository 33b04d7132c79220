"""A rank's steps: from the profile's marks or, without any, from repetition."""

from dataclasses import dataclass

import numpy as np

from ascend_viewer.analysis.host.launches import operator_launches
from ascend_viewer.analysis.operators.columns import end_ns, types_or_names
from ascend_viewer.analysis.steps.passes import aligned_to_passes, count_generating_passes
from ascend_viewer.analysis.steps.repetition import find_repeats
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown
from ascend_viewer.columns.grouping import changes, group_rows
from ascend_viewer.columns.joins import find
from ascend_viewer.model.profile import Rank, per_rank

_MOST_LAUNCH_OPERATORS = 16


@dataclass(frozen=True)
class Steps:
    """A rank's steps.

    Each lasts from its first operator to the next step's, with the gap between.
    """

    numbers: np.ndarray
    start_ns: np.ndarray
    end_ns: np.ndarray
    work_end_ns: np.ndarray
    """When the last of its operators ends."""
    operator_counts: np.ndarray
    of_operators: np.ndarray
    """Each operator's step number; unknown outside every step."""
    is_marked: bool
    is_part: bool = False
    """Whether they are an extract's, in which even a single one was told from others."""

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def is_inferred(self) -> bool:
        return not self.is_marked and (len(self) > 1 or self.is_part)

    @property
    def are_launches(self) -> bool:
        """Whether they are the calls of a kernel benchmark, too small to be a model's steps."""
        return self.is_inferred and bool(np.median(self.operator_counts) <= _MOST_LAUNCH_OPERATORS)


@per_rank
def steps_of(rank: Rank) -> Steps:
    operators = rank.operators
    numbers = operators["step"]
    if kept := rank.table("kept_steps"):
        return _of_extract(operators, kept)
    if len(operators) and _needs_marks(rank) and (marks := rank.table("steps")):
        numbers = _from_marks(rank, marks)
    is_marked = bool(known(numbers).any())
    if len(operators) and not is_marked:
        numbers = _from_repetition(rank)
    distinct, start_ns, stop_ns, work_end_ns, counts = _spans(operators, numbers)
    return Steps(distinct, start_ns, stop_ns, work_end_ns, counts, numbers, is_marked)


def step_numbers(rank: Rank) -> np.ndarray:
    """Returns the numbers of the rank's steps or, without any, of those that the export reports."""
    numbers = steps_of(rank).numbers
    return numbers if len(numbers) else rank.table("reported_steps")["step"]


def host_marks(rank: Rank) -> Frame:
    """The rows of `steps` that the framework or the serving engine marked."""
    marks = rank.table("steps")
    return marks.take(marks["on_host"])


def _of_extract(operators: Frame, kept: Frame) -> Steps:
    """Returns an extract's steps, which end where they did before later ones were left out."""
    numbers, start_ns, stop_ns, work_end_ns, counts = _spans(operators, operators["step"])
    kept_end_ns = take_or_unknown(kept["end_ns"], find(kept["step"], numbers))
    stop_ns = np.where(known(start_ns) & (kept_end_ns >= start_ns), kept_end_ns, stop_ns)
    spans = numbers, start_ns, stop_ns, work_end_ns, counts
    return Steps(*spans, operators["step"], bool(kept["is_marked"].any()), is_part=True)


def _needs_marks(rank: Rank) -> bool:
    """Whether the operators state no steps, or steps that each hold several of an engine's."""
    numbers = rank.operators["step"]
    if not (stated := np.count_nonzero(changes(numbers[known(numbers)]))):
        return True
    if not rank.provides("steps") or count_generating_passes(rank) <= stated:
        return False
    return bool(rank.table("steps")["kind"].known.sum() > stated)


def _from_marks(rank: Rank, marks: Frame) -> np.ndarray:
    time_ns = rank.operators["start_ns"]
    if marks["on_host"].any():
        # The device lags the host, so a framework step owns what was asked for during it.
        marks = marks.take(marks["on_host"])
        origin_ns = operator_launches(rank)["origin_ns"]
        in_a_step = origin_ns >= marks["start_ns"][0]
        # A replayed kernel has no link, but was asked for no later than the next one that has.
        latest_ns = np.where(in_a_step, origin_ns, np.iinfo(np.int64).max)
        following = np.where(in_a_step, np.arange(len(time_ns)), len(time_ns) - 1)
        latest_ns = latest_ns[np.minimum.accumulate(following[::-1])[::-1]]
        time_ns = np.where(in_a_step, origin_ns, np.minimum(time_ns, latest_ns))
    numbers = marks["step"]
    if len(np.unique(numbers[known(numbers)])) < len(marks):
        # Each graph-mode model counts its own iterations.
        numbers = np.arange(1, len(marks) + 1, dtype=np.int32)
    return take_or_unknown(numbers, np.searchsorted(marks["start_ns"], time_ns, "right") - 1)


def _from_repetition(rank: Rank) -> np.ndarray:
    operators = rank.operators
    first_rows = np.zeros(1, np.int64)
    # Collectives alone repeat many times within a step.
    if known(operators["start_ns"]).all() and not operators["is_communication"].all():
        names = operators["name"]
        kinds = types_or_names(rank).codes + len(names.values) + 1
        codes = np.where(operators["is_communication"], kinds, names.codes + 1)
        first_rows = aligned_to_passes(rank, find_repeats(codes, operators["start_ns"]))
    numbers = np.arange(1, len(first_rows) + 1, dtype=np.int32)
    return take_or_unknown(
        numbers, np.searchsorted(first_rows, np.arange(len(operators)), "right") - 1
    )


def _spans(operators: Frame, numbers: np.ndarray) -> tuple[np.ndarray, ...]:
    """The first five fields of `Steps`, in time order."""
    ends_ns = end_ns(operators)
    timed = known(numbers) & (ends_ns != UNKNOWN)
    if not timed.any():
        distinct, counts = np.unique(numbers[known(numbers)], return_counts=True)
        return distinct, *np.full((3, len(distinct)), UNKNOWN), counts
    numbers = numbers[timed]
    steps = group_rows(numbers)
    order = np.argsort(steps.first_rows)
    first_rows, work_end_ns = steps.first_rows[order], steps.max(ends_ns[timed])[order]
    start_ns = operators["start_ns"][timed][first_rows]
    stop_ns = np.append(start_ns[1:], work_end_ns.max())
    return numbers[first_rows], start_ns, stop_ns, work_end_ns, steps.counts[order]
