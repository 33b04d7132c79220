"""PyPTO's shape rules, as of release 0.2.0: from an operation's inputs to its outputs.

A rule gives one shape for all outputs, or None to leave them as they are. One that does not fit
its operands raises `ValueError` or `LookupError`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from ascend_viewer.analysis.graphs.dims import Dim, Shape, apply
from ascend_viewer.analysis.graphs.expressions import Decoder
from ascend_viewer.analysis.graphs.operands import copy_of, window_of
from ascend_viewer.i18n import N_
from ascend_viewer.model.graph import Node, Tensor
from ascend_viewer.model.tensors import element_bits

_BLOCK_BITS = 256


class Source(StrEnum):
    """Where a shape came from."""

    COMPUTED = N_("computed")
    RECORDED = N_("recorded")
    STATIC = N_("assumed static")


class Result(NamedTuple):
    shape: Shape
    source: Source = Source.COMPUTED
    scratch_shape: Shape | None = None
    """The shape of the outputs after the first, if it differs."""


@dataclass(frozen=True)
class Visit:
    """What a rule sees of one operation."""

    node: Node
    inputs: list[Shape]
    """The valid shape of each input."""
    current: Shape | None
    """The first output's valid shape so far."""
    producers: list[set[str]]
    """The opcodes that write each input."""
    was_copied_out: bool
    """Whether an earlier `COPY_OUT` computed `current`."""
    decoder: Decoder

    @property
    def output(self) -> Tensor:
        return self.node.outputs[0]

    def integer(self, attribute: str) -> int:
        value = self.node.attributes[attribute]
        if not isinstance(value, int):
            raise ValueError(attribute)
        return int(value)

    def axis(self, attribute: str) -> int:
        """An axis of the first input; a negative one counts from the end."""
        return range(len(self.inputs[0]))[self.integer(attribute)]

    def input_in(self, memory: str) -> Shape | None:
        pairs = zip(self.node.inputs, self.inputs, strict=True)
        return next((shape for tensor, shape in pairs if tensor.memory == memory), None)


Rule = Callable[[Visit], Result | None]


def rule_for(opcode: str) -> Rule | None:
    if opcode in _RULES:
        return _RULES[opcode]
    if opcode.startswith("ROW") and opcode.endswith("LINE"):
        return _reduce
    return _elementwise if opcode.startswith(("BITWISE", "S_", "WHERE_")) else None


def rule_text(opcode: str) -> str | None:
    """The opcode's rule in a sentence, marked with `N_`."""
    return _WORDS.get(rule_for(opcode))


def _static(tensor: Tensor) -> Shape:
    if tensor.storage_shape is None:
        raise ValueError("no static shape")
    return tensor.storage_shape


def _with_dim(shape: Shape, axis: int, dim: Dim) -> Shape:
    changed = list(shape)
    changed[axis] = dim
    return tuple(changed)


def _view(shape: Shape, offsets: Shape, lengths: Shape) -> Shape:
    return tuple(apply("view", *dims) for dims in zip(shape, offsets, lengths, strict=True))


def _merged_dim(current: Dim, size: Dim, offset: Dim) -> Dim:
    """How far the output reaches once a tile is put at `offset`. An empty tile adds nothing."""
    return apply("max", current, apply("*", apply("+", size, offset), apply("!=", size, 0)))


def _placed(visit: Visit, shape: Shape, offsets: Shape) -> list[tuple[Dim, Dim, Dim]]:
    return list(zip(visit.current or (0,) * len(shape), shape, offsets, strict=True))


def _elementwise(visit: Visit) -> Result:
    tiles = [
        _with_dim(_static(tensor), -1, 1) if "BRCB" in opcodes else _static(tensor)
        for tensor, opcodes in zip(visit.node.inputs, visit.producers, strict=True)
    ]
    shape = tuple(
        _common_dim(
            [(tile[axis], valid[axis]) for tile, valid in zip(tiles, visit.inputs, strict=True)]
        )
        for axis in range(len(visit.inputs[0]))
    )
    if visit.node.attributes.get("cmp_mode") == 1:
        shape = _with_dim(shape, -1, apply("/", shape[-1], 8))
    if visit.node.attributes.get("whereBitMode") == 1:
        shape = _with_dim(shape, -1, apply("*", shape[-1], 8))
    return Result(shape)


def _common_dim(dims: list[tuple[int, Dim]]) -> Dim:
    """Returns the output's size along one axis, from each input's tile size and valid size."""
    not_broadcast = [valid for tile, valid in dims if tile != 1]
    if 0 < len(not_broadcast) < len(dims):
        return not_broadcast[-1]
    symbolic = [valid for _tile, valid in dims if type(valid) is not int]
    return symbolic[0] if symbolic else min(valid for _tile, valid in dims)


