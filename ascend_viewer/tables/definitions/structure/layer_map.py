"""Every execution of a layer as a cell of a heat map: layers across, and passes down."""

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
    """The title of each line of the map."""
    layer_count: int
    pass_count: int
    outlier_count: int
    worst: int | None
    """The cell of the outlier with the largest excess."""

    def place_text(self, place: int) -> str:
        execution = self.cells.row(place)
        text = (
            _("Layer {layer}, {phase}")
            if execution["step"] is None
            else _("Layer {layer}, {phase}, step {step}")
        )
        return text.format(
            layer=execution["layer"], phase=_pass_text(execution), step=execution["step"]
        )

    def cause_text(self, place: int) -> str:
        execution = self.cells.row(place)
        if not execution["outlier"]:
            return ""
        cause, excess = execution["culprit"] or "?", duration_text(execution["excess"])
        return _(_CAUSES[execution["outlierIn"]]).format(cause=cause, excess=excess)

    def describe(self, place: int) -> str:
        execution = self.cells.row(place)
        lines = (
            f"{self.place_text(place)} · {kind_text(execution['kind'])}",
            *(f"{_(title)}: {duration_text(execution[key])}" for key, title in MEASURES.items()),
            self.cause_text(place),
            execution["cut"] and _("The capture begins or ends inside it."),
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
        executions = structure_of(self.scope.rank).operators["layer_row"]
        is_own = executions == executions[self.cells["first_row"][place]]
        return np.flatnonzero(is_own & operators_in(self.scope))


def layer_map(scope: Scope, measure: str = "duration") -> LayerMap | None:
    """Returns the heat map of one of `MEASURES`, or None without layers that have times."""
    executions = layers_table(scope).data
    if not (executions := executions.take(known(executions["duration"]))):
        return None
    tokens = structure_of(scope.rank).passes["tokens"][executions["pass_row"]]
    like = group_rows(executions["phase"], executions["kind"], executions["cut"], tokens)
    usual_ns, whole_ns = (like.median(executions[key])[like.ids] for key in (measure, "duration"))
    passes = group_rows(executions["pass_row"], executions["phase"])
    number = np.argsort(np.argsort(passes.first_rows))[passes.ids]
    line_count = min(passes.size, MOST_LINES)
    executions = executions.assign(
        line=number * line_count // passes.size,
        time_ns=executions[measure],
        usual_ns=usual_ns,
        heat=(executions[measure] - usual_ns) / np.maximum(whole_ns, 1),
        has_passes=np.full(len(executions), (executions["pass"] > 0).any()),
    )
    # An outlier wins its cell, and among outliers the one with the largest excess.
    weight = np.where(executions["outlier"], executions["excess"], np.tanh(executions["heat"]) - 1)
    cells = executions.take(group_rows(executions["line"], executions["layer"]).argmax(weight))
    types = landmarks_of(scope.rank).type
    cells = cells.assign(culprit=types[cells["cause_row"]].only(cells["cause_row"] >= 0))
    firsts = map(executions.row, group_rows(executions["line"]).first_rows.tolist())
    has_steps, is_pooled = executions["step"][0] != executions["step"][-1], passes.size > line_count
    outlier_count = int(executions["outlier"].sum())
    return LayerMap(
        scope,
        cells,
        [
            _line_title(
                execution, has_steps, is_pooled or passes.size == _count(executions, "step")
            )
            for execution in firsts
        ],
        int(executions["layer"].max()) + 1,
        passes.size,
        outlier_count,
        int(cells["excess"].argmax()) if outlier_count else None,
    )


def _count(executions: Frame, key: str) -> int:
    return group_rows(executions[key]).size


def _pass_text(execution: dict) -> str:
    has_number = execution["has_passes"] and execution["pass"] is not None
    return f"{_(execution['phase'])} {execution['pass']}" if has_number else _(execution["phase"])


def _line_title(execution: dict, has_steps: bool, step_suffices: bool) -> str:
    if not has_steps or execution["step"] is None:
        return _pass_text(execution)
    step = _("Step {0}").format(execution["step"])
    return step if step_suffices else f"{step} · {_pass_text(execution)}"
