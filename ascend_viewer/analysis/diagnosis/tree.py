"""The scope's time as a tree of causes that add up, with the findings on its leaves."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.analysis.diagnosis.evidence import totals_by_label
from ascend_viewer.analysis.diagnosis.ledger import Category, Claim, Ledger
from ascend_viewer.analysis.host.gaps import CAUSE_NAMES, Cause
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.analysis.structure.replay import launch_modes
from ascend_viewer.columns.frame import Frame, known, take_or_unknown
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_

ROOT, REST = N_("total"), N_("the rest")
COMPUTING, COMMUNICATION, IDLE = N_("computing"), N_("communication"), N_("idle")
OUTSIDE, SET_UP = N_("outside steps"), N_("set-up")

_OTHER, _OTHER_HOST_WORK = N_("other"), N_("other host work")
_TOP_LEVELS = {
    Category.KERNELS: (COMPUTING,),
    Category.WAIT_IN_KERNELS: (COMPUTING, N_("waiting inside kernels")),
    Category.TRANSFER: (COMMUNICATION, N_("transfer")),
    Category.LATE_RANK: (COMMUNICATION, N_("waiting for a late rank")),
    Category.PIPELINE: (COMMUNICATION, N_("pipeline wait")),
    Category.UNEXPLAINED: (COMMUNICATION, N_("unexplained")),
    Category.IDLE: (IDLE,),
}
_MOST_NAMED = 5
_LEAST_NAMED_SHARE = 0.03
_LEAST_LEAF_SHARE = 0.001
_WHOLE_LEAF = 0.98


class Label(NamedTuple):
    text: str
    is_coded: bool = True
    """Whether the text is our own word, to be translated, and not a name from the capture."""


Path = tuple[Label, ...]


@dataclass
class Node:
    """A part of the time. Its children's times add up to its own."""

    path: Path
    """Empty for the root. A finding's own leaf ends with its rule's id."""
    time_ns: int = 0
    saving_ns: int = 0
    """What the finding on this node could save. Only leaves have a saving, so savings add up."""
    rule: str | None = None
    is_finding: bool = False

    @property
    def key(self) -> str:
        return key_of(self.path)


def key_of(path: Path) -> str:
    return "/".join(label.text.replace("/", "∕") for label in path) or ROOT


def tree_of(
    case: Case, ledger: Ledger, claims: dict[str, list[Claim]], left_out_ns: dict[str, int]
) -> list[Node]:
    """Returns the nodes depth first, with the larger of two siblings first.

    `left_out_ns` has the time that the case leaves out, as `OUTSIDE` and `SET_UP`.
    """
    left_out = (Node((Label(name),), time_ns) for name, time_ns in left_out_ns.items())
    leaves: dict[Path, Node] = {node.path: node for node in left_out}
    claimed: dict[Path, dict[str, Node]] = defaultdict(dict)
    by_rule = [(rule, claim) for rule, own in claims.items() for claim in own]
    for category, pieces in ledger.pieces.items():
        paths, ids = _paths(case, category, pieces)
        for path, time_ns in zip(paths, _sums(ids, pieces["time_ns"], paths), strict=True):
            leaves.setdefault(path, Node(path)).time_ns += time_ns
        for rule, claim in (pair for pair in by_rule if pair[1].category is category):
            figures = (
                _sums(ids[claim.pieces], ns, paths) for ns in (claim.time_ns, claim.saving_ns)
            )
            for path, time_ns, saving_ns in zip(paths, *figures, strict=True):
                own = Node((*path, Label(rule, False)), rule=rule, is_finding=True)
                own = claimed[path].setdefault(rule, own)
                own.time_ns, own.saving_ns = own.time_ns + time_ns, own.saving_ns + saving_ns
    total_ns = sum(leaf.time_ns for leaf in leaves.values())
    nodes: dict[Path, Node] = {}
    for leaf in (leaf for leaf in leaves.values() if leaf.time_ns):
        for depth in range(len(leaf.path) + 1):
            nodes.setdefault(leaf.path[:depth], Node(leaf.path[:depth])).time_ns += leaf.time_ns
        findings = claimed[leaf.path].values()
        shown = [one for one in findings if one.saving_ns > _LEAST_LEAF_SHARE * total_ns]
        nodes |= {node.path: node for node in _with_findings(nodes[leaf.path], shown)}
    return list(_depth_first(nodes, ())) if nodes else []


