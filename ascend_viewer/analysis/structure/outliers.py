"""Executions of a layer that took much longer than similar ones, and what caused that."""

import numpy as np

from ascend_viewer.analysis.communication.fused import is_fused
from ascend_viewer.analysis.operators.exposure import exposed_alone_ns
from ascend_viewer.analysis.steps.overlap import overlap_in
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.analysis.structure.spine import spine_of
from ascend_viewer.analysis.structure.stretches import layer_executions
from ascend_viewer.analysis.structure.typical import alignment_of, gaps_before_ns
from ascend_viewer.columns.frame import Frame, known, where_known
from ascend_viewer.columns.grouping import Groups, group_rows
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.profile import Rank, per_rank
from ascend_viewer.model.scope import Scope

MEASURES = (N_("computing"), N_("communication"), N_("idle"))

_LEAST_EXCESS = 0.1
_DEVIATIONS = 5
_DEVIATION_PER_MAD = 1.4826
_FEWEST_FOR_SPREAD = 5


@per_rank
def layer_outliers(rank: Rank) -> Frame:
    """Returns a row for each row of `Structure.layers`, with these columns.

    measure     which of `MEASURES` stands out most; unknown if none does
    excess_ns   by how much it passes the median of similar layers
    cause_row   the operator that grew most or, for idle time, whose gap did; or -1
    """
    structure, operators = structure_of(rank), rank.operators
    layers = layer_executions(rank)
    rows = np.flatnonzero(structure.operators["layer_row"] >= 0)
    executions = Groups.numbered(structure.operators["layer_row"][rows], len(layers))
    # MoE dispatch and combine kernels include the wait for other ranks.
    is_fused_kernel = is_fused(rank)[rows]
    communicates = operators["is_communication"][rows] | is_fused_kernel
    duration_ns = _effective_ns(rank)[rows]
    overlap = overlap_in(Scope.of_rank(rank))
    spans = layers["start_ns"], layers["end_ns"]
    times_ns = (
        executions.sum(duration_ns * ~communicates),
        executions.sum(duration_ns * is_fused_kernel) + overlap.not_overlapped.covered_ns(*spans),
        overlap.free.covered_ns(*spans),
    )
    like = _like_layers(rank)
    usual_ns = like.median(sum(times_ns[1:], times_ns[0]))[like.ids]
    excess_ns = np.array([_excess_ns(like, time_ns) for time_ns in times_ns])
    # Communication and idle time are often near 0, where any change is many times the median.
    excess_ns[1:] *= excess_ns[1:] > _LEAST_EXCESS * usual_ns
    excess_ns *= ~layers["is_cut"]
    is_outlier = excess_ns.max(axis=0) > 0
    measure = np.where(is_outlier, excess_ns.argmax(axis=0), -1)
    return Frame(
        measure=Text.coded(measure, MEASURES),
        excess_ns=where_known(excess_ns.max(axis=0).astype(np.int64), is_outlier),
        cause_row=_causes(rank, rows, executions, measure, communicates),
    )


@per_rank
def _effective_ns(rank: Rank) -> np.ndarray:
    """Returns each operator's duration or, if it is not on the spine, its exposed time."""
    effective_ns = np.maximum(exposed_alone_ns(rank), 0)
    rows = spine_of(rank).rows
    effective_ns[rows] = np.maximum(rank.operators["duration_ns"][rows], 0)
    return effective_ns


def _like_layers(rank: Rank) -> Groups:
    """Groups layers by phase, kind and tokens.

    A prefill's context length is unknown, so its layers are compared only within their pass.
    """
    structure = structure_of(rank)
    layers = structure.layers
    passes = structure.passes.take(layers["pass_row"])
    is_comparable = known(passes["tokens"]) & ~passes["phase"].isin("prefill")
    is_comparable |= np.isin(passes["step"], passes["step"][passes["phase"].isin("backward")])
    own_pass = np.where(is_comparable, -1, layers["pass_row"])
    return group_rows(layers["phase"], layers["kind"], layers["is_cut"], passes["tokens"], own_pass)


def _excess_ns(like: Groups, time_ns: np.ndarray) -> np.ndarray:
    """Returns each time's excess over its group's median if that stands out, and otherwise 0."""
    median_ns = like.median(time_ns)[like.ids]
    excess_ns = time_ns - median_ns
    spread_ns = _DEVIATION_PER_MAD * like.median(np.abs(excess_ns))[like.ids]
    least_ns = np.where(
        like.counts[like.ids] >= _FEWEST_FOR_SPREAD,
        np.maximum(_LEAST_EXCESS * median_ns, _DEVIATIONS * spread_ns),
        median_ns,
    )
    return np.where(excess_ns > least_ns, excess_ns, 0)


def _causes(
    rank: Rank, rows: np.ndarray, executions: Groups, measure: np.ndarray, communicates: np.ndarray
) -> np.ndarray:
    if (measure < 0).all():
        return np.full(executions.size, -1)
    own_measure, position = measure[executions.ids], alignment_of(rank).of_operators[rows]
    is_idle = own_measure == MEASURES.index("idle")
    # A layer's idle time lies after its operators, so take the gap before the next operator.
    following = np.minimum(rows + 1, len(rank.operators) - 1)
    figures = _effective_ns(rank)[rows], gaps_before_ns(rank)[following]
    places = group_rows(_like_layers(rank).ids[executions.ids], position)
    grown_ns, gap_grown_ns = (
        figure - places.median(figure)[places.ids] * (position >= 0) for figure in figures
    )
    is_suspect = is_idle | (own_measure == communicates)
    worst = executions.argmax(
        np.where(is_suspect, np.where(is_idle, gap_grown_ns, grown_ns), np.nan)
    )
    return np.append(np.where(is_idle, following, rows), -1)[worst]
