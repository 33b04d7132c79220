"""What a rule reports: its sentences, and the spans of time that are its evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text


class Sentence:
    """A message with fields, which is translated only when it is shown.

    A field whose name ends in `_ns` is a duration, and a field may be a `Sentence` itself.
    """

    def __init__(self, template: str | tuple[str, str], **fields: Any) -> None:
        """`template` is marked with `N_`; a pair from `plural` follows the field `count`."""
        self.template = template
        self.fields = fields
        self.following: tuple[Sentence, ...] = ()

    def then(self, *others: "Sentence") -> "Sentence":
        """This sentence, with others to be said after it."""
        joined = Sentence(self.template, **self.fields)
        joined.following = (*self.following, *others)
        return joined

    def alone(self) -> "Sentence":
        """This sentence, without those that `then` added."""
        return Sentence(self.template, **self.fields)


class MissingData(Exception):
    """The capture lacks what a rule needs. The argument, marked with `N_`, says how to get it."""


@dataclass(frozen=True, eq=False)
class Problem:
    """What a rule found: what it observed, what to do about it, and where."""

    observed: Sequence[Sentence]
    advice: Sentence
    evidence: Frame
    """From `evidence_of`. No moment counts twice, so its savings add up to the finding's."""


def evidence_of(
    spans: Frame,
    saving_ns: np.ndarray,
    name: Text,
    *,
    operator: np.ndarray | None = None,
    detail: Text | None = None,
    remark: Text | None = None,
) -> Frame:
    """Returns a row of evidence for each span, with the most that fixing it can save.

    `operator` is the span's own operator row or, for a gap, the next one. `name` and `detail`
    are the capture's own words, and `remark` is marked with `N_`.
    """
    nothing = Text.repeat(None, len(spans))
    return Frame(
        start_ns=spans["start_ns"],
        duration_ns=spans["duration_ns"],
        saving_ns=np.rint(saving_ns).astype(np.int64),
        name=name,
        operator=np.full(len(spans), -1) if operator is None else operator,
        detail=nothing if detail is None else detail,
        remark=nothing if remark is None else remark,
    )


def weights_of(evidence: Frame) -> np.ndarray:
    """Returns the weights to rank evidence by: its savings or, if all are zero, its durations."""
    return evidence["saving_ns" if evidence["saving_ns"].any() else "duration_ns"]


def totals_by_label(labels: Text, weights: np.ndarray) -> np.ndarray:
    """Returns the sum of the weights for each of `labels.values`."""
    return np.bincount(labels.codes + 1, weights, len(labels.values) + 1)[1:]


def heaviest(labels: Text, weights: np.ndarray) -> tuple[str | None, int]:
    """The label with the largest total weight, and that total."""
    totals = totals_by_label(labels, weights)
    if not totals.any():
        return None, 0
    return labels.values[int(totals.argmax())].as_py(), round(totals.max())
