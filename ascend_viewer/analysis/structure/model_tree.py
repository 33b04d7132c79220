"""The scope's time by phase, launch mode, kind of layer, block and kernel."""

from collections import Counter

import numpy as np

from ascend_viewer.analysis.operators.columns import types_or_names
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.analysis.structure.replay import launch_modes
from ascend_viewer.analysis.structure.times import operator_times
from ascend_viewer.analysis.structure.tree import Label, Level, Tree, tree_of
from ascend_viewer.columns.frame import Frame, take_or_unknown
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.i18n import N_
from ascend_viewer.model.scope import Scope

NO_PHASE = N_("outside any phase")


def model_tree(scope: Scope) -> Tree | None:
    """Returns the tree, or None without phases.

    Its figures are those of `operator_times`, and a `count` of operators.

    A level is left out where it says nothing, such as the kind of layer above the head.
    """
    rank, structure = scope.rank, structure_of(scope.rank)
    if not structure.has_phases:
        return None
    rows, times = operator_times(scope, structure.operators["phase"].codes)
    labels = structure.operators.select("phase", "block", "layer", "layer_row").take(rows)
    keys = {
        Level.PHASE: labels["phase"],
        Level.MODE: launch_modes(rank)[rows],
        Level.KIND: take_or_unknown(structure.layers["kind"], labels["layer_row"]),
        Level.BLOCK: labels["block"],
        Level.KERNEL: types_or_names(rank)[rows],
    }
    groups = group_rows(*keys.values())
    order = np.argsort(groups.first_rows)
    names = zip(*(key[groups.first_rows[order]].tolist() for key in keys.values()), strict=True)
    kinds = [keys[level] for level in (Level.PHASE, Level.MODE, Level.KIND)]
    distinct = group_rows(*kinds, labels["layer"]).first_rows
    layer_counts = Counter(zip(*(key[distinct].tolist() for key in kinds), strict=True))
    paths = []
    for phase, mode, kind, block, kernel in names:
        path = (
            Label(Level.PHASE, phase) if phase else Label(Level.REST, NO_PHASE),
            Label(Level.MODE, mode),
            Label(Level.KIND, kind, layer_counts[phase, mode, kind]),
            Label(Level.BLOCK, block),
            Label(Level.KERNEL, kernel or "?"),
        )
        paths.append(tuple(label for label in path if label.name))
    sums = Frame({name: groups.sum(times[name]) for name in times}, count=groups.counts)
    return tree_of(paths, sums.take(order), rows, np.argsort(order)[groups.ids], [Level.PHASE])
