"""The page. It always shows the whole model, and marks the part that the scope is narrowed to."""

from dataclasses import dataclass
from functools import partial

import msgspec
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QWidget

from ascend_viewer.analysis.scoping import steps_in
from ascend_viewer.analysis.structure.modules import operator_modules
from ascend_viewer.i18n import _
from ascend_viewer.model.scope import PART_FILTERS, Scope
from ascend_viewer.tables.definitions.structure.layer_map import MEASURES, LayerMap, layer_map
from ascend_viewer.tables.definitions.structure.layer_strip import Strip, layer_strips
from ascend_viewer.tables.definitions.structure.model_tree import model_tree_table
from ascend_viewer.tables.definitions.structure.modules import module_tree_table
from ascend_viewer.tables.definitions.structure.step_bar import StepBar, step_bar
from ascend_viewer.tables.definitions.structure.summary import ModelSummary, model_summary
from ascend_viewer.tables.definitions.structure.trees import TreeTable
from ascend_viewer.tables.query import view_of
from ascend_viewer.ui.exporting import export_view
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.model.cards import (
    VIEWS,
    HeatCard,
    Pick,
    StepCard,
    StripCard,
    TreeCard,
)
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import (
    ElidedLabel,
    button,
    column,
    row,
    splitter,
    text_block,
    tooltip,
)


class _Choices(msgspec.Struct):
    view: str | None = None
    """Without one: phases, unless there are modules and no layers."""
    folds: bool = True
    measure: str = "duration"


@dataclass(frozen=True, eq=False)
class _Content:
    scope: Scope
    summary: ModelSummary
    tree: TreeTable
    step_count: int
    bar: StepBar | None
    strips: list[Strip]
    layers: LayerMap | None
    prefers_modules: bool


class ModelPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._content_shown: _Content | None = None
        self._awaits_tree_or_map = False
        self._selection: Selection | None = None
        self.headline, self.waits = ElidedLabel(role="title"), text_block()
        self.facts, self.basis = text_block(role="muted"), ElidedLabel(role="muted")
        self.notice = text_block(role="warning")
        self.on_timeline = button(_("Show on timeline"), partial(self._reveal, "timeline"), "link")
        self.in_table = button(_("Show operators"), partial(self._reveal, "operators"), "link")
        self.step, self.tree, self.strip, self.heat = (
            StepCard(),
            TreeCard(),
            StripCard(),
            HeatCard(),
        )
        self.layers = QWidget()
        self._lay_out()
        for card in (self.step, self.tree, self.strip, self.heat):
            card.picked.connect(self._pick)
            card.opened.connect(partial(self._pick, page="timeline"))
        self.tree.kind_chosen.connect(self.strip.choose)
        self.tree.tabs.currentChanged.connect(self._on_view)
        self.tree.folds.toggled.connect(self._on_view)
        self.tree.export_requested.connect(self._export)
        self.heat.measure.currentIndexChanged.connect(self._on_measure)
        state.selection_changed.connect(self._follow_selection)
        self._follow_selection()

    def refresh(self) -> None:
        assert self.state.scope is not None
        scope, shown = self.state.scope.without(*PART_FILTERS), self._content_shown
        if shown and shown.scope == scope and not self._awaits_tree_or_map:
            self._mark_parts()
        else:
            self.query(partial(_load, scope, self._choices), self._show)

    def release(self) -> None:
        self._content_shown = self._selection = None
        self.tree.set_table(None)
        self.step.set_bar(None)
        self.strip.set_strips([])
        self.heat.set_map(None)

    def restore(self) -> None:
        self._content_shown = None
        self.invalidate()

    @property
    def _choices(self) -> _Choices:
        saved = self.recall(_Choices)
        view = saved.view if saved.view in VIEWS else None
        return _Choices(
            view, saved.folds, saved.measure if saved.measure in MEASURES else "duration"
        )

    def _lay_out(self) -> None:
        self.layers.setLayout(column(self.strip, self.heat))
        heading = column(
            row(self.headline, None, self.basis, self.on_timeline, self.in_table),
            self.waits,
            self.facts,
            self.notice,
            spacing=3,
        )
        heading.setContentsMargins(2, 0, 2, 0)
        self.body.setContentsMargins(10, 8, 10, 10)
        self.body.addLayout(heading)
        self.body.addWidget(self.step)
        self.body.addWidget(
            splitter(self.state.settings, "model", (self.tree, 9), (self.layers, 7)), 1
        )

    def _show(self, content: _Content) -> None:
        summary, choices = content.summary, self._choices
        self._content_shown, self._awaits_tree_or_map = content, False
        if not content.tree and not content.prefers_modules:
            self.release()
            self.show_message("\n\n".join(filter(None, (content.tree.why_empty, summary.facts))))
            return
        self.headline.setText(summary.headline)
        self.basis.setText(summary.basis)
        self.basis.setToolTip(tooltip(summary.method))
        self.facts.setToolTip(tooltip(summary.fact_bases))
        for line, text in (
            (self.waits, summary.waits),
            (self.facts, summary.facts),
            (self.notice, summary.notice),
        ):
            line.setText(text)
            line.setVisible(bool(text))
        note = _("sums over {count:,} steps") if content.step_count > 1 else ""
        self.tree.note.setText(note.format(count=content.step_count))
        self.step.set_bar(content.bar)
        self.strip.set_strips(content.strips)
        self.heat.set_map(content.layers)
        with QSignalBlocker(self.heat.measure):
            self.heat.measure.setCurrentIndex(self.heat.measure.findData(choices.measure))
        view = choices.view or ("modules" if content.prefers_modules else "phases")
        self.tree.set_view(view, folds=choices.folds)
        self._show_tree()

    def _on_view(self) -> None:
        self.remember(_Choices(self.tree.view, self.tree.folds.isChecked(), self._choices.measure))
        self._show_tree()

    def _show_tree(self) -> None:
        if (content := self._content_shown) is None:
            return
        view = self.tree.view
        self.layers.setVisible(view == "phases" and bool(content.strips))
        self.tree.set_table(content.tree if view == "phases" else None)
        self._mark_parts()
        if view != "phases":
            how = {"folded": self.tree.folds.isChecked(), "bottom_up": view == "kernels"}
            self._awaits_tree_or_map = True
            self.query(partial(module_tree_table, content.scope, **how), self._show_modules, "tree")

    def _show_modules(self, table: TreeTable) -> None:
        self._awaits_tree_or_map = False
        if self.tree.view != "phases":
            self.tree.set_table(table)

    def _on_measure(self) -> None:
        choices = msgspec.structs.replace(self._choices, measure=self.heat.measure.currentData())
        self.remember(choices)
        if content := self._content_shown:
            self._awaits_tree_or_map = True
            self.query(partial(layer_map, content.scope, choices.measure), self._show_map, "map")

    def _show_map(self, layers: LayerMap | None) -> None:
        self._awaits_tree_or_map = False
        self.heat.set_map(layers)

    def _mark_parts(self) -> None:
        parts = self.state.scope.parts if self.state.scope else {}
        self.step.chart.mark_parts(parts)
        self.tree.mark_parts(parts)
        self.heat.chart.mark_layer(parts.get("layer"))
        if "phase" in parts:
            self.strip.choose(parts["phase"], None)

    def _pick(self, pick: Pick, page: str = "") -> None:
        if self.state.scope is None:
            return
        rank = self.state.scope.rank
        if pick.parts is not None:
            self.state.change_scope(**pick.parts)

        def selection() -> Selection:
            return Selection(rank, group=pick.operators(), title=pick.title, span_ns=pick.span_ns)

        def select(selected: Selection) -> None:
            self._selection = selected
            self.state.select(selected)
            if page:
                self._reveal(page)

        self.query(selection, select, "selection")

    def _follow_selection(self) -> None:
        if self.state.selection is not self._selection:
            self._selection = None
        for link in (self.on_timeline, self.in_table):
            link.setVisible(self._selection is not None)

    def _reveal(self, page: str) -> None:
        if self._selection is not None:
            self.state.reveal(page, self._selection)

    def _export(self) -> None:
        if (table := self.tree.tree.table) is not None:
            name = "model-tree" if self.tree.view == "phases" else "module-tree"
            export_view(self.state, self, view_of(table), name)


def _load(scope: Scope, choices: _Choices) -> _Content:
    tree, strips = model_tree_table(scope), layer_strips(scope)
    return _Content(
        scope,
        model_summary(scope, tree.tree),
        tree,
        0 if scope.range_ns else len(steps_in(scope)),
        step_bar(scope),
        strips,
        layer_map(scope, choices.measure),
        not strips and operator_modules(scope.rank) is not None,
    )


PAGE = ModelPage
