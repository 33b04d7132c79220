"""What a rule is, and what it can answer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from ascend_viewer.analysis.diagnosis.case import NEEDS_HOST_CALLS, Case
from ascend_viewer.analysis.diagnosis.evidence import Problem, Sentence
from ascend_viewer.columns.frame import Frame
from ascend_viewer.i18n import N_

HIGH_SHARE = 5.0
"""In percent of the time: from here on, a saving has a high priority."""


class State(StrEnum):
    FOUND = "found"
    CLEAN = "clean"
    NOT_CHECKED = "not checked"


class Need(NamedTuple):
    """A table of the model that a rule cannot do without."""

    table: str
    remedy: str
    """Marked with `N_`: how to get that table."""


OPERATORS = Need(
    "operators",
    N_(
        "Needs operators with start times in the chosen scope. They come from a raw capture's "
        "device data, op_summary.csv, kernel_details.csv, a trace or a database."
    ),
)
HOST_CALLS = Need("calls", NEEDS_HOST_CALLS)


@dataclass(frozen=True)
class Rule:
    id: str
    """Its letter says what it is about: H idle time, C communication, K and F kernels, V any."""
    title: str
    threshold: str
    """When it fires. Marked with `N_`, like the title."""
    check: Callable[[Case], Problem | None]
    """Gives None if all is well, and raises `MissingData` if it cannot tell."""
    needs: tuple[Need, ...] = (OPERATORS,)
    """Without rows in each of these tables, the rule is not checked."""


@dataclass(frozen=True, eq=False)
class Finding:
    """The result of checking one rule on one scope."""

    rule: Rule
    state: State
    advice: Sentence
    saving_ns: int | None = None
    share: float | None = None
    """The saving, in percent of the scope's end-to-end time."""
    observed: Sequence[Sentence] = ()
    evidence: Frame = field(default_factory=Frame)
    parent: str | None = None
    """The id of the rule whose saving includes this one's. Only findings without one add up."""
    holds_up_others: bool = False
    """It is why ranks wait for each other, so it comes first, whatever its saving."""
    is_aside: bool = False
    """It is about a benchmark's pauses, which do not slow its kernels, so it comes last."""
