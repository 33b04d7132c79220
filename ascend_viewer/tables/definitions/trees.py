"""What the tables of a tree have in common: a row per node, each before the nodes under it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ascend_viewer.analysis.operators.statistics import percent_of
from ascend_viewer.analysis.structure.times import PARTS
from ascend_viewer.analysis.structure.tree import Tree
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.table import Column, Kind, Table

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
    scope: Scope, tree: Tree | None, why_empty: str, more: Sequence[tuple[Column, np.ndarray]] = ()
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
        level=Text.of(path[-1].level for path in tree.paths),
        name=Text.of(path[-1].name for path in tree.paths),
        count=figures["count"],
        computing=computing_ns,
        share=percent_of(computing_ns, computing_ns[tree.parents < 0].sum()),
        notOverlapped=if_timed(scope, figures["not_overlapped_ns"]),
        free=if_timed(scope, figures["free_ns"]),
        total=if_timed(scope, np.sum([figures[part] for part in PARTS], axis=0)),
        kernelTime=figures["kernel_ns"],
    )
    return TreeTable(columns, data, why_empty=why_empty, scope=scope, tree=tree)


def if_timed(scope: Scope, time_ns: np.ndarray) -> np.ndarray:
    """Unknown for a list without start times, which shows neither gaps nor overlap."""
    is_timed = known(scope.rank.operators["start_ns"]).any()
    return time_ns if is_timed else np.full(len(time_ns), UNKNOWN)


def no_rows(columns: Sequence[Column]) -> Frame:
    return Frame({c.key: np.zeros(0, np.int64) if c.is_numeric else Text.of(()) for c in columns})
