"""The Kernels page's table: bounds beside the roofline's estimates."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ascend_viewer.model.scope import Scope
from ascend_viewer.model.typed_work import work_key
from ascend_viewer.tables.definitions.kernels.bounds import KernelBounds, kernel_bounds_table
from ascend_viewer.tables.definitions.kernels.efficiency import Roofline, roofline_table
from ascend_viewer.tables.fields import hiding_unknown

_KEY_COLUMNS = ("opType", "accCore", "inputShape", "inputType")
_LEFT_OUT = ("limit",)


def key_of_row(kernel: Mapping[str, Any]) -> str:
    return work_key(*(kernel[key] for key in _KEY_COLUMNS))


def kernels_with_estimates(scope: Scope) -> tuple[KernelBounds, Roofline]:
    """Returns the bounds with the roofline's columns added, and the roofline of the same rows."""
    bounds = kernel_bounds_table(scope)
    roofline = roofline_table(scope, bounds.members)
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
