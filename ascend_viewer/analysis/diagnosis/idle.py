"""Why the device stands still: how much, for whom, and before which kernels."""

import numpy as np

from ascend_viewer.analysis.diagnosis.case import NEEDS_HOST_CALLS, Case
from ascend_viewer.analysis.diagnosis.evidence import (
    MissingData,
    Problem,
    Sentence,
    evidence_of,
    heaviest,
)
from ascend_viewer.analysis.diagnosis.rule import Rule
from ascend_viewer.analysis.host.gaps import CAUSE_NAMES, Cause
from ascend_viewer.analysis.host.launches import launch_moments
from ascend_viewer.columns.frame import Frame, known, take_or_unknown
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.messages import plural

_IDLE_SHARE = 0.10
_CAUSE_SHARE = 0.01
_TINY_NS = 10_000
_TINY_SHARE = 0.30
LONG_GAP_NS = 1_000_000
"""A gap this long is more than the cost of launching a kernel."""

_BIN_EDGES_NS = (10_000, 100_000, LONG_GAP_NS)
_BINS = (
    plural(
        "{count:,} gap under 10 µs lasts {time_ns}.",
        "{count:,} gaps under 10 µs add up to {time_ns}.",
    ),
    plural(
        "{count:,} gap of 10–100 µs lasts {time_ns}.",
        "{count:,} gaps of 10–100 µs add up to {time_ns}.",
    ),
    plural(
        "{count:,} gap of 0.1–1 ms lasts {time_ns}.",
        "{count:,} gaps of 0.1–1 ms add up to {time_ns}.",
    ),
    plural(
        "{count:,} gap over 1 ms lasts {time_ns}.", "{count:,} gaps over 1 ms add up to {time_ns}."
    ),
)
_SHORT_GAPS_ADVICE = N_(
    "The host launches kernels more slowly than the device runs them. Use graph capture, fuse "
    "operators, raise the batch size or pin the process to CPU cores, and profile without Python "
    "stacks."
)
_LONG_GAPS_ADVICE = N_(
    "A few long pauses make up most of the idle time. Look at what the host did in the longest "
    "gaps."
)
_CAUSES = {
    Cause.HOST: (
        N_("For {time_ns} the device waited for work that the host had not launched yet."),
        N_(
            "Shorten the host calls in these gaps, or move them off the thread that launches "
            "kernels."
        ),
    ),
    Cause.DEVICE: (
        N_("For {time_ns}, launched work was queued behind a copy or an event wait on its stream."),
        N_("Move copies to a stream of their own, and remove needless waits between streams."),
    ),
    Cause.LAUNCH: (
        N_("For {time_ns} work had been launched but the device had not started it."),
        N_("Launch fewer and larger kernels: fuse operators or use graph capture."),
    ),
}


def gap_evidence(case: Case, gaps: Frame) -> Frame:
    """Gaps, each under the name of the operator that ends it."""
    return evidence_of(
        gaps,
        gaps["duration_ns"],
        take_or_unknown(case.operators["name"], gaps["after"]),
        operator=gaps["after"],
        detail=gaps["call"],
        remark=Text.coded(gaps["cause"], CAUSE_NAMES),
    ).assign(**gaps.select("call", "call_table", "call_row", "call_start_ns").columns)


def _is_often_idle(case: Case) -> bool:
    return case.share(case.idle.total_ns) > _IDLE_SHARE


def _device_idle(case: Case) -> Problem | None:
    if not _is_often_idle(case):
        return None
    duration_ns = case.gaps["duration_ns"]
    bins = np.searchsorted(_BIN_EDGES_NS, duration_ns, "right")
    counts, times_ns = (np.bincount(bins, weights, len(_BINS)) for weights in (None, duration_ns))
    observed = [Sentence(N_("The device was idle for {time_ns}."), time_ns=duration_ns.sum())]
    for index in np.argsort(-times_ns)[: np.count_nonzero(counts)]:
        observed.append(Sentence(_BINS[index], count=counts[index], time_ns=times_ns[index]))
    advice = _LONG_GAPS_ADVICE if 2 * times_ns[-1] > times_ns.sum() else _SHORT_GAPS_ADVICE
    return Problem(observed, Sentence(advice), gap_evidence(case, case.gaps))


def _gap_causes(case: Case) -> Problem | None:
    if not known(launch_moments(case.rank)["launch_ns"]).any():
        raise MissingData(NEEDS_HOST_CALLS)
    gaps = case.gaps
    times_ns = {cause: gaps["duration_ns"][gaps["cause"] == cause].sum() for cause in _CAUSES}
    leading, *others = sorted(_CAUSES, key=lambda cause: -times_ns[cause])
    if case.share(times_ns[leading]) <= _CAUSE_SHARE:
        return None
    gaps = gaps.take(gaps["cause"] == leading)
    observed = [Sentence(_CAUSES[leading][0], time_ns=times_ns[leading])]
    call, call_ns = heaviest(gaps["call"], np.maximum(gaps["call_ns"], 0))
    if call:
        template = N_("The host spent {time_ns} of that in {call}.")
        observed.append(Sentence(template, time_ns=call_ns, call=call))
    observed += [Sentence(_CAUSES[c][0], time_ns=times_ns[c]) for c in others if times_ns[c]]
    return Problem(observed, Sentence(_CAUSES[leading][1]), gap_evidence(case, gaps))


def _tiny_kernels(case: Case) -> Problem | None:
    if not case.kernels or not _is_often_idle(case):
        return None
    rows, calls = case.kernels["row"], case.rank.table("calls")
    launches_ns = calls["duration_ns"][calls["name"].isin("launch")]
    tiny_ns = max(_TINY_NS, np.median(launches_ns) if len(launches_ns) else 0)
    tiny = case.kernels["duration_ns"] < tiny_ns
    if tiny.mean() <= _TINY_SHARE:
        return None
    evidence = gap_evidence(case, case.gaps.take(np.isin(case.gaps["after"], rows[tiny])))
    evidence = evidence.assign(saving_ns=np.minimum(evidence["saving_ns"], LONG_GAP_NS))
    observed = Sentence(
        N_(
            "{share:.0%} of the kernels run for under {tiny_ns}. Among them, {type} has the most "
            "idle time before it."
        ),
        tiny_ns=tiny_ns,
        share=tiny.mean(),
        type=heaviest(case.types_of(evidence["operator"]), evidence["saving_ns"])[0],
    )
    advice = N_("Fuse these kernels, use foreach or fused optimizers, or use graph capture.")
    return Problem([observed], Sentence(advice), evidence)


RULES = (
    Rule(
        "H1",
        N_("The device is idle"),
        N_("The device neither computes nor communicates for over 10% of the time."),
        _device_idle,
    ),
    Rule(
        "H2",
        N_("Why the device is idle"),
        N_("Idle gaps with the same cause take over 1% of the time."),
        _gap_causes,
    ),
    Rule(
        "H3",
        N_("Tiny kernels"),
        N_("Over 30% of the kernels are tiny, and the device is idle for over 10% of the time."),
        _tiny_kernels,
    ),
)
