"""The FLOPs and bytes that a user typed, in place of the estimates."""

import math
import re
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ascend_viewer.analysis.kernels.catalog import Chip
from ascend_viewer.analysis.kernels.work import Basis
from ascend_viewer.columns.frame import Frame
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.tensors import element_bits
from ascend_viewer.model.typed_work import TypedWork, TypedWorks, work_key

_LARGEST = 1e24
_LONGEST_TEXT = 500
_TIMES = r"[*x×]"
_AMOUNT = re.compile(r"(\d+\.?\d*(?:e[+-]?\d{1,2})?)\s*(?:([kmgt])(i)?)?(?:b|flops?)?")
_THOUSANDS = re.compile(r",(?=\d{3}(\D|$))")


class StatedWork(NamedTuple):
    """The work that the user typed. A figure is NaN if nothing was typed for it."""

    flop: float
    bytes: float


def stated_work(typed: TypedWork) -> StatedWork:
    """Parses typed work, or raises `UsageError`. FLOPs and bytes win over those of shapes."""
    inputs, outputs = _shapes(typed.inputs), _shapes(typed.outputs)
    flop = size = math.nan
    if inputs or outputs:
        elements = sum(map(math.prod, inputs + outputs))
        size = elements * (element_bits(typed.data_type) or math.nan) / 8
        flop = _product_flop(inputs, outputs) if typed.is_product else flop
    return StatedWork(
        _amount(typed.flops) if typed.flops else flop, _amount(typed.bytes) if typed.bytes else size
    )


def with_typed_work(floors: Frame, typed: TypedWorks, chip: Chip, uses_cube: np.ndarray) -> Frame:
    """Puts typed work into the rows of `ceilings.floors`. The rest keeps its estimate."""
    works, changes = dict(typed), {}
    is_named = floors["type"].where(lambda kind: any(key.startswith(f"{kind}|") for key in works))
    for row in np.flatnonzero(is_named).tolist():
        kernel = floors.row(row)
        key = work_key(*(kernel[name] for name in ("type", "core", "input_shapes", "input_types")))
        with suppress(UsageError):  # the form says what is wrong with it
            if key in works and not np.isnan(stated_work(works[key])).all():
                changes[row] = _figures(kernel, works[key], chip, uses_cube[row])
    if not changes:
        return floors
    columns = {name: floors[name].copy() for name in next(iter(changes.values()))}
    for row, figures in changes.items():
        for name, figure in figures.items():
            columns[name][row] = figure
    return floors.assign(
        **columns, cube_type=floors["cube_type"].only(columns["basis"] != Basis.TYPED)
    )


def _figures(
    kernel: dict[str, Any], typed: TypedWork, chip: Chip, uses_cube: bool
) -> dict[str, float]:
    """Returns the columns of `floors` for typed work.

    A matrix product is measured against the cube units, even if the kernel does not use them.
    """
    stated, estimated = np.array(stated_work(typed)), [kernel["flop"], kernel["bytes"]]
    flop, size = np.where(np.isnan(stated), np.array(estimated, float), stated)
    on_cube = typed.is_product or uses_cube or kernel["flop"] or kernel["core"] == "MIX_AIC"
    peak_tflops = (chip.vector_tflops or np.nan) / (2 if typed.data_type == "FLOAT" else 1)
    if on_cube:
        peak_tflops = (chip.peak_tflops or np.nan) * chip.peak_factor(typed.data_type)
    arithmetic_ns, memory_ns = flop / peak_tflops / 1000, size / (chip.memory_gbps or np.nan)
    return {
        "basis": Basis.TYPED,
        "flop": flop,
        "most_flop": flop if on_cube else np.nan,
        "bytes": size,
        "most_bytes": size,
        "peak_factor": peak_tflops / (chip.peak_tflops or np.nan),
        "arithmetic_ns": arithmetic_ns,
        "memory_ns": memory_ns,
        **dict.fromkeys(("floor_ns", "most_floor_ns"), np.fmax(arithmetic_ns, memory_ns)),
    }


def _amount(text: str) -> float:
    """Parses an amount such as `2.1e9`, `6 MiB`, `2.1G` or `2*1024*1024`."""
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
    """Parses shapes such as `4x1024; 1024`, or with the profiler's commas."""
    tensors = [part.strip(' []()"') for part in text.lower().split(";")]
    sizes = [re.split(rf"\s*(?:{_TIMES}|,)\s*", tensor) for tensor in tensors if tensor]
    if len(text) <= _LONGEST_TEXT and all(size.isdecimal() for each in sizes for size in each):
        shapes = [tuple(map(int, each)) for each in sizes]
        if all(0 < math.prod(shape) < _LARGEST for shape in shapes):
            return shapes
    message = _("“{text}” is no list of shapes. Write it like 512x1024; 1024x256.")
    raise UsageError(message.format(text=text[:40]))


def _product_flop(inputs: list[tuple[int, ...]], outputs: list[tuple[int, ...]]) -> float:
    """Returns a matrix product's FLOPs. Either input may be transposed."""
    if len(inputs) > 1 and outputs and min(map(len, (*inputs[:2], outputs[0]))) > 1:
        rows, columns = outputs[0][-2:]
        for own, depth in (inputs[0][-2:], inputs[0][:-3:-1]):
            if own == rows and sorted(inputs[1][-2:]) == sorted((depth, columns)):
                return 2.0 * math.prod(outputs[0]) * depth
    raise UsageError(_("A matrix product needs the inputs M×K and K×N, and the output M×N."))
