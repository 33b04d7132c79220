"""Every run of a layer as a cell of a heat map: layers across, and passes down."""

from dataclasses import dataclass

import numpy as np

from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.analysis.structure.inference import structure_of
from ascend_viewer.analysis.structure.landmarks import landmarks_of
from ascend_viewer.columns.frame import Frame, known
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.i18n import N_, _, ngettext
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.definitions.structure.layers import layers_table
from ascend_viewer.tables.definitions.structure.trees import kind_text

MEASURES = {
    "duration": N_("Total Time"),
    "computing": N_("Computing"),
    "notOverlapped": N_("Exposed communication"),
    "free": N_("Idle"),
}
MOST_LINES = 20
"""With more passes than this, a line shows the worst of several neighbours."""

_CAUSES = {
    "computing": N_("{cause} computes {excess} longer"),
    "communication": N_("{cause} communicates {excess} longer"),
    "idle": N_("{excess} more idle time, and the gap before {cause} grew most"),
}


@dataclass(frozen=True, eq=False)
class LayerMap:
    scope: Scope
    cells: Frame
    """Rows of `layers`, each with its `line`, its `time_ns` in the chosen measure, the `usual_ns`
    of like layers, and a `heat`: the difference as a share of their whole duration."""
    lines: list[str]
    """Their titles."""
    layer_count: int
    pass_count: int
    outlier_count: int
    worst: int | None
    """The cell of the outlier with the largest excess."""

    def place_text(self, place: int) -> str:
        run = self.cells.row(place)
        text = (
            _("Layer {layer}, {phase}")
            if run["step"] is None
            else _("Layer {layer}, {phase}, step {step}")
        )
        return text.format(layer=run["layer"], phase=_pass_text(run), step=run["step"])

    def cause_text(self, place: int) -> str:
        run = self.cells.row(place)
        if not run["outlier"]:
            return ""
        cause, excess = run["culprit"] or "?", duration_text(run["excess"])
        return _(_CAUSES[run["outlierIn"]]).format(cause=cause, excess=excess)

    def describe(self, place: int) -> str:
        run = self.cells.row(place)
        lines = (
            f"{self.place_text(place)} · {kind_text(run['kind'])}",
            *(f"{_(title)}: {duration_text(run[key])}" for key, title in MEASURES.items()),
            self.cause_text(place),
            run["cut"] and _("The capture begins or ends inside it."),
        )
        return "\n".join(filter(None, lines))

    @property
    def verdict(self) -> str:
        if self.worst is None:
            return _("No layer is an outlier.")
        text = ngettext(
            "{count:,} outlier. {place}: {cause}.",
            "{count:,} outliers. The worst is {place}: {cause}.",
            self.outlier_count,
        )
        place, cause = self.place_text(self.worst), self.cause_text(self.worst)
        place = place if self.outlier_count == 1 else place[0].lower() + place[1:]
        return text.format(count=self.outlier_count, place=place, cause=cause)

    def operators_of(self, place: int) -> np.ndarray:
        runs = structure_of(self.scope.rank).operators["layer_row"]
        is_own = runs == runs[self.cells["first_row"][place]]
        return np.flatnonzero(is_own & operators_in(self.scope))


def layer_map(scope: Scope, measure: str = "duration") -> LayerMap | None:
    """`measure` is one of `MEASURES`. None without layers that have times."""
    runs = layers_table(scope).data
    if not (runs := runs.take(known(runs["duration"]))):
        return None
    tokens = structure_of(scope.rank).passes["tokens"][runs["pass_row"]]
    like = group_rows(runs["phase"], runs["kind"], runs["cut"], tokens)
    usual_ns, whole_ns = (like.median(runs[key])[like.ids] for key in (measure, "duration"))
    passes = group_rows(runs["pass_row"], runs["phase"])
    number = np.argsort(np.argsort(passes.first_rows))[passes.ids]
    line_count = min(passes.size, MOST_LINES)
    runs = runs.assign(
        line=number * line_count // passes.size,
        time_ns=runs[measure],
        usual_ns=usual_ns,
        heat=(runs[measure] - usual_ns) / np.maximum(whole_ns, 1),
        has_passes=np.full(len(runs), (runs["pass"] > 0).any()),
    )
    # An outlier wins its cell, and among outliers the one with the largest excess.
    weight = np.where(runs["outlier"], runs["excess"], np.tanh(runs["heat"]) - 1)
    cells = runs.take(group_rows(runs["line"], runs["layer"]).argmax(weight))
    types = landmarks_of(scope.rank).type
    cells = cells.assign(culprit=types[cells["cause_row"]].only(cells["cause_row"] >= 0))
    firsts = map(runs.row, group_rows(runs["line"]).first_rows.tolist())
    has_steps, is_pooled = runs["step"][0] != runs["step"][-1], passes.size > line_count
    outlier_count = int(runs["outlier"].sum())
    return LayerMap(
        scope,
        cells,
        [
            _line_title(run, has_steps, is_pooled or passes.size == _count(runs, "step"))
            for run in firsts
        ],
        int(runs["layer"].max()) + 1,
        passes.size,
        outlier_count,
        int(cells["excess"].argmax()) if outlier_count else None,
    )


def _count(runs: Frame, key: str) -> int:
    return group_rows(runs[key]).size


def _pass_text(run: dict) -> str:
    has_number = run["has_passes"] and run["pass"] is not None
    return f"{_(run['phase'])} {run['pass']}" if has_number else _(run["phase"])


def _line_title(run: dict, has_steps: bool, step_suffices: bool) -> str:
    if not has_steps or run["step"] is None:
        return _pass_text(run)
    step = _("Step {0}").format(run["step"])
    return step if step_suffices else f"{step} · {_pass_text(run)}"
