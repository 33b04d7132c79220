"""The overview, the headers and the canvas, put together."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QFrame, QGridLayout, QLineEdit, QScrollBar

from ascend_viewer.i18n import _
from ascend_viewer.ui.charts.time_range import Span, TimeRange
from ascend_viewer.ui.pages.timeline.canvas import SCROLL_STEP_PX, Canvas
from ascend_viewer.ui.pages.timeline.headers import WIDTH_PX, Headers
from ascend_viewer.ui.pages.timeline.layout import LaneLayout
from ascend_viewer.ui.pages.timeline.overview import OverviewStrip
from ascend_viewer.ui.pages.timeline.shown import ShownRank, Spot
from ascend_viewer.ui.widgets.basics import button, row

_LANDING_SHARE = 0.2
_VISIBLE_PX = 6
_INSTANT_NS = 200
_REST_MS = 250  # rows keep their height while the view is moving


class TimelineView(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.time_range, self.lanes = TimeRange(self), LaneLayout(self)
        self.base: ShownRank | None = None
        """The rank whose clock the axis shows."""
        self.overview = OverviewStrip(self.time_range)
        self.headers = Headers(self.lanes)
        self.canvas = Canvas(self.lanes, self.time_range)
        self.scroll_bar = QScrollBar(Qt.Orientation.Vertical)
        self.scroll_bar.setSingleStep(SCROLL_STEP_PX)
        policy = self.scroll_bar.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.scroll_bar.setSizePolicy(policy)
        self.filter = QLineEdit(placeholderText=_("Filter lanes"), clearButtonEnabled=True)
        self.filter.setFixedWidth(WIDTH_PX - 8)
        self.show_hidden = button("", self._show_hidden, "link")
        self.show_hidden.setParent(self.headers)
        grid = QGridLayout(self)
        grid.setContentsMargins(1, 2, 1, 2)
        grid.setSpacing(0)
        grid.addLayout(row(None, self.filter, None, spacing=0), 0, 0)
        grid.addWidget(self.overview, 0, 1)
        grid.addWidget(self.headers, 1, 0)
        grid.addWidget(self.canvas, 1, 1)
        grid.addWidget(self.scroll_bar, 1, 2)
        grid.setColumnStretch(1, 1)
        self.setFocusProxy(self.canvas)
        self.setMinimumHeight(140)
        for widget in (self.headers, self.overview):
            widget.setFocusProxy(self.canvas)
            widget.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.scroll_bar.valueChanged.connect(self.lanes.scroll_to)
        self.filter.textChanged.connect(self._filter_lanes)
        self.lanes.changed.connect(self._follow_lanes)
        self._resting = QTimer(self, singleShot=True, interval=_REST_MS)
        self._resting.timeout.connect(self.fit_depths)
        self.time_range.changed.connect(self._resting.start)

    def set_ranks(
        self, ranks: Sequence[ShownRank], base: ShownRank | None, *, keep_view: bool = False
    ) -> None:
        self.base = base
        self.canvas.forget_ranks()
        self.canvas.apply_theme()
        spans = [
            shown.on_axis(*shown.timeline.extent_ns) for shown in ranks if shown.timeline.extent_ns
        ]
        if spans:
            starts_ns, ends_ns = zip(*spans, strict=True)
            self.time_range.set_extent(min(starts_ns), max(ends_ns), keep_view=keep_view)
        for shown in ranks:
            shown.fit_depths(self.time_range.span)
        self.lanes.set_ranks(ranks)
        self.overview.set_rank(base)

    def fit_depths(self) -> None:
        self._resting.stop()
        pointer = self.canvas.pointer
        self.lanes.fit_depths(self.time_range.span, pointer.y() if pointer else 0)

    def bring_into_view(self, spot: Spot, *, zoom: bool = True) -> None:
        (self.land_on if zoom else self.pan_to)(spot.span_ns)
        self.scroll_to(spot)

    def scroll_to(self, spot: Spot) -> None:
        self.fit_depths()
        self.lanes.bring_into_view(spot)

    def show_with_surroundings(self, span: Span) -> None:
        self.time_range.show(span[0], max(span[1], span[0] + _INSTANT_NS), _LANDING_SHARE)

    def land_on(self, span: Span) -> None:
        """Show a span, panning only if it is out of view and zooming only if its size needs it."""
        time_range, length_ns = self.time_range, span[1] - span[0]
        if length_ns > time_range.width_ns:
            time_range.show(*span, share=0.8)
        elif max(length_ns, _INSTANT_NS) < _VISIBLE_PX * self.canvas.pixel_ns:
            self.show_with_surroundings(span)
        else:
            self.pan_to(span)

    def pan_to(self, span: Span) -> None:
        """Unless it is in view, centre on a span, or on the start of one that is too long."""
        (left_ns, right_ns), half_ns = self.time_range.span, self.time_range.width_ns / 2
        if span[1] - span[0] > 2 * half_ns:
            span = span[0], span[0]
        if span[0] < left_ns or span[1] > right_ns:
            self.time_range.show(sum(span) / 2 - half_ns, sum(span) / 2 + half_ns)

    def _filter_lanes(self, text: str) -> None:
        self.lanes.arrangement.filter_text = text
        self.lanes.rearrange()

    def _show_hidden(self) -> None:
        self.lanes.arrangement.hidden.clear()
        self.lanes.rearrange()

    def _follow_lanes(self) -> None:
        lanes, arrangement = self.lanes, self.lanes.arrangement
        with QSignalBlocker(self.scroll_bar), QSignalBlocker(self.filter):
            self.scroll_bar.setRange(0, lanes.most_scroll_px)
            self.scroll_bar.setPageStep(lanes.page_px)
            self.scroll_bar.setValue(lanes.scroll_px)
            if self.filter.text() != arrangement.filter_text:
                self.filter.setText(arrangement.filter_text)
        self.scroll_bar.setVisible(lanes.most_scroll_px > 0)
        self.show_hidden.setText(
            _("Show hidden lanes ({count:,})").format(count=len(arrangement.hidden))
        )
        self.show_hidden.setGeometry(2, 0, WIDTH_PX - 6, 21)
        self.show_hidden.setVisible(bool(arrangement.hidden))
