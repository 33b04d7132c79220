"""The tree of causes, and the sentences on the whole job that open it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ascend_viewer.analysis.diagnosis import Diagnosis, opening
from ascend_viewer.analysis.diagnosis.tree import Node, key_of
from ascend_viewer.analysis.diagnosis.workload import is_benchmark
from ascend_viewer.analysis.kernels.launch import is_kernel_capture
from ascend_viewer.analysis.operators.statistics import percent_of
from ascend_viewer.analysis.scoping import steps_in
from ascend_viewer.analysis.steps.boundaries import step_numbers
from ascend_viewer.analysis.steps.durations import durations_of
from ascend_viewer.analysis.steps.steady import steady_of
from ascend_viewer.columns.frame import UNKNOWN, Frame, integers_of, known
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _, paragraph
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.rank_summaries import job_of
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.definitions.findings import diagnosis_of, needs_other_ranks, words
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec

_COLUMNS = (
    Column("node", N_("Node"), help=N_("The path from the root, which is unique.")),
    Column("parent", N_("Parent")),
    Column("time", N_("Time"), Kind.MICROSECONDS, help=N_("A node's children add up to it.")),
    Column("share", N_("Share"), Kind.PERCENT, help=N_("Of the scope's time.")),
    Column(
        "saving",
        N_("Max Saving"),
        Kind.MICROSECONDS,
        help=N_("An estimated upper bound for the finding on this node. No time counts twice."),
        adds_up=True,
    ),
    Column("rule", N_("Rule")),
    Column("advice", N_("Advice"), help=N_("On the root, the verdict on the whole job.")),
    Column("title", N_("Cause")),
)


@dataclass(frozen=True)
class Verdict:
    """The sentences that sum up a job, and the rank and step that they describe."""

    text: str
    """The translated sentences; empty if the profile has no times."""
    basis: str
    """A translated sentence on which rank and step were taken, if there is a choice."""
    scope: Scope
    """That rank and step."""
    rule: str | None
    """The id of the rule whose finding it quotes."""
    lacks_ranks: bool = False
    """It speaks of one rank, because the others have not been read."""


def job_verdict(scope: Scope, *, reads_ranks: bool = True) -> Verdict:
    """Sums up a typical step, on a rank that the others wait for if there is one.

    Without `reads_ranks`, it speaks of this rank alone until the others have been read.
    """
    scope = replace(scope, only_ranks=None, baseline=None)
    if is_kernel_capture(scope.rank) or is_benchmark(scope.rank):
        found = opening.about_a_benchmark(scope, diagnosis_of(scope, reads_ranks=reads_ranks))
        return Verdict(words(*found.sentences), "", scope, found.rule)
    is_alone = not reads_ranks and needs_other_ranks(scope)
    typical = _typical_step(scope)
    # A rank that is late now and then may be on time in the typical step.
    for tried in () if is_alone or len(scope.ranks) == 1 else (typical, scope):
        if limits := (job := job_of(tried)).limits:
            limit, stages = limits[0], job.layout.stages
            peers = [limit.peer, *np.flatnonzero(stages == stages[limit.peer])]
            if limit.stage is None:
                peers = peers[:1]
            limiting, peer = (_on_one_of(tried, places) for places in (limit.ranks, peers))
            found = opening.about_a_limit(limiting, diagnosis_of(limiting), job, limit, peer)
            return Verdict(words(*found.sentences), _basis(limiting, scope), limiting, found.rule)
    diagnosis = diagnosis_of(typical, reads_ranks=reads_ranks)
    found, basis = opening.about_a_rank(typical, diagnosis), _basis(typical, scope)
    if diagnosis.set_up_ns:
        left_out = _("A set-up of {time} is left out, since it is paid only once.")
        basis = paragraph(basis, left_out.format(time=duration_text(diagnosis.set_up_ns)))
    if is_alone:
        basis = paragraph(basis, _("The other ranks have not been read yet."))
    return Verdict(words(*found.sentences), basis, typical, found.rule, is_alone)


def _on_one_of(scope: Scope, places: Iterable[int]) -> Scope:
    """Moves the scope to the first of these ranks that has operators, or else to the first."""
    ranks = [scope.ranks[place] for place in places]
    return replace(scope, rank=next((r for r in ranks if r.provides("operators")), ranks[0]))


def _typical_step(scope: Scope) -> Scope:
    """Narrows the scope to the median of its steps or, if it names none, of the steady ones."""
    rank = scope.rank
    if scope.without("step").filters or len(step_numbers(rank)) < 2:
        return scope
    numbers = steady_of(rank).numbers if scope.step is None else steps_in(scope)
    times_ns = durations_of(rank)["end_to_end_ns"][find(step_numbers(rank), numbers)]
    if not len(numbers) or not known(times_ns).all():
        return scope
    return replace(scope, step=int(numbers[np.argsort(times_ns, kind="stable")[len(numbers) // 2]]))


def _basis(judged: Scope, asked: Scope) -> str:
    fields = {"rank": judged.rank.label, "step": judged.step}
    if len(asked.ranks) > 1:
        if judged.step != asked.step:
            return _("Figures are of {rank} in step {step}, a typical one.").format(**fields)
        return _("Figures are of {rank}.").format(**fields)
    if judged.step != asked.step:
        return _("Figures are of step {step}, a typical one.").format(**fields)
    return ""


def tree_table(diagnosis: Diagnosis, verdict: str = "") -> Table:
    """Lists the tree of causes. Its data also has each node's `depth` and `part` of the time.

    `saving_below_ns` includes its descendants', and `main_rule` is the rule with most of that.
    """
    nodes, findings = diagnosis.tree, {one.rule.id: one for one in diagnosis.findings}

    def title(node: Node) -> str:
        if node.is_finding and node.rule:
            return _(findings[node.rule].rule.title)
        label = node.path[-1] if node.path else None
        return _(key_of(())) if label is None else _(label.text) if label.is_coded else label.text

    def advice(node: Node) -> str | None:
        if node.rule:
            return words(findings[node.rule].advice)
        return None if node.path else verdict or None

    times_ns = integers_of(node.time_ns for node in nodes)
    below = [_savings_below_ns(node, nodes) for node in nodes]
    data = Frame(
        node=Text.of(node.key for node in nodes),
        parent=Text.of(key_of(node.path[:-1]) if node.path else None for node in nodes),
        time=times_ns,
        share=percent_of(times_ns, int(times_ns.max(initial=0))),
        saving=integers_of(node.saving_ns if node.rule else UNKNOWN for node in nodes),
        rule=Text.of(node.rule for node in nodes),
        advice=Text.of(map(advice, nodes)),
        title=Text.of(map(title, nodes)),
        depth=integers_of(len(node.path) for node in nodes),
        part=Text.of(node.path[0].text if node.path else None for node in nodes),
        saving_below_ns=integers_of(savings_ns.total() for savings_ns in below),
        main_rule=Text.of(max(savings, key=savings.__getitem__, default=None) for savings in below),
    )
    why_empty = _("A diagnosis needs operators with start times, or the profiler's totals.")
    return Table(_COLUMNS, data, why_empty=why_empty)


def _savings_below_ns(top: Node, nodes: Iterable[Node]) -> Counter[str]:
    """Returns the savings in and under a node, by rule."""
    savings_ns: Counter[str] = Counter()
    for node in nodes:
        if node.rule and node.path[: len(top.path)] == top.path:
            savings_ns[node.rule] += node.saving_ns
    return savings_ns


def diagnosis_table(scope: Scope) -> Table:
    diagnosis = diagnosis_of(scope)
    if not diagnosis.tree:
        return tree_table(diagnosis)
    verdict = job_verdict(scope)
    return tree_table(diagnosis, paragraph(verdict.text, verdict.basis))


TABLES = (TableSpec("diagnosis", N_("Diagnosis"), diagnosis_table),)
