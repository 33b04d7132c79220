"""Aligns the typical layers of two profiles. A benchmark has a typical call instead."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ascend_viewer.analysis.compare.alignment import MOST_KERNELS, Band, Kernel, align
from ascend_viewer.analysis.compare.names import types_in
from ascend_viewer.analysis.compare.noise import Estimate, noise_between
from ascend_viewer.analysis.operators.columns import lacks_types
from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.analysis.structure.landmarks import landmarks_of
from ascend_viewer.analysis.structure.typical import alignment_of, typical_layers
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import Groups, group_rows
from ascend_viewer.columns.lists import distinct_lists, offsets_of
from ascend_viewer.columns.sorting import sorted_by
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import Scope

WHOLE_STEP = N_("whole step")
"""The kind of a `TypicalSequence` if the two profiles have no layers in common."""

_MEDIAN_VARIANCE = np.pi / 2
_DECILES_IN_DEVIATIONS = 2.563


@dataclass(frozen=True, eq=False)
class TypicalSequence:
    """The kernels of a typical layer, or of a typical step."""

    scope: Scope
    phase: str | None
    kind: str
    kernels: Frame
    """In order: `type`, `block`, `time_ns` and its `variance`, `count`, and an operator `row`."""
    per_step: float
    """How often a step runs it."""

    @property
    def time_ns(self) -> float:
        return float(np.nansum(self.kernels["time_ns"]))

    def estimates(self, sets: list[list[int]]) -> Estimate:
        """Estimates the total time of each of these sets of kernels."""
        parts = [self.kernels.take(np.array(places, int)) for places in sets]
        count = np.array([part["count"].min() if part else 1 for part in parts])
        time_ns, variance = (
            np.array([part[name].sum() for part in parts]) for name in ("time_ns", "variance")
        )
        return Estimate(time_ns, variance, count - 1, count)

    def sequence(self) -> list[Kernel]:
        rank, rows = self.scope.rank, self.kernels["row"]
        types = [name or "" for name in self.kernels["type"].tolist()]
        roles, shapes = landmarks_of(rank).landmark[rows], rank.operators["input_shapes"][rows]
        return list(map(Kernel, types, roles.tolist(), shapes.tolist()))


@dataclass(frozen=True, eq=False)
class AlignedLayer:
    before: TypicalSequence
    after: TypicalSequence
    bands: list[Band]

    def figures(self) -> Frame:
        """For each band: `before_ns`, `after_ns`, `noise_ns`, and `effect_ns` on a step."""
        before = self.before.estimates([band.before for band in self.bands])
        after = self.after.estimates([band.after for band in self.bands])
        return Frame(
            before_ns=before.value,
            after_ns=after.value,
            noise_ns=noise_between(before, after),
            effect_ns=after.value * self.after.per_step - before.value * self.before.per_step,
        )


def aligned_layers(baseline: Scope, candidate: Scope) -> list[AlignedLayer]:
    """Aligns each phase and kind of layer that both sides have or, without any, the step."""
    pairs = list(_paired(_layers(baseline), _layers(candidate)))
    is_ring = bool(pairs)
    if not pairs and (before := typical_step(baseline)) and (after := typical_step(candidate)):
        pairs = [(before, after)]
    pairs = [(_typed_like(a, candidate.rank), _typed_like(b, baseline.rank)) for a, b in pairs]
    return [AlignedLayer(a, b, align(a.sequence(), b.sequence(), is_ring)) for a, b in pairs]


def _typed_like(pattern: TypicalSequence, other: Rank) -> TypicalSequence:
    """Gives a level 0 profile's kernels the types that the other rank has for their names."""
    rank, kernels = pattern.scope.rank, pattern.kernels
    if not lacks_types(rank) or lacks_types(other):
        return pattern
    types = types_in(other, rank.operators["name"][kernels["row"]]).fill(kernels["type"])
    return replace(pattern, kernels=kernels.assign(type=types))


def typical_step(scope: Scope) -> TypicalSequence | None:
    """The commonest sequence of kernels in a step, with their mean times. None if it is long."""
    rank = scope.rank
    if not rank.operators:
        return None
    step, types = steps_of(rank).of_operators, landmarks_of(rank).type
    rows = np.flatnonzero(operators_in(scope) & known(step))
    if not len(rows):
        return None
    rows = sorted_by(rows, step[rows].astype(np.int64))
    lengths = group_rows(step[rows]).counts
    sequences = distinct_lists(types.codes[rows], offsets := offsets_of(lengths))[0]
    usual = np.flatnonzero(sequences == np.bincount(sequences).argmax())
    if lengths[usual[0]] > MOST_KERNELS:
        return None
    cells = rows[offsets[usual, None] + np.arange(lengths[usual[0]])]
    places = Groups.numbered(np.indices(cells.shape)[1].ravel(), cells.shape[1])
    durations_ns = rank.operators["duration_ns"][cells.ravel()]
    mean_ns, count = places.mean(durations_ns), places.sum(known(durations_ns))
    squares = places.sum(np.where(known(durations_ns), durations_ns - mean_ns[places.ids], 0) ** 2)
    kernels = Frame(
        type=types[cells[-1]],
        block=Text.repeat(None, places.size),
        time_ns=mean_ns,
        variance=squares / np.where(count > 1, count * (count - 1), np.nan),
        count=count,
        row=cells[len(cells) // 2],
    )
    return TypicalSequence(scope, None, WHOLE_STEP, kernels, 1)


def _layers(scope: Scope) -> list[TypicalSequence]:
    if not scope.rank.operators or not structure_of(scope.rank).layers:
        return []
    typical = typical_layers(scope)
    deviation_ns = (typical["p90_ns"] - typical["p10_ns"]) / _DECILES_IN_DEVIATIONS
    count = np.where(typical["count"] > 1, typical["count"], np.nan)
    typical = typical.assign(
        time_ns=typical["median_ns"], variance=_MEDIAN_VARIANCE * deviation_ns**2 / count
    )
    kinds = sorted(group_rows(typical["phase"], typical["kind"]).rows(), key=min)
    return [
        TypicalSequence(
            scope, one["phase"][0], one["kind"][0], one, _executions_per_step(scope, one["row"][0])
        )
        for one in map(typical.take, kinds)
        if len(one) <= MOST_KERNELS
    ]


def _executions_per_step(scope: Scope, row: int) -> float:
    """How often a step runs the position that this operator stands at, if it does at all."""
    positions = alignment_of(scope.rank).of_operators
    steps = steps_of(scope.rank).of_operators[(positions == positions[row]) & operators_in(scope)]
    return float(np.median(group_rows(steps).counts))


def _paired(
    before: list[TypicalSequence], after: list[TypicalSequence]
) -> Iterator[tuple[TypicalSequence, TypicalSequence]]:
    """Pairs layers by phase and kind, and then by phase alone.

    At level 0 prefill and decode show as forward, so they are paired with that last.
    """
    found: dict[TypicalSequence, TypicalSequence] = {}

    def loose(one: TypicalSequence) -> str | None:
        return "forward" if one.phase in ("prefill", "decode") else one.phase

    for are_paired in (
        lambda a, b: (a.phase, a.kind) == (b.phase, b.kind),
        lambda a, b: a.phase == b.phase,
        lambda a, b: loose(a) == loose(b) and "forward" in (a.phase, b.phase),
    ):
        for one in (one for one in before if one not in found):
            free = (other for other in after if other not in found.values())
            if other := next((other for other in free if are_paired(one, other)), None):
                found[one] = other
    return ((one, found[one]) for one in before if one in found)
