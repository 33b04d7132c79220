"""What a comparison comes to, in a few sentences."""

from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.compare.alignment import FUSED, SPLIT
from ascend_viewer.analysis.compare.counts import are_alike
from ascend_viewer.analysis.compare.layers import WHOLE_STEP
from ascend_viewer.analysis.compare.timing import Measure
from ascend_viewer.analysis.compare.verdict import Outcome, Verdict
from ascend_viewer.analysis.compare.waterfall import Bar, Part
from ascend_viewer.columns.frame import known
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.demangling import demangled
from ascend_viewer.model.tensors import plain_type
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.definitions.compare.breakdown import NO_STEP_TIME
from ascend_viewer.tables.definitions.compare.change import Change
from ascend_viewer.tables.definitions.compare.operators import Comparison, Side
from ascend_viewer.tables.names import STEP_CHOICE_NAMES

_PART_TITLES = {
    Part.COMPUTING: N_("Other computing"),
    Part.COMMUNICATION: N_("Exposed communication"),
    Part.IDLE: N_("Idle"),
}


class Statement(NamedTuple):
    """A verdict in translated words."""

    title: str
    outcome: Outcome | None
    sentences: list[str]
    """The times, whether their difference stands out, and what made it."""
    caveats: list[str]


def statement(change: Change) -> Statement:
    if (verdict := change.verdict) is None:
        why = _(NO_STEP_TIME)
        return Statement(_("No verdict on the step"), None, [why], [])
    sentences = [time_sentence(verdict)]
    if verdict.outcome is Outcome.UNEQUAL_WORK:
        sentences += [] if verdict.unequal_tokens else _per_execution(change.types)
    else:
        sentences += [_noise_sentence(verdict), *(_fusions(change) or _largest_change(change))]
    return Statement(title_of(verdict), verdict.outcome, sentences, _caveats(change, verdict))


def title_of(verdict: Verdict) -> str:
    if verdict.outcome is Outcome.UNEQUAL_WORK:
        return _("Unequal work")
    if verdict.outcome is Outcome.WITHIN_NOISE or round(verdict.speedup, 2) == 1:
        return _("No clear change")
    return factor_text(verdict.speedup)


def factor_text(speedup: float) -> str:
    factor = max(speedup, 1 / speedup)
    number = f"{factor:,.{2 if factor < 10 else 1 if factor < 100 else 0}f}"
    return (_("{factor}× faster") if speedup > 1 else _("{factor}× slower")).format(factor=number)


def measure_title(verdict: Verdict) -> str:
    if verdict.measure is Measure.CALL:
        return _("Device time of a call")
    if verdict.before.scope.range_ns or verdict.after.scope.range_ns:
        return _("Time range, end to end")
    if verdict.before.scope.picks_rows or verdict.after.scope.picks_rows:
        return _("Chosen part of a step")
    if verdict.kind in ("prefill", "decode", "mixed"):
        return _("Steady {kind} step, end to end").format(kind=_(STEP_CHOICE_NAMES[verdict.kind]))
    is_steady = verdict.before.is_steady and max(verdict.before.count, verdict.after.count) > 1
    return _("Steady step, end to end") if is_steady else _("Step, end to end")


def time_sentence(verdict: Verdict) -> str:
    return _("{what}: {before} → {after} ({percent:+,.1f} %).").format(
        what=measure_title(verdict), percent=round(verdict.percent, 1) + 0.0, **_times(verdict)
    )


def sum_sentence(table: Comparison) -> str:
    if table.baseline.lacks_durations or table.candidate.lacks_durations:
        return _(
            "The change in total time is unknown, because the baseline or the candidate has "
            "no durations."
        )
    return _(
        "Sum of the listed operators' times per step: {before} in the baseline ({before_extent}), "
        "{after} in the candidate ({after_extent}), {percent:+.2f} %."
    ).format(
        before=duration_text(table.baseline.total_ns),
        before_extent=table.baseline.extent,
        after=duration_text(table.candidate.total_ns),
        after_extent=table.candidate.extent,
        percent=table.percent,
    )


def bar_title(bar: Bar, is_block: bool = False) -> str:
    if bar.name is None:
        return _(_PART_TITLES[bar.part])
    return _(bar.name) if is_block else demangled(bar.name)


def signed_duration(time_ns: float) -> str:
    return f"{'+' if time_ns >= 0.5 else ''}{duration_text(round(time_ns))}"


def _times(of: Verdict | Bar) -> dict[str, str]:
    return {"before": duration_text(of.before_ns), "after": duration_text(of.after_ns)}


def _noise_sentence(verdict: Verdict) -> str:
    is_call = verdict.measure is Measure.CALL
    if verdict.outcome is Outcome.SPREAD_UNKNOWN:
        if is_call:
            return _("With one call a side, chance cannot be ruled out.")
        return _("With one step a side, chance cannot be ruled out.")
    counts = _("{before:,} and {after:,} calls") if is_call else _("{before:,} and {after:,} steps")
    text = _("That stands out from the noise of ±{noise} ({counts}).")
    if verdict.outcome is Outcome.WITHIN_NOISE:
        text = _("That is within the noise of ±{noise} ({counts}).")
    counts = counts.format(before=verdict.before.count, after=verdict.after.count)
    return text.format(noise=duration_text(verdict.noise_ns), counts=counts)


