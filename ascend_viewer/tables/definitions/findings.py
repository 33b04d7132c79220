"""What to fix first, and the evidence for it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NoReturn

import numpy as np

from ascend_viewer.analysis.diagnosis import RULES_BY_NAME, Diagnosis, diagnose
from ascend_viewer.analysis.diagnosis.evidence import MissingData, Sentence, weights_of
from ascend_viewer.analysis.diagnosis.rule import HIGH_SHARE, Finding, State
from ascend_viewer.analysis.operators.columns import since_origin_ns, types_or_names
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _, fill, ngettext, paragraph
from ascend_viewer.model.demangling import demangled
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.rank_summaries import are_summaries_ready, job_of
from ascend_viewer.store.results import stored
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.definitions.operator_columns import START
from ascend_viewer.tables.definitions.operators import colour_keys
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec

STATE_NAMES = {
    State.FOUND: N_("found"),
    State.CLEAN: N_("clean"),
    State.NOT_CHECKED: N_("not checked"),
}
MINOR = N_("minor")
CAVEAT = N_(
    "Savings are estimated upper bounds, and no time counts twice. An indented finding explains a "
    "part of the one above it."
)
_PRIORITIES = ((HIGH_SHARE, N_("high")), (3.0, N_("medium")), (0.5, N_("low")), (0.0, MINOR))
_SCOPES_KEPT = 4

_SAVING = Column(
    "saving",
    N_("Max Saving"),
    Kind.MICROSECONDS,
    help=N_("An estimated upper bound. It is part of the parent's, if the finding has one."),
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
    Column(
        "evidence", N_("Evidence"), Kind.COUNT, help=N_("The executions, gaps or calls behind it.")
    ),
    Column("parent", N_("Parent"), help=N_("The rule whose time this one explains.")),
)
_EVIDENCE_COLUMNS = (
    Column(
        "name", N_("Name"), help=N_("An operator's type. For a gap, the operator that ends it.")
    ),
    replace(_SAVING, adds_up=True, help=N_("An estimated upper bound.")),
    Column("count", N_("Count"), Kind.COUNT, help=N_("How often it occurs."), adds_up=True),
    Column(
        "totalTime", N_("Total Time"), Kind.MICROSECONDS, help=N_("Of all those."), adds_up=True
    ),
    Column("detail", N_("Detail"), help=N_("For a gap, the host call that caused it.")),
    Column("remark", N_("Remark"), is_coded=True),
    Column("inputShape", N_("Input Shapes"), is_shape=True),
    replace(START, title=N_("Worst At"), help=N_("When the worst of them starts.")),
)


def diagnosis_of(scope: Scope, *, reads_ranks: bool = True) -> Diagnosis:
    """Returns the scope's diagnosis, which the rank keeps until its profile is closed.

    Without `reads_ranks`, the rules that need other ranks are not checked until those are read.
    """
    scope = replace(scope, baseline=None, only_ranks=None)
    is_whole = reads_ranks or not needs_other_ranks(scope)
    whole_job = cache(lambda: job_of(scope)) if is_whole else _not_read_yet
    memo = scope.rank.memo(diagnosis_of, _SCOPES_KEPT)
    compute, others = partial(diagnose, scope, whole_job), scope.ranks if is_whole else ()
    name = f"diagnosis, whole: {is_whole}"
    return memo.get((scope, is_whole), lambda: stored(name, scope, compute, others, RULES_BY_NAME))


def all_findings(scope: Scope) -> list[Finding]:
    """Returns the findings, the largest first. This reads every rank of the profile."""
    return diagnosis_of(scope).findings


def needs_other_ranks(scope: Scope) -> bool:
    return len(scope.profile.ranks) > 1 and not are_summaries_ready(replace(scope, only_ranks=None))


def words(*sentences: Sentence) -> str:
    """Translates sentences and fills in their fields, as one paragraph."""
    return paragraph(*map(_worded, sentences))


def operators_behind(finding: Finding) -> np.ndarray:
    """The rows of the rank's operators that its evidence names."""
    rows = finding.evidence["operator"]
    return rows[rows >= 0]


def priority_of(finding: Finding) -> str | None:
    """Returns a problem's priority, marked with `N_`, or None if the rule found none."""
    if finding.state is not State.FOUND:
        return None
    if finding.is_aside:
        return MINOR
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
        parent=texts(lambda one: one.parent),
    )
    return Table(_FINDING_COLUMNS, data)


def evidence_table(scope: Scope, finding: Finding) -> Table:
    """Groups a finding's evidence by name, shapes, detail and remark.

    Its data also has the `evidence_of` columns of each group's worst row.
    """
    evidence, rows = finding.evidence, finding.evidence["operator"]
    is_gap = finding.rule.id.startswith("H")
    types = take_or_unknown(types_or_names(scope.rank), rows)
    # A rule may have given a name of its own, such as that of a chain of kernels.
    both = Text.concat([evidence["name"], take_or_unknown(scope.rank.operators["name"], rows)])
    names = types.only(np.equal(*np.split(both.codes, 2))).fill(evidence["name"])
    shapes = take_or_unknown(
        scope.rank.operators["input_shapes"], np.full_like(rows, -1) if is_gap else rows
    )
    patterns = group_rows(names, shapes, evidence["detail"], evidence["remark"])
    worst = patterns.argmax(np.maximum(weights_of(evidence), 0))
    data = evidence.assign(name=names, inputShape=shapes).take(worst)
    data = data.assign(
        startTime=since_origin_ns(scope.rank, data["start_ns"]),
        count=patterns.counts,
        totalTime=patterns.sum(evidence["duration_ns"]),
        saving=patterns.sum(evidence["saving_ns"]),
        colourKey=take_or_unknown(colour_keys(scope.rank), data["operator"]),
    )
    columns = [column for column in _EVIDENCE_COLUMNS if known(data[column.key]).any()]
    return Table(columns, data, sort="saving", descending=True, scope=scope)


def _not_read_yet() -> NoReturn:
    raise MissingData(
        N_("This check needs the other ranks. Open the Ranks page, which reads them all.")
    )


def _worded(sentence: Sentence) -> str:
    template, fields = sentence.template, sentence.fields
    text = _(template) if isinstance(template, str) else ngettext(*template, int(fields["count"]))
    durations = {name: duration_text(fields[name]) for name in fields if name.endswith("_ns")}
    names = {"type": demangled(fields["type"])} if isinstance(fields.get("type"), str) else {}
    names |= {name: _worded(part) for name, part in fields.items() if isinstance(part, Sentence)}
    return paragraph(fill(text, **fields | durations | names), *map(_worded, sentence.following))


TABLES = (TableSpec("findings", N_("Findings"), lambda scope: findings_table(all_findings(scope))),)
