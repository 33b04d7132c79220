"""Steps and kernel executions that take far longer than similar ones."""

from typing import Any

import numpy as np

from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.analysis.diagnosis.evidence import Problem, Sentence, evidence_of, heaviest
from ascend_viewer.analysis.diagnosis.rule import Rule
from ascend_viewer.analysis.operators.columns import end_ns, types_or_names
from ascend_viewer.analysis.operators.statistics import duration_statistics
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.steps.slow import like_steps, slow_steps
from ascend_viewer.columns.frame import Frame, take_or_unknown
from ascend_viewer.columns.grouping import cumulative_count, group_rows
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.messages import plural

_SLOW_FACTOR = 3
_FEWEST_EXECUTIONS = 10
_RARE_SHARE = 0.1
_WARM_UP = N_("first of its kind, probably warm-up")
_STEP_REMARKS = (N_("first step, probably warm-up"), N_("slow step"))
WARM_UP_REMARKS = (_WARM_UP, _STEP_REMARKS[0])
_CAUSES = {
    "operator": N_("One execution of {type}, which lasts {time_ns}, explains most of that."),
    "pause": N_("One pause of {time_ns} before {type} explains most of that."),
    "computing": N_("No single kernel explains it: computing takes {time_ns} longer in all."),
    "communication": N_(
        "No single collective explains it: exposed communication takes {time_ns} longer in all."
    ),
    "idle": N_("No single pause explains it: the device is idle for {time_ns} longer in all."),
}
_FOR_WARM_UP = N_(
    "A warm-up is paid only once. Choose the steady steps (--step steady) to judge the run without "
    "it, and skip it in the profiler's schedule."
)
_FOR_WAITING = N_(
    "A collective that is slow only now and then was probably waiting for another rank. Look at "
    "what the other ranks did at that moment."
)
_FOR_PAUSES = N_(
    "Look on the timeline at what the host did while the device was idle. The usual causes are "
    "loading data, garbage collection, logging and compilation."
)
_FOR_KERNELS = N_(
    "Look at the outliers on the timeline. The usual causes are a first execution, contention "
    "with another stream and a drop in clock frequency."
)


def _outliers(case: Case) -> Problem | None:
    slow = _slow_steps_in(case)
    steps = _step_evidence(case, slow) if slow else Frame()
    spans = (slow["start_ns"], end_ns(slow)) if slow else np.zeros((2, 0), np.int64)
    executions = _slow_executions(case, Intervals(*spans))
    observed, advice = [], _FOR_KERNELS
    if slow:
        worst = slow.row(int(slow["saving_ns"].argmax()))
        observed += _about_steps(case, len(slow), worst)
        if slow["saving_ns"].sum() >= executions["saving_ns"].sum():
            advice = _advice_for(case, worst)
    if executions:
        template = plural(
            "{count:,} execution of {type} takes over three times its median.",
            "{count:,} kernel executions take over three times their median. The type that costs "
            "most is {type}.",
        )
        kind = heaviest(case.types_of(executions["operator"]), executions["duration_ns"])[0]
        observed.append(Sentence(template, count=len(executions), type=kind))
        if not case.operators["input_shapes"].known.any():
            observed.append(
                Sentence(
                    N_(
                        "The capture has no shapes, so these executions may just have larger "
                        "inputs."
                    )
                )
            )
    return Problem(
        observed, Sentence(advice), Frame.concat([steps, executions]) if slow else executions
    )


def _slow_steps_in(case: Case) -> Frame:
    """Returns the slow steps. Each saves its excess, less its time outside the scope."""
    if not (slow := slow_steps(case.rank)):
        return slow
    inside_ns = case.overlap.window.covered_ns(slow["start_ns"], end_ns(slow))
    saving_ns = np.minimum(slow["excess_ns"] - (slow["duration_ns"] - inside_ns), inside_ns)
    return slow.assign(saving_ns=saving_ns).take(saving_ns > 0)


def _step_evidence(case: Case, slow: Frame) -> Frame:
    """Returns evidence for slow steps.

    Where no single operator is the cause, `part` says which part of the step's time grew.
    """
    is_operator = slow["cause"].isin("operator")
    part = slow["cause"].only(~is_operator).map(lambda cause: cause.replace("pause", "idle"))
    return evidence_of(
        slow,
        slow["saving_ns"],
        Text.of(f"#{number}" for number in slow["step"]),
        operator=np.where(is_operator, slow["operator"], -1),
        detail=take_or_unknown(case.operators["name"], np.where(is_operator, slow["operator"], -1)),
        remark=Text.coded((~slow["is_first"]).astype(np.int32), _STEP_REMARKS),
    ).assign(part=part)


