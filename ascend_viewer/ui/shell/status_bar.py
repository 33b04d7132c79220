"""What is open, its notices, and the progress of whatever is loading."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QProgressBar, QStatusBar, QWidget

from ascend_viewer.i18n import _, ngettext
from ascend_viewer.model.file_names import EXTRACT_SUFFIX
from ascend_viewer.store.workspace import SUFFIX
from ascend_viewer.ui.shell.loader import Loader
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import ElidedLabel, button, row

if TYPE_CHECKING:
    from ascend_viewer.model.scope import Scope

_MESSAGE_MS = 6000
_OFFER_MS = 30_000


class StatusBar(QStatusBar):
    def __init__(self, state: AppState, loader: Loader) -> None:
        super().__init__(sizeGripEnabled=False)
        self._state, self._loader = state, loader
        self._jobs: dict[int, tuple[str, float]] = {}
        self._summarising = state.channel(self)
        self.summary = ElidedLabel(role="muted")
        self.notices = button("", lambda: state.reveal("capture"), "link")
        self.message = ElidedLabel()
        self.open_saved = button(_("Open"), self._open_saved, "link")
        self._saved: Path | None = None
        self.job = ElidedLabel(role="muted")
        self.progress = QProgressBar(textVisible=False, maximum=1000)
        self.progress.setFixedWidth(160)
        self.cancel = button(_("Cancel"), state.cancel_requested.emit, "link")
        line = QWidget()
        messages = row(self.message, self.open_saved, spacing=4)
        line.setLayout(
            row(self.summary, self.notices, None, messages, self.job, self.progress, self.cancel)
        )
        line.setContentsMargins(8, 0, 4, 0)
        line.setMinimumHeight(self.cancel.sizeHint().height())
        self.addPermanentWidget(line, 1)
        self._message_timer = QTimer(self, singleShot=True)
        self._message_timer.timeout.connect(lambda: self._show_message(""))
        state.file_saved.connect(self._offer)
        state.message_posted.connect(self._show_message)
        state.job_progressed.connect(self._track)
        state.scope_changed.connect(self._summarise)
        state.page_changed.connect(self._summarise)
        state.background.imported.connect(self._summarise)  # it may have brought notices
        loader.busy_changed.connect(self._show_progress)
        self.open_saved.hide()
        self._summarise()
        self._show_progress()

    def _show_message(self, text: str) -> None:
        self.message.setText(text)
        self.open_saved.hide()
        if text:
            self._message_timer.start(_MESSAGE_MS)

    def _offer(self, path: Path) -> None:
        self._saved = path
        self.open_saved.setVisible(path.suffix != SUFFIX)  # a workspace is what is open already
        self._message_timer.start(_OFFER_MS)

    def _open_saved(self) -> None:
        if self._saved and self._saved.suffix == EXTRACT_SUFFIX:
            self._loader.open([self._saved])
        elif not QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._saved))):
            self._show_message(_("No program is set up to open {path}").format(path=self._saved))

    def _track(self, number: int, label: str, share: float | None) -> None:
        if share is None:
            self._jobs.pop(number, None)
        else:
            self._jobs[number] = label, share
        self._show_progress()

    def _show_progress(self) -> None:
        is_busy = bool(self._jobs) or self._loader.is_busy
        for widget in (self.job, self.progress, self.cancel):
            widget.setVisible(is_busy)
        label, share = next(iter(self._jobs.values()), ("", 0.0))
        self.job.setText(_("Reading {name}").format(name=label) if label else _("Opening…"))
        self.progress.setMaximum(1000 if share else 0)
        self.progress.setValue(round(1000 * share))

    def _summarise(self) -> None:
        if (scope := self._state.scope) is None:
            self._show_summary(("", 0))
        else:
            self._summarising.run(
                lambda: _summary(scope),
                self._show_summary,
                lambda _error: self._show_summary(("", 0)),
            )

    def _show_summary(self, summary: tuple[str, int]) -> None:
        line, count = summary
        self.summary.setText(line)
        self.notices.setText(
            ngettext("{count:,} notice", "{count:,} notices", count).format(count=count)
        )
        self.notices.setVisible(count > 0)


def _summary(scope: Scope) -> tuple[str, int]:
    from ascend_viewer.tables.definitions.summary import scope_notices, summarise

    line = summarise(scope).line
    if scope.rank.facts.synthetic:
        line = _("Synthetic demo") + " · " + line
    return line, len(scope_notices(scope))
