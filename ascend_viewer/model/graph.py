"""A compiler's graph: operations in file order, their tensors, and what feeds what."""

from __future__ import annotations

import pickle
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

import msgspec

from ascend_viewer.model.notice import Notice

StaticShape: TypeAlias = tuple[int, ...]
Code: TypeAlias = tuple[int | str, ...]
"""One of PyPTO's symbolic sizes as the dump writes it: an expression in prefix order."""

DYNAMIC = -1
UNKNOWN_RANK = (-2,)
UNUSED_FORMAT = "FORMAT_RESERVED"
"""The storage format of an optional input that nothing feeds."""

_NODES_PER_PART = 1000


def code_of(written: Any) -> Code:
    """Returns an expression from the JSON as a `Code`, or an empty one if it is malformed."""
    is_flat = type(written) is list and set(map(type, written)) <= {int, str}
    return tuple(written) if is_flat else ()


class Level(IntEnum):
    """How far a PyPTO function has been lowered, by the dump's number for it."""

    TENSOR = 0
    TILE = 1
    ROOT = 2
    """Holds a call for each subgraph of a tile graph."""
    LEAF = 3
    """The code of one or more equal subgraphs."""


class Tensor(msgspec.Struct, frozen=True, gc=False):
    """An input or output of a node. A field that is None is not recorded.

    The origin is the model's view of a tensor, and the storage is its layout on the device. For
    PyPTO they stand for the static valid shape and the tile.
    """

    dtype: str | None = None
    origin_shape: StaticShape | None = None
    origin_format: str | None = None
    storage_shape: StaticShape | None = None
    storage_format: str | None = None

    ranges: tuple[StaticShape, ...] = ()
    """GE: the least and greatest size of each origin dimension; -1 is no upper limit."""
    symbols: tuple[str, ...] = ()
    """GE: the compiler's own name for each origin dimension."""
    packed_format: int = 0
    """GE: the format's number, the group count and the block size, in one integer."""
    short_axes: str = ""
    """GE: the letters of an origin shape that has fewer dimensions than its format."""

    magic: int | None = None
    """PyPTO: the id by which operations share this tensor."""
    name: str = ""
    valid_shape: tuple[Code, ...] | None = None
    """PyPTO: what shape inference computes."""
    memory: str | None = None
    raw_shape: StaticShape | None = None
    """PyPTO: the shape of the buffer that it is a part of, at `offset` or `dynamic_offset`."""
    offset: StaticShape | None = None
    dynamic_offset: tuple[Code, ...] | None = None
    memory_range: StaticShape | None = None
    """PyPTO: its first and last address, once the scheduler has placed it."""

    @property
    def model_shape(self) -> StaticShape | None:
        return self.storage_shape if self.origin_shape is None else self.origin_shape

    def range_of(self, axis: int) -> tuple[int, int | None] | None:
        if axis >= len(self.ranges) or len(self.ranges[axis]) != 2:
            return None
        least, greatest = self.ranges[axis]
        return max(least, 0), greatest if greatest >= 0 else None


class Node(msgspec.Struct, gc=False):
    """One operation. Nodes name each other by position in the graph, since ids can repeat."""

    id: int
    type: str
    name: str = ""
    scope: str = ""
    """The part of the model it belongs to, outermost first, joined by `/`."""
    inputs: tuple[Tensor, ...] = ()
    outputs: tuple[Tensor, ...] = ()
    producers: tuple[int, ...] = ()
    """Each node that must come first, once, whether by data or by a control edge."""
    feeds: tuple[tuple[int, int] | None, ...] = ()
    """GE: the node and output that feed each input."""
    attributes: dict[str, Any] = {}
    """All that the dump records: numbers, flags, text, and lists and dicts of them."""
    operands: list[Any] = []
    """PyPTO: the offsets and shapes of a view, an assembly or a copy, as one flat array."""
    calls: tuple[str, ...] = ()
    """The names of the subgraphs or functions it runs."""
    location: str = ""
    """The line of the user's source that made it."""
    subgraph: int | None = None
    """PyPTO: the part of the tile graph that it belongs to or, for a call, that it runs."""
    callee: str = ""
    """PyPTO: the hash of the function that it calls."""

    @property
    def label(self) -> str:
        return self.name or f"{self.type} {self.id}"

    def integer(self, attribute: str) -> int | None:
        """The attribute's value, if that is one integer, alone or in a list."""
        value = self.attributes.get(attribute)
        value = value[0] if type(value) is list and len(value) == 1 else value
        return value if type(value) is int else None


@dataclass(eq=False)
class Graph:
    """A PyPTO function, or one graph or subgraph of a GE model."""

    name: str
    compiler: Literal["PyPTO", "GE"]
    nodes: list[Node]
    hash: str = ""
    awaits_inference: bool = False
    """Whether it stands just before the pass whose shape rules are known."""
    level: Level | None = None
    magic: int = -1
    root_magic: int | None = None
    """PyPTO: for a tile graph, the `magic` of the root that was made from it."""
    is_abridged: bool = False
    """Whether it is from GE's ONNX dump, which leaves out or retypes attributes."""

    def __repr__(self) -> str:
        return f"Graph({self.name}: {len(self.nodes)} operations)"

    def __getstate__(self) -> dict[str, Any]:
        """Pickles the nodes in parts, since one large unpickling would stall the window."""
        starts = range(0, len(self.nodes), _NODES_PER_PART)
        parts = [pickle.dumps(self.nodes[start : start + _NODES_PER_PART]) for start in starts]
        return vars(self) | {"nodes": parts}

    def __setstate__(self, state: dict[str, Any]) -> None:
        nodes = [node for part in state["nodes"] for node in pickle.loads(part)]
        vars(self).update(state, nodes=nodes)


@dataclass(eq=False)
class Dump:
    """What one file holds."""

    path: Path
    graphs: list[Graph]
    notices: list[Notice] = field(default_factory=list)
    chip: str | None = None
    """What a compiled model was built for."""

    @property
    def main_graph(self) -> Graph:
        """The first graph that has operations."""
        return next((graph for graph in self.graphs if graph.nodes), self.graphs[0])

    def graph_named(self, name: str) -> Graph | None:
        exact = (graph for graph in self.graphs if name in (graph.name, graph.hash or None))
        alike = (graph for graph in self.graphs if graph.name.casefold() == name.casefold())
        return next(exact, None) or next(alike, None)


class NodeAddress(NamedTuple):
    """Names a node without keeping its dump in memory."""

    file: Path
    graph: str
    position: int
