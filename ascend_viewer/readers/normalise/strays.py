"""Times that lie far before a capture, such as the 0 of a record that was never stamped."""

from collections.abc import Sequence

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN

_LEAST_GAP_NS = 10 * 60 * 10**9
_SAMPLE_SIZE = 100_000


def earliest_sound_ns(columns: Sequence[np.ndarray]) -> int:
    """The time before which everything is a stray; only unknown times precede it if none is.

    Strays are a minority, more than ten minutes and ten captures' lengths before the rest. So a
    trace that simply starts at 0 has none.
    """
    stride = sum(map(len, columns)) // _SAMPLE_SIZE + 1
    sample = np.concatenate([np.zeros(0, np.int64), *(times[::stride] for times in columns)])
    sample = np.sort(sample[sample != UNKNOWN])
    if len(sample) == 0 or (middle_ns := int(sample[len(sample) // 2])) <= 0:
        return UNKNOWN + 1
    cut_ns, last_ns = middle_ns // 2, int(sample[-1])
    first_ns = min(int(times.min(where=times > cut_ns, initial=last_ns)) for times in columns)
    stray_ns = max(int(times.max(where=times <= cut_ns, initial=UNKNOWN)) for times in columns)
    is_far = first_ns - stray_ns > max(_LEAST_GAP_NS, 10 * (last_ns - first_ns))
    return first_ns if is_far else UNKNOWN + 1
