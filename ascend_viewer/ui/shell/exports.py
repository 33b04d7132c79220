"""What File > Export writes."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice
from ascend_viewer.ui.exporting import ask_for_file, ask_for_folder, save_in_background
from ascend_viewer.ui.state import AppState


def table(window: QWidget, state: AppState) -> None:
    """Exports the table that has the focus, or else the page's first."""
    from ascend_viewer.ui.widgets.data_table import DataTable

    tables = [found for found in window.findChildren(DataTable) if found.isVisible() and found.view]
    if tables:
        next((one for one in tables if one.isAncestorOf(window.focusWidget())), tables[0]).export()
    else:
        state.message_posted.emit(
            _("This page has no table. Export > HTML report writes every table.")
        )


def report(window: QWidget, state: AppState) -> None:
    from ascend_viewer.reports.folder import write_report
    from ascend_viewer.reports.time_pictures import Note
    from ascend_viewer.store.inputs import Inputs

    if state.scope and (folder := ask_for_folder(window, _("Choose a folder for the report"))):
        notes = [Note(marker.name, marker.time_ns) for marker in state.markers]
        write = partial(write_report, state.scope, folder, Inputs(state.profiles), notes)
        save_in_background(state, folder / "report.html", write)


def vendor_files(window: QWidget, state: AppState) -> None:
    """Writes msprof's CSV files for every device of the shown rank's capture."""
    from ascend_viewer.reports.output_folder import exporting_to
    from ascend_viewer.reports.vendor import export_capture
    from ascend_viewer.store.inputs import Inputs

    scope, inputs = state.scope, Inputs(state.profiles)
    if not scope or not (folder := ask_for_folder(window, _("Choose a folder for the CSV files"))):
        return
    ranks = [rank for rank in scope.profile.ranks if rank.process is scope.rank.process]

    def write() -> list[Notice]:
        # The draft belongs to this process, so that it is removed when the worker is killed.
        with exporting_to(folder, [scope.profile], inputs) as output:
            devices = [replace(scope, rank=rank) for rank in ranks]
            output.files, _notices = export_capture(devices, output.draft, state.workers)
        if not output.files:
            raise ProfileError(_("{path} holds no rows to export.").format(path=scope.profile.path))
        return output.notices

    save_in_background(state, folder, write)


def trace(window: QWidget, state: AppState) -> None:
    from ascend_viewer.reports.chrome_trace import write_chrome_trace

    if (scope := state.scope) is None:
        return
    name, kind = f"{scope.profile.name}.json", _("Chrome traces (*.json)")
    if file := ask_for_file(window, _("Export Chrome trace"), name, kind):
        save_in_background(state, file, partial(write_chrome_trace, [scope.rank], file))


def extract(window: QWidget, state: AppState, *, of_every_rank: bool) -> None:
    from ascend_viewer.model.file_names import EXTRACT_SUFFIX
    from ascend_viewer.reports.extract import write_extract

    if (scope := state.scope) is None:
        return
    scope = replace(scope, only_ranks=None if of_every_rank else (scope.rank,))
    name = scope.profile.name.removesuffix(EXTRACT_SUFFIX) + EXTRACT_SUFFIX
    kind = _("Extracts (*{suffix})").format(suffix=EXTRACT_SUFFIX)
    if file := ask_for_file(window, _("Export an extract"), name, kind):
        save_in_background(state, file, partial(write_extract, scope, file))
