"""Links a run's tasks to the graphs and source lines that they were compiled from.

The compiler cuts a tile graph into subgraphs. A root function calls each of them once, and equal
subgraphs share one leaf function. So time is joined by the call, never by the leaf's operations.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import Groups, group_rows
from ascend_viewer.model.graph import Dump, Graph, Level, Node, NodeAddress
from ascend_viewer.model.notice import Notice

_NUMBERED = re.compile(r"(_root)?_\d+$")


class Line(NamedTuple):
    file: str
    number: int

    @classmethod
    def of(cls, node: Node) -> "Line | None":
        file, _colon, number = node.location.rpartition(":")
        return cls(file, int(number)) if number.isdecimal() and len(number) < 10 else None

    @property
    def file_name(self) -> str:
        return PureWindowsPath(self.file).name  # which splits at either slash

    def __str__(self) -> str:
        return f"{self.file_name}:{self.number}"


class Function(NamedTuple):
    file: Path
    graph: Graph

    def address(self, position: int) -> NodeAddress:
        return NodeAddress(self.file, self.graph.name, position)


@dataclass(frozen=True, eq=False)
class Subgraph:
    """What one call of a root runs. Whatever the open graphs do not have is None or empty."""

    root_hash: str | None
    call_id: int | None
    leaf_hash: str | None
    root: Function | None = None
    call: int | None = None
    """The call's position in the root."""
    leaf: Function | None = None
    tile: Function | None = None
    number: int | None = None
    operations: tuple[int, ...] = ()
    """Positions in the tile graph."""

    @cached_property
    def nodes(self) -> list[Node]:
        return [self.tile.graph.nodes[n] for n in self.operations] if self.tile else []

    @cached_property
    def lines(self) -> list[Line]:
        """The source lines of its operations. Copies that the compiler added have none."""
        return sorted(set(filter(None, map(Line.of, self.nodes))))

    def address(self, line: Line | None = None) -> NodeAddress | None:
        """Its first operation, of that line if one is given. Without the tile graph, its call."""
        if self.tile and self.operations:
            place = next(
                (n for n, node in enumerate(self.nodes) if line and Line.of(node) == line), 0
            )
            return self.tile.address(self.operations[place])
        return self.root.address(self.call) if self.root and self.call is not None else None


@dataclass(frozen=True, eq=False)
class Program:
    subgraphs: list[Subgraph]
    """The subgraphs that ran."""
    tasks: Groups
    """The rows of `pypto_tasks`, grouped by subgraph."""
    notices: list[Notice]

    def subgraph_of(self, row: int) -> Subgraph:
        return self.subgraphs[self.tasks.ids[row]]

    @cached_property
    def lines(self) -> dict[Line, list[int]]:
        """The subgraphs that hold an operation of each source line, in order of line."""
        found = defaultdict(list)
        for index, subgraph in enumerate(self.subgraphs):
            for line in subgraph.lines:
                found[line].append(index)
        return dict(sorted(found.items()))


def join(tasks: Frame, dumps: Iterable[Dump]) -> Program:
    """Links the tasks to their subgraphs. It reads `dumps` only until all are found."""
    groups = group_rows(tasks["root"], tasks["call"])
    firsts = tasks.select("root", "call", "leaf").take(groups.first_rows)
    roots, functions = firsts["root"].compact().labels, _Functions()
    for dump in dumps if roots else ():
        functions.add(dump)
        if all(map(functions.tile_of, roots)):
            break
    subgraphs = [functions.subgraph(*firsts.row(n).values()) for n in range(len(firsts))]
    is_missing = np.array([subgraph.call is None for subgraph in subgraphs], bool)
    missing = int(groups.counts[is_missing & known(firsts["root"])].sum())
    notices = [Notice.of("pypto-other-build", count=missing)] if missing else []
    if tasks and not functions.has_roots:
        notices = [Notice.of("pypto-no-program")]
    return Program(subgraphs, groups, notices)


class _Functions:
    def __init__(self) -> None:
        self._by_hash: dict[tuple[Level | None, str | None], Function] = {}
        self._tiles: dict[tuple[Path, int] | str, Function] = {}
        self._calls: dict[Graph, dict[int, int]] = {}
        self._parts: dict[Graph, dict[int | None, list[int]]] = {}

    @property
    def has_roots(self) -> bool:
        return bool(self._calls)

    def add(self, dump: Dump) -> None:
        for graph in dump.graphs:
            function = Function(dump.path, graph)
            self._by_hash.setdefault((graph.level, graph.hash), function)
            if graph.level is Level.ROOT:
                self._calls[graph] = {node.id: n for n, node in enumerate(graph.nodes)}
            elif graph.level is Level.TILE:
                parts = self._parts.setdefault(graph, defaultdict(list))
                for position, node in enumerate(graph.nodes):
                    parts[node.subgraph].append(position)
                # A dump of one function does not name its root, but shares its name.
                stem = _NUMBERED.sub("", graph.name)
                key = stem if graph.root_magic is None else (dump.path, graph.root_magic)
                self._tiles.setdefault(key, function)

    def tile_of(self, root_hash: str | None) -> Function | None:
        if (root := self._by_hash.get((Level.ROOT, root_hash))) is None:
            return None
        named = self._tiles.get(_NUMBERED.sub("", root.graph.name))
        return self._tiles.get((root.file, root.graph.magic), named)

    def subgraph(
        self, root_hash: str | None, call_id: int | None, leaf_hash: str | None
    ) -> Subgraph:
        root = self._by_hash.get((Level.ROOT, root_hash))
        call = self._calls[root.graph].get(call_id) if root and call_id is not None else None
        if root is None or call is None or root.graph.nodes[call].callee not in ("", leaf_hash):
            return Subgraph(root_hash, call_id, leaf_hash)
        number, tile = root.graph.nodes[call].subgraph, self.tile_of(root_hash)
        operations = self._parts[tile.graph].get(number, ()) if tile and number is not None else ()
        leaf = self._by_hash.get((Level.LEAF, leaf_hash))
        return Subgraph(
            root_hash, call_id, leaf_hash, root, call, leaf, tile, number, (*operations,)
        )
