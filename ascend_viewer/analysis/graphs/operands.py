"""The offsets and shapes that PyPTO's views, assemblies and copies keep in one flat array."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from ascend_viewer.analysis.graphs.dims import Shape, symbol
from ascend_viewer.analysis.graphs.expressions import Decoder
from ascend_viewer.model.graph import code_of

_EXPRESSION = 1


class Window(NamedTuple):
    """The operands of a view or an assembly. Any group may be empty."""

    offsets: Shape
    dynamic_offsets: Shape
    valid_shape: Shape


class Copy(NamedTuple):
    offsets: Shape
    tile_shape: Shape
    raw_shape: Shape
    valid_shape: Shape


def window_of(operands: list[Any], decoder: Decoder) -> Window:
    slots = iter(operands[1:])
    offsets = tuple(map(_integer, _take(slots, _count(slots))))
    dynamic_offsets, valid_shape = (
        decoder.shape(tuple(map(code_of, _take(slots, _count(slots))))) for _group in range(2)
    )
    return Window(offsets, dynamic_offsets, valid_shape)


def copy_of(operands: list[Any], decoder: Decoder) -> Copy:
    slots = iter(operands[2:])
    rank = _count(slots)
    offsets, tile_shape, raw_shape = (_immediates(slots, rank, decoder) for _group in range(3))
    return Copy(offsets, tile_shape, raw_shape, _immediates(slots, _count(slots), decoder))


def _immediates(slots: Iterator[Any], count: int, decoder: Decoder) -> Shape:
    """Reads `count` sizes. Each takes two slots, for an expression or a parameter's index."""
    pairs = _take(slots, 2 * count)
    return tuple(
        decoder.dim(code_of(value)) if kind == _EXPRESSION else symbol(f"param[{_integer(value)}]")
        for kind, value in zip(pairs[::2], pairs[1::2], strict=True)
    )


def _count(slots: Iterator[Any]) -> int:
    """Reads a count, or 0 if the array has ended, as it does early in older releases."""
    return _integer(next(slots, 0))


def _take(slots: Iterator[Any], count: int) -> list[Any]:
    taken = list(islice(slots, count))
    if len(taken) < count:
        raise ValueError("the array ends early")
    return taken


def _integer(slot: Any) -> int:
    if type(slot) is not int:
        raise ValueError("an integer was expected")
    return slot
