"""The operator types that take the most time."""

from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLayout, QSizePolicy

from ascend_viewer.i18n import _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.definitions.operators import Statistics
from ascend_viewer.tables.definitions.overview import TopOperator, top_operators
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.bars import Bar, BarChart
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import Card, ElidedLabel, label, row

Top = tuple[Statistics, list[TopOperator]]

_FEWEST_BARS = 6


class _FittingBars(BarChart):
    """Shows as many of its bars as there is room for."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Minimum)
        self._all_bars: list[Bar] = []

    @property
    def line_px(self) -> int:
        return self.fontMetrics().height() + 9

    def set_all_bars(self, bars: list[Bar]) -> None:
        self._all_bars = bars
        self.setMaximumHeight(self.line_px * len(bars))
        self._fit()

    def sizeHint(self) -> QSize:
        return QSize(240, self.line_px * min(len(self._all_bars), _FEWEST_BARS))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        self.set_bars(self._all_bars[: max(self.height() // self.line_px, _FEWEST_BARS)])


def _is_partly_hidden(operator: TopOperator) -> bool:
    return operator.exposed_ns is not None and operator.exposed_ns < 0.9 * operator.total_ns


class TopOperators(Card):
    def __init__(self, state: AppState, title: str, table_name: str, count: int) -> None:
        super().__init__(title, padding=12)
        self.chart, self.why_empty = _FittingBars(), label(role="muted", wrap=True)
        self.legend = ElidedLabel(_("pale: hidden behind other work"), "muted")
        self.legend.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.body.removeWidget(self.heading)
        self.body.addLayout(row(self.heading, None, self.legend))
        self.body.addWidget(self.why_empty)
        self.body.addWidget(self.chart, 1)
        self._state, self._table_name, self._count = state, table_name, count
        self._top: Top | None = None
        self.legend.hide()
        self.body.setSizeConstraint(QLayout.SizeConstraint.SetMaximumSize)
        self._opening = state.channel(self)
        self.chart.chosen.connect(self._open)
        state.theme_changed.connect(self._draw)

    def compute(self, scope: Scope) -> Top:
        """Call it in a background thread, and give the result to `set_top`."""
        return top_operators(scope, self._table_name, self._count)

    def set_top(self, top: Top | None) -> None:
        self._top = top
        self.why_empty.setText(top[0].why_empty if top else "")
        self.why_empty.setVisible(top is not None and not top[1])
        self.legend.setVisible(top is not None and any(map(_is_partly_hidden, top[1])))
        self._draw()

    def _draw(self) -> None:
        self.chart.set_all_bars([self._bar(one) for one in self._top[1]] if self._top else [])

    def _bar(self, operator: TopOperator) -> Bar:
        text = f"{duration_text(operator.total_ns)} · {operator.share:.1f}%"
        remark, colour = "", theme.type_colour(operator.colour_key)
        if operator.exposed_ns is not None:
            remark = _("{time} exposed").format(time=duration_text(operator.exposed_ns))
        solid_ns = operator.exposed_ns
        return Bar(operator.name, operator.total_ns, text, colour, operator, solid_ns, remark)

    def _open(self, operator: TopOperator) -> None:
        if self._top is None or (scope := self._top[0].scope) is None:
            return
        table, rank = self._top[0], scope.rank
        self._opening.run(
            lambda: Selection(rank, group=table.operators_of([operator.row]), title=operator.name),
            partial(self._state.reveal, "operators"),
        )
