"""The rules for a kernel capture, and the verdict on one of its launches.

Such a capture has no timeline, so these rules take the place of all the others.
"""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.diagnosis.advice.kernels import BOUND_SENTENCES, percent
from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.analysis.diagnosis.evidence import MissingData, Problem, Sentence
from ascend_viewer.analysis.diagnosis.rule import Need, Rule
from ascend_viewer.analysis.diagnosis.rules import cores, pipes
from ascend_viewer.analysis.diagnosis.rules import launch_checks as checks
from ascend_viewer.analysis.diagnosis.rules.launch_checks import Fault
from ascend_viewer.analysis.kernels.bounds import BUSY_SHARE, PIPES, Bound
from ascend_viewer.analysis.kernels.chips import Chip
from ascend_viewer.analysis.kernels.judging import SHORTEST_WORTHWHILE_NS
from ascend_viewer.analysis.kernels.launch import Launch, launches_in, rows_of_launch
from ascend_viewer.columns.frame import Frame
from ascend_viewer.i18n import N_

SHORTEST_TUNED_NS = 5_000
"""Below this, a core's time is mostly its start: fetching code and the first loads."""

_NEEDS_CORES = Need(
    "kernel_cores",
    N_(
        "Needs the time of each core, from PipeUtilization.csv, visualize_data.bin or the "
        "simulator's trace.json."
    ),
)
_BAD_COUNTERS = N_("Its counters cannot be true, so they give no verdict.")
_GENERAL = {rule.id: rule for rule in (*cores.RULES, *pipes.RULES)}


class _Check(NamedTuple):
    find: Callable[[Launch, Chip], Fault | None]
    shortest_ns: int

    def fault_of(self, launch: Launch, chip: Chip) -> Fault | None:
        if not launch.is_sound:
            raise MissingData(_BAD_COUNTERS if launch.cores else _NEEDS_CORES.remedy)
        fault = self.find(launch, chip)
        return fault if (launch.cores.slowest_ns or 0) > self.shortest_ns else None


_CHECKS = {
    "K2": _Check(checks.unused_cores, SHORTEST_WORTHWHILE_NS),
    "K4": _Check(checks.idle_pipes, SHORTEST_WORTHWHILE_NS),
    "K9": _Check(checks.slow_clock, 0),
    "K10": _Check(checks.scalar_bound, SHORTEST_TUNED_NS),
    "K11": _Check(checks.unequal_blocks, SHORTEST_TUNED_NS),
    "K12": _Check(checks.serial_pipes, SHORTEST_TUNED_NS),
    "K13": _Check(checks.small_transfers, SHORTEST_TUNED_NS),
    "K14": _Check(checks.bank_conflicts, SHORTEST_TUNED_NS),
}


def faults_of(launch: Launch, chip: Chip) -> dict[str, Fault]:
    """Returns the launch's faults by rule id, the largest saving first."""
    faults = {}
    for rule, check in _CHECKS.items():
        with contextlib.suppress(MissingData):
            if fault := check.fault_of(launch, chip):
                faults[rule] = fault
    return dict(sorted(faults.items(), key=lambda item: -item[1].saving_ns))


def launch_answer(launch: Launch) -> Sentence:
    """Says in one sentence what limits the launch, or why that is not known."""
    bound, slowest_ns = launch.bound, launch.cores.slowest_ns
    if launch.facts["has_failed"]:
        return Sentence(
            N_(
                "This capture failed: it holds no kernel name, duration or counters. Check that "
                "the program runs without the profiler, and that --kernel-name matches a kernel."
            )
        )
    if not launch.cores and (code := rows_of_launch(launch.rank, "instructions", launch.number)):
        template = N_(
            "The most cycles go to {name} on {pipe}. To tell what limits the kernel, open its "
            "trace.json too."
        )
        return Sentence(template, **code.select("name", "pipe").row(int(code["cycles"].argmax())))
    if launch.cores and not launch.is_sound:
        if launch.duration_ns and slowest_ns and slowest_ns > launch.duration_ns:
            template = N_(
                "Its counters give no verdict: a core is said to run for {slowest_ns} in a launch "
                "of {duration_ns}. Capture it again."
            )
            return Sentence(template, slowest_ns=slowest_ns, duration_ns=launch.duration_ns)
        return Sentence(_BAD_COUNTERS)
    if slowest_ns is None or bound["bound"] == Bound.UNKNOWN:
        return Sentence(
            N_("The capture has no pipe counters for it, so what limits it is not known.")
        )
    if (waiting := checks.waiting_share(launch)) >= checks.MOSTLY:
        template = N_("The captured cores wait for other cores for {share:.0%} of their time.")
        return Sentence(template, share=waiting)
    if bound["bound"] == Bound.LATENCY and slowest_ns <= SHORTEST_TUNED_NS:
        template = N_("At {mean_ns} it is too short to fill any pipe: starting up dominates.")
        return Sentence(template, mean_ns=launch.duration_ns or slowest_ns)
    busy, pipe = percent(bound["busy"]), PIPES[bound["busiest"]]
    return Sentence(BOUND_SENTENCES[bound["bound"]], busy=busy, pipe=pipe)


