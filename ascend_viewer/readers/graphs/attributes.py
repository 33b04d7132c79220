"""GE's attribute messages as plain values: numbers, flags, text, and lists and dicts of them."""

from collections.abc import Callable
from typing import Any

from ascend_viewer.readers.graphs.fields import (
    Message,
    as_text,
    binary,
    child,
    every,
    integer,
    integers,
    text,
)
from ascend_viewer.readers.raw.format.enums import DATA_TYPES

_DTYPE_NUMBERS = dict(
    enumerate(
        (
            *("FLOAT", "FLOAT16", "INT8", "UINT8", "INT16", "UINT16", "INT32", "INT64", "UINT32"),
            *("UINT64", "BOOL", "DOUBLE", "STRING", "DUAL_SUB_INT8", "DUAL_SUB_UINT8", "COMPLEX64"),
            *("COMPLEX128", "QINT8", "QINT16", "QINT32", "QUINT8", "QUINT16", "RESOURCE"),
            *("STRING_REF", "DUAL", "VARIANT", "BF16", "INT4", "UINT1", "INT2", "UINT2"),
            *("COMPLEX32", "HIFLOAT8", "FLOAT8_E5M2", "FLOAT8_E4M3FN", "FLOAT8_E8M0"),
            *("FLOAT6_E3M2", "FLOAT6_E2M3", "FLOAT4_E2M1", "FLOAT4_E1M2", "HIFLOAT4"),
        ),
        start=1,
    )
)
_INTEGER_BYTES = {"INT32": 4, "INT64": 8}
_MOST_CONSTANT_VALUES = 16
_MOST_NESTED = 8
_BINARY = "<binary>"


def attribute_messages(message: Message) -> dict[str, Message]:
    return {text(entry, "key"): child(entry, "value") for entry in every(message, "attr")}


def plain_attributes(message: Message, depth: int = 0) -> dict[str, Any]:
    return {name: _plain(value, depth) for name, value in attribute_messages(message).items()}


def dtype_name(written: str) -> str | None:
    return None if written in ("", "DT_UNDEFINED") else written.removeprefix("DT_")


def dtype_of(descriptor: Message) -> str | None:
    return dtype_name(text(descriptor, "dtype")) or _DTYPE_NUMBERS.get(integer(descriptor, "dtype"))


def real_number(written: Any) -> float | None:
    """Parses a float to seven digits, which is all that a 32-bit attribute holds."""
    try:
        return float(f"{float(written):.7g}")
    except (TypeError, ValueError, OverflowError):
        return None


def _plain(value: Message, depth: int) -> Any:
    """Returns an attribute's plain value, or None if the message holds nothing that is known."""
    if "list" in value:
        return _items(child(value, "list"), depth)
    if "list_list_int" in value:
        rows = every(child(value, "list_list_int"), "list_list_i")
        return [list(integers(row, "list_i")) for row in rows]
    if "list_list_float" in value:
        rows = every(child(value, "list_list_float"), "list_list_f")
        return [list(map(real_number, every(row, "list_f", object))) for row in rows]
    items = _items(value, depth)
    return items[-1] if items else None


def _items(message: Message, depth: int) -> list[Any]:
    for field in message:
        if field in _CONVERTERS:
            kind, convert = _CONVERTERS[field]
            return list(map(convert, every(message, field, kind)))
        if field in ("func", "na") and depth < _MOST_NESTED:
            return [plain_attributes(group, depth + 1) for group in every(message, field)]
    return []


def _descriptor_text(descriptor: Message) -> str:
    dims = "×".join(map(str, integers(child(descriptor, "shape"), "dim")))
    return f"<{' '.join(filter(None, ('tensor', dtype_of(descriptor), dims)))}>"


def _constant(tensor: Message) -> int | list[int] | str:
    """Returns a constant's values if they are a few integers, and otherwise a description."""
    descriptor, data = child(tensor, "desc"), binary(tensor, "data")
    size = _INTEGER_BYTES.get(dtype_of(descriptor) or "")
    if not (size and data) or len(data) % size or len(data) > size * _MOST_CONSTANT_VALUES:
        return _descriptor_text(descriptor)
    starts = range(0, len(data), size)
    values = [int.from_bytes(data[at : at + size], "little", signed=True) for at in starts]
    return values[0] if len(values) == 1 else values


def _attribute_dtype(written: str | int) -> str | None:
    """Returns a type's name. Attributes number types as the profiler does, unlike descriptors."""
    return dtype_name(written if isinstance(written, str) else DATA_TYPES.get(written, ""))


_CONVERTERS: dict[str, tuple[Any, Callable[[Any], Any]]] = {
    "i": (int, lambda number: number if number.bit_length() <= 64 else None),
    "s": ((str, bytes), as_text),
    "b": (int, bool),
    "f": ((str, int, float), real_number),
    "dt": ((str, int), _attribute_dtype),
    "bt": (object, lambda _bytes: _BINARY),
    "t": (dict, _constant),
    "td": (dict, _descriptor_text),
    "g": (dict, lambda graph: f"<graph {text(graph, 'name')}>"),
}
"""By the field that holds the value: the types that it may have, and what to make of one."""
