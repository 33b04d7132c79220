"""The figures of a set of operators taken together, as the inspector shows them."""

from typing import Any

import numpy as np

from ascend_viewer.analysis.kernels.occupancy import core_counts
from ascend_viewer.analysis.operators.exposure import exposed_by_group_ns
from ascend_viewer.analysis.operators.statistics import duration_statistics
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.kernels.efficiency import chip_label, roofline_table


def duration_figures(rank: Rank, rows: np.ndarray) -> dict[str, Any]:
    """One row of `duration_statistics`, and `exposed_ns`."""
    as_one = group_rows(np.zeros(len(rows), np.int64))
    figures = duration_statistics(as_one, rank.operators["duration_ns"][rows])
    exposed_ns = exposed_by_group_ns(rank, np.sort(rows), as_one)
    return figures.assign(exposed_ns=exposed_ns).row(0)


def efficiency_figures(scope: Scope, rows: np.ndarray) -> dict[str, Any] | None:
    """The `roofline` table's rates; None if the work of any operator is unknown.

    For operators of a single kernel, also the rest of its row, its `blocks` and the chip's `cores`.
    """
    table = roofline_table(scope, rows)
    if not table or len(table.members) < len(rows) or not table.data["family"].known.all():
        return None
    figures: dict[str, Any] = {}
    if len(table) == 1:
        figures = table.data.row(0) | {
            "blocks": int(scope.rank.operators["blocks"][rows[0]]),
            "cores": core_counts(table.data["accCore"], table.chip)[0],
        }
    for key in ("tflops", "gbps", "ceilingShare"):
        # Weighted by time, a mean rate is the total work over the total time.
        mean = float(np.average(table.data[key], weights=table.data["totalTime"]))
        figures[key] = None if np.isnan(mean) else mean
    return figures | {"chip": chip_label(table.chip)}
