"""How much shorter the steps would be if some operators, or the host, were faster."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.critical.extent import Extent, extent_of, step_rows_in
from ascend_viewer.analysis.critical.graph import HOST_WORK, Graph, Link, graph_of
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.columns.frame import Frame
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import Scope

_SAMPLE_OPERATORS = 5_000


class Basis(StrEnum):
    """What a prediction knows, from most to least."""

    HOST_AND_DEVICE = N_("host and device")
    NO_SYNCHRONIZATION = N_("no synchronizing calls")
    DEVICE_ONLY = N_("device only")


class CannotTell(ProfileError):
    """The capture lacks what the prediction needs; the message says what."""


@dataclass(frozen=True, eq=False)
class Speedup:
    """How much faster operators and the host are. A factor is 1 or more, and may be infinite."""

    operators: np.ndarray | None = None
    """A factor for each of the rank's operators."""
    host: float = 1


class Saving(NamedTuple):
    low_ns: int
    high_ns: int
    basis: Basis
    is_sampled: bool
    """Whether it is scaled up from some of the scope's steps."""


def basis_of(graph: Graph) -> Basis:
    if not graph.knows_launches:
        return Basis.DEVICE_ONLY
    return Basis.HOST_AND_DEVICE if graph.knows_synchronization else Basis.NO_SYNCHRONIZATION


def why_no_faster_host(basis: Basis) -> str:
    """Returns why a faster host cannot be predicted, or an empty string if it can."""
    if basis is Basis.DEVICE_ONLY:
        return _(
            "This capture cannot tell what a faster host would gain: it does not say when the "
            "operators were launched. Open a trace, a database or a raw capture."
        )
    if basis is Basis.NO_SYNCHRONIZATION:
        return _(
            "This capture cannot tell what a faster host would gain: it lacks the calls in which "
            "the host waits for the device. Capture at level 1, or open the database."
        )
    return ""


def savings_by_step(scope: Scope, extent: Extent, speedup: Speedup) -> Frame:
    """The extent's steps, of which there must be some, with `low_ns` and `high_ns`."""
    graph = graph_of(scope.rank, extent.rows)
    if speedup.host != 1 and (reason := why_no_faster_host(basis_of(graph))):
        raise CannotTell(reason)
    factors = _edge_factors(graph, speedup)
    cautious_ns, hopeful_ns = (
        _step_savings(
            scope.rank, graph, extent.steps, _replay(graph, graph.edges[lags] / factors, pinned)
        )
        for lags, pinned in (("cautious_ns", graph.is_pinned), ("hopeful_ns", False))
    )
    return extent.steps.assign(
        low_ns=np.minimum(cautious_ns, hopeful_ns), high_ns=np.maximum(cautious_ns, hopeful_ns)
    )


def saving_if_faster(
    scope: Scope,
    operators: np.ndarray | None = None,
    factor: float | np.ndarray = np.inf,
    *,
    host: float = 1,
) -> Saving | None:
    """The time that all the scope's steps would save together; None if the capture cannot tell.

    `operators` is a mask over the rank's operators, and `factor` is one for all or one for each.
    This is cheap: of a long scope it replays a few steps from the middle, and scales their saving.
    """
    samples = scope.rank.memo(saving_if_faster, keep=2)
    steps, extent = samples.get(tuple(scope.filters.items()), lambda: _sample(scope))
    if not steps:
        return None
    rows = slice(extent.rows.start, extent.rows.stop)
    factors = None
    if operators is not None:
        factors = np.ones(len(operators))
        factors[rows] = np.where(operators[rows], np.broadcast_to(factor, len(operators))[rows], 1)
    try:
        savings = savings_by_step(scope, extent, Speedup(factors, host))
    except CannotTell:
        return None
    whole_ns, scale = _length_ns(steps), 1.0
    if not extent.is_whole and (operators is None or host != 1):
        scale = whole_ns / _length_ns(extent.steps)
    elif not extent.is_whole:
        faster = np.flatnonzero(np.asarray(operators))
        kept = 1 / np.broadcast_to(factor, len(scope.rank.operators))[faster]
        durations_ns = np.maximum(scope.rank.operators["duration_ns"][faster], 0)
        removed_ns = np.append(0, np.cumsum(durations_ns * (1 - kept)))
        in_all_ns, in_sample_ns = (
            removed_ns[np.searchsorted(faster, part["stop_row"])].sum()
            - removed_ns[np.searchsorted(faster, part["first_row"])].sum()
            for part in (steps, extent.steps)
        )
        if in_all_ns and not in_sample_ns:
            return None
        scale = in_all_ns / max(in_sample_ns, 1)
    low_ns, high_ns = (
        min(round(savings[k].sum() * scale), whole_ns) for k in ("low_ns", "high_ns")
    )
    basis = basis_of(graph_of(scope.rank, extent.rows))
    return Saving(low_ns, high_ns, basis, not extent.is_whole)


