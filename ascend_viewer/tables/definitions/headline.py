"""The figures that the Overview page and the report lead with."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.kernels.chips import likeliest_chip
from ascend_viewer.analysis.memory import curves_of, peak_in
from ascend_viewer.analysis.scoping import in_steps
from ascend_viewer.analysis.steps.boundaries import step_numbers, steps_of
from ascend_viewer.analysis.steps.durations import durations_of
from ascend_viewer.analysis.steps.kinds import kinds_of
from ascend_viewer.analysis.steps.overlap import overlap_in, step_times
from ascend_viewer.analysis.steps.steady import Steady, steady_of, steady_of_kind
from ascend_viewer.analysis.structure.facts import Fact, model_facts
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.columns.frame import known
from ascend_viewer.i18n import N_, _, ngettext
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import STEADY, STEP_KINDS, Scope, StepChoice
from ascend_viewer.store.results import stored
from ascend_viewer.tables.cells import bytes_text, duration_text
from ascend_viewer.tables.names import STEP_CHOICE_NAMES, steps_text

_STEP_TITLES = {
    "prefill": N_("Prefill step"),
    "decode": N_("Decode step"),
    "mixed": N_("Mixed step"),
}


class Figure(NamedTuple):
    """One figure of the headline, as translated text."""

    title: str
    value: str
    note: str
    basis: str
    """How it is worked out."""


@dataclass(frozen=True)
class Headline:
    figures: dict[str, Figure]
    """The figures that the profile can give: `time`, `computing`, `tokens`, `use`, `memory`."""
    kinds: dict[str, Figure]
    """The median step of each kind, the commonest first. Empty unless the rank has several."""
    preparing_ns: float | None
    """The median time from a step's mark to its first operator."""


def headline(scope: Scope) -> Headline:
    """Returns the figures of the scope's steps or, if it names none, of the steady ones."""
    return stored("headline", scope, lambda: _headline(scope))


def _headline(scope: Scope) -> Headline:
    rank = scope.rank
    figures, preparing_ns = {"time": _end_to_end(scope)}, None
    if not scope.without("step").filters and len(step_numbers(rank)):
        chosen = in_steps(replace(scope, step=_choice(scope)), step_numbers(rank))
        figures["time"] = _step_time(scope, chosen) or figures["time"]
        preparing_ns = _median(durations_of(rank)["preparing_ns"][chosen])
        if rank.operators:
            figures |= _throughput(scope, chosen) or _computing(scope)
    return Headline(figures | _memory(scope), _kinds(rank), preparing_ns)


def _choice(scope: Scope) -> StepChoice | None:
    """Returns which steps to describe: the scope's, or else the steady ones of several."""
    if scope.step is not None or len(step_numbers(scope.rank)) == 1:
        return scope.step
    return STEADY


def _median(values: np.ndarray) -> float | None:
    values = values[known(values)]
    return float(np.median(values)) if len(values) else None


def _end_to_end(scope: Scope) -> Figure:
    time_ns = overlap_in(scope).window.total_ns or None
    note = _("in the chosen scope") if scope.filters and time_ns else ""
    basis = _("The time from the first operator to the last.")
    return Figure(_("End to end"), duration_text(time_ns), note, basis)


def _step_time(scope: Scope, chosen: np.ndarray) -> Figure | None:
    rank = scope.rank
    steps, kinds = steps_of(rank), kinds_of(rank).take(chosen)
    if (median_ns := _median(durations_of(rank)["end_to_end_ns"][chosen])) is None:
        return None
    figure = _end_to_end(scope)._replace(value=duration_text(median_ns))
    if len(steps) == 1 and structure_of(rank).passes["is_cut"].any():
        return figure._replace(note=_("only a part of one step"))
    if not known(kinds["step"]).all() or (len(steps) == 1 and not steps.is_marked):
        is_pass = kinds["kind"].known.any() and bool(structure_of(rank).passes)
        return figure._replace(note=_("one inferred step") if is_pass else _("no steps were found"))
    names = set(kinds["kind"].tolist())
    title = _STEP_TITLES.get(names.pop() or "") if len(names) == 1 else None
    basis = _(
        "From the start of a step to the start of the next. A marked step includes the wait "
        "before its first kernel. Steady steps are those of the commonest kind, without a warm-up "
        "and a last step that the capture cut short."
    )
    note = _which_steps(scope, kinds["step"])
    return Figure(_(title or N_("Step time")), figure.value, note, basis)


def _which_steps(scope: Scope, numbers: np.ndarray) -> str:
    if len(numbers) == 1:
        parts = [steps_text(int(numbers[0]))]
    elif _choice(scope) == STEADY:
        parts = [_("median of {count:,} steady steps").format(count=len(numbers))]
    else:
        parts = [_("median of {count:,} steps").format(count=len(numbers))]
    if _choice(scope) == STEADY and len((steady := steady_of(scope.rank)).warm_up):
        parts.append(_warm_up(scope.rank, steady))
    return " · ".join(parts)


