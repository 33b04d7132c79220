"""Telling a run from timestamps that cannot belong to it, such as an event at time 0."""

import numpy as np

_SECOND_NS = 10**9
_FAR_NS = 6 * 3600 * _SECOND_NS
_FAR_SPREADS = 1000
_SAMPLE_SIZE = 10_000


def find_bulk(start_ns: np.ndarray, end_ns: np.ndarray) -> tuple[tuple[int, int], np.ndarray]:
    """The span of the run, and a mask of the strays that lie outside it.

    A stray is hours, and a thousand times the run's spread, away from the middle half of the
    starts. Time 0 needs less evidence, since it is what a missing timestamp turns into.
    """
    sample = np.sort(start_ns[:: max(1, len(start_ns) // _SAMPLE_SIZE)])
    if len(dated := sample[sample != 0]):
        sample = dated
    quarter = (len(sample) + 1) // 4
    low_ns, high_ns = int(sample[quarter]), int(sample[-1 - quarter])
    reach_ns = max(_FAR_NS, _FAR_SPREADS * (high_ns - low_ns))
    is_stray = (start_ns < low_ns - reach_ns) | (end_ns > high_ns + reach_ns)
    if is_stray.all():
        is_stray[:] = False
    at_zero = start_ns == 0
    if at_zero.any() and not (at_zero | is_stray).all():
        first_ns, last_ns = _span(start_ns, end_ns, ~(at_zero | is_stray))
        if first_ns > max(_SECOND_NS, 10 * (last_ns - first_ns)):
            is_stray |= at_zero
    return _span(start_ns, end_ns, ~is_stray), is_stray


def _span(start_ns: np.ndarray, end_ns: np.ndarray, chosen: np.ndarray) -> tuple[int, int]:
    limits = np.iinfo(np.int64)
    return (
        int(start_ns.min(where=chosen, initial=limits.max)),
        int(end_ns.max(where=chosen, initial=limits.min)),
    )
