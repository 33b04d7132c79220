"""What File > Export writes."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from ascend_viewer.i18n import _
from ascend_viewer.ui.exporting import ask_for_file, ask_for_folder, save_in_background
from ascend_viewer.ui.state import AppState


def table(window: QWidget, state: AppState) -> None:
    """The table that has the focus, or else the page's first."""
    from ascend_viewer.ui.widgets.data_table import DataTable

    tables = [found for found in window.findChildren(DataTable) if found.isVisible() and found.view]
    if tables:
        next((one for one in tables if one.isAncestorOf(window.focusWidget())), tables[0]).export()
    else:
        state.message_posted.emit(
            _("This page shows no table. Export > Report writes all of them.")
        )


def report(window: QWidget, state: AppState) -> None:
    from ascend_viewer.reports.folder import write_report

    if state.scope and (folder := ask_for_folder(window, _("Choose a folder for the report"))):
        save_in_background(
            state, folder / "report.html", partial(write_report, state.scope, folder)
        )


def vendor_files(window: QWidget, state: AppState) -> None:
    """Every device of the capture that the shown rank belongs to."""
    from ascend_viewer.reports.vendor import export_capture

    if (scope := state.scope) and (
        folder := ask_for_folder(window, _("Choose a folder for the CSV files"))
    ):
        devices = [
            replace(scope, rank=r) for r in scope.profile.ranks if r.process is scope.rank.process
        ]
        save_in_background(state, folder, partial(export_capture, devices, folder, state.workers))


def trace(window: QWidget, state: AppState) -> None:
    from ascend_viewer.reports.chrome_trace import write_chrome_trace

    if (scope := state.scope) is None:
        return
    name, kind = f"{scope.profile.name}.json", _("Chrome traces (*.json)")
    if file := ask_for_file(window, _("Export Chrome trace"), name, kind):
        save_in_background(state, file, partial(write_chrome_trace, [scope.rank], file))
