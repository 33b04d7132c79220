"""Asking where to save, and saving off the UI thread."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import Cancelled
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import message_box

if TYPE_CHECKING:
    from ascend_viewer.model.notice import Notice
    from ascend_viewer.tables.query import View


def ask_for_file(
    parent: QWidget, title: str, suggested_name: str, name_filter: str, *, any_suffix: bool = True
) -> Path | None:
    """Asks where to save. `name_filter` may list several kinds.

    The chosen kind's suffix is added to a name that has none or, unless `any_suffix`, another.
    """
    name = re.sub(r'[\\/:*?"<>|]', "-", suggested_name)
    chosen, kind = QFileDialog.getSaveFileName(parent, title, name, name_filter)
    if not chosen:
        return None
    suffix = found[1] if (found := re.search(r"\*(\.[\w-]+)", kind)) else Path(name).suffix
    typed = Path(chosen)
    if typed.suffix == suffix or (typed.suffix and any_suffix):
        return typed
    # The dialog asked before replacing what was typed, not before replacing the completed name.
    completed = Path(chosen + suffix)
    return completed if not completed.exists() or _may_replace(parent, title, completed) else None


def _may_replace(parent: QWidget, title: str, file: Path) -> bool:
    box = message_box(parent, title, _("{name} already exists. Replace it?").format(name=file.name))
    answers = QMessageBox.StandardButton
    box.setStandardButtons(answers.Yes | answers.No)
    box.setDefaultButton(answers.No)
    return box.exec() == answers.Yes


def ask_for_folder(parent: QWidget, title: str, start: str = "") -> Path | None:
    chosen = QFileDialog.getExistingDirectory(parent, title, start)
    return Path(chosen) if chosen else None


def save_in_background(
    state: AppState, path: Path, write: Callable[[], list[Notice] | None]
) -> None:
    """Call `write` in a thread, unless `path` is a file of an open profile.

    Of the notices that it returns, those about the output's folder are shown.
    """
    state.saves.append(ended := threading.Event())
    profiles = state.profiles

    def save() -> list[Notice]:
        try:
            from ascend_viewer.store.inputs import Inputs

            Inputs(profiles).protect(path)
            return write() or []
        finally:
            ended.set()

    def post(message: str) -> None:
        state.message_posted.emit(message.format(path=path))

    def succeed(notices: list[Notice]) -> None:
        about_folder = [n.message for n in notices if n.code == "output-beside-others"]
        state.message_posted.emit(". ".join([_("Saved {path}").format(path=path), *about_folder]))
        state.file_saved.emit(path)

    def fail(error: Exception) -> None:
        if isinstance(error, Cancelled):
            post(_("Cancelled; nothing was written to {path}"))
        else:
            post("")
            state.background.failed.emit(error)

    post(_("Writing {path}…"))
    state.channel(state, outlives_scope=True).run(save, succeed, fail)


def export_view(state: AppState, parent: QWidget, view: View, name: str) -> None:
    from ascend_viewer.reports.formats import FILE_KINDS, save_view

    kinds = ";;".join(f"{title} (*{suffix})" for title, suffix in FILE_KINDS.items())
    if path := ask_for_file(parent, _("Export table"), f"{name}.csv", kinds):
        save_in_background(state, path, lambda: save_view(view, path))


def write_png(image: QImage, path: Path) -> None:
    from ascend_viewer.files.atomic import atomic_file

    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    with atomic_file(path) as stream:
        stream.write(buffer.data().data())
