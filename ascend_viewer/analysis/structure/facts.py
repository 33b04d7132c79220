"""The facts of a model and of its steps, each with its basis. Unknown facts are left out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.kernels.chips import Chip, likeliest_chip
from ascend_viewer.analysis.scoping import steps_in
from ascend_viewer.analysis.steps.boundaries import step_numbers
from ascend_viewer.analysis.steps.durations import durations_of
from ascend_viewer.analysis.steps.kinds import kinds_of
from ascend_viewer.analysis.steps.steady import steady_of
from ascend_viewer.analysis.structure.dimensions import sizes_of_pass, sizes_without_layers
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.analysis.structure.landmarks import Landmark, landmarks_of
from ascend_viewer.analysis.structure.throughput import model_work, weight_bytes
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.joins import find
from ascend_viewer.i18n import N_
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import Scope

_LONGEST_PERIOD = 8


class Fact(NamedTuple):
    name: str
    value: float
    basis: str
    """What it was worked out from, marked with `N_`."""
    unit: str | None = None
    high: float | None = None
    """The upper end, where the fact is a range."""


def model_facts(scope: Scope) -> dict[str, Fact]:
    """Returns the facts by name, as medians over the scope's steps or else the steady ones."""
    rank = scope.rank
    numbers = steady_of(rank).numbers if scope.step is None else steps_in(scope)
    passes = structure_of(rank).passes
    passes = passes.assign(row=np.arange(len(passes)))
    is_main = np.isin(passes["step"], numbers) & ~passes["is_draft"]
    forward = passes.take(is_main & ~passes["phase"].isin("backward"))
    facts = [*_architecture(rank, forward or passes.take(is_main) or passes)]
    whole = np.setdiff1d(numbers, passes["step"][passes["is_cut"]])
    if len(whole) and (forward or structure_of(rank).has_phases or _are_stated(rank, whole)):
        facts += _throughput(scope, whole, forward.take(np.isin(forward["step"], whole)))
    return {fact.name: fact for fact in facts if np.isfinite(fact.value)}


def _are_stated(rank: Rank, numbers: np.ndarray) -> bool:
    """Whether the serving engine annotated any of these steps, which shows that it is whole."""
    return bool(kinds_of(rank)["is_stated"][find(step_numbers(rank), numbers)].any())


def _architecture(rank: Rank, passes: Frame) -> Iterator[Fact]:
    structure = structure_of(rank)
    if not passes:
        sizes = () if structure.method else sizes_without_layers(rank)
        yield from (Fact(*size) for size in sizes)
        return
    passes = passes.take(~passes["is_cut"]) or passes
    alike = group_rows(passes["layer_count"], passes["tokens"])
    usual = passes.row(
        int(alike.first_rows[(alike.counts * alike.first(passes["layer_count"])).argmax()])
    )
    count = usual["layer_count"]
    if structure.method == "repetition":
        yield Fact("repeats", count, N_("stretches of kernels that resemble each other"))
    else:
        own = structure.layers.take(slice(usual["first_layer"], usual["last_layer"] + 1))
        yield from _layer_counts(rank, own.take(~own["phase"].isin("recompute")), usual["is_cut"])
    if usual["phase"] != "backward":
        yield from (Fact(*size) for size in sizes_of_pass(rank, usual["row"]))