def _broadcast(visit: Visit) -> Result:
    pairs = zip(visit.inputs[0], visit.inputs[1], strict=True)
    return Result(tuple(second if first == 1 else first for first, second in pairs))


def _reduce(visit: Visit) -> Result:
    return Result(_with_dim(visit.inputs[0], visit.axis("AXIS"), 1))


@cache
def _like_input(index: int) -> Rule:
    return lambda visit: Result(visit.inputs[index])


def _matmul(visit: Visit) -> Result | None:
    left, right = visit.input_in("L0A"), visit.input_in("L0B")
    return Result((left[0], right[1])) if left and right else None


def _accumulate(visit: Visit) -> Result | None:
    accumulator = visit.input_in("L0C")
    return Result(accumulator) if accumulator else None


def _load_l0(visit: Visit) -> Result | None:
    if "l1_to_l0_offset" in visit.node.attributes:
        return None  # The JSON drops this attribute's value.
    return Result(visit.inputs[0][::-1] if visit.node.type.endswith("t") else visit.inputs[0])


def _gather(visit: Visit) -> Result:
    table, axis = visit.inputs[0], visit.axis("axis")
    return Result(table[:axis] + visit.inputs[1] + table[axis + 1 :])


def _transpose(visit: Visit) -> Result:
    axes = visit.node.attributes["shape"]
    if not isinstance(axes, list) or not all(type(axis) is int for axis in axes):
        raise ValueError("shape")
    shape, (first, second) = visit.inputs[0], axes[:2]
    swapped = _with_dim(_with_dim(shape, first, shape[second]), second, shape[first])
    if visit.node.type != "TRANSPOSE_MOVEOUT" or visit.current is None:
        return Result(swapped)
    offsets = copy_of(visit.node.operands, visit.decoder).offsets
    return Result(tuple(_merged_dim(*dims) for dims in _placed(visit, swapped, offsets)))


def _take_view(visit: Visit) -> Result:
    window = window_of(visit.node.operands, visit.decoder)
    if window.valid_shape:
        return Result(window.valid_shape, Source.RECORDED)
    lengths = visit.output.origin_shape or _static(visit.output)
    return Result(_view(visit.inputs[0], window.dynamic_offsets or window.offsets, lengths))


def _assemble(visit: Visit) -> Result:
    offsets = window_of(visit.node.operands, visit.decoder).offsets
    return Result(
        tuple(
            _merged_dim(current, size, offset) if offset else apply("max", current, size)
            for current, size, offset in _placed(visit, visit.inputs[0], offsets)
        )
    )


def _copy_in(visit: Visit) -> Result | None:
    if visit.current is not None:
        return None
    copy = copy_of(visit.node.operands, visit.decoder)
    if copy.valid_shape:
        return Result(copy.valid_shape, Source.RECORDED)
    if not visit.producers[0]:
        return Result(copy.tile_shape or _static(visit.output), Source.STATIC)
    return Result(_view(visit.inputs[0], copy.offsets, copy.tile_shape))


def _copy_out(visit: Visit) -> Result | None:
    if visit.current is not None and not visit.was_copied_out:
        return None
    placed = _placed(visit, visit.inputs[0], copy_of(visit.node.operands, visit.decoder).offsets)
    tiles = zip(_static(visit.node.inputs[0]), _static(visit.output), strict=True)
    return Result(
        tuple(
            apply("max", 0, apply("+", size, offset))
            if tile == whole
            else _merged_dim(current, size, offset)
            for (current, size, offset), (tile, whole) in zip(placed, tiles, strict=True)
        )
    )


def _reshape(visit: Visit) -> Result | None:
    if "validShape" in visit.node.attributes:
        return None  # The JSON drops this attribute's value.
    if visit.node.type == "RESHAPE":
        return Result(_static(visit.output), Source.STATIC)
    if visit.node.type == "VEC_DUP":
        return None
    before = visit.node.inputs[0].model_shape or ()
    dims = zip(visit.inputs[0], before, _static(visit.output), strict=True)
    return Result(tuple(after if static == 1 else valid for valid, static, after in dims))


