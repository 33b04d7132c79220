"""The toolbar's list of open profiles: oldest first, with when each ran and its kernel time."""

from __future__ import annotations

from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QComboBox, QTreeView

from ascend_viewer.i18n import _
from ascend_viewer.tables.names import profile_names
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import tooltip

if TYPE_CHECKING:
    from ascend_viewer.model.profile import Profile

_LISTED_CHARS = 64
_SHORT_NAME, _NAME, _CAPTURED, _KERNEL_TIME = range(4)
_COLUMN_GAP_PX = 24


class ProfileChooser(QComboBox):
    """The open profiles. The closed box shows a short name, and its list the other columns."""

    def __init__(self, state: AppState) -> None:
        super().__init__(maxVisibleItems=20)
        self.setObjectName("profiles")
        self.setAccessibleName(_("Profile"))
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setMinimumWidth(110)
        self._state = state
        self._ordering = state.channel(self, outlives_scope=True)
        self._measuring = state.channel(self, outlives_scope=True)
        self.profiles: list[Profile] = []
        self._figures: dict[Profile, tuple[str, str]] = {}
        self.rows = QStandardItemModel(self)
        self.rows.setHorizontalHeaderLabels(["", _("Profile"), _("Captured"), _("Kernel time")])
        self._list = QTreeView(rootIsDecorated=False, allColumnsShowFocus=True)
        self.setModel(self.rows)
        self.setView(self._list)
        self._list.hideColumn(_SHORT_NAME)
        self.activated.connect(self._choose)
        state.profiles_changed.connect(self._order)
        state.scope_changed.connect(self._follow)

    def showPopup(self) -> None:
        self._measure_next()
        text_px = self.fontMetrics().horizontalAdvance
        widths_px = [
            self._list.sizeHintForColumn(_NAME),
            text_px("0000-00-00 00:00:00"),
            text_px("0,000.00 ms"),
        ]
        widths_px = [width_px + _COLUMN_GAP_PX for width_px in widths_px]
        for column, width_px in enumerate(widths_px, _NAME):
            self._list.setColumnWidth(column, width_px)
        self._list.setMinimumWidth(sum(widths_px) + _COLUMN_GAP_PX)
        rows_px = min(self.count(), self.maxVisibleItems()) * self._list.sizeHintForRow(0)
        self._list.setFixedHeight(rows_px + self._list.header().sizeHint().height() + 2)
        super().showPopup()

    def _order(self) -> None:
        profiles = self._state.profiles
        self._measuring.drop()
        self._ordering.drop()
        self._figures = {p: self._figures[p] for p in profiles if p in self._figures}
        self._fill(profiles)
        if len(profiles) > 1:
            self._ordering.run(partial(_oldest_first, profiles), self._fill, lambda _error: None)

    def _fill(self, profiles: list[Profile]) -> None:
        self.profiles = profiles
        self.rows.setRowCount(0)
        short, long = profile_names(profiles), profile_names(profiles, _LISTED_CHARS)
        for profile in profiles:
            texts = (short[profile], long[profile], *self._figures.get(profile, ("…", "…")))
            items = [QStandardItem(text) for text in texts]
            items[_NAME].setToolTip(tooltip(str(profile.path)))
            self.rows.appendRow(items)
        self._follow()

    def _follow(self) -> None:
        if (profile := self._state.profile) in self.profiles:
            self.setCurrentIndex(self.profiles.index(profile))
            self.setToolTip(tooltip(f"{profile.name}\n{profile.path}"))

    def _choose(self, index: int) -> None:
        state, profile = self._state, self.profiles[index]
        if profile is not state.profile:
            state.show_profile(profile)
            if not profile.ranks:
                state.show_page("graph")

    def _measure_next(self) -> None:
        """Finds the next profile's figures. Each may need an import, so they go one at a time."""
        if profile := next((p for p in self.profiles if p not in self._figures), None):
            self._measuring.run(
                partial(_figures_of, profile), partial(self._show_figures, profile), lambda _e: None
            )

    def _show_figures(self, profile: Profile, figures: tuple[str, str]) -> None:
        self._figures[profile] = figures
        for column, text in enumerate(figures, _CAPTURED):
            self.rows.item(self.profiles.index(profile), column).setText(text)
        self._measure_next()


def _oldest_first(profiles: list[Profile]) -> list[Profile]:
    from ascend_viewer.store.profiles import oldest_first

    return oldest_first(profiles)


def _figures_of(profile: Profile) -> tuple[str, str]:
    """When it was captured, and the total time of its first rank's computing operators."""
    from ascend_viewer.store.profiles import captured_ns
    from ascend_viewer.tables.cells import DASH, duration_text

    date = kernel_time = DASH
    if time_ns := captured_ns(profile):
        date = datetime.fromtimestamp(time_ns // 10**9).strftime("%Y-%m-%d %H:%M:%S")
    if profile.ranks and (operators := profile.ranks[0].operators):
        durations_ns = operators["duration_ns"][~operators["is_communication"]]
        if (is_known := durations_ns >= 0).any():
            kernel_time = duration_text(int(durations_ns[is_known].sum()))
    return date, kernel_time
