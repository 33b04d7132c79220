"""How a task is identified."""

from collections.abc import Sequence

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN
from ascend_viewer.columns.text import Text
from ascend_viewer.model.pypto_schema import SEQUENCE_SHIFT

_ID_MASK = 2**SEQUENCE_SHIFT - 1
_OLD_INDEX_BITS, _INDEX_BITS = 20, 16


def task_keys(sequences: Sequence[int], ids: Sequence[int]) -> np.ndarray:
    """Unknown where either number is out of range."""
    keys = (
        sequence << SEQUENCE_SHIFT | task
        if 0 <= sequence < 2**30 and 0 <= task <= _ID_MASK
        else UNKNOWN
        for sequence, task in zip(sequences, ids, strict=True)
    )
    return np.fromiter(keys, np.int64, len(ids))


def task_names(keys: np.ndarray) -> Text:
    """As the swimlane would name them. An id holds the root's instance above the task's index.

    Releases differ in the index's width. Instance 1 of the narrow kind sets a bit that no index
    of the wide kind reaches in practice.
    """
    ids = keys & _ID_MASK
    bits = _INDEX_BITS if ((ids % 2**_OLD_INDEX_BITS) >> _INDEX_BITS).any() else _OLD_INDEX_BITS
    numbers = ((keys >> SEQUENCE_SHIFT).tolist(), (ids >> bits).tolist(), (ids % 2**bits).tolist())
    return Text.of(map("{}-{}-{}".format, *numbers))
