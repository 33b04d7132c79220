"""The sentences that open a diagnosis: what limits the step, why, and what to change."""

from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.communication import Job
from ascend_viewer.analysis.communication.limits import Limit
from ascend_viewer.analysis.diagnosis import Diagnosis
from ascend_viewer.analysis.diagnosis.advice.kernels import verdict_on
from ascend_viewer.analysis.diagnosis.claims import DESCRIBE_IDLE, LIMIT_RULES
from ascend_viewer.analysis.diagnosis.evidence import Sentence
from ascend_viewer.analysis.diagnosis.rule import Finding, State
from ascend_viewer.analysis.diagnosis.rules import launches
from ascend_viewer.analysis.diagnosis.rules.ranks import listed_ranks
from ascend_viewer.analysis.diagnosis.tree import COMMUNICATION, COMPUTING, IDLE, Label, Node
from ascend_viewer.analysis.kernels.chips import likeliest_chip
from ascend_viewer.analysis.kernels.judging import judged_kernels
from ascend_viewer.analysis.kernels.launch import is_kernel_capture, launches_in
from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.analysis.structure.totals import block_totals
from ascend_viewer.columns.frame import known
from ascend_viewer.columns.grouping import group_by
from ascend_viewer.i18n import N_
from ascend_viewer.messages import plural
from ascend_viewer.model.scope import Scope

_LEAST_SHARE = 1
"""In percent of the time: a smaller finding is not worth opening with."""
_LIMITING_SHARE = 10
_PARTS = {
    COMPUTING: N_("Computing takes {share:.0%} of the time"),
    COMMUNICATION: N_("Exposed communication takes {share:.0%} of the time"),
    IDLE: N_("The device is idle for {share:.0%} of the time"),
}
_PLACES = {
    "attention": N_("in attention"),
    "mlp": N_("in the MLP blocks"),
    "moe": N_("in the MoE blocks"),
    "input": N_("in the embedding and what else precedes the layers"),
    "head": N_("in the head and the sampling"),
    "forward": N_("in the forward pass"),
    "backward": N_("in the backward pass"),
    "optimizer": N_("in the optimizer"),
    "eager": N_("before operators that run outside the graph"),
    "outside steps": N_("outside the steps"),
    "transfer": N_("in moving data"),
    "waiting for a late rank": N_("in waiting for late ranks"),
    "pipeline wait": N_("in waiting for other pipeline stages"),
    "waiting inside kernels": N_("in kernels that wait for other ranks"),
}
_HEAD_AND_LOSS = N_("in the head and the loss")


class Opening(NamedTuple):
    sentences: list[Sentence]
    rule: str | None = None
    """The id of the rule whose finding the sentences quote."""


def about_a_rank(scope: Scope, diagnosis: Diagnosis) -> Opening:
    """Returns the opening for a profile in which no rank holds up the others."""
    parts = [node for node in _children(diagnosis, ()) if node.path[0].text in _PARTS]
    if not parts:
        return Opening([])
    if diagnosis.has_lost_rows:
        return _about_a_filtered_list(diagnosis)
    finding, total_ns = _leading(diagnosis.findings), sum(part.time_ns for part in parts)
    # Computing is usually the largest part, but a large finding elsewhere is what holds it up.
    if finding and (finding.share or 0) >= _LIMITING_SHARE:
        parts.sort(key=lambda part: -_saving_ns(diagnosis, part, finding))
    part = Sentence(_PARTS[parts[0].path[0].text], share=_share(parts[0].time_ns, total_ns))
    first = Sentence(N_("{part}."), part=part)
    # H1 and C1 begin by stating the size of that part, so their second sentence is quoted.
    whole = finding and (finding.rule.id, parts[0].path[0].text)
    repeats = whole in (("H1", IDLE), ("C1", COMMUNICATION))
    largest = [] if whole == ("H1", IDLE) else _children(diagnosis, parts[0].path)[:1]
    if largest and (place := _place(scope, largest[0].path[-1])):
        template, within = (
            N_("{part}, {within:.0%} of it {place}."),
            _share(largest[0].time_ns, parts[0].time_ns),
        )
        first = Sentence(template, part=part, within=within, place=place)
    if finding is None:
        return Opening([first, _nothing_found(diagnosis)])
    return Opening([first, *_quoted(finding, skip=int(repeats))], finding.rule.id)


