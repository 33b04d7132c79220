"""Checks a scope against every rule, and orders the findings by what to fix first.

To add a rule, put a `Rule` in the `RULES` of a module in `rules/` that is listed here.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ascend_viewer.analysis.diagnosis.case import Case, WholeJob
from ascend_viewer.analysis.diagnosis.claims import LIMIT_RULES, allocate_savings, cause_of_limit
from ascend_viewer.analysis.diagnosis.evidence import MissingData, Sentence
from ascend_viewer.analysis.diagnosis.false_idle import has_lost_rows, long_set_up
from ascend_viewer.analysis.diagnosis.ledger import Ledger
from ascend_viewer.analysis.diagnosis.rule import HIGH_SHARE, Finding, Rule, State
from ascend_viewer.analysis.diagnosis.rules import (
    communication,
    cores,
    efficiency,
    fusion,
    host,
    idle,
    launches,
    layout,
    links,
    outliers,
    pipes,
    ranks,
    unfused,
    waits,
)
from ascend_viewer.analysis.diagnosis.tree import OUTSIDE, SET_UP, Node, tree_of
from ascend_viewer.analysis.diagnosis.workload import is_benchmark_loop
from ascend_viewer.analysis.kernels.launch import is_kernel_capture
from ascend_viewer.analysis.scoping import within_steps
from ascend_viewer.analysis.steps.overlap import outside_steps_ns, overlap_in
from ascend_viewer.columns import paging
from ascend_viewer.i18n import N_
from ascend_viewer.jobs.parts import in_threads
from ascend_viewer.model.scope import Scope

THREADED_FROM_KERNELS = 100_000
_SCOPES_KEPT = 4
_MODULES = (idle, host, cores, layout, pipes, efficiency, unfused, fusion, outliers)
RULES_OF_ONE_RANK = tuple(rule for module in _MODULES for rule in module.RULES)
RULES_ACROSS_RANKS = (*communication.RULES, *ranks.RULES, *links.RULES, *waits.RULES)
"""These rules need the other ranks, so they are checked again once all have been read."""
RULES_BY_NAME = {
    **{rule.id: rule for rule in (*RULES_OF_ONE_RANK, *RULES_ACROSS_RANKS)},
    **{f"launch {rule.id}": rule for rule in launches.RULES},
}


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """The findings for one scope, and the tree of causes that they hang on."""

    findings: list[Finding]
    """Problems, the largest saving first; then the clean rules; then the unchecked ones."""
    tree: list[Node]
    cause: Finding | None
    """The finding that explains why other ranks wait for this one, if they do."""
    set_up_ns: int
    """Time that no rule judged, since it is paid only once."""
    has_lost_rows: bool
    """Whether most of the idle time is due to rows that were filtered out of the list."""

    @property
    def nested(self) -> list[Finding]:
        """The same findings, each followed by those that explain it."""

        def under(parent: str | None) -> Iterator[Finding]:
            for finding in self.findings:
                if finding.parent == parent:
                    yield finding
                    yield from under(finding.rule.id)

        return list(under(None))


def diagnose(scope: Scope, whole_job: WholeJob) -> Diagnosis:
    """Checks every rule, then divides the time among the findings so that none counts twice."""
    # A set-up that outlasts all steps together would be the only finding, and is paid once.
    outside_ns = outside_steps_ns(scope) if scope.range_ns is None else 0
    if 2 * outside_ns <= overlap_in(scope).window.total_ns:
        outside_ns = 0
    case = Case(within_steps(scope) if outside_ns else scope, whole_job)
    if set_up := long_set_up(case):
        case = Case(case.scope, whole_job, set_up)
    left_out_ns = {OUTSIDE: outside_ns, SET_UP: set_up.total_ns if set_up else 0}
    if is_kernel_capture(scope.rank):
        findings = [_finding(case, rule) for rule in launches.RULES]
    else:
        # These stay the same when the diagnosis is made again with all ranks read.
        memo = scope.rank.memo(diagnose, _SCOPES_KEPT)
        own = memo.get(scope, lambda: _findings(case, RULES_OF_ONE_RANK))
        findings = [*own, *(_finding(case, rule) for rule in RULES_ACROSS_RANKS)]
    ledger = Ledger(case)
    findings, claims = allocate_savings(case, ledger, findings)
    cause = cause_of_limit(case, findings)
    first = cause or next(filter(_holds_up_the_job, findings), None)
    findings = [replace(one, holds_up_others=True) if one is first else one for one in findings]
    if is_benchmark_loop(scope.rank):
        findings = [replace(one, is_aside=_is_about_pauses(one)) for one in findings]
    findings.sort(key=_order)
    tree = tree_of(case, ledger, claims, left_out_ns)
    return Diagnosis(findings, tree, cause, sum(left_out_ns.values()), has_lost_rows(case))


def _is_about_pauses(finding: Finding) -> bool:
    """Whether the finding is a problem with idle time, which does not matter in a benchmark."""
    evidence = finding.evidence
    is_pause = "part" in evidence and evidence["part"].isin("idle").all()
    return finding.state is State.FOUND and (finding.rule.id.startswith("H") or bool(is_pause))


def _holds_up_the_job(finding: Finding) -> bool:
    """Whether a late rank or stage costs so much that nothing else is worth fixing first."""
    return (
        finding.rule.id in LIMIT_RULES and not finding.parent and (finding.share or 0) >= HIGH_SHARE
    )


def _order(finding: Finding) -> tuple[int, ...]:
    state, saving_ns = list(State).index(finding.state), finding.saving_ns or 0
    return not finding.holds_up_others, state, finding.is_aside, -saving_ns, bool(finding.parent)


def _findings(case: Case, rules: Sequence[Rule]) -> list[Finding]:
    """Long captures use every core, unless two rules at once would not fit in memory."""
    if len(case.kernels) < THREADED_FROM_KERNELS or paging.is_in_use():
        return [_finding(case, rule) for rule in rules]
    return list(in_threads(partial(_finding, case), rules, ahead=len(rules)))


def _finding(case: Case, rule: Rule) -> Finding:
    """Checks one rule, and returns whether it found a problem, found none or lacked data."""
    try:
        for need in rule.needs:
            if not case.has(need.table):
                raise MissingData(need.remedy)
        problem = rule.check(case)
    except MissingData as missing:
        return Finding(rule, State.NOT_CHECKED, Sentence(*missing.args))
    if problem is None or not problem.evidence:
        return Finding(rule, State.CLEAN, Sentence(N_("Nothing to fix here.")), 0, 0.0)
    # A problem that other work hides is still found, but saves nothing.
    saving_ns = min(int(problem.evidence["saving_ns"].sum()), case.total_ns)
    share = 100 * case.share(saving_ns)
    return Finding(
        rule, State.FOUND, problem.advice, saving_ns, share, problem.observed, problem.evidence
    )
