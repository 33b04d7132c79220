"""What to fix first, and the evidence for it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NoReturn

import numpy as np

from ascend_viewer.analysis.diagnosis import (
    RULES_ACROSS_RANKS,
    RULES_OF_ONE_RANK,
    check,
    largest_first,
    launches,
)
from ascend_viewer.analysis.diagnosis.evidence import MissingData, Sentence
from ascend_viewer.analysis.diagnosis.rule import Finding, Rule, State
from ascend_viewer.analysis.kernels.launch import is_kernel_capture
from ascend_viewer.analysis.operators.columns import since_origin_ns
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _, ngettext, paragraph
from ascend_viewer.model.demangling import demangled
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.rank_summaries import are_summaries_ready, job_of
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.definitions.operator_columns import DURATION, START
from ascend_viewer.tables.definitions.operators import colour_keys
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec

STATE_NAMES = {
    State.FOUND: N_("found"),
    State.CLEAN: N_("clean"),
    State.NOT_CHECKED: N_("not checked"),
}
MINOR = N_("minor")
_PRIORITIES = ((5.0, N_("high")), (3.0, N_("medium")), (0.5, N_("low")), (0.0, MINOR))
_SCOPES_KEPT = 4

_SAVING = Column(
    "saving",
    N_("Max Saving"),
    Kind.MICROSECONDS,
    help=N_("An estimated upper bound. Findings can share time, so do not add them up."),
)
_FINDING_COLUMNS = (
    Column("rule", N_("Rule")),
    Column("state", N_("State"), is_coded=True),
    _SAVING,
    Column("share", N_("Share"), Kind.PERCENT),
    Column("title", N_("Finding")),
    Column("advice", N_("Advice")),
    Column("priority", N_("Priority"), is_coded=True),
    Column("observed", N_("Observed")),
    Column("threshold", N_("Threshold")),
    Column("evidence", N_("Evidence"), Kind.COUNT),
)
_EVIDENCE_COLUMNS = (
    Column("name", N_("Name"), help=N_("For a gap, the operator that ends it.")),
    replace(_SAVING, adds_up=True, help=N_("An estimated upper bound.")),
    Column("detail", N_("Detail"), help=N_("For a gap, the host call that caused it.")),
    Column("remark", N_("Remark"), is_coded=True),
    START,
    DURATION,
    Column("inputShape", N_("Input Shapes"), is_shape=True),
)


def all_findings(scope: Scope) -> list[Finding]:
    """Largest first. This reads every rank of the profile."""
    if is_kernel_capture(scope.rank):
        return largest_first(_checked(scope, launches.RULES))
    return largest_first(
        [*_checked(scope, RULES_OF_ONE_RANK), *_checked(scope, RULES_ACROSS_RANKS)]
    )


def quick_findings(scope: Scope) -> list[Finding]:
    """Like `all_findings`, but rules that need the other ranks are not checked until read."""
    if not needs_other_ranks(scope):
        return all_findings(scope)
    alone = check(scope, RULES_ACROSS_RANKS, _not_read_yet)
    return largest_first([*_checked(scope, RULES_OF_ONE_RANK), *alone])


def needs_other_ranks(scope: Scope) -> bool:
    return len(scope.profile.ranks) > 1 and not are_summaries_ready(replace(scope, only_ranks=None))


def words(*sentences: Sentence) -> str:
    return paragraph(*map(_worded, sentences))


def operators_behind(finding: Finding) -> np.ndarray:
    """The rows of the rank's operators that its evidence names."""
    rows = finding.evidence["operator"]
    return rows[rows >= 0]


def priority_of(finding: Finding) -> str | None:
    """Marked with `N_`."""
    if finding.state is not State.FOUND:
        return None
    return next(name for lowest, name in _PRIORITIES if (finding.share or 0) >= lowest)


def verdict_of(finding: Finding) -> str:
    if (priority := priority_of(finding)) is None:
        return _(STATE_NAMES[finding.state])
    if not finding.saving_ns:
        return _("Saves no time")
    return _("Saves up to {time} · {share:.1f}% · priority: {priority}").format(
        time=duration_text(finding.saving_ns), share=finding.share, priority=_(priority)
    )


def findings_table(findings: Sequence[Finding]) -> Table:
    def texts(cell: Callable[[Finding], str | None]) -> Text:
        return Text.of(cell(finding) or None for finding in findings)

    data = Frame(
        rule=texts(lambda one: one.rule.id),
        state=texts(lambda one: one.state.value),
        saving=np.array([UNKNOWN if one.saving_ns is None else one.saving_ns for one in findings]),
        share=np.array([one.share for one in findings], float),
        title=texts(lambda one: _(one.rule.title)),
        advice=texts(lambda one: words(one.advice)),
        priority=texts(priority_of),
        observed=texts(lambda one: words(*one.observed)),
        threshold=texts(lambda one: _(one.rule.threshold)),
        evidence=np.array([len(one.evidence) for one in findings]),
    )
    return Table(_FINDING_COLUMNS, data, sort="saving", descending=True)


def evidence_table(scope: Scope, finding: Finding) -> Table:
    """The evidence of a rule that fired. Its data also holds the columns of `evidence_of`."""
    evidence = finding.evidence
    data = evidence.assign(
        startTime=since_origin_ns(scope.rank, evidence["start_ns"]),
        duration=evidence["duration_ns"],
        saving=evidence["saving_ns"],
        inputShape=take_or_unknown(scope.rank.operators["input_shapes"], evidence["operator"]),
        colourKey=take_or_unknown(colour_keys(scope.rank), evidence["operator"]),
    )
    columns = [column for column in _EVIDENCE_COLUMNS if known(data[column.key]).any()]
    return Table(columns, data, sort="saving", descending=True, scope=scope)


def _checked(scope: Scope, rules: tuple[Rule, ...]) -> list[Finding]:
    """These rules' findings. The rank keeps them until its profile is closed."""
    scope = replace(scope, baseline=None, only_ranks=None)
    return scope.rank.memo(_check, 2 * _SCOPES_KEPT).get(
        (scope, rules), lambda: _check(scope, rules)
    )


def _check(scope: Scope, rules: tuple[Rule, ...]) -> list[Finding]:
    return check(scope, rules, cache(lambda: job_of(scope)))


def _not_read_yet() -> NoReturn:
    raise MissingData(
        N_("This check needs the other ranks. Open the Ranks page, which reads them all.")
    )


def _worded(sentence: Sentence) -> str:
    template, fields = sentence.template, sentence.fields
    text = _(template) if isinstance(template, str) else ngettext(*template, int(fields["count"]))
    durations = {name: duration_text(fields[name]) for name in fields if name.endswith("_ns")}
    names = {"type": demangled(fields["type"])} if isinstance(fields.get("type"), str) else {}
    return paragraph(text.format(**fields | durations | names), *map(_worded, sentence.following))


TABLES = (TableSpec("findings", N_("Findings"), lambda scope: findings_table(all_findings(scope))),)
