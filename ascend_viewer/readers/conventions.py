"""How the vendor's files write ids, missing values and numbers."""

import re

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, where_known
from ascend_viewer.columns.text import Text

_NO_ID = 2**32 - 1
_NO_VALUE = ("N/A", "", "INVALID_TYPE", "RESERVED")
_LEVELS = {"ascendcl": "acl", "hccl": "communication"}
SECOND_NS = 10**9
EPOCH_TIMES_FROM_NS = 10**18
"""In 2001. A smaller time is not on the wall clock, but counts from when the host was started."""
SPREADSHEET_STEP_NS = 10_000
"""A spreadsheet keeps fifteen digits of an epoch time in µs."""
LARGEST = 4e18
"""The sum or difference of two numbers below this fits in int64."""


def ids(values: np.ndarray) -> np.ndarray:
    """The profiler writes -1 or 2**32 - 1 for an id that does not apply."""
    return where_known(values, (values >= 0) & (values < _NO_ID))


def texts(values: Text) -> Text:
    return Text(np.where(values.isin(*_NO_VALUE), -1, values.codes), values.values)


def call_level(name: str) -> str:
    return _LEVELS.get(name.lower(), name.lower())


def tensor_list(text: str) -> str | None:
    """PyTorch's shapes or types, which the export breaks into lines."""
    return "".join(text.splitlines()) or None


def whole_numbers(values: np.ndarray, scale: float) -> np.ndarray:
    """Floats times `scale`, rounded. Unknown for NaN and for what is too large."""
    usable = np.abs(values) < LARGEST / scale
    rounded = np.rint(np.where(usable, values, 0) * scale).astype(np.int64)
    return np.where(usable, rounded, UNKNOWN)


def last_numbers(names: Text) -> np.ndarray:
    """The 3 of `step3`, `ProfilerStep#3` or `Step Trace(Model ID:3)`."""
    used = names.compact()
    found = (re.search(r"(\d{1,10})\D*$", name[-64:]) for name in used.labels)
    return ids(used.spread(np.array([int(f[1]) if f else -1 for f in found], np.int64), -1))
