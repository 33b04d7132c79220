"""What to fix first. Adding a rule is a `Rule` in the `RULES` of a module listed here."""

from collections.abc import Sequence

from ascend_viewer.analysis.diagnosis import (
    communication,
    cores,
    efficiency,
    fusion,
    host,
    idle,
    layout,
    links,
    outliers,
    pipes,
    ranks,
    unfused,
    waits,
)
from ascend_viewer.analysis.diagnosis.case import Case, WholeJob
from ascend_viewer.analysis.diagnosis.evidence import MissingData, Sentence
from ascend_viewer.analysis.diagnosis.rule import Finding, Rule, State
from ascend_viewer.analysis.scoping import within_steps
from ascend_viewer.analysis.steps.overlap import outside_steps_ns, overlap_in
from ascend_viewer.i18n import N_
from ascend_viewer.model.scope import Scope

_MODULES = (idle, host, cores, layout, pipes, efficiency, unfused, fusion, outliers)
RULES_OF_ONE_RANK = tuple(rule for module in _MODULES for rule in module.RULES)
RULES_ACROSS_RANKS = (*communication.RULES, *ranks.RULES, *links.RULES, *waits.RULES)
"""They say more, or can only be checked, once all ranks have been read."""


def check(scope: Scope, rules: Sequence[Rule], whole_job: WholeJob) -> list[Finding]:
    case = Case(_without_long_set_up(scope), whole_job)
    return [_finding(case, rule) for rule in rules]


def _without_long_set_up(scope: Scope) -> Scope:
    """A set-up that outlasts all steps together would be the only finding, and is paid once."""
    is_long = 2 * outside_steps_ns(scope) > overlap_in(scope).window.total_ns
    return within_steps(scope) if is_long and scope.range_ns is None else scope


def largest_first(findings: Sequence[Finding]) -> list[Finding]:
    """Found problems by their saving, then the clean rules, then those that were not checked."""
    return sorted(findings, key=lambda one: (list(State).index(one.state), -(one.saving_ns or 0)))


def _finding(case: Case, rule: Rule) -> Finding:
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
