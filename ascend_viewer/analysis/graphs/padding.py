"""The bytes that storage formats and tiles add to the tensors of a graph."""

import math
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.graphs.storage import expected_storage, follows_rule
from ascend_viewer.model.graph import Graph, Tensor
from ascend_viewer.model.tensors import element_bits

_PASS_ON = ("NetOutput", "End")
"""The types of the nodes whose outputs are just their inputs."""
_LARGEST = 2**62


class Padding(NamedTuple):
    """Bytes of each node's outputs, by position; NaN if none of them can be sized."""

    stored: np.ndarray
    padding: np.ndarray
    unsized: int
    """How many tensors are left out."""


def padding_of(graph: Graph) -> Padding:
    """Returns each node's padding. A tensor counts once, for the first node that writes it."""
    sums = np.full((len(graph.nodes), 2), np.nan)
    counted: set[int | None] = set()
    known: dict[tuple[Tensor, int], tuple[int, int] | None] = {}
    unsized = 0
    for position, node in enumerate(graph.nodes):
        sizes = []
        for tensor in () if node.type in _PASS_ON else node.outputs:
            if graph.compiler == "GE":
                key = tensor, node.integer("groups") or 1
                if key not in known:
                    known[key] = tensor_bytes(tensor) if _origin_holds(*key) else None
                sizes.append(known[key])
            elif tensor.magic not in counted:
                counted.add(tensor.magic)
                sizes.append(tensor_bytes(tensor))
        unsized += sizes.count(None)
        if sized := list(filter(None, sizes)):
            sums[position] = [sum(part) for part in zip(*sized, strict=True)]
    return Padding(sums[:, 0], sums[:, 1], unsized)


def tensor_bytes(tensor: Tensor) -> tuple[int, int] | None:
    """The bytes stored, and how many of them are padding; None if a size is dynamic or absent."""
    origin, storage, bits = tensor.origin_shape, tensor.storage_shape, element_bits(tensor.dtype)
    if origin is None or storage is None or bits is None or min(origin + storage, default=0) < 0:
        return None
    needed, stored = (-(-math.prod(shape) * bits // 8) for shape in (origin, storage))
    return (stored, stored - needed) if needed <= stored < _LARGEST else None


def _origin_holds(tensor: Tensor, groups: int) -> bool:
    """Whether the origin shape still explains the storage shape. Passes can leave it stale."""
    if math.prod(tensor.origin_shape or ()) == math.prod(tensor.storage_shape or ()):
        return True
    expected = expected_storage(tensor, groups)
    return expected is None or follows_rule(tensor, expected)
