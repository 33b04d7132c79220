"""The collectives by delay, and each rank's part in the selected one."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtWidgets import QWidget

from ascend_viewer.i18n import _, paragraph
from ascend_viewer.tables.cells import DASH, duration_text
from ascend_viewer.tables.definitions.ranks.late_collectives import LateCollectives
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import Card, button, column, row, splitter, text_block
from ascend_viewer.ui.widgets.data_table import DataTable

_LEADING = ("name", "lateRank", "delay", "cause", "causedBy")


class LateTab(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._collective = 0
        self.worst: int | None = None
        """The collective in which a limiting rank kept the others waiting longest."""
        self.table = DataTable(state, "late-collectives")
        self.arrivals = DataTable(state, "arrivals", title=_("On each rank"), filters=False)
        self.story = text_block()
        self.timeline_button = button(
            _("Show on timeline"), lambda: self._reveal(self.table, self._collective), "link"
        )
        self._card = Card(_("Selected collective"), self.story)
        self._card.body.addLayout(row(self.timeline_button, None))
        self._card.body.addStretch(1)
        self._details = splitter(state.settings, "arrivals", (self._card, 2), (self.arrivals, 3))
        panes = splitter(state.settings, "late", (self.table, 3), (self._details, 2), vertical=True)
        self.setLayout(column(panes))
        self.table.row_selected.connect(self._describe)
        self.table.row_activated.connect(lambda index: self._reveal(self.table, index))
        self.arrivals.row_activated.connect(lambda index: self._reveal(self.arrivals, index))

    def show_collectives(self, table: LateCollectives, is_limiting: np.ndarray) -> None:
        """Lists the collectives and selects the longest delay, of a limiting rank if possible."""
        columns = sorted(table.columns, key=lambda one: one.key not in _LEADING)
        self.table.set_table(replace(table, columns=columns))
        self._details.setVisible(bool(table))
        self.worst = None
        if table:
            rows = table.data
            worst = int(
                np.lexsort((-rows["delay"], rows["row"] < 0, ~is_limiting[rows["place"]]))[0]
            )
            self.table.select_row(worst)
            self._describe(worst)
            if is_limiting[rows["place"][worst]] and rows["delay"][worst] > 0:
                self.worst = worst

    def reveal_worst(self) -> None:
        if self.worst is not None:
            self._describe(self.worst)
            self.table.select_row(self.worst)
            self._reveal(self.table, self.worst)

    def _describe(self, collective: int) -> None:
        if isinstance(table := self.table.table, LateCollectives):
            self._collective, facts = collective, table.data.row(collective)
            self._card.heading.setText(facts["name"] or DASH)
            self.story.setText(_explanation(facts, table.late.collectives.row(collective)))
            self.arrivals.set_table(table.arrivals(collective))

    def _reveal(self, source: DataTable, index: int) -> None:
        table = self.table.table
        if not isinstance(table, LateCollectives) or table.scope is None:
            return
        executions, arrivals = table.late.collectives, table.late.arrivals
        if source is self.arrivals:
            executions = arrivals.take(arrivals["collective"] == self._collective)
        execution = executions.row(index)
        rank, span_ns = (
            table.scope.ranks[execution["rank"]],
            (execution["start_ns"], execution["start_ns"] + execution["duration_ns"]),
        )
        operator = execution["row"] if execution["row"] >= 0 else None
        self._state.reveal(
            "timeline", Selection(rank, operator, title=execution["name"], span_ns=span_ns)
        )


def _explanation(facts: dict[str, Any], verdict: dict[str, Any]) -> str:
    if not facts["delay"]:
        return _("No single rank arrived last.")
    if verdict["is_held"]:
        return _(
            "Rank {rank} arrived {delay} after the others, but it too then waited {time}. A rank "
            "that is not open probably came later still."
        ).format(
            rank=DASH if facts["lateRank"] is None else facts["lateRank"],
            delay=duration_text(facts["delay"]),
            time=duration_text(facts["shortest"] - verdict["usual_ns"]),
        )
    causes = {
        "computing": _(
            "It computed for longer than the other ranks, which explains {time} of that."
        ),
        "communicating": _("Communication in another group explains {time} of that."),
        "idle": _(
            "Its device was idle for longer than those of the other ranks, which explains {time} "
            "of that."
        ),
        "started later": _("Its first operator started later, which explains {time} of that."),
    }
    sentences = [_("Rank {rank} arrived last, and the others waited {delay} for it.")]
    if verdict["cause"]:
        sentences.append(causes[verdict["cause"]])
    elif facts["row"] < 0:
        sentences.append(_("The cause is unknown, because that rank has no operator list."))
    if facts["causedBy"] not in (None, facts["lateRank"]):
        sentences.append(_("There, the delay goes back to rank {origin}."))
    if facts["kernel"]:
        sentences.append(_("Its longest kernel since the previous collective was {kernel}."))
    return paragraph(*sentences).format(
        rank=DASH if facts["lateRank"] is None else facts["lateRank"],
        delay=duration_text(facts["delay"]),
        time=duration_text(verdict["cause_ns"]),
        kernel=facts["kernel"],
        origin=facts["causedBy"],
    )
