"""One candidate against its baseline. The window, the command and the report all start here."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ascend_viewer.analysis.compare.counts import (
    Iterations,
    are_benchmarks,
    step_counts,
    work_ratio,
)
from ascend_viewer.analysis.compare.layers import AlignedLayer, aligned_layers
from ascend_viewer.analysis.compare.pairing import renamed_kernels
from ascend_viewer.analysis.compare.timing import Measure, shared_kinds, timing_of
from ascend_viewer.analysis.compare.verdict import Verdict, verdict_of
from ascend_viewer.analysis.compare.waterfall import Bar, waterfall
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.columns.frame import take_or_unknown
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError, UsageError
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.compare.keys import Pairs
from ascend_viewer.tables.definitions.compare.operators import (
    DEFAULT_GROUPING,
    Comparison,
    Side,
    comparison,
)
from ascend_viewer.tables.names import run_names


@dataclass(frozen=True, eq=False)
class Change:
    """A candidate and its baseline, with every comparison of the two.

    Each is worked out when it is first asked for, which may wait for an import.
    """

    baseline: Scope
    candidate: Scope
    stated_pairs: Pairs = field(default_factory=dict)
    finds_pairs: bool = True
    """Whether kernels that seem to be renamed are paired too."""
    iterations: Iterations = (None, None)

    @property
    def scopes(self) -> tuple[Scope, Scope]:
        return self.baseline, self.candidate

    @cached_property
    def names(self) -> list[str]:
        """The names of the two sides, with the rank if a profile has several."""
        names = run_names([scope.profile for scope in self.scopes], 48)
        return [
            names[scope.profile] + (f" · {scope.rank.label}" * (len(scope.profile.ranks) > 1))
            for scope in self.scopes
        ]

    @cached_property
    def renamed(self) -> dict[str, str]:
        """The pairs that position and shapes suggest, beside the stated ones."""
        stated = {*self.stated_pairs, *self.stated_pairs.values()}
        found = renamed_kernels(*self.scopes).items()
        return {old: new for old, new in found if stated.isdisjoint((old, new))}

    def operators(self, by: str) -> Comparison:
        return self.types if by == DEFAULT_GROUPING else self._compared(by)

    def shown_operators(self, by: str = DEFAULT_GROUPING) -> Comparison:
        """Returns the table to show: per execution, if the sides did unequal work."""
        table = self.operators(by)
        return table.per_execution() if self.verdict and self.verdict.work_ratio else table

    @cached_property
    def types(self) -> Comparison:
        return self._compared(DEFAULT_GROUPING)

    @cached_property
    def is_benchmark(self) -> bool:
        return are_benchmarks(self.baseline.rank, self.candidate.rank)

    @cached_property
    def counts(self) -> tuple[int, int]:
        """The number of steps or calls on each side."""
        return step_counts(*self.scopes, self.iterations)

    @cached_property
    def step(self) -> Verdict | None:
        """The verdict on the steady step from end to end, even for a benchmark."""
        return verdict_of(*self.scopes, Measure.STEP, self.counts)

    @cached_property
    def verdict(self) -> Verdict | None:
        """The main verdict, on steps or calls. None if a side has no start times."""
        if self.is_benchmark:
            return verdict_of(*self.scopes, Measure.CALL, self.counts)
        return self.step and replace(self.step, work_ratio=work_ratio(*self._calls(self.step)))

    @property
    def untimed_side(self) -> Scope:
        """The side whose lack of start times makes `step` None."""
        is_timed = timing_of(self.baseline, Measure.STEP, self.counts[0]) is not None
        return self.candidate if is_timed else self.baseline

    def check(self) -> None:
        """Raises `ProfileError` for a side without operators, `UsageError` for an unknown pair."""
        for side in (self.types.baseline, self.types.candidate):
            if not side.statistics and not side.scope.rank.operators:
                raise ProfileError(f"{side.scope.profile.path}: {side.statistics.why_empty}")
        for pair in self.stated_pairs.items():
            for scope, name in zip(self.scopes, pair, strict=True):
                operators = scope.rank.operators
                names = [operators["name"], operators["type"]]
                if not operators:
                    names = [scope.rank.table("reported_operators")["type"]]
                if not any(values.isin(name).any() for values in names):
                    message = _("{path} has no operator with the name or type {name}.")
                    raise UsageError(message.format(path=scope.profile.path, name=name))

    def require_durations(self) -> None:
        for side in (self.types.baseline, self.types.candidate):
            if side.lacks_durations:
                path = side.scope.profile.path
                raise ProfileError(_("{path} has no durations.").format(path=path))

    @cached_property
    def other_kinds(self) -> list[Verdict]:
        """The verdicts on other kinds of step, such as prefill when the main one is on decode."""
        if not self.verdict or not self.verdict.kind:
            return []
        kinds = (kind for kind in shared_kinds(*self.scopes) if kind != self.verdict.kind)
        verdicts = (verdict_of(*self.scopes, Measure.STEP, self.counts, kind) for kind in kinds)
        return list(filter(None, verdicts))

    @cached_property
    def by_type(self) -> list[Bar]:
        return waterfall(self.verdict, self._types) if self.verdict else []

    @cached_property
    def by_block(self) -> list[Bar]:
        """The waterfall by block. Empty unless both sides have blocks."""
        if not self.verdict or not all(scope.rank.operators for scope in self.scopes):
            return []
        parts = [structure_of(scope.rank).operators for scope in self.scopes]
        if not all(one["block"].known.any() for one in parts):
            return []
        before, after = (one["block"].fill(one["phase"]) for one in parts)
        return waterfall(self.verdict, (before, after))

    @cached_property
    def layers(self) -> list[AlignedLayer]:
        return aligned_layers(*self.scopes)

    @cached_property
    def _types(self) -> tuple[Text, Text]:
        """Each compute operator's type, as the table calls it."""

        def of(side: Side) -> Text:
            groups, executions = np.full(len(side.scope.rank.operators), -1), side.executions
            if len(groups):
                groups[executions["row"]] = executions["group"]
            return take_or_unknown(self.types.data["opType"], groups)

        return of(self.types.baseline), of(self.types.candidate)

    def _calls(self, verdict: Verdict) -> list[np.ndarray]:
        """Each type's executions in one of the verdict's steps."""
        calls, size = [], len(self.types.data["opType"].values)
        for timing, types in zip((verdict.before, verdict.after), self._types, strict=True):
            codes = types.codes[(timing.of_operators >= 0) & types.known] if len(types) else []
            calls.append(np.bincount(np.asarray(codes, int), minlength=size) / timing.count)
        return calls

    def _compared(self, by: str) -> Comparison:
        pairs = {**(self.renamed if self.finds_pairs else {}), **self.stated_pairs}
        return comparison(*self.scopes, by, pairs, self.iterations)
