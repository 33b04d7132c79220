"""Why the device stands still: how much, where, and what the host did meanwhile."""

import numpy as np

from ascend_viewer.analysis.diagnosis.advice import host as host_advice
from ascend_viewer.analysis.diagnosis.case import NEEDS_HOST_CALLS, Case
from ascend_viewer.analysis.diagnosis.evidence import (
    MissingData,
    Problem,
    Sentence,
    evidence_of,
    heaviest,
)
from ascend_viewer.analysis.diagnosis.false_idle import LONG_GAP_NS, are_set_up, has_lost_rows
from ascend_viewer.analysis.diagnosis.rule import Rule
from ascend_viewer.analysis.diagnosis.rules.totals import reported_evidence, reported_ns
from ascend_viewer.analysis.diagnosis.workload import costly_options, in_graph, is_benchmark
from ascend_viewer.analysis.host.gaps import CAUSE_NAMES, Cause
from ascend_viewer.analysis.host.launches import launch_moments
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.analysis.structure.landmarks import landmarks_of
from ascend_viewer.analysis.structure.times import gap_phases
from ascend_viewer.columns.frame import Frame, known, take_or_unknown
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.messages import plural

_IDLE_SHARE = 0.10
_CAUSE_SHARE = 0.01
_CALL_SHARE = 0.25
_TINY_NS = 10_000
_TINY_SHARE = 0.30
_FEWEST_TINY_GAPS = 5

_LOST_ROWS = N_(
    "Needs the whole operator list. Rows were left out of this one, so its gaps are not idle time."
)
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
_PHASES = {
    "forward": N_("The forward pass has {time_ns} of the idle time."),
    "backward": N_("The backward pass has {time_ns} of the idle time."),
    "optimizer": N_("The optimizer has {time_ns} of the idle time."),
}
_IN_CALL = N_("The host spent {time_ns} of that in {call}.")
_CAUSES = {
    Cause.HOST: N_("For {time_ns} the device waited for work that the host had not launched yet."),
    Cause.DEVICE: N_(
        "For {time_ns}, launched work was queued behind a copy or an event wait on its stream."
    ),
    Cause.LAUNCH: N_("For {time_ns} work had been launched but the device had not started it."),
}
_DEVICE_ADVICE = {
    Cause.DEVICE: N_(
        "Move copies to a stream of their own, and remove needless waits between streams."
    ),
    Cause.LAUNCH: N_("Launch fewer and larger kernels, since each takes a moment to start."),
}


def gap_evidence(case: Case, gaps: Frame) -> Frame:
    """Returns evidence for these gaps, each named after the operator that follows it."""
    return evidence_of(
        gaps,
        gaps["duration_ns"],
        take_or_unknown(case.operators["name"], gaps["after"]),
        operator=gaps["after"],
        detail=gaps["call"],
        remark=Text.coded(gaps["cause"], CAUSE_NAMES),
    ).assign(**gaps.select("call", "call_table", "call_row", "call_start_ns").columns)


def _is_often_idle(case: Case) -> bool:
    if case.share(case.idle.total_ns) <= _IDLE_SHARE:
        return False
    _require_whole_list(case)
    return True


def _require_whole_list(case: Case) -> None:
    if has_lost_rows(case):
        raise MissingData(_LOST_ROWS)


def _is_most_idle_time(time_ns: float, case: Case) -> bool:
    """Whether this is more than half of the idle time."""
    return bool(2 * time_ns > case.idle.total_ns)


def _device_idle(case: Case) -> Problem | None:
    total = N_("The device was idle for {time_ns}.")
    if not case.has("operators"):
        if case.share(idle_ns := reported_ns(case, "free_ns")) <= _IDLE_SHARE:
            return None
        observed = [Sentence(total, time_ns=idle_ns)]
        return Problem(observed, host_advice.for_totals(), reported_evidence(case, "free_ns"))
    if not _is_often_idle(case):
        return None
    where, advice = _about_the_gaps(case)
    observed = [Sentence(total, time_ns=case.idle.total_ns), *where]
    return Problem(observed, advice, gap_evidence(case, case.gaps))


