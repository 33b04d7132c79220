"""The typical layer of each phase and kind: its kernels in order, with their usual times."""

from dataclasses import dataclass

import numpy as np

from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.analysis.structure.landmarks import landmarks_of
from ascend_viewer.analysis.structure.spine import spine_of
from ascend_viewer.columns.frame import Frame, known, where_known
from ascend_viewer.columns.grouping import Groups, cumulative_count, group_rows
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.lists import distinct_lists, offsets_of
from ascend_viewer.columns.sorting import sorted_by, stable_order
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.scope import Scope


@dataclass(frozen=True, eq=False)
class Alignment:
    """The positions in each typical layer, and the operators that stand at them."""

    positions: Frame
    """`phase`, `kind`, `position`, `block`, `type`, and `row`, an operator that stands there."""
    of_operators: np.ndarray
    """Each operator's row of `positions`, or -1."""


@per_rank
def alignment_of(rank: Rank) -> Alignment:
    """Matches every layer's kernels to the commonest sequence of its phase and kind.

    The nth kernel of a type in a block matches the nth in that sequence. Where a layer has more or
    fewer of a type, those kernels stay unmatched rather than guessed.
    """
    structure, types = structure_of(rank), landmarks_of(rank).type
    layers, labels = structure.layers, structure.operators
    rows = np.flatnonzero(np.append(~layers["is_cut"], False)[labels["layer_row"]])
    rows = sorted_by(rows, labels["layer_row"][rows].astype(np.int64))
    layer_row = labels["layer_row"][rows]
    kinds = group_rows(layers["phase"], layers["kind"])
    in_spine = np.zeros(len(labels), bool)
    in_spine[spine_of(rank).rows] = True
    kernel = group_rows(labels["block"][rows], types[rows], in_spine[rows]).ids.astype(np.int32)
    lengths = np.bincount(layer_row, minlength=len(layers))
    sequences = group_rows(kinds.ids, distinct_lists(kernel, offsets_of(lengths))[0])
    patterns = kinds.argmax(sequences.counts[sequences.ids] * (lengths > 0))
    # Layers with equal sequences align alike, so only one of each is aligned.
    stands = np.flatnonzero(np.isin(layer_row, np.append(sequences.first_rows, patterns)))
    alike = group_rows(layer_row[stands], kernel[stands])
    nth, count = cumulative_count(alike.ids), alike.counts[alike.ids]
    keys = group_rows(kinds.ids[layer_row[stands]], kernel[stands], nth, count).ids
    in_pattern = np.flatnonzero(np.isin(layer_row[stands], patterns))
    matches = np.full(len(rows), -1)
    matches[stands] = find(keys[in_pattern], keys)
    offsets = offsets_of(lengths)
    shift = offsets[sequences.first_rows[sequences.ids]] - offsets[:-1]
    matches = matches[np.arange(len(rows)) + shift[layer_row]]
    # A stray collective may have got into the pattern.
    pattern_layers = layer_row[stands[in_pattern]]
    layer_counts = kinds.sum(lengths > 0)[kinds.ids[pattern_layers]]
    is_usual = 2 * np.bincount(matches + 1, minlength=len(in_pattern) + 1)[1:] >= layer_counts
    of_operators = np.full(len(labels), -1, np.int32)
    of_operators[rows] = np.append(np.where(is_usual, np.cumsum(is_usual) - 1, -1), -1)[matches]
    pattern_rows, pattern_layers = rows[stands[in_pattern]][is_usual], pattern_layers[is_usual]
    positions = (
        layers.select("phase", "kind")
        .take(pattern_layers)
        .assign(
            position=cumulative_count(pattern_layers),
            block=labels["block"][pattern_rows],
            type=types[pattern_rows],
            row=pattern_rows,
        )
    )
    return Alignment(positions, of_operators)


@per_rank
def gaps_before_ns(rank: Rank) -> np.ndarray:
    """For each operator, how long nothing at all had run when it started."""
    start_ns = rank.operators["start_ns"]
    busy_until_ns = np.append(start_ns[:1], np.maximum.accumulate(end_ns(rank.operators))[:-1])
    is_known = known(start_ns) & known(busy_until_ns)
    return where_known(np.maximum(start_ns - busy_until_ns, 0), is_known)


def typical_layers(scope: Scope) -> Frame:
    """`Alignment.positions` that the scope holds, in the order in which the kinds first ran.

    They gain `count`, `median_ns`, `p10_ns`, `p90_ns`, `gap_ns` (the median gap before), the
    commonest `input_shapes`, and a `share` of their kind's medians. `row` is then in scope.
    """
    rank, alignment = scope.rank, alignment_of(scope.rank)
    rows = np.flatnonzero((alignment.of_operators >= 0) & operators_in(scope))
    groups = Groups.numbered(alignment.of_operators[rows], len(alignment.positions))
    p10_ns, median_ns, p90_ns = groups.quantiles(rank.operators["duration_ns"][rows], 0.1, 0.5, 0.9)
    shapes = group_rows(groups.ids, rank.operators["input_shapes"][rows])
    commonest = Groups.numbered(shapes.first(groups.ids), groups.size).argmax(shapes.counts)
    typical = alignment.positions.assign(
        count=groups.counts,
        median_ns=median_ns,
        p10_ns=p10_ns,
        p90_ns=p90_ns,
        gap_ns=groups.median(gaps_before_ns(rank)[rows]),
        row=np.append(rows[shapes.first_rows], -1)[commonest],
    ).take(groups.counts > 0)
    kinds = group_rows(typical["phase"], typical["kind"])
    total_ns = kinds.sum(typical["median_ns"])[kinds.ids]
    typical = typical.assign(
        input_shapes=rank.operators["input_shapes"][typical["row"]],
        share=100 * typical["median_ns"] / np.where(total_ns > 0, total_ns, np.nan),
    )
    return typical.take(stable_order(kinds.min(typical["row"])[kinds.ids]))
