"""The tensors of an operator, from the text of its shape, type and format cells."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest

_BITS_OF_TYPES = {
    1: "UINT1",
    2: "INT2 UINT2",
    4: "INT4 UINT4 FLOAT4_E2M1 FLOAT4_E1M2 HIFLOAT4 FP4_E2M1 FP4_E1M2 HF4",
    6: "FLOAT6_E3M2 FLOAT6_E2M3",
    8: "INT8 UINT8 BOOL QINT8 QUINT8 HIFLOAT8 FLOAT8_E5M2 FLOAT8_E4M3FN FLOAT8_E8M0 "
    "FP8 HF8 FP4_E2M1X2 FP4_E1M2X2",
    16: "FLOAT16 BF16 INT16 UINT16 QINT16 QUINT16",
    32: "FLOAT INT32 UINT32 QINT32 COMPLEX32",
    64: "DOUBLE INT64 UINT64 COMPLEX64",
    128: "COMPLEX128 INT128",
}
_BITS = {name: bits for bits, names in _BITS_OF_TYPES.items() for name in names.split()}
_SYNONYMS = {
    "FLOAT32": "FLOAT",
    "FP32": "FLOAT",
    "FP16": "FLOAT16",
    "HALF": "FLOAT16",
    "BFLOAT16": "BF16",
    "BFP16": "BF16",
    "HIF8": "HIFLOAT8",
    "FP8E4M3": "FLOAT8_E4M3FN",
    "FP8E5M2": "FLOAT8_E5M2",
    "FP8E8M0": "FLOAT8_E8M0",
    "42": "HIFLOAT4",  # the exporter has no name for it
    "FLOAT64": "DOUBLE",
    "FP64": "DOUBLE",
}
_UNSIGNED_MINUS_ONE = 2**32 - 1


def plain_type(name: str) -> str:
    """One spelling for `DT_BF16`, `bfloat16` and `BF16`, or for `FLOAT32_` and `FLOAT`."""
    name = name.strip().upper().removeprefix("DT_").rstrip("_")
    return _SYNONYMS.get(name, name)


def element_bits(type_name: str | None) -> int | None:
    return _BITS.get(plain_type(type_name or ""))


@dataclass(frozen=True)
class Tensor:
    shape: tuple[int, ...] | None
    """Empty for a scalar or an absent optional input; None if unreadable. -1 is a dynamic size."""
    data_type: str | None
    format: str | None

    @property
    def elements(self) -> int | None:
        if self.shape is None or any(size < 0 for size in self.shape):
            return None
        return math.prod(self.shape)

    @property
    def bytes(self) -> int | None:
        bits, elements = element_bits(self.data_type), self.elements
        return None if bits is None or elements is None else -(-elements * bits // 8)


@lru_cache(maxsize=65536)
def parse_tensors(shapes: str | None, types: str | None, formats: str | None) -> tuple[Tensor, ...]:
    """Parses an operator's inputs or its outputs. An empty slot keeps its position."""
    cells = ([] if text is None else text.split(";") for text in (shapes, types, formats))
    return tuple(
        Tensor(_parse_shape(shape), data_type or None, format_name or None)
        for shape, data_type, format_name in zip_longest(*cells)
    )


def _parse_shape(text: str | None) -> tuple[int, ...] | None:
    if text is None:
        return None
    try:
        sizes = [int(size) for size in text.split(",")] if text.strip() else []
    except ValueError:
        return None
    return tuple(-1 if size == _UNSIGNED_MINUS_ONE else size for size in sizes)