def _largest_change(change: Change) -> list[str]:
    bars = [bar for bar in change.by_type if bar.stands_out]
    bars = [bar for bar in bars if bar.name or bar.part is not Part.COMPUTING]
    if not bars or len(change.by_type) == 1 or (change.is_benchmark and change.renamed):
        return []
    bar = max(bars, key=lambda bar: abs(bar.difference_ns))
    text = _("Largest change: {name}, {before} → {after}.")
    return [text.format(name=bar_title(bar), **_times(bar)), *_data_types(change.types, bar.name)]


def _data_types(table: Comparison, kind: str | None) -> list[str]:
    """Says so if this type's longest execution takes another data type in the candidate."""

    def of(side: Side) -> str | None:
        executions = side.executions
        executions = executions.take(
            table.data["opType"].isin(kind or "")[executions["group"]] & (executions["row"] >= 0)
        )
        if not executions:
            return None
        longest = int(executions["row"][executions["duration_ns"].argmax()])
        return (side.scope.rank.operators["input_types"][longest] or "").partition(";")[0]

    before, after = of(table.baseline), of(table.candidate)
    if not before or not after or plain_type(before) == plain_type(after):
        return []
    return [_("Its input went from {before} to {after}.").format(before=before, after=after)]


def _fusions(change: Change) -> list[str]:
    """Describes the fusion or split that changes the step most."""
    found = [
        (abs(effect_ns), layer, band)
        for layer in change.layers
        if any(band.change in (FUSED, SPLIT) for band in layer.bands)
        for band, effect_ns in zip(layer.bands, layer.figures()["effect_ns"], strict=True)
        if band.change in (FUSED, SPLIT)
    ]
    if not found:
        return []
    _size_ns, layer, band = max(found, key=lambda one: one[0])
    text = _("In a layer, the number of kernels in one stretch went from {before} to {after}.")
    if layer.before.kind == WHOLE_STEP:
        text = _("In one stretch, the number of kernels went from {before} to {after}.")
        if len(layer.bands) == 1:
            text = _("The number of kernels went from {before} to {after}.")
    fusion = text.format(before=len(band.before), after=len(band.after))
    return [fusion] if change.is_benchmark else [*_largest_change(change), fusion]


def _per_execution(table: Comparison) -> list[str]:
    """Compares the sides' mean executions, weighting each type by the smaller of its counts."""
    data = table.data
    counts = np.minimum(table.baseline.totals["count"], table.candidate.totals["count"])
    before_ns, after_ns = counts * data["baselinePerCall"], counts * data["candidatePerCall"]
    shared = np.flatnonzero(known(before_ns) & known(after_ns))
    if not (before_ns[shared].sum() and after_ns[shared].sum()):
        return []
    row = data.row(int(shared[np.abs(after_ns - before_ns)[shared].argmax()]))
    text = _(
        "Execution for execution, the kernels that both ran are {factor}. "
        "Largest change: {name}, {before} → {after} an execution."
    )
    return [
        text.format(
            factor=factor_text(before_ns[shared].sum() / after_ns[shared].sum()),
            name=demangled(row["opType"] or ""),
            before=duration_text(row["baselinePerCall"]),
            after=duration_text(row["candidatePerCall"]),
        ),
        *_data_types(table, row["opType"]),
    ]


def _caveats(change: Change, verdict: Verdict) -> list[str]:
    caveats = []
    if tokens := verdict.unequal_tokens:
        text = _(
            "A step has {before:,.0f} tokens in the baseline and {after:,.0f} in the candidate. "
            "Token for token, the candidate is {factor}."
        )
        factor = factor_text(verdict.speedup * tokens[1] / tokens[0])
        caveats.append(text.format(before=tokens[0], after=tokens[1], factor=factor))
    elif verdict.work_ratio:
        text = _(
            "The candidate runs most operators {ratio:.2f} times as often in a step, so the two "
            "step times are not comparable."
        )
        caveats.append(text.format(ratio=verdict.work_ratio))
    if change.is_benchmark and not any(change.iterations) and not are_alike(*change.counts):
        totals_ns = verdict.before_ns * change.counts[0], verdict.after_ns * change.counts[1]
        text = _(
            "Unequal work: {calls:,} calls that take {before} in all, against {others:,} that "
            "take {after}. If both ran equally many iterations, the change is {percent:+,.1f} %."
        )
        before, after = map(duration_text, totals_ns)
        percent = 100 * (totals_ns[1] / totals_ns[0] - 1)
        calls, others = change.counts
        caveats.append(
            text.format(calls=calls, others=others, before=before, after=after, percent=percent)
        )
    return caveats
