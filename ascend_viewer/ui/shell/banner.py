"""A line under the toolbar that says what went wrong, without getting in the way."""

import logging
import traceback

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame

from ascend_viewer.i18n import _
from ascend_viewer.jobs.workers import WorkerDied
from ascend_viewer.model.errors import Cancelled, ProfileError
from ascend_viewer.ui.logs import log_file
from ascend_viewer.ui.widgets.basics import button, label, row

_log = logging.getLogger(__name__)


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.details = ""
        self.text = label(role="error", wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.copy = button(
            _("Copy details"), lambda: QGuiApplication.clipboard().setText(self.details)
        )
        layout = row(self.text, self.copy, button(_("Dismiss"), self.hide))
        layout.setStretch(0, 1)
        layout.setContentsMargins(14, 6, 10, 6)
        self.setLayout(layout)
        self.hide()

    def show_message(self, text: str, details: str = "") -> None:
        self.details = details
        self.text.setText(text)
        self.copy.setVisible(bool(details))
        self.show()

    def show_error(self, error: BaseException) -> None:
        if isinstance(error, ProfileError | WorkerDied):
            self.show_message(str(error))
        elif not isinstance(error, Cancelled):
            _log.error("unexpected error", exc_info=error)
            message = _(
                "Something went wrong, but you can keep working. The details are in {file}."
            )
            self.show_message(
                message.format(file=log_file()), "".join(traceback.format_exception(error))
            )
