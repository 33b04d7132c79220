"""The work that a user states for a kernel whose capture does not tell it."""

import math
import re
from typing import NamedTuple

import msgspec

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.tensors import element_bits

_LARGEST = 1e24
_LONGEST_TEXT = 500
_TIMES = r"[*x×]"
_AMOUNT = re.compile(r"(\d+\.?\d*(?:e[+-]?\d{1,2})?)\s*(?:([kmgt])(i)?)?(?:b|flops?)?")
_THOUSANDS = re.compile(r",(?=\d{3}(\D|$))")


class TypedWork(msgspec.Struct, frozen=True, omit_defaults=True):
    """As typed, for one execution. These fields are part of the workspace format."""

    flops: str = ""
    bytes: str = ""
    inputs: str = ""
    outputs: str = ""
    data_type: str = "FLOAT16"
    is_product: bool = False
    """The first two inputs are multiplied as matrices, into the first output."""


class StatedWork(NamedTuple):
    """NaN where nothing was typed."""

    flop: float
    bytes: float


def stated_work(typed: TypedWork) -> StatedWork:
    """Typed FLOPs and bytes outrank those of typed shapes. Raises `UsageError`."""
    inputs, outputs = _shapes(typed.inputs), _shapes(typed.outputs)
    flop = size = math.nan
    if inputs or outputs:
        elements = sum(map(math.prod, inputs + outputs))
        size = elements * (element_bits(typed.data_type) or math.nan) / 8
        flop = _product_flop(inputs, outputs) if typed.is_product else flop
    return StatedWork(
        _amount(typed.flops) if typed.flops else flop, _amount(typed.bytes) if typed.bytes else size
    )


def _amount(text: str) -> float:
    """`2.1e9`, `6 MiB`, `2.1G` or `2*1024*1024`."""
    amount = 1.0
    for factor in re.split(_TIMES, _THOUSANDS.sub("", text.lower())):
        if len(text) > _LONGEST_TEXT or not (found := _AMOUNT.fullmatch(factor.strip())):
            amount = 0
            break
        power = " kmgt".index(found[2] or " ")
        amount *= float(found[1]) * (1024 if found[3] else 1000) ** power
    if not 1 <= amount < _LARGEST:
        message = _("“{text}” is no amount. Write it like 2.1e9, 6 MiB or 2*1024*1024.")
        raise UsageError(message.format(text=text[:40]))
    return amount


def _shapes(text: str) -> list[tuple[int, ...]]:
    """`4x1024; 1024`, or with the profiler's commas."""
    tensors = [part.strip(' []()"') for part in text.lower().split(";")]
    sizes = [re.split(rf"\s*(?:{_TIMES}|,)\s*", tensor) for tensor in tensors if tensor]
    if len(text) <= _LONGEST_TEXT and all(size.isdecimal() for each in sizes for size in each):
        shapes = [tuple(map(int, each)) for each in sizes]
        if all(0 < math.prod(shape) < _LARGEST for shape in shapes):
            return shapes
    message = _("“{text}” is no list of shapes. Write it like 512x1024; 1024x256.")
    raise UsageError(message.format(text=text[:40]))


def _product_flop(inputs: list[tuple[int, ...]], outputs: list[tuple[int, ...]]) -> float:
    """Either input may be transposed."""
    if len(inputs) > 1 and outputs and min(map(len, (*inputs[:2], outputs[0]))) > 1:
        rows, columns = outputs[0][-2:]
        for own, depth in (inputs[0][-2:], inputs[0][:-3:-1]):
            if own == rows and sorted(inputs[1][-2:]) == sorted((depth, columns)):
                return 2.0 * math.prod(outputs[0]) * depth
    raise UsageError(_("A matrix product needs the inputs M×K and K×N, and the output M×N."))
