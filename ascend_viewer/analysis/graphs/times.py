"""The time of a graph's nodes. Nodes that were timed together form a group, and share its time."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from ascend_viewer.analysis.pypto.program import Line, Program
from ascend_viewer.analysis.pypto.times import operation_times, pooled, task_times
from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import Groups
from ascend_viewer.columns.joins import find, pick
from ascend_viewer.model.graph import Graph, Level
from ascend_viewer.model.scope import Scope


class Timed(Enum):
    """What the nodes of a group were timed as."""

    OPERATOR = auto()
    SUBGRAPH = auto()
    LINE = auto()
    """All the subgraphs that hold an operation of one source line."""
    LEAF = auto()
    OPERATION = auto()


@dataclass(frozen=True, eq=False)
class GraphTimes:
    timed: Timed
    groups: np.ndarray
    """By position: the node's row of `figures`, or -1."""
    figures: Frame
    """count, total_ns, mean_ns, max_ns and, where there is a critical path, path_ns."""
    subgraphs: Sequence[Sequence[int]] = ()
    """PyPTO: for each group, its places in `Program.subgraphs`."""

    def of_nodes(self, figure: str) -> np.ndarray:
        """Returns a figure for each node, or NaN for one that did not run."""
        if figure not in self.figures:
            return np.full(len(self.groups), np.nan)
        values = np.where(self.figures["count"] > 0, self.figures[figure], np.nan)
        return pick(values, self.groups, np.nan)

    def subgraphs_at(self, position: int) -> Sequence[int]:
        group = self.groups[position]
        return self.subgraphs[group] if group >= 0 and self.subgraphs else ()

    def positions_of(self, subgraphs: Sequence[int]) -> np.ndarray:
        wanted = set(subgraphs)
        groups = [group for group, own in enumerate(self.subgraphs) if not wanted.isdisjoint(own)]
        return np.flatnonzero(np.isin(self.groups, groups))


def operator_times(graph: Graph, scope: Scope) -> GraphTimes:
    """Times a GE graph: a node is the operator of its name, or the one that it was fused into.

    The figures go by the code of the operator's name. `longest` is a row of the operators.
    """
    operators, fusions = scope.rank.operators, scope.rank.table("fusions")
    names = operators["name"]
    rows = np.flatnonzero(operators_in(scope) & names.known & known(operators["duration_ns"]))
    by_name = Groups.numbered(names.codes[rows], len(names.labels))
    duration_ns = operators["duration_ns"][rows]
    ran = {names.labels[code]: code for code in np.flatnonzero(by_name.counts).tolist()}
    fused = {
        original: ran[name]
        for name, originals in zip(
            fusions["name"].tolist(), fusions["originals"].tolist(), strict=True
        )
        if name in ran
        for original in (originals or "").split(";")
    }
    groups = [
        ran.get(node.name, fused.get(node.name, -1)) if node.name else -1 for node in graph.nodes
    ]
    figures = Frame(
        count=by_name.counts,
        total_ns=by_name.sum(duration_ns),
        mean_ns=by_name.mean(duration_ns),
        max_ns=by_name.max(duration_ns),
        longest=pick(rows, by_name.argmax(duration_ns), -1),
    )
    return GraphTimes(Timed.OPERATOR, np.array(groups, np.int64), figures)


def pypto_times(graph: Graph, scope: Scope, program: Program) -> GraphTimes:
    """Times any function of the run's build, at any pass. Nodes of other builds get no group."""
    if graph.level is Level.LEAF:
        return _of_leaf(graph, scope, program)
    figures, joined = task_times(scope, program.tasks), list(enumerate(program.subgraphs))
    own = [(index, s) for index, s in joined if s.tile and s.tile.graph.hash == graph.hash]
    if graph.level is Level.TENSOR:  # it has no operation in common with the tile graph
        lines = {line: n for n, line in enumerate(program.lines)} if own else {}
        groups = [lines.get(line, -1) if (line := Line.of(node)) else -1 for node in graph.nodes]
        return _pooled(Timed.LINE, groups, figures, list(program.lines.values()))
    if graph.level is Level.ROOT:
        places = {(s.call_id, "CALL"): n for n, s in joined if s.root and s.root_hash == graph.hash}
    else:  # earlier passes number the subgraphs differently, but operations keep their ids
        places = {(node.id, node.type): index for index, s in own for node in s.nodes}
    found = np.array([places.get((node.id, node.type), -1) for node in graph.nodes], np.int64)
    return GraphTimes(Timed.SUBGRAPH, found, figures, [[index] for index, _s in joined])


def _of_leaf(graph: Graph, scope: Scope, program: Program) -> GraphTimes:
    calls = [index for index, s in enumerate(program.subgraphs) if s.leaf_hash == graph.hash]
    operations = operation_times(scope)
    if operations := operations.take(operations["leaf"].isin(graph.hash)):
        groups = find(operations["id"], np.array([node.id for node in graph.nodes], np.int64))
        return GraphTimes(Timed.OPERATION, groups, operations, [calls] * len(operations))
    figures = task_times(scope, program.tasks)
    return _pooled(Timed.LEAF, [0 if calls else -1] * len(graph.nodes), figures, [calls])


def _pooled(
    timed: Timed, groups: list[int], figures: Frame, subgraphs: list[list[int]]
) -> GraphTimes:
    return GraphTimes(timed, np.array(groups, np.int64), pooled(figures, subgraphs), subgraphs)