def _about_a_filtered_list(diagnosis: Diagnosis) -> Opening:
    first = Sentence(N_("Rows were left out of this list, so where the time goes is not known."))
    if finding := _leading_kernel_finding(diagnosis):
        return Opening([first, *_quoted(finding)], finding.rule.id)
    return Opening([first])


def _leading_kernel_finding(diagnosis: Diagnosis) -> Finding | None:
    return _leading([f for f in diagnosis.findings if f.rule.id[0] in "KF"], least_share=0)


def _share(part_ns: int, whole_ns: int) -> float:
    """Returns the part's share, capped at 99% unless it is the whole."""
    return 1 if part_ns == whole_ns else min(part_ns / whole_ns, 0.99)


def _saving_ns(diagnosis: Diagnosis, part: Node, finding: Finding) -> int:
    own = (node for node in diagnosis.tree if node.rule == finding.rule.id)
    return sum(node.saving_ns for node in own if node.path[0] == part.path[0])


def about_a_limit(
    scope: Scope, diagnosis: Diagnosis, job: Job, limit: Limit, peer: Scope
) -> Opening:
    """Returns the opening for a job that waits for some ranks. `scope` is on one of those."""
    numbers = scope.profile.rank_numbers
    fields = {"ranks": listed_ranks(limit, numbers), "count": len(limit.ranks)}
    if limit.stage is None:
        who = plural("Rank {ranks} limits the step", "Ranks {ranks} limit the step")
        other = Sentence(N_("rank {number}"), number=numbers[limit.peer])
    else:
        who = plural(
            "Stage {stage} (rank {ranks}) limits the step",
            "Stage {stage} (ranks {ranks}) limits the step",
        )
        other = Sentence(N_("stage {number}"), number=int(job.layout.stages[limit.peer]))
    template = N_("{who}, by computing {time_ns} longer than {other}.")
    why: dict[str, object] = {}
    if limit.cause == "idle":
        template = N_(
            "{who}, by standing idle {time_ns} longer than {other}, not by having more work."
        )
    elif why := _grown_block(scope, peer, limit):
        template = N_(
            "{who}, by computing {time_ns} longer than {other}; it spends {block_ns} {place}."
        )
    time_ns = max(limit.idle_ns, limit.computing_ns)
    subject = Sentence(who, stage=limit.stage, **fields)
    first = Sentence(template, who=subject, time_ns=time_ns, other=other, **why)
    own = next(
        (f for f in diagnosis.findings if f.rule.id == LIMIT_RULES[limit.stage is not None]), None
    )
    if cause := diagnosis.cause:
        return Opening([first, *_quoted(cause)], cause.rule.id)
    if own and own.state is State.FOUND:
        return Opening([first, own.advice], own.rule.id)
    return Opening([first])


def about_a_benchmark(scope: Scope, diagnosis: Diagnosis) -> Opening:
    """Returns an opening about the kernels alone, since a benchmark's pauses do not matter."""
    finding = _leading_kernel_finding(diagnosis)
    if is_kernel_capture(scope.rank):
        sentences = _about_launches(scope, says_more=finding is None)
    else:
        sentences = _about_the_main_kernel(scope, says_more=finding is None)
    if finding is None:
        return Opening(sentences)
    return Opening([*sentences, *_quoted(finding)], finding.rule.id)


def _about_launches(scope: Scope, says_more: bool) -> list[Sentence]:
    launch = max(launches_in(scope), key=lambda launch: launch.duration_ns or 0, default=None)
    if launch is None or not launch.duration_ns:
        return [launches.launch_answer(launch)] if launch else []
    first = Sentence(N_("{type} takes {time_ns}."), type=launch.title, time_ns=launch.duration_ns)
    return [first, launches.launch_answer(launch)] if says_more else [first]


