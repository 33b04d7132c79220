"""Where an axis has its ticks, in the window and in the report."""

import math
from collections.abc import Iterator
from itertools import count, takewhile
from typing import TypeVar

Number = TypeVar("Number", int, float)


def round_numbers(least: float) -> Iterator[float]:
    """1, 2, 5, 10, 20, 50… times a power of ten, from `least` up. Those from 1 up are integers."""
    powers = count(math.floor(math.log10(least)))
    numbers = (digit * 10**power for power in powers for digit in (1, 2, 5))
    return (number for number in numbers if number >= least)


def multiples(step: Number, low: float, high: float) -> list[Number]:
    return [index * step for index in range(int(-(-low // step)), int(high // step) + 1)]


def linear_ticks(low: float, high: float, most_steps: float, unit: float = 1) -> list[float]:
    """Returns ticks at the smallest round step, in `unit`s, that needs at most `most_steps`."""
    step = unit * next(round_numbers((high - low) / unit / max(most_steps, 1)))
    return multiples(step, low, high)


def log_ticks(low: float, high: float, most_steps: int) -> list[float]:
    """Between two values: powers of ten, or finer round numbers where there are few of those."""
    decades = math.log10(high / low)
    if decades < 0.9:
        return linear_ticks(low, high, most_steps)
    if decades < 2.5:
        return list(takewhile(lambda number: number <= high, round_numbers(low)))
    stride = math.ceil(decades / most_steps)
    return [10**power for power in multiples(stride, math.log10(low), math.log10(high))]
