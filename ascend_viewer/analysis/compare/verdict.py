"""Whether the candidate is faster than the baseline, and whether that can be trusted."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from ascend_viewer.analysis.compare.noise import noise_between
from ascend_viewer.analysis.compare.timing import Measure, Timing, shared_kinds, timing_of
from ascend_viewer.i18n import N_
from ascend_viewer.model.scope import Scope

_SAME_TOKENS_RATIO = 1.1


class Outcome(StrEnum):
    FASTER = N_("faster")
    SLOWER = N_("slower")
    WITHIN_NOISE = N_("within noise")
    SPREAD_UNKNOWN = N_("spread unknown")
    UNEQUAL_WORK = N_("unequal work")


@dataclass(frozen=True, eq=False)
class Verdict:
    before: Timing
    after: Timing
    kind: str | None = None
    """The kind of the steady steps that were compared, such as decode."""
    work_ratio: float | None = None
    """The candidate's work in a step over the baseline's, if they plainly differ."""

    @property
    def measure(self) -> Measure:
        return self.before.measure

    @property
    def before_ns(self) -> float:
        return self.before.estimate.value

    @property
    def after_ns(self) -> float:
        return self.after.estimate.value

    @property
    def percent(self) -> float:
        return 100 * (self.after_ns - self.before_ns) / self.before_ns

    @property
    def speedup(self) -> float:
        return self.before_ns / self.after_ns

    @cached_property
    def noise_ns(self) -> float:
        """The largest difference that chance explains. NaN with one sample on each side."""
        return float(noise_between(self.before.estimate, self.after.estimate))

    @cached_property
    def unequal_tokens(self) -> tuple[float, float] | None:
        before, after = self.before.tokens, self.after.tokens
        if before and after and max(before, after) > _SAME_TOKENS_RATIO * min(before, after):
            return before, after
        return None

    @property
    def outcome(self) -> Outcome:
        if self.unequal_tokens or self.work_ratio:
            return Outcome.UNEQUAL_WORK
        if np.isnan(self.noise_ns):
            return Outcome.SPREAD_UNKNOWN
        if abs(self.after_ns - self.before_ns) <= self.noise_ns:
            return Outcome.WITHIN_NOISE
        return Outcome.SLOWER if self.after_ns > self.before_ns else Outcome.FASTER


def verdict_of(
    baseline: Scope,
    candidate: Scope,
    measure: Measure,
    counts: tuple[int, int],
    kind: str | None = None,
) -> Verdict | None:
    """Compares steps of one `kind`, by default the commonest shared one. None without times."""
    if baseline.step is None and candidate.step is None and kind is None:
        kind = next(iter(shared_kinds(baseline, candidate)), None)
    before = timing_of(baseline, measure, counts[0], kind)
    after = timing_of(candidate, measure, counts[1], kind)
    if before is None or after is None or not (before.estimate.value and after.estimate.value):
        return None
    return Verdict(before, after, kind if before.is_steady and after.is_steady else None)
