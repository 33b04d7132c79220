"""Symbolic sizes as a person would write them.

The compiler nests a `view` for every tiling and a `max` for every assembled tile. Nearly all of
these are functions of one quantity, such as `n - 32*i`, and linear piece by piece. Those pieces are
worked out exactly, and where they amount to `clamp(n - 32*i - 16, 0, 16)`, that is written instead.
"""

import math
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ascend_viewer.analysis.graphs.dims import Dim, Shape, UnreadableSize, apply, operation_of

_CACHED = 1 << 14
_MOST_PIECES = 128


class _Line(NamedTuple):
    """`slope * x + intercept`, for whole numbers from `start` up to the next line's start."""

    start: float
    slope: int
    intercept: int


_Pieces = tuple[_Line, ...]
_IDENTITY = (_Line(-math.inf, 1, 0),)


class _Size(NamedTuple):
    written: Dim
    variable: Dim | None
    """The quantity that `pieces` are a function of; None for a number."""
    pieces: _Pieces


def simplified(shape: Shape) -> Shape:
    """Returns a simpler shape that has the same value as long as no tensor's size is negative."""
    return tuple(dim if type(dim) is int else _written(dim) for dim in shape)


def ceiling_of(dim: Dim) -> int | None:
    """The number that a simplified size cannot exceed, if it names one."""
    is_capped = operation_of(dim) in ("clamp", "min") and dim.args[-1].is_Integer
    return int(dim.args[-1]) if is_capped else None


def _written(dim: Dim) -> Dim:
    try:
        return _size(dim).written
    except UnreadableSize:
        return dim


@lru_cache(_CACHED)
def _size(dim: Dim) -> _Size:
    if type(dim) is int or dim.is_Integer or dim.is_Symbol:
        return _as_variable(int(dim) if type(dim) is int or dim.is_Integer else dim)
    operation, operands = operation_of(dim), [_size(part) for part in dim.args]
    rebuilt = apply(operation, *(operand.written for operand in operands))
    variables = {operand.variable for operand in operands} - {None}
    is_plain = operation in ("+", "*") and all(len(one.pieces) == 1 for one in operands)
    if operation == "view" and len(variables) > 1 and operands[2].variable is None:
        left = apply("-", dim.args[0], dim.args[1])
        return _size(apply("max", apply("min", left, operands[2].written), 0))
    if len(variables) != 1 or is_plain:
        return _as_variable(rebuilt)
    pieces = _applied(operation, [operand.pieces for operand in operands])
    if pieces is None:
        return _as_variable(rebuilt)
    variable = variables.pop()
    return _as_clamp(variable, pieces) or _Size(rebuilt, variable, pieces)


def _as_variable(dim: Dim) -> _Size:
    if type(dim) is int:
        return _Size(dim, None, _constant(dim))
    offset, variable = dim.as_coeff_Add()
    return _Size(dim, variable, (_Line(-math.inf, 1, int(offset)),))


def _as_clamp(variable: Dim, pieces: _Pieces) -> _Size | None:
    first, last = pieces[0], pieces[-1]
    low, high = (None if line.slope else line.intercept for line in (first, last))
    if len(pieces) == 1 and low is not None:
        return _as_variable(low)
    # A ramp of a few steps may have no rising piece; it then ends where the last piece starts.
    rising = (line.intercept for line in pieces if line.slope == 1)
    offset = next(rising, last.intercept - int(last.start) if len(pieces) > 1 else 0)
    ramp: _Pieces = (_Line(-math.inf, 1, offset),)
    for operation, limit in (("min", high), ("max", low)):
        ramp = ramp if limit is None else _extreme(operation, ramp, _constant(limit))
    if not _are_equal(pieces, ramp):
        return None
    written = apply("+", variable, offset)
    if low is not None and low <= offset and variable.is_Symbol and ".shape[" in variable.name:
        low = None
    if low is not None and high is not None:
        written = apply("clamp", written, low, high)
    elif low is not None or high is not None:
        written = apply("max", written, low) if high is None else apply("min", written, high)
    return _Size(written, variable, ramp)


