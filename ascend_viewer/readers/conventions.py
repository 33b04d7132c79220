"""What traces and databases say in the same words, put into the model's."""

import re

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.text import Text
from ascend_viewer.model.schema import in_time_order

_NO_ID = 2**32 - 1
_NO_VALUE = ("N/A", "", "INVALID_TYPE", "RESERVED")
_LEVELS = {"ascendcl": "acl", "hccl": "communication"}
_COLLECTIVE = re.compile(r"(hcom_[A-Za-z]+_)_|(?:.*/)?([A-Za-z]+)")
_COLLECTIVE_KERNEL = re.compile("AivKernel|^hcom_")
_GROUP_DIGITS = re.compile(r"_(\d{3})_\d+_\d+$")
LARGEST = 4e18
"""The sum or difference of two numbers below this fits in int64."""


def ids(values: np.ndarray) -> np.ndarray:
    return np.where((values < 0) | (values == _NO_ID), UNKNOWN, values)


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


def group_keys(collectives: Text, stated: Text) -> Text:
    """As in the CSVs, a group goes by the three digits that its collectives' names carry."""
    digits = collectives.compact().map(lambda name: (f := _GROUP_DIGITS.search(name)) and f[1])
    return digits.fill(stated)


def collectives_of(spans: Frame) -> Frame:
    """Rows of `operators`. Where no type is stated, the name begins with it."""
    names = spans["name"].compact()
    types = names.map(_collective_type)
    return spans.assign(
        name=names,
        type=spans["type"].fill(types) if "type" in spans else types,
        group=group_keys(names, spans["group"]),
        core=Text.repeat("COMMUNICATION", len(spans)),
        is_communication=np.ones(len(spans), bool),
    )


def operators_of(rows: Frame) -> Frame:
    """Kernels and collectives in time order, without the kernels that only repeat a collective."""
    is_collective = rows["is_communication"] & ~known(rows["stream"])
    candidates = np.flatnonzero(~is_collective & rows["name"].where(_COLLECTIVE_KERNEL.search))
    is_repeat = np.zeros(len(rows), bool)
    is_repeat[candidates] = np.isin(rows["start_ns"][candidates], rows["start_ns"][is_collective])
    operators = in_time_order("operators", rows.take(~is_repeat))
    start_ns, duration_ns = operators["start_ns"], operators["duration_ns"]
    gaps_ns = start_ns[1:] - (start_ns + duration_ns)[:-1]
    return operators.assign(wait_ns=np.append(0, np.maximum(gaps_ns, 0)))


def _collective_type(name: str) -> str:
    found = _COLLECTIVE.match(name)
    return found[1] or found[2] if found else name
