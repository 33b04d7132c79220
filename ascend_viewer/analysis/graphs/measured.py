"""Where a graph and a profile meet: the device time of nodes that ran."""

import re
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.scoping import operators_in, starting_in
from ascend_viewer.columns.frame import UNKNOWN, known
from ascend_viewer.columns.grouping import Groups
from ascend_viewer.columns.joins import pick
from ascend_viewer.model.graph import Graph
from ascend_viewer.model.scope import Scope

_TASK_HINT = re.compile(r"rootHash:(\d+), callOpMagic:(\d{1,18})")


class Measured(NamedTuple):
    """By the node's position; unknown where it did not run."""

    mean_ns: np.ndarray
    operator_rows: np.ndarray
    """The first run of the node among the rank's operators."""


def measured_times(graph: Graph, scope: Scope) -> Measured:
    """A GE node is the operator of its name. A PyPTO call is the trace slices that cite it."""
    first_rows = np.full(len(graph.nodes), UNKNOWN)
    if graph.compiler == "GE":
        table, inside = scope.rank.operators, operators_in(scope)
        positions = {node.name: position for position, node in enumerate(graph.nodes)}
        keys, matches = table["name"], [positions.get(name, -1) for name in table["name"].labels]
    elif any(node.type == "CALL" for node in graph.nodes):
        table = scope.rank.table("events")
        inside, keys = starting_in(scope, table["start_ns"]), table["arguments"]
        calls = {(graph.hash, str(node.id)): position for position, node in enumerate(graph.nodes)}
        hints = map(_TASK_HINT.search, keys.labels)
        matches = [calls.get((hint[1], hint[2]), -1) if hint else -1 for hint in hints]
    else:
        return Measured(np.full(len(first_rows), np.nan), first_rows)
    nodes = keys.spread(np.array(matches, np.int64), -1)
    rows = np.flatnonzero(inside & (nodes >= 0) & known(table["duration_ns"]))
    by_node = Groups.numbered(nodes[rows], len(first_rows))
    if graph.compiler == "GE":
        first_rows = pick(rows, by_node.first_rows, UNKNOWN)
    return Measured(by_node.mean(table["duration_ns"][rows]), first_rows)
