"""One step laid out along a time axis: its phases, their parts, and what the device did."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.analysis.steps.boundaries import steps_of
from ascend_viewer.analysis.steps.overlap import overlap_in
from ascend_viewer.analysis.steps.steady import steady_of
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.analysis.structure.replay import launch_modes
from ascend_viewer.analysis.structure.segments import segments_of
from ascend_viewer.analysis.structure.stretches import phase_stretches
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.i18n import _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.definitions.structure.trees import block_text

_COLUMNS = 1200
_MOST_BOXES = 2000


class Box(NamedTuple):
    name: str
    """A key of `STRUCTURE_COLOURS`."""
    title: str
    span_ns: tuple[int, int]
    parts: dict[str, Any]
    """The scope's phase and block that stand for it."""

    @property
    def time(self) -> str:
        return duration_text(self.span_ns[1] - self.span_ns[0])


@dataclass(frozen=True, eq=False)
class StepBar:
    scope: Scope
    title: str
    span_ns: tuple[int, int]
    lanes: list[list[Box]]
    activity: np.ndarray
    """For equal columns of time, the shares of computing and of exposed communication."""

    def operators_of(self, box: Box) -> np.ndarray:
        start_ns, (first_ns, until_ns) = self.scope.rank.operators["start_ns"], box.span_ns
        is_inside = (start_ns >= first_ns) & (start_ns < until_ns)
        return np.flatnonzero(is_inside & operators_in(replace(self.scope, **box.parts)))

    def place(self, time_ns: int) -> float:
        """Returns where a time lies along the bar, from 0 to 1."""
        return min(max((time_ns - self.span_ns[0]) / (self.span_ns[1] - self.span_ns[0]), 0), 1)


def step_bar(scope: Scope) -> StepBar | None:
    """Lays out the scope's median steady step. Returns None without phases or start times."""
    rank, steps, labels = scope.rank, steps_of(scope.rank), structure_of(scope.rank).operators
    in_scope = np.isin(
        steps.numbers, steps.of_operators[operators_in(scope) & labels["phase"].known]
    )
    in_scope &= known(steps.start_ns) & (steps.end_ns > steps.start_ns)
    if not in_scope.any():
        return None
    is_steady = in_scope & np.isin(steps.numbers, steady_of(rank).numbers)
    places = np.flatnonzero(is_steady if is_steady.any() else in_scope)
    place = places[np.argsort((steps.end_ns - steps.start_ns)[places])[len(places) // 2]]
    span_ns = int(steps.start_ns[place]), int(steps.end_ns[place])
    title = _("Step {step} · {time}")
    if len(places) > 1:
        title = _("Step {step} · {time} · the median of {count:,}")
        if is_steady.any():
            title = _("Step {step} · {time} · the median of {count:,} steady steps")
    time = duration_text(span_ns[1] - span_ns[0])
    title = title.format(step=steps.numbers[place], time=time, count=len(places))
    lanes = _lanes(scope, span_ns)
    return StepBar(
        scope, title, span_ns, [lane for lane in lanes if lane], _activity(scope, span_ns)
    )


def _lanes(scope: Scope, span_ns: tuple[int, int]) -> list[list[Box]]:
    rank, structure = scope.rank, structure_of(scope.rank)

    def within(segments: Frame) -> list[dict[str, Any]]:
        rows = np.flatnonzero(
            (segments["start_ns"] >= span_ns[0]) & (segments["start_ns"] < span_ns[1])
        )
        longest = np.argsort(segments["start_ns"][rows] - segments["end_ns"][rows])[:_MOST_BOXES]
        return [segments.row(row) for row in np.sort(rows[longest]).tolist()]

    def box(segment: dict[str, Any], name: str, title: str, block: str | None = None) -> Box:
        parts = {"phase": segment["phase"], "layer": None, "block": block}
        return Box(name, title, (segment["start_ns"], segment["end_ns"]), parts)

    stretches = within(phase_stretches(rank)[0])
    has_passes = any(segment["pass"] for segment in stretches)
    is_training = any(segment["phase"] == "backward" for segment in stretches)
    phases, parts = [], []
    for segment in stretches:
        number = f" {segment['pass']}" if has_passes and segment["pass"] is not None else ""
        phases.append(box(segment, segment["phase"], _(segment["phase"]) + number))
    labels = structure.operators
    layers = "layers" if structure.method == "landmarks" else "repeats"
    for segment in within(
        segments_of(rank, labels["block"].replaced(labels["layer_row"] >= 0, layers))
    ):
        name = segment["name"]
        parts.append(
            box(segment, name, block_text(name, is_training), None if name == layers else name)
        )
    modes = [
        box(segment, segment["name"], _(segment["name"]))
        for segment in within(segments_of(rank, launch_modes(rank)))
    ]
    return [phases, parts, modes]


def _activity(scope: Scope, span_ns: tuple[int, int]) -> np.ndarray:
    overlap = overlap_in(scope.keeping())
    edges_ns = span_ns[0] + np.linspace(0, span_ns[1] - span_ns[0], _COLUMNS + 1).astype(np.int64)
    parts = overlap.computing, overlap.not_overlapped
    covered_ns = np.array([part.covered_ns(edges_ns[:-1], edges_ns[1:]) for part in parts])
    return covered_ns / np.maximum(np.diff(edges_ns), 1)
