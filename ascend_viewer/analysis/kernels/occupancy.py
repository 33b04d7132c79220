"""How well a kernel's blocks fill the chip's cores."""

import numpy as np

from ascend_viewer.analysis.kernels.chips import Chip
from ascend_viewer.columns.text import Text

LOW_OCCUPANCY = 0.8


def core_counts(core: Text, chip: Chip) -> np.ndarray:
    """How many cores of each row's kind the chip has; NaN where it is not known."""
    cube, vector = chip.cube_cores, chip.vector_cores
    counts = {"AI_CORE": cube, "MIX_AIC": cube, "AI_VECTOR_CORE": vector, "MIX_AIV": vector}
    return core.spread(
        np.array([counts.get(kind) or np.nan for kind in core.labels], float), np.nan
    )


def occupancy(blocks: np.ndarray, cores: np.ndarray) -> np.ndarray:
    """The share of the cores that has a block to run, averaged over the waves of blocks."""
    counted = np.where(blocks > 0, blocks, np.nan)
    return counted / (cores * np.ceil(counted / cores))
