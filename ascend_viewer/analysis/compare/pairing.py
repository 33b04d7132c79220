"""Kernels that changed their name: they stand at the same place, and take the same shapes."""

from collections import defaultdict
from difflib import SequenceMatcher

import numpy as np

from ascend_viewer.analysis.compare.alignment import FUSED
from ascend_viewer.analysis.compare.layers import AlignedLayer, aligned_layers, typical_step
from ascend_viewer.analysis.operators.columns import lacks_types, types_or_names
from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.model.scope import Scope

_Named = tuple[str, str | None]
"""A type, or the name that stands for it, and input shapes."""


def renamed_kernels(baseline: Scope, candidate: Scope) -> dict[str, str]:
    """Maps each type that only the baseline has to the one type that takes its place, if any."""
    scopes = baseline, candidate
    if not all(scope.rank.operators for scope in scopes):
        return {}
    if lacks_types(baseline.rank) != lacks_types(candidate.rank):
        return {}
    old, new = (
        set(types_or_names(scope.rank)[np.flatnonzero(operators_in(scope))].compact().labels)
        for scope in scopes
    )
    gone, added = old - new, new - old
    if not gone or not added:
        return {}
    layers = aligned_layers(baseline, candidate)
    for layer in layers:  # what went into a fusion was not renamed
        for band in (band for band in layer.bands if band.change == FUSED):
            rows = layer.before.kernels["row"][band.before]
            if len(fused := set(types_or_names(baseline.rank)[rows].tolist())) > 1:
                gone -= fused
    successors, predecessors = defaultdict(set), defaultdict(set)
    for before, after in _sequences(baseline, candidate, layers):
        matcher = SequenceMatcher(None, [k[0] for k in before], [k[0] for k in after], False)
        for tag, i, i_stop, j, j_stop in matcher.get_opcodes():
            if tag == "replace":
                for a, b in _counterparts(before[i:i_stop], after[j:j_stop]):
                    successors[a].add(b)
                    predecessors[b].add(a)
    pairs = {a: next(iter(found)) for a, found in successors.items() if len(found) == 1}
    return {a: b for a, b in pairs.items() if a in gone and b in added and predecessors[b] == {a}}


def _sequences(
    baseline: Scope, candidate: Scope, layers: list[AlignedLayer]
) -> list[tuple[list[_Named], list[_Named]]]:
    patterns = [(layer.before, layer.after) for layer in layers]
    if (before := typical_step(baseline)) and (after := typical_step(candidate)):
        patterns.append((before, after))
    return [
        (_named(baseline, a.kernels["row"]), _named(candidate, b.kernels["row"]))
        for a, b in patterns
    ]


def _named(scope: Scope, rows: np.ndarray) -> list[_Named]:
    """Returns the kernels' types and shapes, with consecutive repeats counted once."""
    types, shapes = types_or_names(scope.rank)[rows], scope.rank.operators["input_shapes"][rows]
    named = [(a or "", b) for a, b in zip(types.tolist(), shapes.tolist(), strict=True)]
    return [one for at, one in enumerate(named) if not at or one != named[at - 1]]


def _counterparts(before: list[_Named], after: list[_Named]) -> list[tuple[str, str]]:
    """Pairs the types of two equally long stretches, where their first inputs agree.

    Stretches of unequal length are a fusion or a split, and not a renaming.
    """
    if len(before) != len(after):
        return []
    pairs = zip(before, after, strict=True)
    return [(a[0], b[0]) for a, b in pairs if None in (a[1], b[1]) or _first(a[1]) == _first(b[1])]


def _first(shapes: str | None) -> str:
    """Returns the first input's shape. Another implementation may take further inputs."""
    return (shapes or "").partition(";")[0]
