"""The shape of every tensor of a graph: replayed by the rules where they hold, else recorded."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ascend_viewer.analysis.graphs.dims import (
    MAX_DEPTH,
    MAX_TERMS,
    Dim,
    Shape,
    Substitution,
    symbol,
    symbol_names,
)
from ascend_viewer.analysis.graphs.expressions import Decoder
from ascend_viewer.analysis.graphs.order import some_of
from ascend_viewer.analysis.graphs.rules import Result, Rule, Source, Visit, rule_for
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.graph import DYNAMIC, Graph, Node, Tensor, code_of
from ascend_viewer.model.notice import Notice

_COMPARED_POINTS = 40


@dataclass
class Shapes:
    """The shapes of all nodes, by position. A tensor with several producers has its final shape."""

    inputs: list[tuple[Shape | None, ...]]
    outputs: list[tuple[Shape | None, ...]]
    sources: list[Source]
    symbols: list[str] = field(default_factory=list)
    """The symbols that the shapes depend on."""
    spellings: dict[str, str] = field(default_factory=dict)
    """Every symbol of the graph, by how the dump spells it."""
    ranges: dict[str, tuple[int, int | None]] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)

    def values_for(self, typed: Mapping[str, int]) -> dict[str, int]:
        """Match names as a user wrote them to the symbols, whatever the spacing."""
        spellings = self.spellings | {
            name: name for name in (*self.spellings.values(), *self.symbols)
        }
        names = {"".join(spelling.split()): name for spelling, name in spellings.items()}
        values = {}
        for written, value in typed.items():
            name = names.get("".join(written.split()))
            if name is None:
                message = (
                    _("The graph has no symbol {name}. Its symbols are: {valid}.")
                    if self.symbols
                    else _("The graph has no symbol {name}; all its shapes are static.")
                )
                raise UsageError(message.format(name=written, valid=some_of(self.symbols, 100)))
            values[name] = value
        return values


def infer_shapes(graph: Graph, visited: Sequence[int] = ()) -> Shapes:
    """Apply the rules to the operations at `visited`, in that order, if the graph awaits them."""
    if graph.compiler == "GE":
        shapes = _ge_shapes(graph)
    else:
        replay = _Replay(graph)
        for position in visited if graph.awaits_inference else ():
            replay.visit(position)
        shapes = replay.result()
    dims = {dim for row in shapes.inputs + shapes.outputs for shape in row for dim in shape or ()}
    shapes.symbols = sorted(symbol_names(dims))
    return shapes


def differences(graph: Graph, shapes: Shapes, after: Graph) -> dict[int, tuple[Shape | None, ...]]:
    """The compiler's own output shapes, for the positions where ours have another value.

    Its expressions are often equal to ours in value only, so both are evaluated at many points.
    """
    decoder = Decoder()
    theirs = {
        tensor.magic: decoder.shape(tensor.valid_shape)
        for node in after.nodes
        for tensor in node.outputs
        if tensor.valid_shape
    }
    points = _points(sorted({*shapes.symbols, *decoder.symbols.values()}))

    def agree(ours: Shape | None, compilers: Shape | None) -> bool:
        if compilers is None or ours == compilers:
            return True
        return ours is not None and all(at.shape(ours) == at.shape(compilers) for at in points)

    expected = (tuple(theirs.get(tensor.magic) for tensor in node.outputs) for node in graph.nodes)
    return {
        position: outputs
        for position, outputs in enumerate(expected)
        if not all(map(agree, shapes.outputs[position], outputs))
    }


def _points(names: list[str]) -> list[Substitution]:
    """Returns values to test the symbols with, chosen to give full, partial and empty tiles."""
    draw = random.Random(0)

    def value(name: str) -> int:
        return (
            draw.randrange(4) if name.isidentifier() else draw.randint(1, 2 ** draw.randint(1, 12))
        )

    return [
        Substitution({name: value(name) for name in names}) for _point in range(_COMPARED_POINTS)
    ]


class _Replay:
    """PyPTO's inference pass over one function."""

    def __init__(self, graph: Graph) -> None:
        self._nodes = graph.nodes
        self._decoder = Decoder()
        self._shapes: dict[int | None, Shape] = {}
        self._copied_out: set[int | None] = set()
        self._writers: dict[int | None, set[str]] = defaultdict(set)
        self._without_rule: set[str] = set()
        self._failed: list[int] = []
        for node in graph.nodes:
            self._decode(node)
        self._sources = [self._source_if_kept(node) for node in graph.nodes]

    def visit(self, position: int) -> None:
        node = self._nodes[position]
        if not node.outputs:
            return
        rule = rule_for(node.type)
        if rule is None:
            self._without_rule.add(node.type)
        result = rule and self._apply(rule, node)
        if result is None:
            self._keep(node)
            return
        for index, tensor in enumerate(node.outputs):
            self._shapes[tensor.magic] = (result.scratch_shape if index else None) or result.shape
            if node.type == "COPY_OUT":
                self._copied_out.add(tensor.magic)
        self._sources[position] = result.source

    def result(self) -> Shapes:
        return Shapes(
            inputs=[tuple(map(self._shape_of, node.inputs)) for node in self._nodes],
            outputs=[tuple(map(self._shape_of, node.outputs)) for node in self._nodes],
            sources=self._sources,
            spellings=self._decoder.symbols,
            notices=self._notices(),
        )

    def _decode(self, node: Node) -> None:
        for tensor in node.inputs + node.outputs:
            if tensor.valid_shape and tensor.magic not in self._shapes:
                self._shapes[tensor.magic] = self._decoder.shape(tensor.valid_shape)
        for tensor in node.outputs:
            self._writers[tensor.magic].add(node.type)
        # Users may give values to symbols that only an offset mentions.
        for operand in node.operands:
            if type(operand) is list and any(type(slot) is str for slot in operand):
                self._decoder.dim(code_of(operand))

    def _shape_of(self, tensor: Tensor) -> Shape | None:
        return self._shapes.get(tensor.magic, tensor.storage_shape)

    def _source_if_kept(self, node: Node) -> Source:
        is_recorded = not node.outputs or node.outputs[0].valid_shape
        return Source.RECORDED if is_recorded else Source.STATIC

    def _apply(self, rule: Rule, node: Node) -> Result | None:
        output = node.outputs[0].magic
        visit = Visit(
            node=node,
            inputs=[self._shape_of(tensor) or () for tensor in node.inputs],
            current=self._shapes.get(output),
            producers=[self._writers[tensor.magic] for tensor in node.inputs],
            was_copied_out=output in self._copied_out,
            decoder=self._decoder,
        )
        try:
            return rule(visit)
        except (ValueError, LookupError):
            self._failed.append(node.id)
            return None

    def _keep(self, node: Node) -> None:
        for tensor in node.outputs:
            if tensor.storage_shape is not None:
                self._shapes.setdefault(tensor.magic, tensor.storage_shape)

    def _notices(self) -> list[Notice]:
        notices = []
        if self._without_rule:
            notices.append(Notice.of("graph-no-rule", types=some_of(sorted(self._without_rule))))
        if failed := self._failed:
            notices.append(Notice.of("graph-rule-failed", count=len(failed), ids=some_of(failed)))
        if count := self._decoder.unreadable:
            limits = {"terms": MAX_TERMS, "depth": MAX_DEPTH}
            notices.append(Notice.of("graph-unreadable-sizes", count=count, **limits))
        return notices