def _sample(scope: Scope) -> tuple[Frame, Extent]:
    steps = step_rows_in(scope)
    extent = extent_of(scope, steps, _SAMPLE_OPERATORS)
    if len(extent.steps) < len(steps):
        middle = steps.take(slice((len(steps) - len(extent.steps) + 1) // 2, None))
        extent = extent_of(scope, middle, _SAMPLE_OPERATORS)._replace(is_whole=False)
    return steps, extent


def _length_ns(steps: Frame) -> int:
    return int((steps["end_ns"] - steps["start_ns"]).sum())


def _edge_factors(graph: Graph, speedup: Speedup) -> np.ndarray:
    link = graph.edges["link"]
    # What came before the first operator stays, or the streams would start at different paces.
    first_ns = graph.tasks["start_ns"][graph.tasks["operator"] >= 0].min()
    on_host = np.isin(link, HOST_WORK) & (graph.time_ns[graph.edges["target"]] > first_ns)
    factors = np.where(on_host, float(speedup.host), 1.0)
    if speedup.operators is not None:
        runs = np.flatnonzero(np.isin(link, (Link.RUN, Link.WAIT)))
        rows = graph.tasks["operator"][graph.edges["source"][runs]]
        factors[runs[rows >= 0]] = speedup.operators[rows[rows >= 0]]
    return factors


def _replay(graph: Graph, lags_ns: np.ndarray, is_pinned: np.ndarray | bool) -> np.ndarray:
    """How much earlier each point would come, if the edges had these lags."""
    exists = ~np.isnan(lags_ns)
    source, target = graph.edges["source"][exists], graph.edges["target"][exists]
    spare_ns = graph.time_ns[target] - graph.time_ns[source] - lags_ns[exists]
    is_free = np.zeros(len(graph.time_ns), bool)
    is_free[graph.edges["target"][graph.edges["is_binding"]]] = True
    gains = np.where(is_free & np.logical_not(is_pinned), np.inf, 0).tolist()
    # Each point depends on those before it, which is why `extent` bounds the graph's size.
    for before, after, spare in zip(
        source.tolist(), target.tolist(), spare_ns.tolist(), strict=True
    ):
        if (gain := gains[before] + spare) < gains[after]:
            gains[after] = gain
    return np.rint(gains).astype(np.int64)


def _step_savings(rank: Rank, graph: Graph, steps: Frame, gains_ns: np.ndarray) -> np.ndarray:
    """Returns each step's saving: how much earlier the next step starts, less its own lead."""
    tasks = np.flatnonzero(graph.tasks["operator"] >= 0)
    tasks = tasks[np.argsort(graph.tasks["operator"][tasks])]
    ends = len(graph.tasks) + tasks
    done_ns = np.maximum.accumulate(graph.time_ns[ends])
    new_done_ns = np.maximum.accumulate(graph.time_ns[ends] - gains_ns[ends])
    # An operator that runs far ahead on a stream of its own does not begin its step any sooner.
    most_ns = np.maximum(done_ns, np.append(graph.time_ns[tasks[1:]], 0)) - new_done_ns
    gain_ns = np.append(gains_ns[tasks], most_ns[-1])
    gain_ns[1:] = np.minimum(gain_ns[1:], most_ns)
    first, stop, others = (
        np.searchsorted(graph.tasks["operator"][tasks], rows)
        for rows in (
            steps["first_row"],
            steps["stop_row"],
            np.searchsorted(rank.operators["start_ns"], steps_of(rank).start_ns),
        )
    )
    # Time that is gained, and lost again in a later step's wait, is not saved.
    edges = np.unique(np.concatenate([first, stop, others, [len(tasks)]]))
    gain_ns[edges] = np.minimum.accumulate(gain_ns[edges][::-1])[::-1]
    return np.minimum(gain_ns[stop] - gain_ns[first], steps["end_ns"] - steps["start_ns"])
