"""The Gathers of a profile's operators and of a graph's nodes."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count

from ascend_viewer.analysis.gather.call import Gather, fitting_axes, gathered
from ascend_viewer.analysis.gather.sizes import Sizes, Span
from ascend_viewer.analysis.graphs.dims import UNREADABLE, Dim, Shape, dim_text
from ascend_viewer.analysis.graphs.shapes import Shapes, infer_shapes
from ascend_viewer.model.graph import DYNAMIC, UNKNOWN_RANK, Dump, Graph, Node, StaticShape, Tensor
from ascend_viewer.model.tensors import parse_tensors, plain_type

_ALONG_FIRST_AXIS = ("Gather", "Embedding")
_AXIS_AS_INPUT = ("GatherV2", "GatherV3")
_BY_ELEMENT = ("GatherElements", "GatherElementsV2", "GATHER_ELEMENT")
GATHER_TYPES = (
    *_ALONG_FIRST_AXIS,
    *_AXIS_AS_INPUT,
    *_BY_ELEMENT,
    "GatherV2D",
    "GATHER",
    "GATHER_FROM_UB",
)
"""The types that count as a Gather. They match exactly, to exclude AllGather and GatherNd."""

_AXIS_INPUT = 2
_HIGH_PERFORMANCE = 2
_CONSTANTS = ("Const", "Constant")
_LONGEST_TRAIL = 64


def gather_of_operator(
    op_type: str, input_shapes: str | None, input_types: str | None, output_shapes: str | None
) -> Gather:
    """Builds a Gather from a profile's cells, which do not give the value of the axis input."""
    inputs = parse_tensors(input_shapes, input_types, None)
    outputs = parse_tensors(output_shapes, None, None)
    operands = [
        Tensor(dtype=tensor.data_type, origin_shape=tensor.shape) if tensor else Tensor()
        for tensor in (*(*inputs, None, None)[:2], next(iter(outputs), None))
    ]
    gather = _gather(op_type, operands, None, [None] * 3)
    return replace(gather, input_count=len(inputs)) if input_shapes else gather


def gathers_of_graph(dump: Dump, graph: Graph, values: Mapping[str, int]) -> dict[int, Gather]:
    """Returns the graph's Gathers by their position."""
    positions = [at for at, node in enumerate(graph.nodes) if node.type in GATHER_TYPES]
    shapes = infer_shapes(graph) if positions else Shapes([], [], [])
    return {at: gather_of_node(dump, graph, at, shapes, values) for at in positions}


def gather_of_node(
    dump: Dump, graph: Graph, position: int, shapes: Shapes, values: Mapping[str, int]
) -> Gather:
    """Builds a Gather from GE's origin shapes or PyPTO's tiles, with the graph's symbols."""
    node = graph.nodes[position]
    named = [
        *(*shapes.inputs[position], None, None)[:2],
        next(iter(shapes.outputs[position]), None),
    ]
    operands = [*(*node.inputs, Tensor(), Tensor())[:2], next(iter(node.outputs), Tensor())]
    if graph.compiler == "PyPTO":
        operands = [Tensor(tensor.dtype, tensor.storage_shape) for tensor in operands]
    axis = node.integer("axis" if "axis" in node.attributes else "dim")
    source = _source_of(dump, graph, node, _AXIS_INPUT) if node.type in _AXIS_AS_INPUT else None
    is_constant = source is not None and source.type in _CONSTANTS
    if source is not None and is_constant:
        axis = source.integer("value")
    gather = _gather(node.type, operands, axis, named)
    return replace(
        gather,
        values={
            name: Span(values[name], values[name]) for name in gather.symbols if name in values
        },
        input_count=len(node.inputs),
        batch_dims=node.integer("batch_dims") or 0,
        is_high_performance=node.integer("_op_impl_mode_enum") == _HIGH_PERFORMANCE,
        has_variable_axis=source is not None and not is_constant,
    )


def _gather(
    op_type: str, operands: list[Tensor], axis: int | None, named: list[Shape | None]
) -> Gather:
    """Builds a Gather from its table, indices and output. `named` are their symbolic shapes."""
    shapes = [_ranked(tensor.model_shape) for tensor in operands]
    axes = _axes(op_type, shapes, axis)
    symbols = _Symbols()
    table, indices = map(symbols.sizes, operands[:2], named)
    output = None
    if table and indices is not None and len(axes) == 1 and DYNAMIC in (shapes[2] or ()):
        # A dynamic output is made of the inputs' symbols, so it needs none of its own.
        derived = indices if op_type in _BY_ELEMENT else gathered(table, indices, axes[0])
        output = derived if len(derived) == len(shapes[2] or ()) else None
    table_type, index_type = (tensor.dtype and plain_type(tensor.dtype) for tensor in operands[:2])
    return Gather(
        table=table,
        table_type=table_type,
        indices=indices,
        index_type=index_type,
        output=output or symbols.sizes(operands[2], named[2]),
        axes=axes,
        type=op_type,
        ranges=symbols.ranges,
    )


def _ranked(shape: StaticShape | None) -> StaticShape | None:
    return None if shape == UNKNOWN_RANK else shape


def _axes(op_type: str, shapes: list[StaticShape | None], axis: int | None) -> tuple[int, ...]:
    table, indices, output = shapes
    if not table:
        return ()
    if axis is not None and -len(table) <= axis < len(table):
        return (axis % len(table),)
    if op_type in _ALONG_FIRST_AXIS or len(table) == 1:
        return (0,)
    if op_type in _BY_ELEMENT:
        return (len(table) - 1,)
    if indices is None or output is None:
        return tuple(range(len(table)))
    return fitting_axes(table, indices, output)


class _Symbols:
    """Names dynamic sizes as their graph does, or else s0, s1 and so on, and keeps their ranges."""

    def __init__(self) -> None:
        self.ranges: dict[str, Span] = {}
        self._names = (f"s{number}" for number in count())

    def sizes(self, tensor: Tensor, named: Shape | None) -> Sizes | None:
        shape = _ranked(tensor.model_shape)
        if shape is None:
            return None
        dims = named if named and len(named) == len(shape) else shape
        return tuple(
            self._name(tensor, axis, dims[axis]) if size == DYNAMIC else size
            for axis, size in enumerate(shape)
        )

    def _name(self, tensor: Tensor, axis: int, dim: Dim) -> str:
        name = dim_text(dim).replace("`", "'")
        if type(dim) is int or name == UNREADABLE:
            name = next(self._names)
        if limits := tensor.range_of(axis):
            self.ranges[name] = Span(*limits)
        return name


def _source_of(dump: Dump, graph: Graph, node: Node, index: int) -> Node | None:
    """The node that produces an input, followed out of subgraphs. None if there is none."""
    for _step in range(_LONGEST_TRAIL):
        feed = node.feeds[index] if 0 <= index < len(node.feeds) else None
        if feed is None:
            return None
        source = graph.nodes[feed[0]]
        if (outer := source.integer("_parent_node_index")) is not None and source.type == "Data":
            callers = ((g, n) for g in dump.graphs for n in g.nodes if graph.name in n.calls)
            call_site, index = next(callers, None), outer
        elif source.type == "PartitionedCall":
            inner = (g for g in dump.graphs if g.name in source.calls)
            exits = ((g, n) for g in inner for n in g.nodes if n.type == "NetOutput")
            call_site, index = next(exits, None), feed[1]
        else:
            return source
        if call_site is None:
            return None
        graph, node = call_site
    return None
