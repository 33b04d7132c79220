"""A PyPTO run in the window, and a GE graph with its profile. See `tests.support.pypto`."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ascend_viewer.analysis.graphs.times import operator_times
from ascend_viewer.analysis.timeline.pypto import busy_share
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.model.graph import Graph, Node
from ascend_viewer.reports.chrome_trace import write_chrome_trace
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.definitions.pypto.verdict import verdict
from ascend_viewer.tables.table import Table
from ascend_viewer.ui.pages.graph.heat import MARKED, RAMP
from ascend_viewer.ui.pages.graph.time_panel import TimePanel
from ascend_viewer.ui.pages.tasks.inspector import NodeTime, Task
from ascend_viewer.ui.pages.tasks.selection import selected_task, task_selection
from ascend_viewer.ui.pages.timeline.wording import section_title
from ascend_viewer.ui.shell.page_choice import suited_page
from tests.support import pypto
from tests.support.build import rank_of, scope_of
from tests.support.commands import run, write_kernels
from tests.support.corpus import corpus
from tests.support.window import cells, click_row, page, settle, show


def opened(window, *paths):
    profiles = open_profiles(list(paths))
    with ThreadPoolExecutor() as threads:
        window.state.show_page(threads.submit(suited_page, profiles[0]).result())
    show(window, *profiles)
    return window.pages.current


def select(window, name):
    rank = window.state.scope.rank
    window.state.select(
        task_selection(rank, rank.table("pypto_tasks")["name"].tolist().index(name))
    )
    settle(window)


def section(window, kind):
    return window.findChild(kind)


class Graphs:
    """The Graph page, by the ids of its nodes."""

    def __init__(self, window):
        self.window, self.page = window, page(window, "graph")
        self.panel = self.page.findChild(TimePanel)
        self.page.show_panel(self.panel)
        self.overlay = None
        self.page.drawer.overlay_changed.connect(lambda shown: setattr(self, "overlay", shown))
        self.colour_by(self.panel.figure.currentText())

    @property
    def graph(self):
        return self.page.listing.inference.graph

    @property
    def marked(self):
        return sorted(
            self.graph.nodes[n].id for n, c in self.overlay.colours.items() if c == MARKED
        )

    def by_id(self, values):
        return {self.graph.nodes[position].id: value for position, value in values.items()}

    def colour_by(self, title):
        self.panel.figure.setCurrentText(title)
        self.panel.figure.activated.emit(self.panel.figure.currentIndex())
        settle(self.window)

    def open(self, file, name=None):
        self.page.open_dump(file, name)
        settle(self.window)

    def chosen(self, table, key):
        return [table.table.data.row(row)[key] for row in table.selected_rows]


def test_a_run_opens_on_its_timeline(window, tmp_path):
    timeline = opened(window, pypto.write_run(tmp_path, simulated=True))
    assert window.state.page == "timeline"
    shown, canvas = timeline.view.base, timeline.view.canvas
    assert [section_title(tracks[0]) for tracks in shown.sections[:2]] == [
        "Cube (simulated)",
        "Vector (simulated)",
    ]
    vector = shown.timeline.span_of(shown.sections[1][0])
    slices = map(shown.timeline.numbered, range(vector.start, vector.stop))
    assert [(s.name, s.duration_ns) for s in slices] == [
        *(("Wait", 2000), ("0-0-2 <b>act", 5000), ("Wait", 3000), ("0-1-2 <b>act", 3000))
    ]
    shares = busy_share(shown.timeline, shown.zero_ns, np.array([0, 10_000, 20_000]))
    assert shares == pytest.approx([15 / 30, 7 / 30])

    select(window, "0-1-2")
    assert [arrow.source.name for arrow in canvas.marks.arrows] == ["0-1-1 up", "0-1-0 up"]
    facts = section(window, Task).facts.facts
    assert (facts["Simulated duration"], facts["Critical Path"]) == ("3.00 µs", "task 2 of 2")
    assert facts["Input Shapes"].endswith("8×4")

    window.state.highlight_path(True)
    settle(window)
    assert canvas.path.stretches["duration_ns"].tolist() == [9000, 1000, 7000, 3000]
    window.grab()


def test_the_tasks_page_explains_the_span_and_leads_on(window, tmp_path):
    opened(window, pypto.write_run(tmp_path))
    tasks = page(window, "tasks")
    assert "2 tasks on its critical path run for 4.00 µs (20%)" in tasks.answer.text()
    assert "11.00 µs (55%) they are ready" in tasks.answer.text()
    assert "simulated" not in tasks.answer.text() + tasks.remark.text()
    click_row(window, tasks.tables["pypto-path"], 0, double=True)
    assert window.pages.current.view.canvas.marks.selected.slice.name == "0-1-1 up"
    page(window, "tasks").tabs.setCurrentIndex(4)
    click_row(window, tasks.tables["pypto-lines"], 2, double=True)
    assert window.state.page == "graph"
    assert Graphs(window).marked == [24]


def test_a_task_its_subgraph_and_its_line_select_each_other(window, tmp_path):
    timeline = opened(window, pypto.write_run(tmp_path))
    select(window, "0-1-0")
    graphs = Graphs(window)
    panel = graphs.panel
    assert (graphs.graph.name, graphs.marked) == ("kernel_4", [20, 21])
    assert graphs.chosen(panel.groups, "call") == [10]
    assert graphs.chosen(panel.source, "code") == ["    h = matmul(x, w)"]
    assert section(window, NodeTime).facts.facts["Total Time"] == "7.00 µs"
    page(window, "timeline")
    assert timeline.view.canvas.marks.selected.slice.name == "0-1-0 up"

    page(window, "graph")
    click_row(window, panel.source, 1)
    assert graphs.marked == [21, 22]
    graphs.page.select_node(4)
    settle(window)
    assert (graphs.marked, graphs.chosen(panel.source, "line")) == ([23, 24], [4])
    section(window, NodeTime).links["0-1-2"].click()
    settle(window)
    assert timeline.view.canvas.marks.selected.slice.name == "0-1-2 <b>act"
    section(window, Task).links["kernel.py:3"].click()
    settle(window)
    assert (window.state.page, graphs.marked) == ("graph", [23])
    page(window, "tasks")
    assert selected_task(window.state.selection).row == 5


def test_every_graph_of_the_build_is_coloured(window, tmp_path):
    (pypto.write_run(tmp_path, simulated=True) / "End_TensorGraph.json").write_text(
        pypto.tensor_graph()
    )
    opened(window, tmp_path)
    graphs, program = Graphs(window), tmp_path / "program.json"
    assert graphs.by_id(graphs.overlay.badges) == {
        20: "7.00 µs · 2×",
        22: "7.00 µs · 2×",
        23: "8.00 µs · 2×",
    }
    assert "simulated" in graphs.overlay.legend[0][1]
    graphs.open(tmp_path / "End_TensorGraph.json")
    assert graphs.by_id(graphs.overlay.badges) == {1: "14.00 µs · 4×", 2: "8.00 µs · 2×"}
    graphs.open(program, "kernel_leaf0_6")
    assert graphs.by_id(graphs.overlay.badges) == {21: "1.50 µs · 2×"}
    graphs.open(program, "kernel_leaf2_7")
    assert graphs.by_id(graphs.overlay.colours) == {23: RAMP[-1], 24: RAMP[-1]}
    graphs.open(program, "kernel_root_5")
    graphs.colour_by("On Critical Path")
    assert graphs.by_id(graphs.overlay.colours) == {11: RAMP[1], 12: RAMP[-1]}


def test_another_builds_graph_stays_uncoloured_and_says_why(window, tmp_path):
    (pypto.write_run(tmp_path) / "program.json").write_text(pypto.program(root="701"))
    opened(window, tmp_path)
    graphs = Graphs(window)
    assert graphs.overlay is None
    assert "different builds" in graphs.panel.remark.text()


def test_source_outside_the_opened_folder_is_read_only_when_pointed_at(window, tmp_path):
    (pypto.write_run(tmp_path / "output") / "kernel.py").rename(tmp_path / "kernel.py")
    opened(window, tmp_path / "output")
    panel = Graphs(window).panel
    assert panel.locate.isVisible()
    assert not panel.source.table.data["code"].known.any()
    panel.locate_file("/project/kernel.py", tmp_path / "kernel.py")
    settle(window)
    assert cells(panel.source, "code")[0] == "def kernel(x, w):"


def test_a_real_task_marks_the_operations_of_its_own_subgraph(window):
    opened(window, corpus("kernels/pypto-mlp"))
    select(window, "0-3-2")
    graphs = Graphs(window)
    assert graphs.marked == [10035, 10036, 10040, 10044, 10052, 10057, 10102]
    assert graphs.chosen(graphs.panel.source, "line") == [14]


def test_a_ge_graph_takes_the_times_of_its_profile(window, tmp_path):
    nodes = "".join(f'op {{ name: "{name}" type: "T" }}\n' for name in ("x", "mm", "add"))
    (write_kernels(tmp_path) / "ge_proto_1.txt").write_text(f'graph {{ name: "g"\n{nodes}}}')
    opened(window, tmp_path)
    graphs = Graphs(window)
    assert graphs.overlay.colours == {1: RAMP[-1], 2: RAMP[0]}
    assert graphs.overlay.badges == {1: "240.0 µs · 3×", 2: "10.00 µs"}
    click_row(window, graphs.panel.groups, 1)
    assert window.state.selection.operator == 1
    window.state.change_scope(step=2)
    settle(window)
    assert graphs.overlay.badges == {1: "139.5 µs · 2×"}


def test_fused_nodes_share_their_operators_time():
    fusions = Frame(name=Text.of(["convrelu"]), originals=Text.of(["conv;relu"]))
    rank = rank_of(operators="start_us duration_us name\n0 5 convrelu", fusions=fusions)
    graph = Graph("g", "GE", [Node(n, "T", name) for n, name in enumerate(("conv", "relu", "x"))])
    times_ns = operator_times(graph, scope_of(rank)).of_nodes("total_ns")
    assert times_ns.tolist() == pytest.approx([5000, 5000, np.nan], nan_ok=True)


def test_the_run_exports_as_a_trace_and_a_report(capfd, tmp_path):
    folder, trace = pypto.write_run(tmp_path / "run"), tmp_path / "trace.json"
    write_chrome_trace(open_profiles([folder])[0].ranks, trace)
    events = json.loads(trace.read_text())["traceEvents"]
    assert sum("leaf" in event.get("args", {}) for event in events) == 6
    assert run(capfd, "report", folder, "-o", tmp_path / "report").status == 0


@pytest.mark.parametrize(
    ("count", "ready", "waits"), [(1, "it is ready", "it waits"), (2, "they are", "they wait")]
)
def test_the_verdict_speaks_of_one_task_in_the_singular(count, ready, waits):
    times = {"span": 3000.0, "pathTime": 1000.0, "pathCoreBusy": 1000.0, "pathWait": 1000.0}
    figures = times | {"pathTasks": count, "simulated": False}
    text = verdict(Table((), Frame({key: np.array([value]) for key, value in figures.items()})))
    assert f"(33%) {ready}" in text and f"(33%) {waits} for the scheduler" in text