def _sums(ids: np.ndarray, times_ns: np.ndarray, paths: list[Path]) -> list[int]:
    sums_ns = np.zeros(len(paths), np.int64)
    np.add.at(sums_ns, ids, times_ns)
    return sums_ns.tolist()


def _with_findings(leaf: Node, findings: list[Node]) -> list[Node]:
    """Returns a child for each finding of the leaf, and one for the rest of its time.

    A single finding that takes nearly all the time is put on the leaf itself instead.
    """
    rest_ns = leaf.time_ns - sum(finding.time_ns for finding in findings)
    if len(findings) == 1 and findings[0].time_ns >= _WHOLE_LEAF * leaf.time_ns:
        leaf.rule, leaf.saving_ns = findings[0].rule, findings[0].saving_ns
        return []
    return (
        [*findings, Node((*leaf.path, Label(REST)), rest_ns)] if findings and rest_ns else findings
    )


def _depth_first(nodes: dict[Path, Node], path: Path) -> Iterator[Node]:
    yield nodes[path]
    children = [node for node in nodes.values() if node.path and node.path[:-1] == path]
    for child in sorted(children, key=lambda n: (n.path[-1].text in (REST, _OTHER), -n.time_ns)):
        yield from _depth_first(nodes, child.path)


def _paths(case: Case, category: Category, pieces: Frame) -> tuple[list[Path], np.ndarray]:
    """Returns the distinct paths of these pieces, and for each piece the index of its path.

    A level at which no piece has a label is left out.
    """
    levels = [level for level in _levels(case, category, pieces) if level[0].known.any()]
    trunk = tuple(map(Label, _TOP_LEVELS[category]))
    if category is Category.KERNELS and not levels and case.job.kernel_waits(case.job_position):
        trunk += (Label(_OTHER),)
    if not levels:
        return [trunk], np.zeros(len(pieces), np.int64)
    groups = group_rows(*(texts for texts, _is_coded in levels))
    cells = zip(*(groups.first(texts).tolist() for texts, _is_coded in levels), strict=True)
    paths = [
        (*trunk, *(_label(text, level[1]) for text, level in zip(row, levels, strict=True)))
        for row in cells
    ]
    return paths, groups.ids


def _label(text: str | None, is_coded: bool) -> Label:
    is_ours = text in (None, _OTHER, _OTHER_HOST_WORK, *CAUSE_NAMES)
    return Label(text or _OTHER, is_coded or is_ours)


def _levels(case: Case, category: Category, pieces: Frame) -> list[tuple[Text, bool]]:
    """Returns, for each level below the top, the pieces' labels and their `Label.is_coded`."""
    rank, rows, time_ns = case.rank, pieces["operator"], pieces["time_ns"]
    labels = structure_of(rank).operators
    if category is Category.KERNELS:
        parts = take_or_unknown(labels["block"].fill(labels["phase"]), rows)
        if parts.known.any():
            return [(parts, True)]
        return [(_largest(case.types_of(rows), time_ns), False)]
    if category in (Category.TRANSFER, Category.PIPELINE) and (
        executions := case.job.split(case.job_position).executions
    ):
        return [
            (
                _largest(
                    take_or_unknown(executions["role"], find(executions["row"], rows)), time_ns
                ),
                False,
            )
        ]
    if category is not Category.IDLE or "cause" not in pieces:
        return []
    when = take_or_unknown(launch_modes(rank).fill(labels["phase"]), rows)
    if len(steps := steps_of(rank)) and known(steps.start_ns).all():
        is_outside = (pieces["start_ns"] < steps.start_ns[0]) | (
            pieces["start_ns"] >= steps.end_ns[-1]
        )
        when = when.fill(Text.repeat(N_("in steps") if is_outside.any() else None, len(rows)))
        when = when.replaced(is_outside, OUTSIDE)
    calls, causes = _largest(pieces["call"], time_ns), Text.coded(pieces["cause"], CAUSE_NAMES)
    if calls.known.any():
        causes = causes.replaced(pieces["cause"] == Cause.HOST, _OTHER_HOST_WORK)
    host = calls.fill(causes)
    return [(when, True), (host, False)]


def _largest(names: Text, time_ns: np.ndarray) -> Text:
    """Keeps the few names that have most of the time, and makes the others unknown."""
    totals_ns = totals_by_label(names, time_ns)
    is_kept = np.zeros(len(totals_ns), bool)
    is_kept[np.argsort(-totals_ns, kind="stable")[:_MOST_NAMED]] = True
    return names.only(
        names.spread(is_kept & (totals_ns > _LEAST_NAMED_SHARE * time_ns.sum()), False)
    )
