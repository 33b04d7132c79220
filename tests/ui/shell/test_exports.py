import json
import time
from pathlib import Path

import pytest
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog

from ascend_viewer.reports import vendor
from ascend_viewer.reports.formats import WRITERS
from tests.support.commands import KERNELS, write_kernels
from tests.support.exports import write
from tests.support.job2021 import write_job2021
from tests.support.raw_capture import RawCapture, rows_in
from tests.support.window import drop, page, settle


@pytest.fixture
def export(window, monkeypatch):
    def choose(kind, path, wait=True):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(path))
        getattr(window.commands, f"export_{kind}").trigger()
        if wait:
            settle(window)

    return choose


@pytest.mark.parametrize("kind", ["table", "trace", "report"])
def test_no_export_replaces_a_file_of_any_open_profile(window, export, tmp_path, kind):
    file = write(tmp_path / "first/operators.csv", KERNELS)
    drop(window, file)
    drop(window, write_kernels(tmp_path / "second"))
    page(window, "operators")
    export(kind, file.parent if kind == "report" else file)
    assert "is part of the profile" in window.banner.text.text()
    assert window.status.message.text() == ""
    assert (list(file.parent.iterdir()), file.read_text("utf-8")) == ([file], KERNELS)


def test_a_report_says_what_else_its_folder_holds(window, export, tmp_path):
    drop(window, write_kernels(tmp_path / "run"))
    export("report", write(tmp_path / "out/memory.csv", "mine").parent)
    assert "also holds memory.csv" in window.status.message.text()


def test_a_table_is_saved_in_the_chosen_format_and_can_be_opened(window, tmp_path, monkeypatch):
    def choose_json(_parent, _title, _name, kinds):
        assert len(kinds.split(";;")) == len(WRITERS)
        return str(tmp_path / "types"), "JSON (*.json)"

    opened = []
    monkeypatch.setattr(QFileDialog, "getSaveFileName", choose_json)
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    drop(window, write_kernels(tmp_path / "run"))
    page(window, "operators")
    assert not window.status.open_saved.isVisible()
    window.commands.export_table.trigger()
    settle(window)
    file = tmp_path / "types.json"
    assert [row["count"] for row in json.loads(file.read_bytes())] == [3, 1, 1]
    assert window.status.open_saved.isVisible()
    window.status.open_saved.click()
    assert [Path(url.toLocalFile()) for url in opened] == [file]


def endless_export(_source, _devices, folder, _progress):
    Path(folder, "op_summary_20260101000000.csv").write_text("begun")
    time.sleep(600)


def test_a_cancelled_export_leaves_no_drafts(window, export, qtbot, tmp_path, monkeypatch):
    capture = RawCapture()
    capture.operator(1000, "Add_1", task=1)
    drop(window, capture.write(tmp_path / "PROF_1"))
    (out := tmp_path / "out").mkdir()
    with monkeypatch.context() as patch:
        patch.setattr(vendor, "_export", endless_export)
        export("vendor", out, wait=False)
        qtbot.waitUntil(lambda: any(out.rglob("*.csv")), timeout=120_000)
    window.status.cancel.click()
    settle(window)
    assert list(out.iterdir()) == []
    assert "Cancelled" in window.status.message.text()
    export("vendor", out)
    assert [row["Op Name"] for row in rows_in(out, "op_summary")] == ["Add_1"]


def test_a_2021_capture_can_be_exported_and_a_table_cannot(window, export, tmp_path):
    drop(window, write_kernels(tmp_path / "run"))
    assert not window.commands.export_vendor.isEnabled()
    drop(window, write_job2021(tmp_path / "JOBABCDEFGH"))
    assert window.commands.export_vendor.isEnabled()
    export("vendor", tmp_path / "out")
    rows = rows_in(tmp_path / "out", "op_summary")
    assert [row["Task Duration(us)"] for row in rows] == ["0.500", "0.300"]
