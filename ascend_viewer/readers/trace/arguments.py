"""The few arguments that become columns. All of them also stay as text."""

from collections.abc import Mapping
from functools import cache
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import UNKNOWN, Frame, Values, take_or_unknown
from ascend_viewer.columns.growing import GrowingFrame
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.trace.cells import UNDECODABLE, numbering

_BLOCK_ROWS = 4096
_encode = msgspec.json.Encoder().encode


def decode_columns(arguments: Text, keys: Mapping[str, type]) -> Frame:
    """A column per key, `int`, `float`, `str` or `list`, which stays JSON text.

    A cell is unknown where its row has no such value.
    """
    present = arguments.known
    codes = arguments.codes[present]
    decoder = _decoder(tuple(keys))
    blocks = GrowingFrame()
    for first in range(0, max(len(codes), 1), _BLOCK_ROWS):
        block = arguments.values.take(arrow.to_arrow(codes[first : first + _BLOCK_ROWS]))
        rows = _decode(block, decoder)
        columns = (list(map(attrgetter(f"field{i}"), rows)) for i in range(len(keys)))
        typed = map(_column, columns, keys.values())
        blocks.append(Frame(dict(zip(keys, typed, strict=True))))
    decoded = blocks.finished()
    if present.all():
        return decoded
    positions = np.where(present, np.cumsum(present) - 1, -1)
    return Frame({key: take_or_unknown(decoded[key], positions) for key in keys})


@cache
def _decoder(keys: tuple[str, ...]) -> msgspec.json.Decoder:
    names = {f"field{i}": key for i, key in enumerate(keys)}
    fields = [(name, Any, None) for name in names]
    row = msgspec.defstruct("Arguments", fields, rename=names, gc=False)
    return msgspec.json.Decoder(row)


def _decode(block: pa.Array, decoder: msgspec.json.Decoder) -> list[Any]:
    try:
        return decoder.decode_lines(block.buffers()[2] or b"")
    except UNDECODABLE:
        return [_decode_one(text, decoder) for text in block.to_pylist()]


def _decode_one(text: str, decoder: msgspec.json.Decoder) -> Any:
    try:
        return decoder.decode(text)
    except UNDECODABLE:
        return decoder.decode("{}")


def _column(cells: list[Any], kind: type) -> Values:
    if kind is list:
        return _text([_encode(c).decode() if isinstance(c, list) else None for c in cells])
    if kind is str:
        try:
            return _text(cells)
        except TypeError:
            return _text([cell if isinstance(cell, str) else None for cell in cells])
    if kind is float:
        return np.array(
            [cell if isinstance(cell, int | float) else np.nan for cell in cells], float
        )
    try:
        return np.fromiter(cells, np.int64, len(cells))
    except (TypeError, ValueError, OverflowError):
        return np.fromiter(map(_integer, cells), np.int64, len(cells))


def _text(cells: list[Any]) -> Text:
    codes = numbering()
    coded = np.fromiter(map(codes.__getitem__, cells), np.int32, len(cells))
    return Text.coded(coded, [label if isinstance(label, str) else None for label in codes])


def _integer(cell: Any) -> int:
    if isinstance(cell, str) and cell.isdecimal() and len(cell) < 19:
        return int(cell)
    return int(cell) if isinstance(cell, int | float) and abs(cell) < 2**63 else UNKNOWN
