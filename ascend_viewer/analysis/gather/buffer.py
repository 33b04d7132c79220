"""The size of the buffer: formula V1 for the 910B and 910_93, V2 for the 950."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple

from ascend_viewer.analysis.gather.call import Gather
from ascend_viewer.analysis.gather.sizes import (
    MAX_SIZE,
    Arithmetic,
    Size,
    Sizes,
    Span,
    expression_of,
    span_of,
    symbols_in,
)
from ascend_viewer.analysis.kernels.chips import Chip
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.tensors import element_bits

Formula = Literal["V1", "V2"]
Bytes = int | str
"""A number, or an expression of symbols."""

FLOOR_BYTES = 80 * 1024
CEILING_BYTES = 133 * 1024
NO_COPY_BYTES = 32
"""V2's size where the kernel keeps no copy of the table."""

_FORMULAS: dict[int | None, Formula] = {2201: "V1", 3510: "V2", 5102: "V2"}
_BYTES_PER_INDEX = {4: 4, 8: 12}
"""V1's k by the index's width: 8-byte indices are kept beside a 4-byte copy."""
_ALIGNMENT = 32

_LONGEST_VECTOR_TABLE = 30_000
_LARGEST_ROW_TABLE = 20_000
_FEWEST_ROW_INDICES = 750
_MARGIN_BYTES = 1024
_SMALLEST_USED_COPY = 8192

_DIRECT = N_("The kernel reads straight from device memory, with no copy of the table.")


class _Fit(NamedTuple):
    """V2's constants for a table of one dimension."""

    indices_per_byte: int
    threshold: int
    table_share: Fraction
    addend: int


_FITS = {4: _Fit(27, 24_576, Fraction(9, 10), 24_576), 8: _Fit(6, 44_237, Fraction(8, 10), 45_056)}


class NoEstimate(UsageError):
    """The formula is undefined for these operands, or they are not known."""


@dataclass(frozen=True)
class Buffer:
    """The temporary buffer that each core holds during one call. Texts are marked with `N_`."""

    formula: Formula
    need: Bytes
    size: Bytes
    bound: Literal["floor", "ceiling"] | None = None
    table_term: Bytes | None = None
    index_term: Bytes | None = None
    path: str | None = None
    """How the kernel is likely to gather; it may be given a larger, shared buffer."""
    remark: str | None = None


def formula_for(chip: Chip) -> Formula | None:
    return _FORMULAS.get(chip.architecture)


def buffer_for(gather: Gather, formula: Formula) -> Buffer | None:
    """Returns the buffer, or None with fewer than two inputs. Raises `NoEstimate`."""
    if gather.input_count < 2:
        return None
    return _v1(gather) if formula == "V1" else _v2(gather)


def tile_length(gather: Gather) -> Size:
    """Returns the formula's L: the user's choice, or else the output's last dimension.

    The compiler takes it after tiling, which neither a profile nor a graph shows.
    """
    if gather.tile_length is not None:
        return gather.tile_length
    if gather.output == ():
        raise NoEstimate(_("The output is a scalar, for which the formula is undefined."))
    return _known(gather.output)[-1]


def possible_tiles(gather: Gather) -> Span:
    """Returns the range of L: the user's choice, or else from 1 to all of one output row."""
    default = span_of(tile_length(gather), gather.spans)
    if gather.tile_length is not None:
        return default
    whole = gather.indices if gather.is_along_last_axis else None
    count: Size = 1
    for size in whole or ():
        count = Arithmetic("*", count, size)
    ends = span_of(count, gather.spans).greatest, default.greatest
    return Span(1, None if None in ends else max(end or 1 for end in ends))


def v1_need(gather: Gather) -> Size:
    """The bytes of one row of the table and of one tile of indices."""
    table, indices = _v1_terms(gather)
    return Arithmetic("+", table, indices)


def clamped(need_bytes: int) -> int:
    return min(CEILING_BYTES, max(FLOOR_BYTES, need_bytes))


def _v1_terms(gather: Gather) -> tuple[Size, Size]:
    row, length = _table(gather)[-1], tile_length(gather)
    for size in (row, length):
        least, greatest = span_of(size, gather.spans)
        if least > MAX_SIZE or (greatest or 0) < 0:
            raise NoEstimate(_("A size is negative or above the limit of 2^48."))
    per_index = _BYTES_PER_INDEX.get(_width(gather.index_type))
    table = Arithmetic("*", row, _width(gather.table_type))
    return table, Arithmetic("*", length, per_index) if per_index else 0


