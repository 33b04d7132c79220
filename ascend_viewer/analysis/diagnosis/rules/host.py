"""Host work that starves the device: synchronisation, compiling, loading and collecting."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ascend_viewer.analysis.diagnosis.advice.host import FASTER_LOADER, PREBUILT_KERNELS
from ascend_viewer.analysis.diagnosis.case import NEEDS_HOST_CALLS, Case
from ascend_viewer.analysis.diagnosis.evidence import MissingData, Problem, Sentence, evidence_of
from ascend_viewer.analysis.diagnosis.rule import HOST_CALLS, OPERATORS, Rule
from ascend_viewer.analysis.diagnosis.rules.idle import gap_evidence
from ascend_viewer.analysis.diagnosis.workload import Workload, is_benchmark, workload_of
from ascend_viewer.analysis.host.launches import launch_moments
from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.intervals import Intervals, without_overlaps
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.messages import plural

_SYNCHRONISES = re.compile(r"Synchronize(Stream|Device)|(Stream|Device)Synchronize").search
_COMPILES = re.compile(r"aclopCompile|aclCompileOp|^opCompile").search
_LOADS = re.compile(r"dataloader", re.IGNORECASE).search
_SYNCHRONISED_SHARE = 0.5
_MANY_COMPILES = 20
_COMPILING_SHARE = 0.02
_SLOW_LOAD_NS = 10_000_000
_SLOW_COLLECTION_NS = 1_000_000
_SILENT_GAP_NS = 200_000_000
_SILENT_SHARE = 0.01

_NEEDS_FRAMEWORK = N_(
    "Needs the framework's calls. Capture in torch_npu with ProfilerActivity.CPU, and open the "
    "folder with its trace, database or raw data."
)
_NEEDS_COLLECTIONS = N_(
    "Needs garbage collection events. Capture in torch_npu with gc_detect_threshold=1."
)
_COLLECTION_ADVICE = N_(
    "Raise the thresholds with gc.set_threshold, call gc.freeze after start-up, or break the "
    "reference cycles that the loop creates."
)


def _calls(case: Case, table: str, column: str, test: Callable[[str], object]) -> Frame:
    """The calls whose `column` passes the test and that reach into the scope, by start."""
    calls = case.rank.table(table)
    rows = np.flatnonzero(calls[column].where(test))
    calls = calls.select("name", "start_ns", "duration_ns").take(rows)
    calls = calls.assign(call_table=Text.repeat(table, len(rows)), call_row=rows)
    calls = calls.take(known(end_ns(calls)))
    calls = calls.take(case.overlap.window.covered_ns(calls["start_ns"], end_ns(calls)) > 0)
    return calls.take(stable_order(calls["start_ns"]))


def _idle_during(case: Case, calls: Frame, observed: tuple[str, str], advice: str) -> Problem:
    """Returns a problem in which each call can save the time that the device idled during it."""
    idle_ns = case.idle.covered_ns(*without_overlaps(calls["start_ns"], end_ns(calls)))
    whereabouts = calls.select("call_table", "call_row").assign(call_start_ns=calls["start_ns"])
    evidence = evidence_of(calls, idle_ns, calls["name"]).assign(**whereabouts.columns)
    if idle_ns.any():
        evidence = evidence.take(idle_ns > 0)
    else:
        observed = plural(
            "This happened {count:,} time, but the device stayed busy meanwhile.",
            "This happened {count:,} times, but the device stayed busy meanwhile.",
        )
    sentence = Sentence(observed, count=len(evidence), time_ns=idle_ns.sum())
    return Problem([sentence], Sentence(advice), evidence)


def _forced_synchronisation(case: Case) -> Problem | None:
    launch_ns = launch_moments(case.rank)["launch_ns"]
    if not known(launch_ns).any():
        raise MissingData(NEEDS_HOST_CALLS)
    rows = case.kernels["row"][known(launch_ns[case.kernels["row"]])]
    rows = rows[stable_order(launch_ns[rows])]
    sync_ns = _calls(case, "calls", "name", _SYNCHRONISES)["start_ns"]
    latest_launches = np.searchsorted(launch_ns[rows], sync_ns, "right") - 1
    followed = rows[np.unique(latest_launches[latest_launches >= 0])]
    if len(followed) <= _SYNCHRONISED_SHARE * len(rows):
        return None
    observed = N_("The host waits for the device after {share:.0%} of its launches.")
    advice = N_(
        "Unset ASCEND_LAUNCH_BLOCKING, and take .item(), printing of tensors and copies to the "
        "host out of the loop."
    )
    if is_benchmark(case.rank):
        advice = N_(
            "To measure the rate of calls, synchronise once after the loop, with "
            "ASCEND_LAUNCH_BLOCKING unset. A kernel's own duration does not depend on it."
        )
    return Problem(
        [Sentence(observed, share=len(followed) / len(rows))],
        Sentence(advice),
        gap_evidence(case, case.gaps.take(np.isin(case.gaps["before"], followed))),
    )


def _online_compiling(case: Case) -> Problem | None:
    calls = _calls(case, "calls", "name", _COMPILES)
    compiling = Intervals.union_of(calls["start_ns"], end_ns(calls))
    # One compilation shows as several nested calls.
    count = np.bincount(calls["name"].codes).max(initial=0)
    if count < _MANY_COMPILES and case.share(compiling.total_ns) <= _COMPILING_SHARE:
        return None
    observed = plural(
        "The device was idle for {time_ns} during {count:,} call that compiles an operator.",
        "The device was idle for {time_ns} during {count:,} calls that compile operators.",
    )
    problem = _idle_during(case, calls, observed, PREBUILT_KERNELS)
    template = plural(
        "In all, the host spent {time_ns} in {count:,} such call.",
        "In all, the host spent {time_ns} in {count:,} such calls.",
    )
    in_all = Sentence(template, count=count, time_ns=compiling.total_ns)
    return replace(problem, observed=[*problem.observed, in_all])


def _slow_loader(case: Case) -> Problem | None:
    loads = Frame.concat([_calls(case, t, "name", _LOADS) for t in ("framework_calls", "calls")])
    if not loads and not case.rank.table("framework_calls"):
        raise MissingData(_NEEDS_FRAMEWORK)
    loads = loads.take(loads["duration_ns"] >= _SLOW_LOAD_NS)
    observed = plural(
        "The device was idle for {time_ns} while the data loader fetched {count:,} batch.",
        "The device was idle for {time_ns} while the data loader fetched {count:,} batches.",
    )
    return _idle_during(case, loads.take(stable_order(loads["start_ns"])), observed, FASTER_LOADER)


def _collection_advice(case: Case) -> str:
    manual = N_("Collect on all ranks at the same step, with --manual-gc and --manual-gc-interval.")
    return manual if workload_of(case.rank) is Workload.MEGATRON else _COLLECTION_ADVICE


def _garbage_collection(case: Case) -> Problem | None:
    if not case.rank.table("framework_calls")["level"].isin("gc").any():
        return _suspected_collection(case)
    collections = _calls(case, "framework_calls", "level", "gc".__eq__)
    observed = plural(
        "The device was idle for {time_ns} during {count:,} garbage collection.",
        "The device was idle for {time_ns} during {count:,} garbage collections.",
    )
    slow = collections.take(collections["duration_ns"] > _SLOW_COLLECTION_NS)
    return _idle_during(case, slow, observed, _collection_advice(case))


def _suspected_collection(case: Case) -> Problem:
    """Looks for long gaps with almost no host call, if garbage collection was not recorded."""
    gaps = case.gaps.take(case.gaps["duration_ns"] > _SILENT_GAP_NS)
    calls = case.rank.table("calls")
    if gaps and calls and case.rank.table("framework_calls"):
        calls = calls.select("start_ns", "duration_ns").take(calls["level"].isin("acl"))
        calling = Intervals.union_of(calls["start_ns"], end_ns(calls))
        busy_ns = np.maximum(calling.covered_ns(gaps["start_ns"], end_ns(gaps)), gaps["call_ns"])
        if silent := gaps.take(busy_ns < _SILENT_SHARE * gaps["duration_ns"]):
            observed = N_(
                "Garbage collection was not recorded, but the host paused for {time_ns} in total "
                "and made almost no calls. Capture with gc_detect_threshold=1 to confirm the "
                "cause."
            )
            return Problem(
                [Sentence(observed, time_ns=silent["duration_ns"].sum())],
                Sentence(_collection_advice(case)),
                gap_evidence(case, silent),
            )
    raise MissingData(_NEEDS_COLLECTIONS)


RULES = (
    Rule(
        "H4",
        N_("Forced synchronisation"),
        N_("Over half of the launches are followed by a wait for the device."),
        _forced_synchronisation,
        (OPERATORS, HOST_CALLS),
    ),
    Rule(
        "H6",
        N_("Operators are compiled at run time"),
        N_("Calls that compile an operator number 20 or more, or take over 2% of the time."),
        _online_compiling,
        (OPERATORS, HOST_CALLS),
    ),
    Rule(
        "H7",
        N_("Slow data loader"),
        N_("Fetching a batch takes 10 ms or more."),
        _slow_loader,
    ),
    Rule(
        "H8",
        N_("Python garbage collection"),
        N_("A garbage collection takes over 1 ms."),
        _garbage_collection,
    ),
)
