"""All open runs against the baseline: a table with their distributions, and their history."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QWidget

from ascend_viewer.analysis.compare.timing import Measure
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.profile import Profile
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.profiles import ensure_readable, oldest_first
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.definitions.compare.change import Change
from ascend_viewer.tables.definitions.compare.runs import Runs, runs_table
from ascend_viewer.tables.names import shortened
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.chart import Chart
from ascend_viewer.ui.charts.painting import CENTRE, draw_text
from ascend_viewer.ui.pages.compare.distributions import DistributionChart, run_colour
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import Card, column, splitter
from ascend_viewer.ui.widgets.data_table import DataTable

MOST_RUNS = 24
"""Beside the two sides, only this many of the newest are read."""


@dataclass(frozen=True, eq=False)
class OpenRuns:
    table: Runs
    scopes: list[Scope]
    """For each row of its data."""
    in_time_order: list[int]
    shown: int
    """The candidate's row."""


def open_runs(change: Change, profiles: Sequence[Profile]) -> OpenRuns:
    """Compares every open run with the baseline, each whole and at the candidate's rank."""
    ordered = oldest_first(profiles)
    others = [one for one in ordered if all(one is not s.profile for s in change.scopes)]
    changes = {change.candidate.profile: change}
    for profile in filter(_is_readable, others[-MOST_RUNS:]):
        scope = Scope(profile, change.candidate.rank.counterpart_in(profile.ranks))
        changes[profile] = replace(change, candidate=scope, iterations=(change.iterations[0], None))
    listed = [changes[profile] for profile in ordered if profile in changes]
    scopes = [change.baseline, *(one.candidate for one in listed)]
    order = sorted(range(len(scopes)), key=lambda at: ordered.index(scopes[at].profile))
    table = replace(runs_table(listed), rows=np.array(order))
    return OpenRuns(table, scopes, order, listed.index(change) + 1)


def _is_readable(profile: Profile) -> bool:
    try:
        ensure_readable(profile)
    except ProfileError:
        return False
    return True


class HistoryChart(Chart):
    """A bar for the time of each run. Its items are the rows of the runs, oldest first."""

    def __init__(self) -> None:
        super().__init__(_("Runs, oldest first"))
        self.setMinimumSize(120, 96)
        self.runs: OpenRuns | None = None

    def set_runs(self, runs: OpenRuns | None) -> None:
        self.runs = runs
        self.items_changed()

    def items(self) -> list[int]:
        return self.runs.in_time_order if self.runs else []

    def item_at(self, point: QPointF) -> int | None:
        place = int(point.x() * len(self.items()) / self.width())
        return self.items()[place] if 0 <= place < len(self.items()) else None

    def describe(self, item: int) -> str:
        assert self.runs is not None
        run = self.runs.table.data.row(item)
        change = _(word) if (word := run["change"]) else "–"
        return f"{run['run']}\n{duration_text(run['time'])}\n{change}"

    def is_clickable(self, item: int) -> bool:
        return item != 0

    def paint(self, painter: QPainter) -> None:
        assert self.runs is not None
        colours, metrics, data = theme.current(), self.fontMetrics(), self.runs.table.data
        line_px, slot_px = metrics.height(), self.width() / len(self.items())
        base_px, most_ns = self.height() - line_px - 1, np.nanmax(np.append(data["time"], 1))
        names = shortened(data["run"].tolist(), int(slot_px / metrics.averageCharWidth()))
        painter.fillRect(0, base_px, self.width(), 1, QColor(colours.faint))
        for place, item in enumerate(self.items()):
            time_ns, left_px = data.row(item)["time"], place * slot_px
            height_px = max((base_px - line_px) * (time_ns or 0) / most_ns, 2 * bool(time_ns))
            bar = QRectF(left_px + 0.2 * slot_px, base_px - height_px, 0.6 * slot_px, height_px)
            painter.fillRect(bar, QColor(run_colour(item)))
            colour = colours.text if item in (0, self.runs.shown, self.pointed) else colours.muted
            time = duration_text(time_ns)
            width_px = metrics.horizontalAdvance(time) + 2
            if width_px < slot_px or item == (
                self.runs.shown if self.pointed is None else self.pointed
            ):
                x_px = min(max(bar.center().x() - width_px / 2, 0), self.width() - width_px)
                area = QRectF(x_px, bar.top() - line_px, width_px, line_px)
                draw_text(painter, area, CENTRE, time, colour)
            name = metrics.elidedText(names[item], Qt.TextElideMode.ElideMiddle, int(slot_px) - 2)
            area = QRectF(left_px, base_px + 1, slot_px, line_px)
            draw_text(painter, area, CENTRE, name if len(name) > 4 else str(place + 1), colour)


class RunsPane(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.table = DataTable(state, "compare-runs", filters=False)
        self.chart = DistributionChart()
        self._card = Card(" ", self.chart, padding=8)
        panes = (self.table, 1), (self._card, 1)
        self.setLayout(column(splitter(state.settings, "compare-runs", *panes, vertical=True)))

    def set_runs(self, runs: Runs) -> None:
        by_calls = runs.measure is Measure.CALL
        self._card.heading.setText(
            _("Device time of a call") if by_calls else _("Steady step, end to end")
        )
        self.table.set_table(runs)
        self.chart.set_distributions(runs.distributions)