def _layer_counts(rank: Rank, layers: Frame, is_cut: bool) -> Iterator[Fact]:
    if not is_cut:
        yield Fact("layers", len(layers), N_("attention blocks in one pass on this rank"))
        if repeats := _repeats(layers["kind"].codes):
            yield Fact("repeats", repeats, N_("the shortest group of layers that repeats"))
        return
    yield Fact("layers", len(layers), N_("at least: the capture holds only a part of the pass"))
    reported, marks = rank.table("reported_operators"), landmarks_of(rank)
    attentions = marks.type[marks.are(Landmark.ATTENTION) & ~marks.is_gradient].compact().labels
    samplings = reported["count"][reported["type"].matches("(?i)^argmax")]
    executions = reported["count"][reported["type"].isin(*attentions)].sum()
    if (
        len(attentions) == len(samplings) == 1
        and 0 < samplings[0] < executions
        and executions % samplings[0] == 0
    ):
        basis = N_("attention kernels for each sampled token in the profiler's statistics")
        yield Fact("layersInStatistics", int(executions // samplings[0]), basis)


def _repeats(kinds: np.ndarray) -> int | None:
    """Returns how often a pattern of layer kinds repeats, or None.

    The pattern is the shortest one that covers the most layers in a row.
    """
    best, repeats = 0, None
    for period in range(1, min(len(kinds) // 2, _LONGEST_PERIOD) + 1):
        edges = np.flatnonzero(np.diff(kinds[period:] == kinds[:-period], prepend=0, append=0))
        covered = int((edges[1::2] - edges[::2]).max(initial=0)) + period
        if covered > best and covered >= 2 * period:
            best, repeats = covered, covered // period
    return repeats


def _throughput(scope: Scope, numbers: np.ndarray, forward: Frame) -> Iterator[Fact]:
    rank = scope.rank
    places = find(step_numbers(rank), numbers)
    kinds, time_ns = kinds_of(rank).take(places), durations_of(rank)["end_to_end_ns"][places]
    time_ns = np.where(time_ns > 0, time_ns, np.nan)
    if forward and kinds["kind"].isin("train").any():
        counts = group_rows(forward["step"]).counts
        yield Fact("microBatches", _median(counts), N_("forward passes in a step"))
    tokens = np.where(known(kinds["tokens"]), kinds["tokens"], np.nan)
    basis = N_("the tokens of a step's forward passes, padding included")
    yield Fact("tokensPerStep", _median(tokens), basis)
    basis = N_("a step's tokens over its time from end to end")
    yield Fact("tokensPerSecond", _median(1e9 * tokens / time_ns), basis, "tokens/s")
    chip = likeliest_chip(scope)
    if kinds["kind"].isin("decode").mean() > 0.5:
        yield from _bandwidth(rank, chip, numbers, time_ns)
    else:
        work = model_work(rank, chip, numbers)
        basis = N_("estimated from the shapes of products and attention, without recomputation")
        yield Fact("modelFlop", _median(work["flop"]), basis, "FLOP")
        basis = N_("estimated: the model's arithmetic at the chip's peak, over the whole step")
        if chip.is_assumed:
            basis = N_(
                "estimated: the model's arithmetic at an assumed chip's peak, over the whole step"
            )
        yield Fact("mfu", _median(100 * work["arithmetic_ns"] / time_ns), basis, "%")


def _bandwidth(rank: Rank, chip: Chip, numbers: np.ndarray, time_ns: np.ndarray) -> Iterator[Fact]:
    least, most = weight_bytes(rank, numbers)

    def fact(name: str, scale: np.ndarray | float, unit: str, basis: str) -> Fact:
        low, high = _median(least * scale), _median(most * scale)
        return Fact(name, low, basis, unit, high if high > low else None)

    basis = N_("the products' weights in a step, from no expert read to all")
    yield fact(
        "weightBytes",
        1,
        "B",
        basis if (most > least).any() else N_("the products' weights in a step"),
    )
    basis = N_("estimated: the weights over the step's time, without the attention cache")
    yield fact("bandwidth", 1 / time_ns, "GB/s", basis)
    basis = N_("estimated: of the chip's memory bandwidth")
    if chip.is_assumed:
        basis = N_("estimated: of an assumed chip's memory bandwidth")
    yield fact("bandwidthShare", 100 / time_ns / (chip.memory_gbps or np.nan), "%", basis)


def _median(values: np.ndarray) -> float:
    values = values[known(values)]
    return float(np.median(values)) if len(values) else np.nan
