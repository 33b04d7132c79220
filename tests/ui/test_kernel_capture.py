"""The Kernels page and the timeline on captures of `msprof op`."""

import threading
from concurrent.futures import ThreadPoolExecutor

from PySide6.QtCore import QPointF

from ascend_viewer.demo.kernel import write_kernel
from ascend_viewer.model.progress import run_here
from ascend_viewer.readers.kernel import reading, trace
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.ui.pages.kernels.launch.code import InstructionsTab
from ascend_viewer.ui.pages.timeline.marks import flag_ends
from ascend_viewer.ui.shell.page_choice import suited_page
from tests.support.kernel_captures import BASICS, write_launch
from tests.support.window import cells, click_row, page, settle, show


def pane_of(window, path):
    profiles = open_profiles([path])
    with ThreadPoolExecutor() as threads:
        assert threads.submit(suited_page, profiles[0]).result() == "kernels"
    window.state.show_page("kernels")
    show(window, *profiles)
    return page(window, "kernels").launch


def tab(window, pane, title):
    titles = [pane.tabs.tabText(place) for place in range(pane.tabs.count())]
    pane.tabs.setCurrentIndex(titles.index(title))
    settle(window)
    window.grab()
    return pane.tabs.stack.currentWidget()


def test_the_demos_rounds(window, tmp_path):
    write_kernel(tmp_path)
    pane = pane_of(window, tmp_path)
    assert "2 tuning rounds" in pane.subtitle.text()
    assert any("blocks 32–39" in text for _saving, text in pane.shown.faults)
    grid = tab(window, pane, "Cores").chart
    assert grid.grid.is_idle.tolist() == [False] * 32 + [True] * 8
    assert grid.describe(grid.item_at(QPointF(grid.width() - 3, 40))).startswith("Block 39")
    arrows = {arrow.name: arrow for arrow in tab(window, pane, "Memory").chart.diagram.arrows}
    assert (arrows["GM_to_UB"].size, arrows["HBM_to_L2"].size) == (20 * 2**20, 15 * 2**20)
    assert "Estimated" in tab(window, pane, "Roofline").answer.text()
    assert tab(window, pane, "Stalls").charts["vector"]["Waiting for other pipes"].bars
    rounds = tab(window, pane, "Rounds")
    assert rounds.counters.heading.text() == "round_2 against round_1"
    click_row(window, rounds.history, 1, double=True)
    assert window.state.profile.name == "round_2"
    assert pane.tabs.stack.currentWidget() is rounds
    assert not any("almost nothing" in text for _saving, text in pane.shown.faults)


def test_source_leads_to_instructions_and_those_to_the_timeline(window, tmp_path):
    write_kernel(tmp_path)
    source = tab(window, pane_of(window, tmp_path / "round_1_simulated"), "Source code")
    assert len(source.lines.table) == 37
    source.lines.grid.selectRow(16)
    settle(window)
    assert cells(source.lines, "code")[16].strip() == "Exp(y, y, tileLength);"
    assert cells(source.instructions, "name") == ["VEXP"]
    source.library.setChecked(True)
    settle(window)
    assert "kernel_tque_impl.h" in cells(source.lines, "file")
    source.lines.grid.selectRow(13)
    settle(window)
    click_row(window, source.instructions, 0, double=True)
    assert (window.state.page, window.state.selection.title) == ("timeline", "WAIT_FLAG")
    canvas = window.pages.current.view.canvas
    ((flag, _from_ns, wait, to_ns),) = canvas.marks.arrow_ends()
    assert (flag.slice.name, flag.slice.track.name) == ("SET_FLAG", "MTE2")
    assert (wait.slice.track.name, wait.slice.track.number, to_ns) == ("VECTOR", 1, wait.span_ns[1])
    lanes = list(wait.slice.track.lanes)
    assert [len(flag_ends(wait.shown, lanes, (0, 10**4), px)) for px in (1, 1000)] == [12, 0]


def test_a_large_simulation_lists_instructions_while_its_trace_is_read(
    window, qtbot, tmp_path, monkeypatch
):
    write_kernel(tmp_path)
    may_read, runs_in = threading.Event(), trace.runs_in
    monkeypatch.setattr(reading, "LARGE_SOURCE_BYTES", 0)
    monkeypatch.setattr(trace, "runs_in", lambda *given: may_read.wait(60) and runs_in(*given))
    monkeypatch.setattr(type(window.state.workers), "__call__", staticmethod(run_here))
    window.open_paths([tmp_path / "round_1_simulated"])
    try:
        qtbot.waitUntil(lambda: "kernels" in window.pages.pages, timeout=30_000)
        pane = window.pages.pages["kernels"].launch
        listed = pane.findChild(InstructionsTab).instructions
        qtbot.waitUntil(lambda: listed.isVisible() and bool(listed.table), timeout=30_000)
        assert pane.verdict.text().startswith("Reading the trace")
    finally:
        may_read.set()
    settle(window)
    assert pane.verdict.text().startswith("No pipe is fully used")
    assert listed.isVisible()


def test_choosing_among_launches_one_of_which_failed(window, tmp_path):
    write_launch(tmp_path / "OPPROF_1/add/0", [{"vec": 85}], name="<b>add")
    (failed := tmp_path / "OPPROF_1/add/1").mkdir()
    header = BASICS.partition("\n")[0]
    (failed / "OpBasicInfo.csv").write_text(f"{header}\nNA,vector,NA,NA,NA,NA,NA,NA,NA,\n")
    pane = pane_of(window, tmp_path)
    assert (pane.name.text(), pane.verdict.text()[:12]) == ("<b>add", "Vector-bound")
    pane.launches.activated.emit(1)
    settle(window)
    assert "failed" in pane.verdict.text()
    assert not pane.tabs.isVisible()
