"""Steps and kernel runs that take far longer than their like."""

import numpy as np

from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.analysis.diagnosis.evidence import Problem, Sentence, evidence_of, heaviest
from ascend_viewer.analysis.diagnosis.rule import Rule
from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.analysis.operators.statistics import duration_statistics
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.intervals import Intervals
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.messages import plural
from ascend_viewer.model.profile import Rank

_SLOW_STEP = 1.2
_SLOW_RUN = 3
_FEWEST_RUNS = 10
_RARE_SHARE = 0.1
_WARM_UP = N_("first of its kind, probably warm-up")
_STEP_REMARKS = (N_("first step, probably warm-up"), N_("slow step"))


def _outliers(case: Case) -> Problem | None:
    steps = _slow_steps(case)
    runs = _slow_runs(case, Intervals(steps["start_ns"], steps["start_ns"] + steps["duration_ns"]))
    observed = []
    if steps:
        template = plural(
            "{count:,} step is slow: step {step} takes {time_ns} more than the median.",
            "{count:,} steps are slow. The slowest, step {step}, takes {time_ns} more than the "
            "median.",
        )
        step, excess_ns = heaviest(steps["name"], steps["saving_ns"])
        number = step and step.removeprefix("#")
        observed.append(Sentence(template, count=len(steps), step=number, time_ns=excess_ns))
    if runs:
        template = plural(
            "{count:,} execution of {type} takes over three times its median.",
            "{count:,} kernel executions take over three times their median. The type that costs "
            "most is {type}.",
        )
        kind = heaviest(case.types_of(runs["operator"]), runs["duration_ns"])[0]
        observed.append(Sentence(template, count=len(runs), type=kind))
        if not case.operators["input_shapes"].known.any():
            observed.append(
                Sentence(
                    N_(
                        "The capture has no shapes, so these executions may just have larger "
                        "inputs."
                    )
                )
            )
    advice = N_(
        "Look at the outliers on the timeline. The usual causes are warm-up, compilation, garbage "
        "collection and a drop in clock frequency."
    )
    return Problem(observed, Sentence(advice), Frame.concat([steps, runs]))


def _slow_steps(case: Case) -> Frame:
    """The steps in scope that take far longer than the median of all steps."""
    spans = _step_spans(case.rank)
    duration_ns = spans["end_ns"] - spans["start_ns"]
    median_ns = np.median(duration_ns) if spans else np.inf
    inside_ns = case.overlap.window.covered_ns(spans["start_ns"], spans["end_ns"])
    slow = np.flatnonzero(inside_ns > _SLOW_STEP * median_ns)
    return evidence_of(
        spans.assign(duration_ns=duration_ns).take(slow),
        inside_ns[slow] - median_ns,
        Text.of(f"#{number}" for number in spans["number"][slow]),
        remark=Text.coded(np.sign(slow), _STEP_REMARKS),
    )


def _step_spans(rank: Rank) -> Frame:
    steps = steps_of(rank)
    spans = Frame(number=steps.numbers, start_ns=steps.start_ns, end_ns=steps.end_ns)
    spans = spans.take(known(steps.start_ns))
    if len(spans) != 2:
        return spans
    # The last step has no gap after it, which alone would make the other of two look slow.
    work_end_ns = end_ns(rank.operators)[steps.of_operators == spans["number"][0]].max()
    return spans.assign(end_ns=np.minimum(spans["end_ns"], [work_end_ns, spans["end_ns"][1]]))


def _slow_runs(case: Case, slow_steps: Intervals) -> Frame:
    """Slow executions outside the slow steps, whose excess is counted already."""
    kernels, duration_ns = case.kernels, case.kernels["duration_ns"]
    groups = group_rows(case.kernel_ids, case.column("name"))
    figures = duration_statistics(groups, duration_ns)
    limit_ns = np.where(figures["count"] >= _FEWEST_RUNS, _SLOW_RUN * figures["p50_ns"], np.inf)
    chosen = duration_ns > limit_ns[groups.ids]
    # Without shapes, one name covers inputs of many sizes. If many of its executions are slow,
    # they probably had larger inputs.
    slow_counts = groups.sum(chosen)
    has_shapes = case.column("input_shapes").known[groups.first_rows]
    is_rare = (slow_counts < _FEWEST_RUNS) | (slow_counts <= _RARE_SHARE * figures["count"])
    chosen &= (has_shapes | is_rare)[groups.ids]
    starts_ns = kernels["start_ns"][chosen]
    chosen[chosen] = slow_steps.covered_ns(starts_ns, starts_ns + 1) == 0
    ids = groups.ids[chosen]
    is_first = groups.first_rows[ids] == np.flatnonzero(chosen)
    wasted = 1 - figures["p50_ns"][ids] / duration_ns[chosen]
    return case.kernel_evidence(chosen, wasted, remark=Text.coded(is_first - 1, [_WARM_UP]))


RULES = (
    Rule(
        "V1",
        N_("Outliers"),
        N_(
            "A step takes over 1.2 times the median step, or an execution takes over 3 times the "
            "median of a kernel that ran at least 10 times."
        ),
        _outliers,
    ),
)
