"""Splits the difference between the baseline's time and the candidate's into parts."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.compare.noise import LEAST_NOISE_SHARE, noise_between, stands_out
from ascend_viewer.analysis.compare.timing import Timing
from ascend_viewer.analysis.compare.verdict import Verdict
from ascend_viewer.analysis.structure.times import operator_times
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_

MOST_NAMED = 5
"""How many blocks or types get a bar of their own."""


class Part(StrEnum):
    COMPUTING = N_("computing")
    COMMUNICATION = N_("exposed communication")
    IDLE = N_("idle")


class Bar(NamedTuple):
    part: Part
    name: str | None
    """A block or a type. None is the rest of its part."""
    before_ns: float
    after_ns: float
    noise_ns: float
    stands_out: bool

    @property
    def difference_ns(self) -> float:
        return self.after_ns - self.before_ns


def waterfall(verdict: Verdict, labels: tuple[Text, Text]) -> list[Bar]:
    """Returns the bars, measured on `Timing.middle`. `labels` name each rank's operators.

    A moment in which several kernels ran belongs to the one that started first.
    """
    sides = verdict.before, verdict.after
    names = Text.concat(labels)
    codes = np.split(names.codes, [len(labels[0])])
    work = [_Work.of(side, own) for side, own in zip(sides, codes, strict=True)]
    before_ns, after_ns = (one.in_the_middle(len(names.values)) for one in work)
    order = np.lexsort((-after_ns, -np.abs(after_ns - before_ns)))
    order = order[(before_ns + after_ns)[order] > 0]
    bars, rest = [], [side.samples["computing_ns"].astype(float) for side in sides]
    # If only one name would be left over, it gets its own bar too.
    for code in order[: MOST_NAMED + (len(order) == MOST_NAMED + 1)].tolist():
        samples = [one.by_sample(code) for one in work]
        rest = [left - own for left, own in zip(rest, samples, strict=True)]
        bars.append(_bar(verdict, Part.COMPUTING, names.values[code].as_py(), *samples))
    others = [_bar(verdict, Part.COMPUTING, None, *rest)]
    for part, column in ((Part.COMMUNICATION, "not_overlapped_ns"), (Part.IDLE, "free_ns")):
        others.append(_bar(verdict, part, None, *(side.samples[column] for side in sides)))
    return bars + [bar for bar in others if max(abs(bar.before_ns), abs(bar.after_ns)) >= 0.5]


class _Work(NamedTuple):
    """The labelled operators of a timing's samples."""

    timing: Timing
    sample: np.ndarray
    code: np.ndarray
    time_ns: np.ndarray

    @classmethod
    def of(cls, timing: Timing, codes: np.ndarray) -> "_Work":
        if not timing.scope.rank.operators:
            return cls(timing, *np.zeros((3, 0), int))
        rows, times = operator_times(timing.scope)
        sample, code = timing.of_operators[rows], codes[rows]
        kept = (sample >= 0) & (code >= 0)
        time_ns = times["computing_ns"][kept] / timing.steps_in_a_sample
        return cls(timing, sample[kept], code[kept], time_ns)

    def in_the_middle(self, size: int) -> np.ndarray:
        kept = np.isin(self.sample, middle := self.timing.middle)
        return np.bincount(self.code[kept], self.time_ns[kept], size) / len(middle)

    def by_sample(self, code: int) -> np.ndarray:
        kept = self.code == code
        return np.bincount(self.sample[kept], self.time_ns[kept], len(self.timing.samples))


def _bar(
    verdict: Verdict, part: Part, name: str | None, before: np.ndarray, after: np.ndarray
) -> Bar:
    """Returns a bar. It stands out only if it is not tiny and all samples agree with the middle."""
    old, new = verdict.before.estimate_of(before), verdict.after.estimate_of(after)
    before_ns = float(before[verdict.before.middle].mean())
    after_ns = float(after[verdict.after.middle].mean())
    noise_ns = float(noise_between(old, new))
    is_clear = stands_out(old.value, new.value, noise_ns) & stands_out(
        before_ns, after_ns, noise_ns
    )
    agrees = (new.value - old.value) * (after_ns - before_ns) > 0
    matters = abs(after_ns - before_ns) > LEAST_NOISE_SHARE * verdict.before_ns
    return Bar(part, name, before_ns, after_ns, noise_ns, bool(is_clear and agrees and matters))
