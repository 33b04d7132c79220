"""The Critical Path page: what the step waits for, and what a speed-up would gain."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import msgspec
import numpy as np

from ascend_viewer.analysis.critical.choosing import speedup_of
from ascend_viewer.analysis.critical.what_if import why_no_faster_host
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.critical import (
    assumptions,
    basis_in,
    blocks_table,
    path_table,
    types_table,
    what_if_table,
)
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.path.cards import PathCard, PredictionCard
from ascend_viewer.ui.pages.path.factors import HOST, FactorTable
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import button, row
from ascend_viewer.ui.widgets.span_table import SpanTable
from ascend_viewer.ui.widgets.tabs import Tabs


class _Choices(msgspec.Struct):
    factors: dict[str, str] = {}
    """As typed, by operator type; the host's is under the empty name."""
    shows_stretches: bool = False
    block_factors: dict[str, str] = {}
    shows_blocks: bool = False


class _Found(NamedTuple):
    path: Table
    summary: Table
    blocks: Table
    why_no_host: str
    assumptions: list[Notice]


class PathPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.path, self.prediction = PathCard(), PredictionCard()
        self.summary = FactorTable(state, "critical-types", "opType")
        self.blocks = FactorTable(state, "critical-blocks", "block")
        self.stretches = SpanTable(state, "critical-path")
        self._panes = (
            (_("By type"), self.summary),
            (_("By block"), self.blocks),
            (_("In time order"), self.stretches),
        )
        self.tabs = Tabs(*self._panes)
        self.clear = button(_("Clear factors"), self._clear_factors, "link")
        self.to_timeline = button(_("Highlight on timeline"), self._highlight, "link")
        cards = row(self.path, self.prediction)
        cards.setStretch(0, 3)
        cards.setStretch(1, 2)
        self.body.addLayout(cards)
        self.body.addLayout(row(self.tabs, None, self.clear, self.to_timeline))
        self.body.addWidget(self.tabs.stack, 1)
        self.summary.edited.connect(self._on_edit)
        self.blocks.edited.connect(self._on_edit)
        self.tabs.currentChanged.connect(self._remember)
        self.stretches.row_activated.connect(lambda _row: state.highlight_path(True))
        self.stretches.to_timeline.clicked.connect(lambda: state.highlight_path(True))

    def refresh(self) -> None:
        assert self.state.scope is not None
        self.query(partial(_find, self.state.scope), self._show)

    def restore(self) -> None:
        choices = self.recall(_Choices)
        self.summary.set_typed(choices.factors)
        self.blocks.set_typed(choices.block_factors)
        pane = self.blocks if choices.shows_blocks else self.summary
        self.tabs.set_panes(self._panes, self.stretches if choices.shows_stretches else pane)
        self.invalidate()

    def _show(self, found: _Found) -> None:
        if not found.path:
            self.show_message(found.path.why_empty)
            return
        step_count = len(np.unique(found.path.data["step"]))
        self.path.show_summary(found.summary, step_count)
        self.prediction.set_terms(step_count, found.assumptions)
        self.summary.show_summary(found.summary, found.why_no_host)
        self.blocks.show_summary(found.blocks)
        self.stretches.set_table(replace(found.path, notices=()))
        panes = [pane for pane in self._panes if found.blocks or pane[1] is not self.blocks]
        current = self.tabs.stack.currentWidget()
        is_gone = current is self.blocks and not found.blocks
        self.tabs.set_panes(panes, self.summary if is_gone else current)
        self._predict()

    def _predict(self) -> None:
        self.clear.setVisible(bool(self.summary.typed or self.blocks.typed))
        if scope := self.summary.scope:
            work = partial(_prediction, scope, self.summary.factors, self.blocks.factors)
            self.query(work, self._show_prediction, "prediction")

    def _show_prediction(self, steps: Table | str) -> None:
        if isinstance(steps, str):
            self.prediction.show_reason(steps)
        else:
            self.prediction.show_prediction(steps)

    def _on_edit(self) -> None:
        self._remember()
        self._predict()

    def _remember(self) -> None:
        pane = self.tabs.stack.currentWidget()
        self.remember(
            _Choices(
                self.summary.typed, pane is self.stretches, self.blocks.typed, pane is self.blocks
            )
        )

    def _clear_factors(self) -> None:
        self.summary.set_typed({})
        self.blocks.set_typed({})
        self._on_edit()

    def _highlight(self) -> None:
        self.state.highlight_path(True)
        self.state.reveal("timeline")


def _find(scope: Scope) -> _Found:
    path = path_table(scope, first_part=True)
    why_no_host = why_no_faster_host(basis_in(scope)) if path else ""
    types, blocks = types_table(scope, first_part=True), blocks_table(scope, first_part=True)
    return _Found(path, types, blocks, why_no_host, assumptions(scope))


def _prediction(scope: Scope, factors: dict[str, str], blocks: dict[str, str]) -> Table | str:
    """The predicted steps, or the reason that there is no prediction."""
    if not factors and not blocks:
        return _("Type a factor beside a row below, such as 2 for twice as fast.")
    types = {name: factor for name, factor in factors.items() if name != HOST}
    try:
        speedup = speedup_of(scope, types, factors.get(HOST, 1), blocks)
        return what_if_table(scope, speedup, first_part=True)
    except ProfileError as error:
        return str(error)


PAGE = PathPage
