"""What traces and databases say in the same words, put into the model's."""

import re

import numpy as np

from ascend_viewer.model.frame import UNKNOWN, Frame, known
from ascend_viewer.model.schema import in_time_order
from ascend_viewer.model.text import Text

NO_ID = 2**32 - 1
_NO_VALUE = ("N/A", "", "INVALID_TYPE", "RESERVED")
_LEVELS = {"ascendcl": "acl", "hccl": "communication"}
_COLLECTIVE = re.compile(r"(hcom_[A-Za-z]+_)_|(?:.*/)?([A-Za-z]+)")


def ids(values: np.ndarray) -> np.ndarray:
    return np.where((values < 0) | (values == NO_ID), UNKNOWN, values)


def texts(values: Text) -> Text:
    return Text(np.where(values.isin(*_NO_VALUE), -1, values.codes), values.values)


def call_level(name: str) -> str:
    return _LEVELS.get(name.lower(), name.lower())


def tensor_list(text: str) -> str:
    """PyTorch's shapes or types, which the export breaks into lines."""
    return "".join(text.splitlines())


def collectives_of(spans: Frame) -> Frame:
    """Rows of `operators`. Where no type is stated, the name begins with it."""
    names = spans["name"].compact()
    types = names.map(_collective_type)
    return spans.assign(
        name=names,
        type=spans["type"].fill(types) if "type" in spans else types,
        core=Text.repeat("COMMUNICATION", len(spans)),
        is_communication=np.ones(len(spans), bool),
    )


def operators_of(kernels: Frame, collectives: Frame) -> Frame:
    """Both in time order, without the kernels that only repeat a collective."""
    if len(kernels) and len(collectives):
        at_once = np.flatnonzero(np.isin(kernels["start_ns"], collectives["start_ns"]))
        names = kernels["name"][at_once].compact()
        is_repeat = np.zeros(len(kernels), bool)
        is_repeat[at_once] = names.contains("AivKernel") | names.contains("hcom")
        kernels = kernels.take(~is_repeat)
    parts = [part for part in (kernels, collectives) if len(part)]
    if not parts:
        return Frame()
    operators = in_time_order("operators", Frame.concat(parts))
    start_ns, duration_ns = operators["start_ns"], operators["duration_ns"]
    gaps_ns = start_ns[1:] - (start_ns + duration_ns)[:-1]
    return operators.assign(wait_ns=np.append(0, np.maximum(gaps_ns, 0)))


def is_timed(spans: Frame) -> np.ndarray:
    """The rows with a start and a duration that is not negative."""
    return known(spans["start_ns"]) & (spans["duration_ns"] >= 0)


def _collective_type(name: str) -> str:
    found = _COLLECTIVE.match(name)
    return found[1] or found[2] if found else name
