"""Conversions of format, type or axis order that a later one undoes."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple, TypeGuard

from ascend_viewer.analysis.graphs.families import Family, family_of
from ascend_viewer.analysis.graphs.links import links_into
from ascend_viewer.i18n import N_
from ascend_viewer.model.graph import Graph, Node, Tensor

_MOST_BETWEEN = 6


class Aspect(StrEnum):
    FORMAT = N_("format")
    TYPE = N_("data type")
    AXES = N_("axis order")


_ASPECTS = {
    **dict.fromkeys(("TransData", "TransDataRNN"), Aspect.FORMAT),
    **dict.fromkeys(("Cast", "CAST"), Aspect.TYPE),
    **dict.fromkeys(("Transpose", "TransposeD", "TRANSPOSE_VNCHWCONV"), Aspect.AXES),
}


class RoundTrip(NamedTuple):
    """Two conversions of which the second undoes the first. Nodes are given by position."""

    first: int
    second: int
    aspect: Aspect
    between: tuple[int, ...]
    around: int | None
    """The one node between them that is no conversion, and may need what the first makes."""


def round_trips(graph: Graph) -> list[RoundTrip]:
    converting = (at for at, node in enumerate(graph.nodes) if _aspect_of(node))
    return [trip for second in converting for trip in _undone_by(graph, second)]


def state_of(tensor: Tensor, aspect: Aspect) -> str | None:
    """What a conversion of that aspect changes, in words."""
    if aspect is Aspect.AXES:
        return "×".join(map(str, tensor.storage_shape or ())) or None
    return tensor.dtype if aspect is Aspect.TYPE else tensor.storage_format


def _aspect_of(node: Node) -> Aspect | None:
    return _ASPECTS.get(node.type) if node.inputs and node.outputs else None


def _undone_by(graph: Graph, second: int) -> Iterator[RoundTrip]:
    """Yields the conversion that this one undoes, if there is one.

    It walks up the first inputs, through other conversions and at most one operation.
    """
    aspect = _ASPECTS[graph.nodes[second].type]
    between: list[int] = []
    around, position = None, _source_of(graph, second)
    while position is not None and position != second and len(between) <= _MOST_BETWEEN:
        other = _aspect_of(graph.nodes[position])
        if other is aspect:
            if _undoes(graph, position, second, aspect):
                yield RoundTrip(position, second, aspect, tuple(reversed(between)), around)
            return
        if other is None and (around is not None or not _keeps_shape(graph.nodes[position])):
            return
        around = position if other is None else around
        between.append(position)
        position = _source_of(graph, position)


def _keeps_shape(node: Node) -> bool:
    """Whether a node keeps its input's shape and has no need of a special format.

    A convolution or a matmul needs its format, so conversions around it are no waste.
    """
    if not (node.inputs and node.outputs) or family_of(node) is Family.MATRIX:
        return False
    return node.inputs[0].model_shape == node.outputs[0].model_shape


def _source_of(graph: Graph, position: int, index: int = 0) -> int | None:
    producers = [link.producer for link in links_into(graph, position) if link.input == index]
    return producers[0] if len(producers) == 1 else None


def _undoes(graph: Graph, first: int, second: int, aspect: Aspect) -> bool:
    one, other = graph.nodes[first], graph.nodes[second]
    if aspect is Aspect.AXES:
        forth, back = _permutation(graph, first), _permutation(graph, second)
        if forth is None or back is None or len(forth) != len(back):
            return False
        return [forth[axis] for axis in back] == sorted(forth) != forth
    before, made, taken, after = (
        state_of(tensors[0], aspect)
        for tensors in (one.inputs, one.outputs, other.inputs, other.outputs)
    )
    return None not in (before, made) and before == after != made == taken


def _permutation(graph: Graph, position: int) -> list[int] | None:
    """Returns a transpose's order of axes, or None.

    It comes from the attributes, from a constant input or, if all sizes differ, from the shapes.
    """
    node, constant = graph.nodes[position], _source_of(graph, position, 1)
    before, after = node.inputs[0].storage_shape or (), node.outputs[0].storage_shape or ()
    axes = list(range(len(before)))
    stated = node.attributes.get("perm")
    if stated is None and constant is not None:
        stated = graph.nodes[constant].attributes.get("value")
    if graph.compiler == "PyPTO" and _is_integers(swapped := node.attributes.get("shape")):
        pairs = dict(zip(swapped[:2], swapped[1::-1], strict=True))
        stated = [pairs.get(axis, axis) for axis in axes]
    if _is_integers(stated) and sorted(stated) == axes:
        return stated
    is_plain = len(set(before)) == len(before) and sorted(before) == sorted(after)
    return list(map(before.index, after)) if is_plain else None


def _is_integers(value: object) -> TypeGuard[list[int]]:
    return type(value) is list and all(type(item) is int for item in value)
