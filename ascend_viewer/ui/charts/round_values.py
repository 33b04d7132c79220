"""Where a value axis puts its lines."""

import math

_LEAST_GAP_PX = 34


def round_values(top: float, height_px: float, unit: float = 1) -> list[float]:
    """From 0 up to `top`, in steps of 1, 2 or 5 times a power of ten of `unit`."""
    least = top / unit * _LEAST_GAP_PX / max(height_px, _LEAST_GAP_PX)
    power = 10 ** math.floor(math.log10(least))
    step = unit * next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
    return [index * step for index in range(int(top // step) + 1)]
