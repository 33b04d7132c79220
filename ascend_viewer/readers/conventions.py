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
"""A date in 2001. An earlier time is not on the wall clock, but counts from the host's boot."""
SPREADSHEET_STEP_NS = 10_000
"""A spreadsheet keeps fifteen digits of an epoch time in µs."""
LARGEST = 4e18
"""The sum or difference of two numbers below this fits in int64."""


def ids(values: np.ndarray) -> np.ndarray:
    """Makes unknown the ids that do not apply, which the profiler writes as -1 or 2**32 - 1."""
    return where_known(values, (values >= 0) & (values < _NO_ID))


def texts(values: Text) -> Text:
    """Makes unknown the strings that stand for no value, such as `N/A`."""
    return Text(np.where(values.isin(*_NO_VALUE), -1, values.codes), values.values)


def call_level(name: str) -> str:
    return _LEVELS.get(name.lower(), name.lower())


def tensor_list(text: str) -> str | None:
    """Joins the lines into which PyTorch's export breaks a list of shapes or types."""
    return "".join(text.splitlines()) or None


def whole_numbers(values: np.ndarray, scale: float) -> np.ndarray:
    """Floats times `scale`, rounded. Unknown for NaN and for what is too large."""
    usable = np.abs(values) < LARGEST / scale
    rounded = np.rint(np.where(usable, values, 0) * scale).astype(np.int64)
    return np.where(usable, rounded, UNKNOWN)


def last_numbers(names: Text) -> np.ndarray:
    """Returns each name's last number: the 3 of `ProfilerStep#3` or `Step Trace(Model ID:3)`."""
    used = names.compact()
    found = (re.search(r"(\d{1,10})\D*$", name[-64:]) for name in used.labels)
    return ids(used.spread(np.array([int(f[1]) if f else -1 for f in found], np.int64), -1))
