"""How busy each pipe of the cores was."""

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.model.schema import counter_names


def pipe_ratios(operators: Frame, rows: np.ndarray) -> dict[str, float]:
    """Each ratio counter over these rows, weighted by duration, without an unused kind of core."""
    rows = rows[~operators["has_bad_counters"][rows]]
    weights = np.maximum(operators["duration_ns"][rows], 1)
    ratios = {}
    for name in counter_names(operators):
        if name.endswith("_ratio"):
            values = operators[name][rows]
            if (counted := np.isfinite(values)).any():
                ratios[name.removesuffix("_ratio")] = float(
                    np.average(values[counted], weights=weights[counted])
                )
    for side in ("aic_", "aiv_"):
        if not any(ratio for name, ratio in ratios.items() if name.startswith(side)):
            ratios = {name: ratio for name, ratio in ratios.items() if not name.startswith(side)}
    return ratios
