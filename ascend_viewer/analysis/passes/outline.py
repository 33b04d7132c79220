"""A graph without its ids: what each node holds, and how the nodes are joined."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import chain
from typing import TypeAlias

import msgspec
import numpy as np
from msgspec.structs import replace

from ascend_viewer.model.graph import Graph, Node, Tensor

Edge: TypeAlias = tuple[int, int, int]
"""The vertex at the other end, the consumer's input and the producer's output."""

CONTROL = -1
"""The input and the output of a control edge."""

_RADII = (32, 8, 4, 2, 1, 0)
_MULTIPLIERS = np.array([0x9E3779B97F4A7C15, 0xD1B54A32D192ED03], np.uint64)
_ENCODER = msgspec.msgpack.Encoder(order="sorted")


class Outline:
    """The vertices are the graph's nodes, followed by PyPTO's tensors that nothing produces.

    Those tensors count as vertices so that `a - b` differs from `b - a`.
    """

    def __init__(self, graph: Graph) -> None:
        self.nodes = graph.nodes
        self.arguments: list[Tensor] = []
        is_pypto = graph.compiler == "PyPTO"
        self.producers = list(self._pypto_edges() if is_pypto else map(_ge_edges, self.nodes))
        self.producers += [[] for _tensor in self.arguments]
        self.links: list[list[tuple[int, int]]] = [[] for _vertex in self.producers]
        """Each neighbour, with a hash of the ports: positive for a consumer, else negative."""
        for vertex, edges in enumerate(self.producers):
            for producer, taken, given in edges:
                ports = _ports_hash(taken, given)
                self.links[producer].append((vertex, ports))
                self.links[vertex].append((producer, -ports))
        self.contents = _contents(self.nodes, self.arguments)
        """A hash of all that a vertex records, except its id and its name."""
        self.types = [hash(node.type) for node in self.nodes] + [0] * len(self.arguments)

    def __len__(self) -> int:
        return len(self.producers)

    def is_read(self, vertex: int) -> bool:
        return any(ports > 0 for _other, ports in self.links[vertex])

    def neighbourhoods(self, labels: list[int]) -> list[np.ndarray]:
        """Returns, for each of `_RADII`, a hash of all within that many edges of each vertex."""
        vertices, others, ports = self._link_columns
        hashes = np.array(labels, np.int64).view(np.uint64)
        neighbourhoods = []
        for radius in range(_RADII[0] + 1):
            if radius in _RADII:
                neighbourhoods.append(hashes)
            around = _mixed(hashes)
            np.add.at(around, vertices, _mixed(hashes[others] ^ ports))
            hashes = around
        return neighbourhoods[::-1]

    @cached_property
    def _link_columns(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        flat = np.fromiter(chain.from_iterable(chain.from_iterable(self.links)), np.int64)
        vertices = np.repeat(np.arange(len(self)), np.fromiter(map(len, self.links), np.int64))
        return vertices, flat[::2].copy(), flat[1::2].copy().view(np.uint64)

    def _pypto_edges(self) -> Iterator[list[Edge]]:
        writers: dict[int | None, list[tuple[int, int]]] = defaultdict(list)
        for position, node in enumerate(self.nodes):
            for output, tensor in enumerate(node.outputs):
                writers[tensor.magic].append((position, output))
        for node in self.nodes:
            for tensor in node.inputs:
                if tensor.magic not in writers:
                    writers[tensor.magic] = [(len(self.nodes) + len(self.arguments), 0)]
                    self.arguments.append(tensor)
            yield [
                (writer, taken, given)
                for taken, tensor in enumerate(node.inputs)
                for writer, given in writers[tensor.magic]
            ]


def _ge_edges(node: Node) -> list[Edge]:
    edges = [(feed[0], taken, feed[1]) for taken, feed in enumerate(node.feeds) if feed]
    feeding = {edge[0] for edge in edges}
    return edges + [(other, CONTROL, CONTROL) for other in node.producers if other not in feeding]


def _contents(nodes: list[Node], arguments: list[Tensor]) -> list[int]:
    # Nodes share the objects of their tensors. Python's own hash would confuse -1 with -2.
    tensors = {id(tensor): tensor for node in nodes for tensor in node.inputs + node.outputs}
    hashes = {key: value_hash(replace(tensor, magic=None)) for key, tensor in tensors.items()}

    def content(node: Node) -> int:
        own = node.type, node.calls, "" if node.name else node.scope, node.attributes, node.operands
        ports = [hashes[id(tensor)] for tensor in node.inputs + node.outputs]
        return value_hash((own, len(node.inputs), ports))

    return [*map(content, nodes), *(hashes[id(tensor)] for tensor in arguments)]


def value_hash(value: object) -> int:
    """Hashes a value so that key order does not matter, and two NaNs are equal."""
    try:
        return hash(_ENCODER.encode(value))
    except (OverflowError, UnicodeError):  # an integer above 64 bits, or half a character
        return hash(repr(value))


@lru_cache(4096)
def _ports_hash(taken: int, given: int) -> int:
    return abs(hash(f"{taken} {given}")) | 1


def _mixed(hashes: np.ndarray) -> np.ndarray:
    """Scrambled, so that sums of different hashes differ."""
    for multiplier in _MULTIPLIERS:
        hashes = (hashes ^ (hashes >> np.uint64(31))) * multiplier
    return hashes