def roofline_answer(launch: Launch, lines: Frame) -> Sentence:
    """Says how near the launch comes to its nearest roof. `lines` are from `launch_rooflines`."""
    nearest = lines.row(int(lines["share"].argmax()))
    if nearest["share"] > 1:
        template = N_("It exceeds the roof of {line}, so that roof or the counted work is wrong.")
    elif nearest["share"] > BUSY_SHARE and nearest["is_flat"]:
        template = N_("Compute-bound: it reaches {share:.0%} of the peak.")
    elif nearest["share"] > BUSY_SHARE:
        template = N_("Memory-bound: it reaches {share:.0%} of the roof of {line}.")
    elif launch.bound["bound"] == Bound.LATENCY:
        template = N_(
            "Latency-bound by its pipeline: it reaches {share:.0%} of the nearest roof ({line}), "
            "and no pipe is fully used."
        )
    else:
        template = N_("Latency-bound: it reaches {share:.0%} of the nearest roof ({line}).")
    return Sentence(template, share=nearest["share"], line=nearest["line"])


def _problem(check: _Check, case: Case) -> Problem | None:
    faults = dict(_faults_in(check, case))
    if not faults:
        return None
    worst = max(faults, key=lambda launch: faults[launch].saving_ns)
    observed = [faults[worst].observed, *(case.chip_caveat if faults[worst].rests_on_chip else ())]
    if len(launches_in(case.scope)) > 1:
        template = N_("Launches affected: {count:,}. The worst is launch {number}, {type}.")
        observed.insert(
            0, Sentence(template, count=len(faults), number=worst.number, type=worst.title)
        )
    rows = np.array([launch.operator for launch in faults])
    executions = case.operators.select("start_ns", "duration_ns").take(rows).assign(row=rows)
    savings_ns = np.array([fault.saving_ns for fault in faults.values()])
    return Problem(observed, faults[worst].advice, case.execution_evidence(executions, savings_ns))


def _faults_in(check: _Check, case: Case) -> Iterator[tuple[Launch, Fault]]:
    """Yields each launch that fails the check. Raises `MissingData` if none can be checked."""
    launches, lacks = launches_in(case.scope), []
    for launch in launches:
        try:
            if fault := check.fault_of(launch, case.chip):
                yield launch, fault
        except MissingData as missing:
            lacks.append(missing)
    if len(lacks) == len(launches):
        raise lacks[0]


def _rule(rule: str, title: str | None = None, threshold: str | None = None) -> Rule:
    """Makes a rule of a check. The default wording is that of the general rule with this id."""
    check = partial(_problem, _CHECKS[rule])
    title, threshold = title or _GENERAL[rule].title, threshold or _GENERAL[rule].threshold
    return Rule(rule, title, threshold, check, (_NEEDS_CORES,))


RULES = (
    _rule("K2"),
    _rule("K4"),
    _rule("K9", threshold=N_("The kernel ran 5% or more below the rated clock.")),
    _rule(
        "K10",
        threshold=N_(
            "A core runs for over 5 µs, the scalar unit is busy for 80% of the time, and no other "
            "pipe is fully used."
        ),
    ),
    _rule(
        "K11",
        N_("Idle or unequal blocks"),
        N_(
            "A core runs for over 5 µs, and a block does almost nothing or takes over 1.2 times "
            "the mean."
        ),
    ),
    _rule(
        "K12",
        N_("Pipes do not overlap"),
        N_(
            "A core runs for over 5 µs and no pipe is fully used, but two work for 15% of the time "
            "or more, and all but the scalar unit add up to between 70% and 115%."
        ),
    ),
    _rule(
        "K13",
        N_("Small transfers"),
        N_(
            "A core runs for over 5 µs, and spends 20% of that or more on 16 or more loads or "
            "stores of under 4 KiB on average."
        ),
    ),
    _rule(
        "K14",
        N_("Bank conflicts in the Unified Buffer"),
        N_(
            "A core runs for over 5 µs, and bank conflicts block its vector unit for over 4% of "
            "the time."
        ),
    ),
)