def _about_the_gaps(case: Case) -> tuple[list[Sentence], Sentence]:
    """Where most of the idle time lies, and the advice for that."""
    gaps, rank = case.gaps, case.rank
    duration_ns = gaps["duration_ns"]
    bins = np.searchsorted(_BIN_EDGES_NS, duration_ns, "right")
    main = int(np.bincount(bins, duration_ns).argmax())
    sizes = Sentence(
        _BINS[main], count=np.sum(bins == main), time_ns=duration_ns[bins == main].sum()
    )
    if _is_most_idle_time(time_ns := duration_ns[are_set_up(case)].sum(), case):
        template = N_("{time_ns} of the idle time is set-up, before a graph or HCCL first runs.")
        return [Sentence(template, time_ns=time_ns)], host_advice.for_set_up()
    if is_benchmark(rank):
        return [sizes], host_advice.for_benchmark()
    replayed = in_graph(rank)[case.kernels["row"]]
    is_eager = ~np.append(in_graph(rank), True)[gaps["after"]]
    if 2 * replayed.sum() > len(replayed) and _is_most_idle_time(duration_ns[is_eager].sum(), case):
        return _about_the_eager_part(case, gaps.take(is_eager)), host_advice.for_eager_part(rank)
    if _is_most_idle_time(time_ns := duration_ns[_are_between_steps(case)].sum(), case):
        template = N_("{time_ns} of the idle time lies between one step and the next.")
        return [Sentence(template, time_ns=time_ns)], host_advice.for_step_gaps(rank)
    if _is_most_idle_time(duration_ns[duration_ns >= LONG_GAP_NS].sum(), case):
        longest = gaps.row(int(duration_ns.argmax()))
        kind = take_or_unknown(landmarks_of(rank).type, np.array([longest["after"]]))[0]
        template = N_("The longest gap lasts {time_ns} and comes before {type}.")
        about = [Sentence(template, time_ns=longest["duration_ns"], type=kind)] if kind else []
        if 2 * (longest["call_ns"] or 0) > longest["duration_ns"]:
            about.append(Sentence(_IN_CALL, time_ns=longest["call_ns"], call=longest["call"]))
        return [*about, sizes], host_advice.for_pauses(case.has("calls"))
    phase, time_ns = heaviest(gap_phases(rank, gaps), duration_ns)
    about = [Sentence(_PHASES[phase], time_ns=time_ns)] if phase in _PHASES else []
    if 2 * replayed.sum() > len(replayed):
        return [*about, sizes], host_advice.for_graph(rank)
    return [*about, sizes], host_advice.for_launches(rank, phase)


def _phases_after(case: Case, gaps: Frame) -> Text:
    return take_or_unknown(structure_of(case.rank).operators["phase"], gaps["after"])


def _are_between_steps(case: Case) -> np.ndarray:
    steps = steps_of(case.rank)
    before, after = (take_or_unknown(steps.of_operators, case.gaps[s]) for s in ("before", "after"))
    return (before != after) & known(before) & known(after) & (not steps.are_launches)


def _about_the_eager_part(case: Case, gaps: Frame) -> list[Sentence]:
    rows = case.kernels["row"][~in_graph(case.rank)[case.kernels["row"]]]
    template = plural(
        "{time_ns} of the idle time lies before the {count:,} eager kernel, outside the graph.",
        "{time_ns} of the idle time lies before the {count:,} eager kernels, outside the graph.",
    )
    sentences = [Sentence(template, time_ns=gaps["duration_ns"].sum(), count=len(rows))]
    streams = np.unique(case.operators["stream"][rows])
    if len(streams) == 1 and known(streams).all():
        sentences.append(Sentence(N_("The eager part runs on stream {stream}."), stream=streams[0]))
    return sentences


def _gap_causes(case: Case) -> Problem | None:
    if not known(launch_moments(case.rank)["launch_ns"]).any():
        raise MissingData(NEEDS_HOST_CALLS)
    _require_whole_list(case)
    gaps = case.gaps
    times_ns = {cause: gaps["duration_ns"][gaps["cause"] == cause].sum() for cause in _CAUSES}
    leading = max(_CAUSES, key=lambda cause: times_ns[cause])
    if case.share(times_ns[leading]) <= _CAUSE_SHARE:
        return None
    gaps = gaps.take(gaps["cause"] == leading)
    observed = [Sentence(_CAUSES[leading], time_ns=times_ns[leading])]
    call, call_ns = heaviest(gaps["call"], np.maximum(gaps["call_ns"], 0))
    if call:
        observed.append(Sentence(_IN_CALL, time_ns=call_ns, call=call))
    if is_benchmark(case.rank):
        advice = host_advice.for_benchmark_host()
    elif leading is Cause.HOST:
        advice = host_advice.for_call(call if call_ns > _CALL_SHARE * times_ns[leading] else None)
    else:
        advice = Sentence(_DEVICE_ADVICE[leading])
    return Problem(observed, advice, gap_evidence(case, gaps))


