"""The Kernels page's table: bounds beside the roofline's estimates, and the user's own figures."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ascend_viewer.analysis.kernels.chips import Chip
from ascend_viewer.analysis.kernels.typed_work import TypedWork, stated_work
from ascend_viewer.columns.frame import Frame
from ascend_viewer.i18n import N_
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.efficiency import Roofline, roofline_table
from ascend_viewer.tables.definitions.kernel_bounds import KernelBounds, kernel_bounds_table
from ascend_viewer.tables.fields import hiding_unknown

ENTERED = N_("entered by you")
_KEY_COLUMNS = ("opType", "accCore", "inputShape", "inputType")
_LEFT_OUT = ("limit",)


def work_key(kernel: Mapping[str, Any]) -> str:
    """What typed work is kept under. It holds for any block count, rank and tuning round."""
    return "|".join(kernel[key] or "" for key in _KEY_COLUMNS)


def kernels_with_estimates(
    scope: Scope, typed: Mapping[str, TypedWork]
) -> tuple[KernelBounds, Roofline]:
    """Both have the same rows. The first also has the columns of the second."""
    bounds = kernel_bounds_table(scope)
    roofline = roofline_table(scope, bounds.members)
    roofline = replace(roofline, data=_with_typed_work(roofline, bounds, typed))
    added = [
        replace(column, hidden=column.key != "ceilingShare")
        for column in roofline.columns
        if column.key not in bounds.data and column.key not in _LEFT_OUT
    ]
    data = roofline.data.assign(**bounds.data.columns)
    columns, remark = list(bounds.columns), bounds.columns.index(bounds.column("remark"))
    columns[remark:remark] = hiding_unknown(added, data)
    if (data["ceilingShare"] > 100).any():  # such a share needs its reason beside it
        columns = [c for c in columns if c.key != "ceilingNote"] + [roofline.column("ceilingNote")]
    return replace(bounds, columns=columns, data=data), roofline


def _with_typed_work(
    roofline: Roofline, bounds: KernelBounds, typed: Mapping[str, TypedWork]
) -> Frame:
    data, changes = roofline.data, {}
    for row in np.flatnonzero(data["opType"].where(lambda kind: _is_named(kind, typed))).tolist():
        kernel = data.row(row) | bounds.data.row(row)
        if work := typed.get(work_key(kernel)):
            with suppress(UsageError):  # the form says what is wrong with it
                changes[row] = _figures(kernel, work, roofline.chip)
    if not (changes := {row: figures for row, figures in changes.items() if figures}):
        return data
    is_typed = np.isin(np.arange(len(data)), list(changes))
    columns = {key: data[key].copy() for key in next(iter(changes.values()))}
    for row, figures in changes.items():
        for key, figure in figures.items():
            columns[key][row] = figure
    return data.assign(
        **columns,
        estimate=data["estimate"].replaced(is_typed, ENTERED),
        ceilingNote=data["ceilingNote"].only(~is_typed),
        cubeType=data["cubeType"].only(~is_typed),
    )


def _is_named(kind: str, typed: Mapping[str, TypedWork]) -> bool:
    return any(key.startswith(f"{kind}|") for key in typed)


def _figures(kernel: dict[str, Any], typed: TypedWork, chip: Chip) -> dict[str, float]:
    """A kernel's columns of the roofline table. What was not typed keeps its estimate."""
    stated = np.array(stated_work(typed))
    if np.isnan(stated).all():
        return {}
    flop, size = np.where(
        np.isnan(stated), np.array([kernel["flops"], kernel["bytes"]], float), stated
    )
    peak_tflops = _peak_tflops(kernel, typed, chip)
    arithmetic_ns = flop / peak_tflops / 1000
    memory_ns, mean_ns = size / (chip.memory_gbps or np.nan), kernel["avgTime"]
    return {
        "flops": flop,
        "bytes": size,
        "intensity": flop / size,
        "tflops": flop / mean_ns / 1000,
        "gbps": size / mean_ns,
        "mfu": 100 * arithmetic_ns / mean_ns,
        "ceilingShare": 100 * np.fmax(arithmetic_ns, memory_ns) / mean_ns,
        "ceilingShareAtMost": np.nan,
        "peakFactor": peak_tflops / (chip.peak_tflops or np.nan),
    }


def _peak_tflops(kernel: dict[str, Any], typed: TypedWork, chip: Chip) -> float:
    """A matrix product is held against the cube units, even if the kernel does not use them."""
    on_cube = kernel["cube"] or kernel["flops"] or kernel["accCore"] == "MIX_AIC"
    if typed.is_product or on_cube:
        return (chip.peak_tflops or np.nan) * chip.peak_factor(typed.data_type)
    return (chip.vector_tflops or np.nan) / (2 if typed.data_type == "FLOAT" else 1)
