"""What the inspector says of a PyPTO task, and of the time of a node of its graphs."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.graphs.times import Timed, pypto_times
from ascend_viewer.analysis.pypto.schedule import dependencies_of, is_simulated, schedule_of
from ascend_viewer.analysis.pypto.times import tasks_in
from ascend_viewer.columns.frame import cell
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.pypto import program_of
from ascend_viewer.tables.cells import duration_text, shape_text
from ascend_viewer.ui.inspector.section import Section
from ascend_viewer.ui.pages.graph.listing import SelectedNode, timed_scope
from ascend_viewer.ui.pages.tasks.selection import selected_task, task_selection
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import WrappedName, button, clear, column, label, row
from ascend_viewer.ui.widgets.facts import FactList

_MOST_LINKS = 8
_TIME_OF = {
    Timed.SUBGRAPH: N_("Time of its subgraph"),
    Timed.LINE: N_("Time of its line's subgraphs"),
    Timed.LEAF: N_("Time of its function"),
    Timed.OPERATION: N_("Time of this operation"),
}


class _Link(NamedTuple):
    text: str
    aside: str
    page: str
    selection: Selection


class _List(NamedTuple):
    heading: str
    links: list[_Link]
    left_out: int = 0


class _Description(NamedTuple):
    title: str
    facts: Sequence[tuple[str, object]]
    lists: list[_List]


class _Linking(Section):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.name, self.facts, self._lists = WrappedName("heading"), FactList(), column(spacing=1)
        self.links: dict[str, object] = {}
        self.body.addWidget(self.name)
        self.body.addWidget(self.facts)
        self.body.addLayout(self._lists)

    def present(self, description: _Description) -> None:
        self.name.setText(description.title)
        self.name.setVisible(bool(description.title))
        self.facts.set_facts(description.facts)
        clear(self._lists)
        self.links = {}
        for heading, links, left_out in (one for one in description.lists if one.links):
            if heading:
                self._lists.addSpacing(8)
                self._lists.addWidget(label(heading, "heading"))
            for text, aside, page, selection in links:
                link = button(text, partial(self.state.reveal, page, selection), "link")
                self.links[text] = link
                self._lists.addLayout(row(link, None, label(aside, "muted"), spacing=4))
            if left_out:
                self._lists.addWidget(label(_("{count:,} more").format(count=left_out), "muted"))


class Task(_Linking):
    def describe(self, scope: Scope | None, selection: Selection) -> _Description | None:
        if (rank := selection.rank) is None or (selected := selected_task(selection)) is None:
            return None
        task_row, page = selected.row, self.state.page
        task, schedule = rank.table("pypto_tasks").row(task_row), schedule_of(rank)
        subgraph = program_of(rank, self.state.graph_profiles).subgraph_of(task_row)
        place, length = cell(schedule.places, task_row), len(schedule.path)
        on_path = (
            _("task {place:,} of {count:,}").format(place=place, count=length) if place else None
        )
        facts = [
            (
                _("Simulated duration") if is_simulated(rank) else _("Duration"),
                duration_text(task["exact_ns"]),
            ),
            (_("Start"), duration_text(task["exact_start_ns"])),
            (_("Wait"), duration_text(cell(schedule.wait_ns, task_row))),
            (_("Critical Path"), on_path),
            (_("Core"), task["core"]),
            (_("Label"), task["label"]),
            (_("Input Shapes"), task["inputs"] and shape_text(task["inputs"])),
            (_("Output Shapes"), task["outputs"] and shape_text(task["outputs"])),
            (_("Call"), task["call"]),
            (_("Root"), task["root"]),
            (_("Leaf"), task["leaf"]),
        ]
        itself = task_selection(rank, task_row)
        places = [_Link(_("Show on timeline"), "", "timeline", itself)] * (page != "timeline")
        if subgraph.address():
            name = _("Subgraph {number}").format(number=subgraph.number)
            places.append(_Link(name, "", "graph", itself))
        places += [
            _Link(str(line), "", "graph", task_selection(rank, task_row, line))
            for line in subgraph.lines[:_MOST_LINKS]
        ]
        for text, address in (
            (_("Call in the root"), subgraph.root and subgraph.root.address(subgraph.call or 0)),
            (_("Leaf function"), subgraph.leaf and subgraph.leaf.address(0)),
        ):
            places += (
                [_Link(text, "", "graph", Selection(None, subject=address))] if address else []
            )
        graph = dependencies_of(rank)
        before, after = graph.predecessors(task_row), graph.successors(task_row)
        lists = [
            _List("", places),
            _tasks(
                _("Depends on (last first)"), rank, before[np.argsort(-schedule.end_ns[before])]
            ),
            _tasks(_("Leads to"), rank, after),
        ]
        return _Description("", facts, lists)


class NodeTime(_Linking):
    def describe(self, scope: Scope | None, selection: Selection) -> _Description | None:
        node, scope = selection.subject, scope or timed_scope(self.state)
        if not (isinstance(node, SelectedNode) and scope and scope.rank.provides("pypto_tasks")):
            return None
        rank, program = scope.rank, program_of(scope.rank, self.state.graph_profiles)
        times = pypto_times(node.graph, scope, program)
        if (group := int(times.groups[node.position])) < 0:
            return None
        figures, rows = times.figures.row(group), tasks_in(scope)
        rows = rows[np.isin(program.tasks.ids[rows], times.subgraphs[group])]
        rows = rows[np.argsort(-rank.table("pypto_tasks")["exact_ns"][rows], kind="stable")]
        facts = [
            (_("Tasks"), f"{figures['count']:,}"),
            (_("Total Time"), duration_text(figures["total_ns"])),
            (_("Mean"), duration_text(figures["mean_ns"])),
            (_("Max"), duration_text(figures["max_ns"])),
        ]
        title = _(_TIME_OF[times.timed])
        title = _("{title} (simulated)").format(title=title) if is_simulated(rank) else title
        return _Description(title, facts, [_tasks(_("Its tasks (longest first)"), rank, rows)])


def _tasks(heading: str, rank: Rank, rows: Sequence[int] | np.ndarray) -> _List:
    tasks = rank.table("pypto_tasks")
    links = [
        _Link(
            tasks["name"][n],
            duration_text(tasks["exact_ns"][n]),
            "timeline",
            task_selection(rank, n),
        )
        for n in map(int, rows[:_MOST_LINKS])
    ]
    return _List(heading, links, len(rows) - len(links))


SECTIONS = (Task, NodeTime)