def _warm_up(rank: Rank, steady: Steady) -> str:
    times_ns = durations_of(rank)["end_to_end_ns"][np.isin(step_numbers(rank), steady.warm_up)]
    first, last = int(steady.warm_up[0]), int(steady.warm_up[-1])
    steps = steps_text(first if first == last else (first, last))
    return _("warm-up: {steps}, {time}").format(steps=steps, time=duration_text(times_ns.sum()))


def _computing(scope: Scope) -> dict[str, Figure]:
    """Returns the computing time per step, which stands in for throughput in a benchmark."""
    if len(step_numbers(scope.rank)) < 2:
        return {}
    times_ns = step_times(replace(scope, step=_choice(scope))).rows["computing_ns"]
    if not (median_ns := _median(times_ns)):
        return {}
    low, high = (duration_text(end) for end in (times_ns.min(), times_ns.max()))
    note = _("from {low} to {high}").format(low=low, high=high) if low != high else ""
    basis = _("The time in which a compute kernel ran, as the median of the same steps.")
    return {"computing": Figure(_("Computing a step"), duration_text(median_ns), note, basis)}


def _throughput(scope: Scope, chosen: np.ndarray) -> dict[str, Figure]:
    facts, figures = model_facts(scope), {}
    if (rate := facts.get("tokensPerSecond")) and rate.value > 0:
        count = round(facts["tokensPerStep"].value)
        note = ngettext("{count:,} token a step", "{count:,} tokens a step", count)
        note = note.format(count=count)
        if len(scope.profile.ranks) > 1:
            note = _("{tokens}, on this rank").format(tokens=note)
        value = f"{rate.value:,.{0 if rate.value >= 100 else 1}f}"
        figures["tokens"] = Figure(_("Tokens a second"), value, note, _sentence(rate))
    chip = likeliest_chip(scope)
    name = _("{chip} (assumed)").format(chip=chip.name) if chip.is_assumed else chip.name
    if (mfu := facts.get("mfu")) and mfu.value > 0:
        time_ns = _median(durations_of(scope.rank)["end_to_end_ns"][chosen]) or np.nan
        note = f"{facts['modelFlop'].value / time_ns / 1000:,.1f} TFLOPS · {name}"
        figures["use"] = Figure(_("MFU (estimated)"), f"{mfu.value:.1f}%", note, _sentence(mfu))
    elif (bandwidth := facts.get("bandwidth")) and bandwidth.value > 0:
        speed, share = f"{_range_text(bandwidth)} GB/s", facts.get("bandwidthShare")
        value, note = (f"{_range_text(share)}%", f"{speed} · {name}") if share else (speed, "")
        figures["use"] = Figure(_("Bandwidth use (estimated)"), value, note, _sentence(bandwidth))
    return figures


def _range_text(fact: Fact) -> str:
    return "–".join(dict.fromkeys(f"{end:,.0f}" for end in (fact.value, fact.high or fact.value)))


def _sentence(fact: Fact) -> str:
    basis = _(fact.basis)
    return basis[:1].upper() + basis[1:]


def _memory(scope: Scope) -> dict[str, Figure]:
    if (peak := peak_in(scope)) is None:
        return {}
    main, *others = curves_of(scope.rank)
    pools = (c for c in others if (c.component, c.level) == (main.component, "reserved"))
    note = _("reserved") if main.level == "reserved" else ""
    if reserved := next((pool.at(peak.time_ns) for pool in pools), None):
        note = _("allocated, of {size} reserved").format(size=bytes_text(reserved))
    basis = _("The highest level of device memory in the scope.")
    return {"memory": Figure(_("Peak memory"), bytes_text(peak.bytes), note, basis)}


def _kinds(rank: Rank) -> dict[str, Figure]:
    steps, figures = kinds_of(rank), {}
    counts = {kind: int(steps["kind"].isin(kind).sum()) for kind in STEP_KINDS}
    for kind in sorted(filter(counts.get, counts), key=counts.__getitem__, reverse=True):
        steady = steady_of_kind(rank, kind)
        title = ngettext("{count:,} {kind} step", "{count:,} {kind} steps", counts[kind])
        tokens = _median(steps["tokens"][np.isin(steps["step"], steady.numbers)])
        note = ngettext("{count:,} token", "{count:,} tokens", round(tokens or 0))
        figures[kind] = Figure(
            title.format(count=counts[kind], kind=_(STEP_CHOICE_NAMES[kind])),
            duration_text(steady.median_ns),
            "" if tokens is None else note.format(count=round(tokens)),
            _("The median of these steps, without a warm-up."),
        )
    return figures if len(figures) > 1 else {}
