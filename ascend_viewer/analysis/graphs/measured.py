"""The measured device time of a GE graph's nodes."""

from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.columns.frame import UNKNOWN, known
from ascend_viewer.columns.grouping import Groups
from ascend_viewer.columns.joins import pick
from ascend_viewer.model.graph import Graph
from ascend_viewer.model.scope import Scope


class Measured(NamedTuple):
    """The time of each node, by its position; unknown for a node that did not run."""

    mean_ns: np.ndarray
    operator_rows: np.ndarray
    """The operator row of the node's first execution."""


def measured_times(graph: Graph, scope: Scope) -> Measured:
    """Matches GE's nodes to operators by name. PyPTO times whole subgraphs: see `times`."""
    names, operators = scope.rank.operators["name"], scope.rank.operators
    named = enumerate(graph.nodes) if graph.compiler == "GE" else ()
    positions = {node.name: position for position, node in named}
    nodes = names.spread(np.array([positions.get(name, -1) for name in names.labels], np.int64), -1)
    rows = np.flatnonzero(operators_in(scope) & (nodes >= 0) & known(operators["duration_ns"]))
    by_node = Groups.numbered(nodes[rows], len(graph.nodes))
    first_rows = pick(rows, by_node.first_rows, UNKNOWN)
    return Measured(by_node.mean(operators["duration_ns"][rows]), first_rows)
