"""Time stamps that cannot belong to a capture, such as the 0 of a record that was never stamped."""

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN

LONGEST_PAUSE_NS = 6 * 3600 * 10**9
_LONGEST_PAUSE_AFTER_ZERO_NS = 60 * 10**9
_PAUSE_IN_CAPTURE_LENGTHS = 10


def find_strays(start_ns: np.ndarray, duration_ns: np.ndarray | None = None) -> np.ndarray:
    """A mask of the starts that lie far before or after the capture. Unknown ones never do.

    The capture is where most of the starts are. A stray is cut off from it by a pause of over six
    hours and over ten times the capture's length. After a start of exactly 0 a minute will do,
    counted from the row's end, because 0 is what a missing time stamp turns into.
    """
    is_known = start_ns != UNKNOWN
    last_ns = int(start_ns.max(initial=UNKNOWN))
    first_ns = int(start_ns.min(where=is_known, initial=last_ns))
    longest_ns = _LONGEST_PAUSE_AFTER_ZERO_NS if first_ns <= 0 else LONGEST_PAUSE_NS
    at_zero = start_ns == 0
    if last_ns - first_ns <= longest_ns or not len(stamped_ns := start_ns[is_known & ~at_zero]):
        return np.zeros(len(start_ns), bool)
    first_ns, last_ns = _capture_ns(np.sort(stamped_ns))
    is_stray = is_known & ((start_ns < first_ns) | (start_ns > last_ns))
    pause_ns = first_ns
    if duration_ns is not None and first_ns <= LONGEST_PAUSE_NS:
        pause_ns = first_ns - duration_ns[at_zero].clip(0)
    least_ns = max(_LONGEST_PAUSE_AFTER_ZERO_NS, _PAUSE_IN_CAPTURE_LENGTHS * (last_ns - first_ns))
    is_stray[at_zero] = pause_ns > float(least_ns)
    return is_stray


def are_far_apart(one_ns: np.ndarray, other_ns: np.ndarray) -> bool:
    """Whether so long a pause lies between these known times that no capture holds both."""
    pause_ns = max(int(one_ns.min()) - int(other_ns.max()), int(other_ns.min()) - int(one_ns.max()))
    return pause_ns > LONGEST_PAUSE_NS


def _capture_ns(ordered_ns: np.ndarray) -> tuple[int, int]:
    """The first and the last time that is no stray."""
    times_ns = ordered_ns.astype(np.float64)  # differences of corrupt times overflow int64
    pauses_ns, middle = np.diff(times_ns), len(times_ns) // 2
    longest_ns, found = LONGEST_PAUSE_NS, None
    while True:
        cuts = np.concatenate([[0], np.flatnonzero(pauses_ns > longest_ns) + 1, [len(times_ns)]])
        place = int(cuts.searchsorted(middle, "right"))
        first, last = int(cuts[place - 1]), int(cuts[place]) - 1
        if (first, last) == found:
            break
        found = first, last
        length_ns = times_ns[last] - times_ns[first]
        longest_ns = max(longest_ns, _PAUSE_IN_CAPTURE_LENGTHS * length_ns)
    is_majority = 2 * (last - first + 1) > len(times_ns)
    first, last = (first, last) if is_majority else (0, -1)
    return int(ordered_ns[first]), int(ordered_ns[last])