def _about_the_main_kernel(scope: Scope, says_more: bool) -> list[Sentence]:
    operators, steps = scope.rank.operators, steps_of(scope.rank)
    is_timed = operators_in(scope) & (operators["duration_ns"] > 0)
    if len(steps) > 1 and (in_steps := is_timed & known(steps.of_operators)).any():
        is_timed = in_steps
    if not is_timed.any():
        return []
    kernels = judged_kernels(scope.rank, np.flatnonzero(is_timed), likeliest_chip(scope))
    if (kernels["total_ns"] * ~kernels["serves_core"]).any():
        kernels = kernels.take(~kernels["serves_core"])  # such a part runs beside its kernel
    kernel = kernels.row(int(np.nanargmax(kernels["total_ns"])))
    share = kernel["total_ns"] / np.nansum(kernels["total_ns"])
    template = plural(
        "{type} runs once, for {mean_ns}.",
        "{type} runs {count:,} times, for {mean_ns} on average.",
    )
    if share < 0.995:
        template = plural(
            "{type} has {share:.0%} of the kernel time: it runs once, for {mean_ns}.",
            "{type} has {share:.0%} of the kernel time: it runs {count:,} times, for {mean_ns} on "
            "average.",
        )
    first = Sentence(
        template, share=share, **{key: kernel[key] for key in ("type", "count", "mean_ns")}
    )
    verdict = verdict_on(kernel)
    return [first, *filter(None, (verdict.answer, verdict.advice))] if says_more else [first]


def _children(diagnosis: Diagnosis, path: tuple[Label, ...]) -> list[Node]:
    nodes = [node for node in diagnosis.tree if node.path and node.path[:-1] == path]
    return sorted(nodes, key=lambda node: -node.time_ns)


def _place(scope: Scope, label: Label) -> Sentence | None:
    """Returns a phrase such as "in attention" for a node's label, or None if there is none."""
    if (
        label.text == "head"
        and structure_of(scope.rank).operators["phase"].isin("backward", "optimizer").any()
    ):
        return Sentence(_HEAD_AND_LOSS)
    return Sentence(_PLACES[label.text]) if label.is_coded and label.text in _PLACES else None


def _grown_block(scope: Scope, peer: Scope, limit: Limit) -> dict[str, object]:
    """Returns the sentence's fields for the block with half of the extra computing, if any."""

    def times_ns(side: Scope) -> dict[str, int]:
        blocks = group_by(block_totals(side), "block").agg(time_ns=("computing_ns", "sum"))
        return dict(zip(blocks["block"].tolist(), blocks["time_ns"].tolist(), strict=True))

    if not all(structure_of(side.rank).method == "landmarks" for side in (scope, peer)):
        return {}
    own, others = times_ns(scope), times_ns(peer)
    block = max(own, key=lambda block: own[block] - others.get(block, 0), default=None)
    if block is None or 2 * (own[block] - others.get(block, 0)) < limit.computing_ns:
        return {}
    return {"block_ns": own[block], "place": _place(scope, Label(block))}


def _leading(findings: list[Finding], least_share: float = _LEAST_SHARE) -> Finding | None:
    """Returns the largest finding or, if one of its children explains half of it, that child."""
    found = [f for f in findings if f.state is State.FOUND and f.rule.id not in DESCRIBE_IDLE]
    found = [f for f in found if (f.share or 0) >= least_share and f.saving_ns]
    first = next((finding for finding in found if finding.parent is None), None)
    if first is None or first.rule.id not in ("H1", "C1"):
        return first
    children = (f for f in found if f.parent == first.rule.id)
    return next((f for f in children if 2 * (f.saving_ns or 0) >= (first.saving_ns or 0)), first)


def _quoted(finding: Finding, skip: int = 0) -> list[Sentence]:
    """Returns one sentence of what the finding observed, and the first of its advice."""
    observed = list(finding.observed)[skip : skip + 1]
    return [sentence.alone() for sentence in (*observed, finding.advice)]


def _nothing_found(diagnosis: Diagnosis) -> Sentence:
    unchecked = sum(finding.state is State.NOT_CHECKED for finding in diagnosis.findings)
    if 2 * unchecked < len(diagnosis.findings):
        return Sentence(N_("No rule finds a way to save 1% of it or more."))
    template = N_(
        "No rule finds a way to save 1% of it or more, but {count} of the {total} rules need data "
        "that this profile lacks."
    )
    return Sentence(template, count=unchecked, total=len(diagnosis.findings))