def _ge_shapes(graph: Graph) -> Shapes:
    """Origin shapes as recorded. Each dynamic size is a symbol named after the output it is in."""
    shapes = Shapes([], [], [Source.RECORDED] * len(graph.nodes))

    def dynamic(tensor: Tensor, owner: str, axis: int) -> Dim:
        named = tensor.symbols[axis] if axis < len(tensor.symbols) else ""
        name = named or f"{owner}.shape[{axis}]"
        if limits := tensor.range_of(axis):
            shapes.ranges[name] = limits
        return symbol(name)

    def shape_of(tensor: Tensor, node: Node, port: str) -> Shape | None:
        shape = tensor.model_shape
        if shape is None or DYNAMIC not in shape:
            return shape
        owner = node.label + ("" if port == "0" else f":{port}")
        return tuple(
            dynamic(tensor, owner, axis) if size == DYNAMIC else size
            for axis, size in enumerate(shape)
        )

    def input_shape(node: Node, index: int) -> Shape | None:
        feed = node.feeds[index] if index < len(node.feeds) else None
        if feed is None:
            return shape_of(node.inputs[index], node, f"in{index}")
        return shape_of(node.inputs[index], graph.nodes[feed[0]], str(feed[1]))

    for node in graph.nodes:
        shapes.inputs.append(tuple(input_shape(node, index) for index in range(len(node.inputs))))
        shapes.outputs.append(
            tuple(shape_of(tensor, node, str(index)) for index, tensor in enumerate(node.outputs))
        )
    return shapes