def _v1(gather: Gather) -> Buffer:
    (table, indices), need = _v1_terms(gather), v1_need(gather)
    least, greatest = span_of(need, gather.spans)
    bound: Literal["floor", "ceiling"] | None = None
    size = need_bytes = _settled(need, gather)
    if greatest is not None and greatest < FLOOR_BYTES:
        bound, size = "floor", FLOOR_BYTES
    elif least > CEILING_BYTES:
        bound, size = "ceiling", CEILING_BYTES
    elif isinstance(size, str):
        size = _clamped_formula(need, gather)
    table_bytes, length = _settled(table, gather), span_of(tile_length(gather), gather.spans).value
    dropped = N_("The indices are neither 4 nor 8 bytes wide, so the formula leaves them out.")
    return Buffer(
        "V1",
        need_bytes,
        size,
        bound,
        table_term=table_bytes,
        index_term=_settled(indices, gather),
        path=_v1_path(gather, size, table_bytes, length, _width(gather.index_type)),
        remark=None if indices else dropped,
    )


def _v1_path(
    gather: Gather, size: Bytes, table: Bytes, length: int | None, width: int
) -> str | None:
    if gather.is_along_last_axis is False:
        return N_("Whole rows are copied directly; the buffer is reserved but not used.")
    if not (isinstance(size, int) and isinstance(table, int) and isinstance(length, int)):
        return None
    if gather.is_along_last_axis is None or width not in _BYTES_PER_INDEX:
        return None
    if size < length * width:
        return N_("Slowest: table and indices are read one by one from device memory.")
    converted = (_BYTES_PER_INDEX[width] - width) * length
    if size < _aligned(table) + _aligned(length * width) + converted:
        return N_("Slower: the indices fit in the buffer, but the table is read one by one.")
    return N_("Fast: table and indices both fit in the buffer.")


def _v2(gather: Gather) -> Buffer:
    table, indices = _table(gather), _known(gather.indices)
    element, width = _width(gather.table_type), _width(gather.index_type)
    numbers = [span_of(size, {}).least for size in table + indices]
    if symbols_in(table + indices):
        return _v2_buffer(NO_COPY_BYTES, N_("A size is symbolic, so no copy of the table is kept."))
    elements, index_count = math.prod(numbers[: len(table)]), math.prod(numbers[len(table) :])
    if len(table) == 1 and elements <= _LONGEST_VECTOR_TABLE:
        if width not in _FITS:
            raise NoEstimate(_("This chip's rule needs indices that are 4 or 8 bytes wide."))
        return _v2_vector(elements * element, index_count, _FITS[width])
    if elements <= _LARGEST_ROW_TABLE and index_count >= _FEWEST_ROW_INDICES:
        if gather.is_along_last_axis is None:
            raise NoEstimate(_("The size depends on the axis, which is not known."))
        if not gather.is_along_last_axis:
            remark = N_("The table is small and has many rows gathered, so all of it is kept.")
            return _v2_buffer(elements * element, remark, elements * element)
    return _v2_buffer(NO_COPY_BYTES, N_("No rule keeps a copy of this table."))


def _v2_vector(table_bytes: int, index_count: int, fit: _Fit) -> Buffer:
    index_bytes = Fraction(index_count, fit.indices_per_byte)
    if table_bytes + index_bytes <= fit.threshold:
        remark = N_("The buffer holds the table, room for the indices, and 1,024 bytes more.")
        size = math.ceil(table_bytes + index_bytes + _MARGIN_BYTES)
        return _v2_buffer(size, remark, table_bytes, math.ceil(index_bytes))
    reserved = fit.table_share * table_bytes + fit.addend
    if reserved < table_bytes + _MARGIN_BYTES:
        return _v2_buffer(NO_COPY_BYTES, N_("The table would not fit, so no copy of it is kept."))
    remark = N_("The buffer holds the table, and its size depends only on the table's size.")
    return _v2_buffer(math.ceil(reserved), remark, table_bytes)


def _v2_buffer(
    size: int, remark: str, table_term: int | None = None, index_term: int | None = None
) -> Buffer:
    path = (
        N_("The kernel reads from a copy of the table in the buffer.")
        if size > _SMALLEST_USED_COPY
        else _DIRECT
    )
    return Buffer("V2", size, size, None, table_term, index_term, path, remark)


def _known(sizes: Sizes | None) -> Sizes:
    if sizes is None:
        raise NoEstimate(_("Its shapes are not recorded."))
    if any(isinstance(size, int) and not 0 <= size <= MAX_SIZE for size in sizes):
        raise NoEstimate(_("A size is negative or above the limit of 2^48."))
    return sizes


def _table(gather: Gather) -> Sizes:
    if gather.table == ():
        raise NoEstimate(_("The table is a scalar, for which the formula is undefined."))
    return _known(gather.table)


def _width(type_name: str | None) -> int:
    bits = element_bits(type_name)
    if bits is None:
        raise NoEstimate(_("The size of its elements is not known."))
    if bits % 8:
        message = _("{type} is narrower than a byte, for which the formula is undefined.")
        raise NoEstimate(message.format(type=type_name))
    return bits // 8


def _aligned(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT


def _settled(size: Size, gather: Gather) -> Bytes:
    value = span_of(size, gather.spans).value
    return str(expression_of(size, gather.spans)) if value is None else value


def _clamped_formula(need: Size, gather: Gather) -> str:
    formula = expression_of(need, gather.spans)
    return f"Min({CEILING_BYTES}, Max({FLOOR_BYTES}, {formula}))"
