"""Which stretch of time a plot shows, and the way back to those it showed before."""

import time

from PySide6.QtCore import QObject, Signal

Span = tuple[float, float]
"""Nanoseconds after the plot's zero: floats, which stay exact for a hundred days."""

NARROWEST_NS = 1.0
_MARGIN = 0.01
_HISTORY_LENGTH = 200
_SAME_GESTURE_S = 0.4


class TimeRange(QObject):
    changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.span: Span = (0.0, 1.0)
        self.whole: Span = self.span
        """The data's extent with a small margin: what `reset` shows."""
        self._limits: Span = self.span
        self._history: list[Span] = []
        self._last_move = ("", 0.0)

    @property
    def width_ns(self) -> float:
        return self.span[1] - self.span[0]

    @property
    def shows_all(self) -> bool:
        return self.span == self.whole

    def set_extent(self, start_ns: float, end_ns: float, *, keep_view: bool = False) -> None:
        """Show all of new data. With `keep_view`, a view that the user has narrowed stays."""
        keeps = keep_view and not self.shows_all
        margin_ns = max((end_ns - start_ns) * _MARGIN, NARROWEST_NS)
        self.whole = self._limits = (start_ns - margin_ns, end_ns + margin_ns)
        if not keeps:
            self._history.clear()
        self._set(self.span if keeps else self.whole)

    def zoom(self, factor: float, about_ns: float) -> None:
        """Narrow the view by `factor`; the moment `about_ns` stays where it is on the screen."""
        width_ns = max(self.width_ns / factor, NARROWEST_NS)
        start_ns = about_ns - (about_ns - self.span[0]) * width_ns / self.width_ns
        self._move((start_ns, start_ns + width_ns), "zoom")

    def pan(self, by_ns: float) -> None:
        self._move((self.span[0] + by_ns, self.span[1] + by_ns), "pan")

    def show(self, start_ns: float, end_ns: float, share: float = 1.0) -> None:
        """Centre on a span, which then takes that share of the width."""
        middle_ns, half_ns = (start_ns + end_ns) / 2, max(end_ns - start_ns, NARROWEST_NS) / 2
        span = (middle_ns - half_ns / share, middle_ns + half_ns / share)
        self._limits = self.whole
        if end_ns < self.whole[0] or start_ns > self.whole[1]:  # a stray time
            self._limits = (min(span[0], self.whole[0]), max(span[1], self.whole[1]))
        self._move(span)

    def reset(self) -> None:
        self._limits = self.whole
        self._move(self.whole)

    def undo(self) -> None:
        if self._history:
            self._last_move = ("", 0.0)
            self._set(self._history.pop())

    def _move(self, span: Span, gesture: str = "") -> None:
        """Shows a span and records it for `undo`. Quick moves of one gesture count as one."""
        before, now = self.span, time.monotonic()
        self._set(span)
        if self.span == before:
            return
        last_gesture, last_time = self._last_move
        if not gesture or gesture != last_gesture or now - last_time > _SAME_GESTURE_S:
            self._history = [*self._history[-_HISTORY_LENGTH:], before]
        self._last_move = (gesture, now)

    def _set(self, span: Span) -> None:
        low_ns, high_ns = self._limits
        # Far from zero, floats are coarser than a nanosecond.
        width_ns = max(span[1] - span[0], abs(span[0]) * 1e-14)
        start_ns = min(max(span[0], low_ns), high_ns - width_ns)
        self.span = self._limits if start_ns < low_ns else (start_ns, start_ns + width_ns)
        self.changed.emit()
