"""How large a difference chance would explain: Welch's test at the 5% level."""

import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

LEAST_NOISE_SHARE = 0.005
"""No change below this share of the baseline is called, however steady the captures are."""
CLEAR_SHARE = 0.1
"""Where nothing repeats, a change is taken for real from this share of the baseline."""

# Student's t at 97.5%, by degrees of freedom. It is nearly linear in their reciprocal.
_STUDENT = {math.inf: 1.96, 20: 2.086, 10: 2.228, 7: 2.365, 5: 2.571, 4: 2.776, 3: 3.182}
_STUDENT |= {2: 4.303, 1: 12.706}
_MOST_EXACT_COUNT = 200


class Estimate(NamedTuple):
    """A mean or median with its uncertainty. Its fields are numbers, or arrays of them."""

    value: Any
    variance: Any
    """The square of its standard error; NaN if nothing repeats."""
    freedom: Any
    """The degrees of freedom of that variance."""
    count: Any
    """The number of samples behind it."""


def mean_of(samples: np.ndarray) -> Estimate:
    count = len(samples)
    variance = samples.var(ddof=1) / count if count > 1 else np.nan
    return Estimate(float(samples.mean()), variance, count - 1, count)


def median_of(samples: np.ndarray) -> Estimate:
    """Estimates the median, with Price and Bonett's standard error, which outliers barely move."""
    count, ordered = len(samples), np.sort(samples)
    if count < 2:
        return mean_of(samples)
    outer = max(round((count + 1) / 2 - math.sqrt(count)), 1)
    if count <= _MOST_EXACT_COUNT:
        z = -NormalDist().inv_cdf(sum(math.comb(count, k) for k in range(outer)) / 2**count)
    else:
        z = (count + 1 - 2 * outer) / math.sqrt(count)
    error = float(ordered[-outer] - ordered[outer - 1]) / (2 * z)
    return Estimate(float(np.median(ordered)), error**2, count - 1, count)


def noise_between(before: Estimate, after: Estimate) -> Any:
    """Returns the largest difference that chance explains, or NaN if neither has a spread.

    A side without a spread is taken to vary as the other does.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        first, second = _variance(before, after), _variance(after, before)
        freedom = (first + second) ** 2 / (first**2 / before.freedom + second**2 / after.freedom)
        freedom = np.where(np.isnan(before.variance), after.freedom, freedom)
        freedom = np.where(np.isnan(after.variance), before.freedom, freedom)
        reciprocal = np.nan_to_num(1 / np.maximum(freedom, 1))
    t = np.interp(reciprocal, [1 / degrees for degrees in _STUDENT], list(_STUDENT.values()))
    return np.maximum(t * np.sqrt(first + second), LEAST_NOISE_SHARE * before.value)


def stands_out(before: Any, after: Any, noise: Any) -> Any:
    return np.abs(after - before) > np.where(np.isnan(noise), CLEAR_SHARE * np.abs(before), noise)


def _variance(own: Estimate, other: Estimate) -> np.ndarray:
    borrowed = other.variance * np.divide(other.count, own.count)
    borrowed = borrowed * np.divide(own.value, other.value) ** 2
    return np.where(np.isnan(own.variance), borrowed, own.variance)
