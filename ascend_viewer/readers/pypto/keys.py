"""How a task is identified."""

from collections.abc import Sequence

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN
from ascend_viewer.columns.text import Text
from ascend_viewer.model.pypto_schema import SEQUENCE_SHIFT

_ID_MASK = 2**SEQUENCE_SHIFT - 1
_OLD_INDEX_BITS, _INDEX_BITS = 20, 16


def task_keys(sequences: Sequence[int], ids: Sequence[int]) -> np.ndarray:
    """Combines sequence numbers and task ids into keys; unknown if either is out of range."""
    keys = (
        sequence << SEQUENCE_SHIFT | task
        if 0 <= sequence < 2**30 and 0 <= task <= _ID_MASK
        else UNKNOWN
        for sequence, task in zip(sequences, ids, strict=True)
    )
    return np.fromiter(keys, np.int64, len(ids))


def task_names(keys: np.ndarray) -> Text:
    """Returns the names that the swimlane would give these tasks.

    An id holds the root's instance in its high bits and the task's index in its low bits. The index
    has 16 or 20 bits, depending on the release. No real index reaches 2^16, so any id with one of
    bits 16 to 19 set shows that it has 16.
    """
    ids = keys & _ID_MASK
    bits = _INDEX_BITS if ((ids % 2**_OLD_INDEX_BITS) >> _INDEX_BITS).any() else _OLD_INDEX_BITS
    numbers = ((keys >> SEQUENCE_SHIFT).tolist(), (ids >> bits).tolist(), (ids % 2**bits).tolist())
    return Text.of(map("{}-{}-{}".format, *numbers))