def _sort(visit: Visit) -> Result:
    shape, axis = visit.inputs[0], visit.axis("axis")
    if visit.node.type == "BITSORT":
        length = apply("*", shape[axis], 2)
    else:
        length = apply("min", shape[axis], 16 * -(-visit.integer("kvalue") // 8))
    scratch = (length,) if len(shape) == 1 else (1, length)
    return Result(_with_dim(shape, axis, length), scratch_shape=scratch)


def _extract(visit: Visit) -> Result:
    return Result(_with_dim(visit.inputs[0], -1, visit.integer("kvalue")))


def _bits(tensor: Tensor) -> int:
    bits = element_bits(tensor.dtype or "")
    if not bits:
        raise ValueError("unknown type")
    return bits


def _fill_block(visit: Visit) -> Result:
    return Result(_with_dim(visit.inputs[0], -1, _BLOCK_BITS // _bits(visit.node.inputs[0])))


def _view_type(visit: Visit) -> Result:
    bits = apply("*", visit.inputs[0][-1], _bits(visit.node.inputs[0]))
    return Result(_with_dim(visit.inputs[0], -1, apply("/", bits, _bits(visit.output))))


def _one_hot(visit: Visit) -> Result:
    return Result((*visit.inputs[0], visit.integer("numClasses")))


_OPCODES: dict[str, Rule] = {
    "ADD SUB MUL DIV MAXIMUM MINIMUM ADDS SUBS MULS DIVS MAXS MINS": _elementwise,
    "EXP SQRT RSQRT ABS CAST CMP CMPS POW NEG LN Log1p RECIPROCAL RELU LReLU": _elementwise,
    "CEIL FLOOR ROUND TRUNC SIGN MOD REM CUM_SUM REGISTER_COPY": _elementwise,
    "ADD_BRC SUB_BRC MUL_BRC DIV_BRC MAX_BRC": _broadcast,
    "ROWSUM_SINGLE ROWMAX_SINGLE ROWMIN_SINGLE ROWPROD_SINGLE": _reduce,
    "PAIRSUM PAIRMAX PAIRMIN PAIRPROD UB_COPY_L1 L0C_COPY_UB": _like_input(0),
    "SCATTER SCATTER_ELEMENT INDEX_ADD INDEX_PUT": _like_input(0),
    "GATHER_ELEMENT": _like_input(1),
    "INDEX_OUTCAST": _like_input(2),
    "A_MUL_B A_MUL_Bt At_MUL_B At_MUL_Bt": _matmul,
    "A_MULACC_B A_MULACC_Bt": _accumulate,
    "L1_TO_L0A L1_TO_L0B L1_TO_L0At L1_TO_L0Bt": _load_l0,
    "GATHER GATHER_FROM_UB": _gather,
    "TRANSPOSE_VNCHWCONV TRANSPOSE_MOVEIN TRANSPOSE_MOVEOUT": _transpose,
    "VIEW": _take_view,
    "ASSEMBLE": _assemble,
    "COPY_IN": _copy_in,
    "COPY_OUT": _copy_out,
    "EXPAND RESHAPE VEC_DUP": _reshape,
    "BITSORT MRGSORT": _sort,
    "EXTRACT": _extract,
    "BRCB": _fill_block,
    "VIEW_TYPE": _view_type,
    "ONEHOT": _one_hot,
}
_RULES = {opcode: rule for opcodes, rule in _OPCODES.items() for opcode in opcodes.split()}
_WORDS: dict[Rule | None, str] = {
    _elementwise: N_("Each axis takes the size of an input that is not broadcast along it."),
    _broadcast: N_("The first input's shape, with the second's size where the first has 1."),
    _reduce: N_("The input's shape, with the reduced axis set to 1."),
    _like_input(0): N_("The shape of input 0."),
    _like_input(1): N_("The shape of input 1."),
    _like_input(2): N_("The shape of input 2."),
    _matmul: N_("The rows of the input in L0A, by the columns of the input in L0B."),
    _accumulate: N_("The shape of the accumulator in L0C."),
    _load_l0: N_("The input's shape, reversed if the load transposes."),
    _gather: N_("The table's shape, with the gathered axis replaced by the shape of the indices."),
    _transpose: N_("The input's shape, with two axes swapped."),
    _take_view: N_("The part of the window that lies inside the input."),
    _assemble: N_("As far as any tile reaches from its offset. An empty tile adds nothing."),
    _copy_in: N_("The part of the tile that lies inside the input."),
    _copy_out: N_("As far as any copied tile reaches from its offset."),
    _reshape: N_("The input's shape, with the output's static size on each expanded axis."),
    _sort: N_("The input's shape, with the sorted axis doubled for indices, or capped by k."),
    _extract: N_("The input's shape, with the last axis set to k."),
    _fill_block: N_("The input's shape, with the last axis set to one block of 32 bytes."),
    _view_type: N_("The input's shape, with the last axis scaled to keep its bytes."),
    _one_hot: N_("The input's shape, with an axis for the classes."),
}