def _applied(operation: str, operands: list[_Pieces]) -> _Pieces | None:
    """Applies an operation to piecewise linear functions. None if the result is not one too."""
    if operation == "view":
        size, offset, length = operands
        inside = _extreme("min", _sum(size, offset, -1), length)
        return _extreme("max", inside, _constant(0))
    if operation == "!=":
        return _nonzero(_sum(operands[0], operands[1], -1))
    if operation not in ("+", "*", "min", "max"):
        return None
    result: _Pieces | None = operands[0]
    for operand in operands[1:]:
        if result is None or len(result) + len(operand) > _MOST_PIECES:
            return None
        if operation == "*":
            result = _product(result, operand)
        else:
            result = (
                _sum(result, operand) if operation == "+" else _extreme(operation, result, operand)
            )
    return result


def _constant(value: int) -> _Pieces:
    return (_Line(-math.inf, 0, value),)


def _stretches(left: _Pieces, right: _Pieces) -> Iterator[tuple[float, float, _Line, _Line]]:
    """Each start and end between which both functions are one line, and those lines."""
    starts = sorted({line.start for line in left + right})
    for start, end in zip(starts, [*starts[1:], math.inf], strict=True):
        one, other = (f[bisect_right(f, start, key=lambda x: x.start) - 1] for f in (left, right))
        yield start, end, one, other


def _joined(lines: list[_Line]) -> _Pieces:
    return tuple(line for at, line in enumerate(lines) if not at or lines[at - 1][1:] != line[1:])


def _sum(left: _Pieces, right: _Pieces, sign: int = 1) -> _Pieces:
    return _joined(
        [
            _Line(start, a.slope + sign * b.slope, a.intercept + sign * b.intercept)
            for start, _end, a, b in _stretches(left, right)
        ]
    )


def _product(left: _Pieces, right: _Pieces) -> _Pieces | None:
    lines = []
    for start, end, a, b in _stretches(left, right):
        if end - start == 1:
            value = math.prod(line.slope * int(start) + line.intercept for line in (a, b))
            lines.append(_Line(start, 0, value))
            continue
        if a.slope and b.slope:
            return None
        slope = a.slope * b.intercept + b.slope * a.intercept
        lines.append(_Line(start, slope, a.intercept * b.intercept))
    return _joined(lines)


def _extreme(operation: str, left: _Pieces, right: _Pieces) -> _Pieces:
    lines = []
    for start, end, a, b in _stretches(left, right):
        flatter, steeper = sorted((a[1:], b[1:]))
        if flatter[0] == steeper[0]:
            lines.append(_Line(start, *(steeper if operation == "max" else flatter)))
            continue
        overtakes = -((steeper[1] - flatter[1]) // (steeper[0] - flatter[0]))
        before, after = (flatter, steeper) if operation == "max" else (steeper, flatter)
        if start < overtakes:
            lines.append(_Line(start, *before))
        if overtakes < end:
            lines.append(_Line(max(start, overtakes), *after))
    return _joined(lines)


def _nonzero(pieces: _Pieces) -> _Pieces:
    lines = []
    for start, end, (_start, slope, intercept), _same in _stretches(pieces, pieces):
        root = -intercept // slope if slope and not intercept % slope else None
        if root is None or not start <= root < end:
            lines.append(_Line(start, 0, int(bool(slope or intercept))))
        else:
            around = (_Line(start, 0, 1), _Line(root, 0, 0), _Line(root + 1, 0, 1))
            lines += around[start == root : 3 if root + 1 < end else 2]
    return _joined(lines)


def _are_equal(left: _Pieces, right: _Pieces) -> bool:
    return _nonzero(_sum(left, right, -1)) == _constant(0)
