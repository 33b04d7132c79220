"""What the tables of a tree have in common: a row per node, each before the nodes under it."""

import heapq
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ascend_viewer.analysis.operators.statistics import percent_of
from ascend_viewer.analysis.structure.inference import REPEAT
from ascend_viewer.analysis.structure.tree import Level, Tree
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _, ngettext
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.table import Column, Kind, Table, no_rows

_MINOR = 0.05
"""A node that took less than this share of the longest is not opened at first."""

EXPOSED = Column(
    "notOverlapped",
    N_("Exposed Communication"),
    Kind.MICROSECONDS,
    help=N_("The time in which its collectives ran and no kernel did."),
)
IDLE = Column(
    "free",
    N_("Idle"),
    Kind.MICROSECONDS,
    help=N_("The time in which the device did nothing and waited for one of its operators."),
)
COLUMNS = (
    Column("node", N_("Path")),
    Column("parent", N_("Parent"), hidden=True),
    Column("level", N_("Level"), is_coded=True),
    Column("name", N_("Name"), hidden=True),
    Column("count", N_("Count"), Kind.COUNT, help=N_("The number of its operators' executions.")),
    Column(
        "computing",
        N_("Computing"),
        Kind.MICROSECONDS,
        help=N_(
            "The time in which its kernels ran. Where kernels overlap, the time counts for the one "
            "that started first."
        ),
    ),
    Column("share", N_("Share"), Kind.PERCENT, help=N_("Its share of all computing in scope.")),
    EXPOSED,
    IDLE,
    Column(
        "total",
        N_("Total Time"),
        Kind.MICROSECONDS,
        help=N_("Computing, exposed communication and idle time together."),
    ),
    Column(
        "kernelTime",
        N_("Kernel Time"),
        Kind.MICROSECONDS,
        help=N_("The sum of its kernels' durations, whether or not they overlap."),
    ),
)


@dataclass(frozen=True, eq=False)
class TreeTable(Table):
    """The rows of `data` are the tree's nodes."""

    tree: Tree | None = None


def tree_table(
    scope: Scope,
    tree: Tree | None,
    why_empty: str,
    more: Sequence[tuple[Column, np.ndarray]] = (),
    notices: Sequence[Notice] = (),
) -> TreeTable:
    columns = (*COLUMNS, *(column for column, _values in more))
    if tree is None:
        return TreeTable(columns, no_rows(columns), why_empty=why_empty, scope=scope)
    figures = tree.figures
    nodes = Text.of("/".join(label.name for label in path) for path in tree.paths)
    computing_ns = figures["computing_ns"]
    data = Frame(
        {column.key: values for column, values in more},
        node=nodes,
        parent=take_or_unknown(nodes, tree.parents),
        level=Text.of(path[-1].level.value for path in tree.paths),
        name=Text.of(path[-1].name for path in tree.paths),
        count=figures["count"],
        computing=computing_ns,
        share=percent_of(computing_ns, computing_ns[tree.parents < 0].sum()),
        notOverlapped=if_timed(scope, figures["not_overlapped_ns"]),
        free=if_timed(scope, figures["free_ns"]),
        total=if_timed(scope, tree.totals_ns),
        kernelTime=figures["kernel_ns"],
    )
    return TreeTable(columns, data, notices=notices, scope=scope, tree=tree)


def label_text(tree: Tree, node: int) -> str:
    """A node's name for the screen."""
    level, name, count = tree.paths[node][-1]
    if level is Level.KIND:
        text = ngettext("{count:,} layer: {kind}", "{count:,} layers: {kind}", count)
        if name == REPEAT:
            text = ngettext("{count:,} repeat", "{count:,} repeats", count)
        return text.format(count=count, kind=kind_text(name))
    if level is Level.BLOCK:
        return block_text(name, is_training(tree))
    return _(name) if level in (Level.PHASE, Level.MODE, Level.REST) else name


def kind_text(kind: str) -> str:
    """A kind of layer with its blocks translated. A kernel's type may follow in brackets."""
    return re.sub(r"(?<![(\w])[a-z]+", lambda word: _(word[0]), kind)


def block_text(name: str, in_training: bool) -> str:
    return _("head and loss") if name == "head" and in_training else _(name)


def is_training(tree: Tree) -> bool:
    return any(tree.paths[root][0].name == "backward" for root in tree.children[-1])


def unfolded_nodes(tree: Tree, most_rows: int) -> list[int]:
    """The nodes to open at first, parents first: those that took longest, as far as rows allow.

    Operators and kernels stay folded while there is any other level left to open. The outer modules
    open however many submodules they have.
    """

    def levels_under(node: int) -> set[Level]:
        return {tree.paths[child][-1].level for child in tree.children[node]}

    def entries(nodes: list[int]) -> list[tuple[bool, int, int]]:
        return [
            (Level.KERNEL in levels or levels == {Level.OPERATOR}, -int(tree.totals_ns[node]), node)
            for node in nodes
            if (levels := levels_under(node)) and tree.totals_ns[node] >= _MINOR * tree.longest_ns
        ]

    waiting, opened, rows = sorted(entries(tree.children[-1])), [], len(tree.children[-1])
    while waiting:
        children = tree.children[node := heapq.heappop(waiting)[-1]]
        is_outer = 2 * rows < most_rows or 2 * tree.totals_ns[node] > tree.longest_ns
        if (is_outer and Level.MODULE in levels_under(node)) or rows + len(children) <= most_rows:
            opened.append(node)
            rows += len(children)
            for entry in entries(children):
                heapq.heappush(waiting, entry)
    return opened


def if_timed(scope: Scope, time_ns: np.ndarray) -> np.ndarray:
    """Unknown for a list without start times, which shows neither gaps nor overlap."""
    is_timed = known(scope.rank.operators["start_ns"]).any()
    return time_ns if is_timed else np.full(len(time_ns), UNKNOWN)
