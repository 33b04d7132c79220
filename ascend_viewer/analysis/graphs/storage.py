"""How a tensor's origin shape becomes its storage shape, and a node's tensors by index."""

import math
from collections.abc import Callable
from typing import NamedTuple

from ascend_viewer.model.graph import (
    DYNAMIC,
    UNKNOWN_RANK,
    UNUSED_FORMAT,
    Node,
    StaticShape,
    Tensor,
)
from ascend_viewer.model.tensors import element_bits

_CUBE = 16
_C04 = 4
_PLAIN_FORMATS = ("NCHW", "NHWC", "HWCN", "NCDHW", "NDHWC", "DHWCN")
_SHORT_AXES = {
    "NCHW": ("C", "CH", "CHW"),
    "NHWC": ("C", "HW", "HWC"),
}
_BLOCKED_FORMATS = ("NC1HWC0", "NDC1HWC0", "FRACTAL_Z", "FRACTAL_Z_C04", "FRACTAL_NZ")


class Slot(NamedTuple):
    """One of a node's tensors, as a kernel is handed it at run time."""

    file_index: int
    """Unused optional inputs take no slot, so this can be ahead of the slot's own index."""
    tensor: Tensor


def input_slots(node: Node) -> list[Slot]:
    slots = (Slot(index, tensor) for index, tensor in enumerate(node.inputs))
    return [slot for slot in slots if slot.tensor.storage_format != UNUSED_FORMAT]


def output_slots(node: Node) -> list[Slot]:
    return [Slot(index, tensor) for index, tensor in enumerate(node.outputs)]


def slot_at(slots: list[Slot], index: int) -> Slot | None:
    """Indices are unsigned at run time: a negative one is out of range, and does not wrap."""
    return slots[index] if 0 <= index < len(slots) else None


def padding(tensor: Tensor) -> float | None:
    """Stored elements for each element of the origin shape."""
    origin, storage = tensor.origin_shape, tensor.storage_shape
    if origin is None or storage is None or min(origin + storage, default=1) <= 0:
        return None
    try:
        return math.prod(storage) / math.prod(origin)
    except OverflowError:
        return None


def expected_storage(tensor: Tensor, groups: int = 1) -> StaticShape | None:
    """What the format's rule makes of the origin shape; None where there is no rule.

    `groups` is the operation's; a count in the tensor's own format overrides it.
    """
    origin, stored_as = tensor.origin_shape, tensor.storage_format or ""
    if origin is None or tensor.origin_format == "ALL":
        return None
    if origin in ((), UNKNOWN_RANK) or stored_as in ("ND", tensor.origin_format):
        return origin
    if min(origin) < DYNAMIC:
        return None
    c0 = _block_size(tensor)
    if stored_as == "FRACTAL_NZ":
        *batch, rows, columns = origin if len(origin) > 1 else (*origin, 1)
        return (*batch, _blocks(columns, c0), _blocks(rows, _CUBE), _CUBE, c0)
    is_nd = tensor.origin_format in (None, "ND")
    if is_nd and stored_as in _PLAIN_FORMATS:
        return origin
    if is_nd and stored_as == "FRACTAL_Z" and len(origin) == 2:
        return _blocks(origin[0], c0), _blocks(origin[1], _CUBE), _CUBE, c0
    axes = _named_axes(origin, "NCHW" if is_nd else tensor.origin_format or "", tensor.short_axes)
    groups = (tensor.packed_format >> 8) & 0xFFFF or groups
    return _from_named_axes(axes, stored_as, c0, groups) if axes else None


def follows_rule(tensor: Tensor, expected: StaticShape) -> bool:
    """A short shape in a plain format may be stored as it is, or padded with ones."""
    storage = tensor.storage_shape or ()
    if tensor.storage_format not in _PLAIN_FORMATS:
        return storage == expected
    return [size for size in storage if size != 1] == [size for size in expected if size != 1]


def _block_size(tensor: Tensor) -> int:
    """Returns C0: as stored, else as the format's number says, else by the data type."""
    if tensor.storage_format in _BLOCKED_FORMATS and (tensor.storage_shape or (0,))[-1] > 0:
        return (tensor.storage_shape or ())[-1]
    if exponent := (tensor.packed_format >> 24) & 0xF:
        return 1 << (exponent - 1)
    bits = element_bits(tensor.dtype) or 16
    return 256 // bits if bits <= 8 and tensor.dtype != "BOOL" else _CUBE


def _named_axes(origin: StaticShape, letters: str, short_axes: str) -> dict[str, int] | None:
    if letters not in _PLAIN_FORMATS:
        return None
    if len(origin) < len(letters):
        defaults = _SHORT_AXES.get(letters, ("C",))
        default = defaults[len(origin) - 1] if len(origin) <= len(defaults) else ""
        letters = short_axes[: len(origin)] if len(short_axes) >= len(origin) else default
    if len(letters) != len(origin):
        return None
    return dict.fromkeys("NCDHW", 1) | dict(zip(letters, origin, strict=True))


def _from_named_axes(
    axes: dict[str, int], stored_as: str, c0: int, groups: int
) -> StaticShape | None:
    n, c, d, h, w = (axes[letter] for letter in "NCDHW")
    if stored_as in _PLAIN_FORMATS:
        return tuple(axes[letter] for letter in stored_as)
    if stored_as == "FRACTAL_Z" and groups > 1:
        return _grouped_fractal(n, c, _product(h, w), c0, groups)
    rules: dict[str, Callable[[], StaticShape]] = {
        "NC1HWC0": lambda: (n, _blocks(c, c0), h, w, c0),
        "NC1HWC0_C04": lambda: (n, _blocks(c, _C04), h, w, _C04),
        "NDC1HWC0": lambda: (n, d, _blocks(c, c0), h, w, c0),
        "FRACTAL_Z": lambda: (_product(_blocks(c, c0), h, w), _blocks(n, _CUBE), _CUBE, c0),
        "FRACTAL_Z_C04": lambda: (_blocks(_product(_C04, h, w), c0), _blocks(n, _CUBE), _CUBE, c0),
    }
    return rules[stored_as]() if stored_as in rules else None


def _grouped_fractal(n: int, c: int, area: int, c0: int, groups: int) -> StaticShape:
    """As many groups share a block as it takes to fill it in both directions."""
    if DYNAMIC in (n, c):
        return DYNAMIC, DYNAMIC, _CUBE, c0
    n //= groups
    sharing = min(math.lcm(c0 // math.gcd(c, c0), _CUBE // math.gcd(n, _CUBE)), groups)
    leading = _product(_blocks(groups, sharing), _blocks(c * sharing, c0), area)
    return leading, _blocks(n * sharing, _CUBE), _CUBE, c0


def _blocks(size: int, block: int) -> int:
    return DYNAMIC if size == DYNAMIC else -(-size // block)


def _product(*sizes: int) -> int:
    return DYNAMIC if DYNAMIC in sizes else math.prod(sizes)