def _about_steps(case: Case, count: int, worst: dict[str, Any]) -> list[Sentence]:
    template = plural(
        "{count:,} step is slow: step {step} takes {time_ns} more than the median of its kind.",
        "{count:,} steps are slow. The slowest, step {step}, takes {time_ns} more than the median "
        "of its kind.",
    )
    name = types_or_names(case.rank)[worst["operator"]] if worst["operator"] >= 0 else None
    sentences = [
        Sentence(template, count=count, step=worst["step"], time_ns=round(worst["excess_ns"])),
        Sentence(_CAUSES[worst["cause"]], type=name, time_ns=round(worst["cause_ns"])),
    ]
    if worst["is_first"]:
        sentences.append(Sentence(N_("It is the first of its kind, so probably a warm-up.")))
    return sentences


def _advice_for(case: Case, worst: dict[str, Any]) -> str:
    if worst["is_first"]:
        return _FOR_WARM_UP
    if worst["cause"] in ("pause", "idle"):
        return _FOR_PAUSES
    is_collective = worst["operator"] >= 0 and case.operators["is_communication"][worst["operator"]]
    return _FOR_WAITING if is_collective or worst["cause"] == "communication" else _FOR_KERNELS


def _like_steps_of(case: Case) -> np.ndarray:
    """Returns, for each kernel, the id of the group of similar steps that it lies in.

    Without shapes, only that tells inputs of different sizes apart.
    """
    steps = steps_of(case.rank)
    if len(steps) < 2 or steps.are_launches:
        return np.zeros(len(case.kernels), np.int64)
    places = find(steps.numbers, steps.of_operators[case.kernels["row"]])
    return np.append(like_steps(case.rank).ids, -1)[places]


def _slow_in_most_steps(case: Case, is_slow: np.ndarray) -> np.ndarray:
    """Returns a mask of the kernels that are probably not slow, but have larger inputs.

    That is so if the n-th execution of a name, such as the last MatMul, is slow in most steps, or
    if it occurs only once in a scope on a rank with several steps.
    """
    steps, names = steps_of(case.rank), case.column("name")
    step = steps.of_operators[case.kernels["row"]]
    places = group_rows(names, cumulative_count(group_rows(names, step).ids))
    slow_counts = places.sum(is_slow)
    is_usual = (slow_counts > 1) & (2 * slow_counts >= places.counts)
    return (is_usual | ((places.counts == 1) & (len(steps) > 1)))[places.ids]


def _slow_executions(case: Case, slow: Intervals) -> Frame:
    """Slow executions outside the slow steps, whose excess is counted already."""
    kernels, duration_ns = case.kernels, case.kernels["duration_ns"]
    groups = group_rows(case.kernel_ids, case.column("name"), _like_steps_of(case))
    figures = duration_statistics(groups, duration_ns)
    limit_ns = np.where(
        figures["count"] >= _FEWEST_EXECUTIONS, _SLOW_FACTOR * figures["p50_ns"], np.inf
    )
    chosen = duration_ns > limit_ns[groups.ids]
    # Without shapes, one name covers inputs of many sizes. If many of its executions are slow,
    # they probably had larger inputs.
    slow_counts = groups.sum(chosen)
    has_shapes = case.column("input_shapes").known[groups.first_rows]
    is_rare = (slow_counts < _FEWEST_EXECUTIONS) | (slow_counts <= _RARE_SHARE * figures["count"])
    chosen &= (has_shapes | is_rare)[groups.ids]
    if (chosen & ~has_shapes[groups.ids]).any():
        chosen &= has_shapes[groups.ids] | ~_slow_in_most_steps(case, chosen)
    starts_ns = kernels["start_ns"][chosen]
    chosen[chosen] = slow.covered_ns(starts_ns, starts_ns + 1) == 0
    ids = groups.ids[chosen]
    is_first = groups.first_rows[ids] == np.flatnonzero(chosen)
    wasted = 1 - figures["p50_ns"][ids] / duration_ns[chosen]
    return case.kernel_evidence(chosen, wasted, remark=Text.coded(is_first - 1, [_WARM_UP]))


RULES = (
    Rule(
        "V1",
        N_("Outliers"),
        N_(
            "A step takes over 1.2 times the median of the steps with its kind and tokens, or an "
            "execution takes over 3 times the median of a kernel that ran at least 10 times."
        ),
        _outliers,
    ),
)