def _launch_gaps(case: Case) -> Frame:
    """The gaps that launching one kernel can explain: short, within a step, outside any graph."""
    gaps = case.gaps
    is_eager = ~np.append(in_graph(case.rank), True)[gaps["after"]]
    is_within = ~_are_between_steps(case) | is_benchmark(case.rank)
    return gaps.take((gaps["duration_ns"] < LONG_GAP_NS) & is_eager & is_within)


def _tiny_kernels(case: Case) -> Problem | None:
    if not case.kernels or not _is_often_idle(case):
        return None
    rows, calls = case.kernels["row"], case.rank.table("calls")
    launches_ns = calls["duration_ns"][calls["name"].isin("launch")]
    tiny_ns = max(_TINY_NS, np.median(launches_ns) if len(launches_ns) else 0)
    is_tiny = np.zeros(len(case.operators) + 1, bool)
    is_tiny[rows] = case.kernels["duration_ns"] < tiny_ns
    gaps = _launch_gaps(case)
    gaps = gaps.take(is_tiny[gaps["after"]])
    if is_tiny[rows].mean() <= _TINY_SHARE or len(gaps) < _FEWEST_TINY_GAPS:
        return None
    if case.share(gaps["duration_ns"].sum()) <= _IDLE_SHARE / 2:
        return None
    template = N_(
        "{count:,} kernels of under {tiny_ns} compute for {busy_ns}, and the device waits "
        "{time_ns} for their launches."
    )
    observed = Sentence(
        template,
        count=len(gaps),
        tiny_ns=tiny_ns,
        busy_ns=case.operators["duration_ns"][gaps["after"]].sum(),
        time_ns=gaps["duration_ns"].sum(),
    )
    phase, phase_ns = heaviest(_phases_after(case, gaps), gaps["duration_ns"])
    is_main = 2 * phase_ns > gaps["duration_ns"].sum()
    advice = host_advice.for_tiny_kernels(case.rank, phase if is_main else None)
    return Problem([observed], advice, gap_evidence(case, gaps))


def _profiler_overhead(case: Case) -> Problem | None:
    """Finds profiler options that slow the host.

    Its saving is zero, since the job does not pay for them once the profiler is off.
    """
    options = costly_options(case.rank)
    if options is None:
        raise MissingData(
            N_("Needs the capture's settings. Keep profiler_info.json with a torch_npu profile.")
        )
    if not options or not _is_often_idle(case):
        return None
    gaps = _launch_gaps(case)
    if case.share(time_ns := gaps["duration_ns"].sum()) <= _IDLE_SHARE:
        return None
    listed = ", ".join(options)
    observed = [
        Sentence(
            N_(
                "The device looks idler than it is, since these options of the profiler slowed the "
                "host: {options}."
            ),
            options=listed,
        ),
        Sentence(
            N_("One capture cannot tell how much of the {time_ns} in short gaps is due to that."),
            time_ns=time_ns,
        ),
    ]
    advice = Sentence(
        N_("Capture again without {options}, and compare the step times before you tune the host."),
        options=listed,
    )
    evidence = gap_evidence(case, gaps).assign(saving_ns=np.zeros(len(gaps), np.int64))
    return Problem(observed, advice, evidence)


RULES = (
    Rule(
        "H1",
        N_("The device is idle"),
        N_("The device neither computes nor communicates for over 10% of the time."),
        _device_idle,
        (),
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
        N_(
            "Over 30% of the kernels are tiny, and the device waits for their launches for over 5% "
            "of the time."
        ),
        _tiny_kernels,
    ),
    Rule(
        "H11",
        N_("The profiler slows the host"),
        N_(
            "Stacks, modules, shapes, memory or level 2 were recorded, and gaps under 1 ms take "
            "over 10% of the time."
        ),
        _profiler_overhead,
    ),
)
