import subprocess
import sys

import pytest
from PySide6.QtGui import QImage

from ascend_viewer.ui import system
from tests.support.commands import KERNELS, run, write_kernels

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")


@pytest.fixture
def no_display(monkeypatch):
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)


@linux_only
def test_without_a_display_the_summary_is_printed(capfd, tmp_path, no_display):
    outcome = run(capfd, write_kernels(tmp_path))
    assert outcome.status == 0
    assert "no display" in outcome.err
    assert "6 operators" in outcome.out
    assert outcome.out.index("MatMul") < outcome.out.index("AddNorm")
    assert "ascend-viewer report" in outcome.out


@linux_only
def test_the_demo_is_labelled_without_a_display_too(capfd, no_display):
    outcome = run(capfd, "--demo")
    assert outcome.status == 0
    assert "synthetic" in outcome.out


@linux_only
def test_a_missing_library_gets_the_line_that_installs_it(capfd, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(system, "_x_server_answers", lambda: True)
    monkeypatch.setattr(system, "_loads", lambda name: "cursor" not in name and "icccm" not in name)
    monkeypatch.setattr(system.shutil, "which", lambda tool: tool == "apt-get")
    outcome = run(capfd, "--demo")
    assert outcome.status == 1
    assert "sudo apt-get install -y libxcb-cursor0 libxcb-icccm4\n" in outcome.err


def test_commands_work_where_qt_cannot_load(tmp_path):
    program = (
        "import sys; sys.modules['PySide6'] = None;"
        "from ascend_viewer.cli import main; sys.exit(main())"
    )

    def without_qt(*arguments):
        command = [sys.executable, "-c", program, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)

    folder = write_kernels(tmp_path / "run")
    assert without_qt("report", folder, "-o", tmp_path / "report").returncode == 0
    assert "MatMul" in (tmp_path / "report" / "operator-types.csv").read_text("utf-8")
    refused = without_qt("screenshot", folder, "-o", tmp_path / "picture.png")
    assert refused.returncode == 1
    assert "Qt cannot be loaded" in refused.stderr


def test_screenshot_has_the_size_asked_for(capfd, qapp, tmp_path):
    picture = tmp_path / "picture.png"
    folder = write_kernels(tmp_path / "run")
    outcome = run(
        capfd, "screenshot", folder, "--page", "operators", "-o", picture, "--size", "1100x700"
    )
    assert outcome.status == 0
    assert QImage(str(picture)).size().toTuple() == (1100, 700)


@linux_only
def test_a_workspace_is_summarised_without_a_display(capfd, tmp_path, no_display):
    write_kernels(tmp_path / "run", KERNELS.replace("AddNorm", "\x1b[2J归一"))
    workspace = tmp_path / "saved.ascend-workspace"
    workspace.write_text('{"version": 1, "profiles": [{"paths": ["run"]}]}')
    lines = run(capfd, workspace).out.splitlines()
    assert any(line.startswith(" [2J归一  AI_VECTOR_CORE") for line in lines)
    assert any(line.startswith("MatMul    AI_CORE") for line in lines)
