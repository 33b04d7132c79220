"""A PyPTO run's tasks, and their time by subgraph, leaf function, source line and core."""

from dataclasses import replace

import numpy as np

from ascend_viewer.analysis.pypto.cores import core_times
from ascend_viewer.analysis.pypto.program import Program, Subgraph
from ascend_viewer.analysis.pypto.schedule import is_simulated, path_steps, schedule_of
from ascend_viewer.analysis.pypto.times import operation_times, pooled, task_times, tasks_in
from ascend_viewer.columns.frame import Frame, integers_of
from ascend_viewer.columns.grouping import Groups, group_rows
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.pypto import program_of
from ascend_viewer.tables.fields import hiding_unknown
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec
from ascend_viewer.tables.why_empty import NO_PYPTO_TASKS

_TIME = Kind.MICROSECONDS
_TASK = Column(
    "task", N_("Task"), is_name=True,
    help=N_("The sequence, the instance of the root function, and the task's index in it."),
)  # fmt: skip
_CORE, _LABEL = Column("core", N_("Core")), Column("label", N_("Label"))
_ROOT = Column("root", N_("Root"), hidden=True, help=N_("The hash of the root function."))
_CALL = Column("call", N_("Call"), Kind.ID, help=N_("The id of the call in the root function."))
_LEAF = Column("leaf", N_("Leaf"), help=N_("The hash of the leaf function, which holds the code."))
_START = Column("start", N_("Start"), _TIME, help=N_("After the start of the first task."))
_DURATION = Column("duration", N_("Duration"), _TIME, adds_up=True)
_WAIT = Column(
    "wait", N_("Wait"), _TIME, adds_up=True,
    help=N_("The wait for the scheduler: from when a task's predecessors had ended and its core "
            "was free, until its start."),
)  # fmt: skip
_CRITICAL = Column(
    "critical", N_("Critical"), Kind.ID, help=N_("Its place on the critical path, from 1.")
)
_COUNT = Column("count", N_("Tasks"), Kind.COUNT, adds_up=True)
_TOTAL = Column("totalTime", N_("Total Time"), _TIME, adds_up=True)
_SHARE = Column(
    "share", N_("Share"), Kind.PERCENT, adds_up=True, help=N_("Of the time of all tasks.")
)
_FIGURES = (
    _COUNT, _TOTAL, _SHARE,
    Column("avgTime", N_("Mean"), _TIME),
    Column("maxTime", N_("Max"), _TIME),
    Column("pathTime", N_("On Critical Path"), _TIME, adds_up=True),
)  # fmt: skip
_PATH_COLUMNS = (
    _CRITICAL, _TASK, _CORE, _LABEL, _CALL, _START,
    Column("coreBusy", N_("Core Busy"), _TIME, adds_up=True,
           help=N_("The task was ready, but the core that it went to still ran others.")),
    _WAIT,
    replace(_DURATION, help=N_("Less any overlap with the task before it on the path.")),
)  # fmt: skip
_FUNCTION = Column("function", N_("Function"))
_LINES = Column("lines", N_("Source Lines"))
_SUBGRAPH_COLUMNS = (
    Column("subgraph", N_("Subgraph"), Kind.ID, is_name=True), _CALL, _LABEL, _LINES,
    *_FIGURES, _FUNCTION, _ROOT, replace(_LEAF, hidden=True),
)  # fmt: skip
_LEAF_COLUMNS = (
    _LEAF, _LABEL, _LINES, Column("calls", N_("Calls"), Kind.COUNT, adds_up=True), *_FIGURES,
    _FUNCTION,
)  # fmt: skip
_LINE_COLUMNS = (
    Column("file", N_("File")),
    Column("line", N_("Line"), Kind.ID),
    Column("subgraphs", N_("Subgraphs"), Kind.COUNT),
    replace(_COUNT, adds_up=False),
    replace(_TOTAL, adds_up=False,
            help=N_("Of the subgraphs that hold an operation of this line. A subgraph is timed as "
                    "a whole, so it counts in full for each of its lines.")),
    replace(_SHARE, adds_up=False),
    Column("ownTime", N_("Own Time"), _TIME, adds_up=True,
           help=N_("Of the subgraphs that come from this line alone.")),
)  # fmt: skip
_CORE_COLUMNS = (
    _CORE, _COUNT,
    Column("busy", N_("Busy"), _TIME, adds_up=True),
    Column("utilization", N_("Utilization"), Kind.PERCENT, help=N_("Of the run's span.")),
    _WAIT,
    Column("predecessorWait", N_("Wait for Predecessors"), _TIME, adds_up=True,
           help=N_("The rest of its idle time before its last task.")),
    Column("idleAfter", N_("Idle at the End"), _TIME, adds_up=True),
)  # fmt: skip
_OPERATION_COLUMNS = (
    _LEAF, Column("id", N_("ID"), Kind.ID), Column("type", N_("Type"), is_name=True),
    Column("pipe", N_("Pipe")), _COUNT,
    replace(_TOTAL, help=N_("Pipes work at the same time, so operations can add up to more than "
                            "their task.")),
    *_FIGURES[3:5],
)  # fmt: skip
_NO_PATH = N_(
    "The critical path is unknown, because the run's dependencies are missing or damaged."
)
_NO_LINES = N_("No source line is known. They come from the program.json of the same build.")
_NO_OPERATIONS = N_(
    "Only the simulator times single operations, in _simulate.pipe.swim.json, and only for a run "
    "of one sequence."
)
_NONE_IN_SCOPE = N_("No task starts in this range.")


def tasks_table(scope: Scope) -> Table:
    """The data's rows are those of `pypto_tasks`."""
    columns = (_TASK, _CORE, _LABEL, _ROOT, _CALL, _LEAF, _START, _DURATION, _WAIT, _CRITICAL)
    table = _table(scope, columns, _tasks(scope), _NONE_IN_SCOPE)
    return replace(table, rows=tasks_in(scope))


def path_table(scope: Scope) -> Table:
    """Returns the whole run's critical path. The data's `row` is each task's row."""
    steps = path_steps(scope.rank)
    data = _tasks(scope).take(steps["row"])
    data = data.assign(coreBusy=steps["core_ns"], wait=steps["wait_ns"], duration=steps["run_ns"])
    return _table(scope, _PATH_COLUMNS, data, _NO_PATH)


def subgraphs_table(scope: Scope, program: Program | None = None) -> Table:
    """The data's `index` is each row's place in the program's subgraphs."""
    program = program or program_of(scope.rank, [scope.profile])
    tasks, subgraphs = scope.rank.table("pypto_tasks"), program.subgraphs
    data = _figures(scope, program.tasks).assign(
        **tasks.select("root", "call", "leaf", "label").take(program.tasks.first_rows).columns,
        subgraph=integers_of(subgraph.number for subgraph in subgraphs),
        function=Text.of(s.tile.graph.name if s.tile else None for s in subgraphs),
        lines=Text.of(lines_text([subgraph]) for subgraph in subgraphs),
        index=np.arange(len(subgraphs)),
    )
    return _table(scope, _SUBGRAPH_COLUMNS, _costliest_first(data), _NONE_IN_SCOPE, program.notices)


def leaves_table(scope: Scope, program: Program | None = None) -> Table:
    program = program or program_of(scope.rank, [scope.profile])
    tasks = scope.rank.table("pypto_tasks")
    leaves = group_rows(tasks["leaf"])
    calls = Groups.numbered(leaves.ids[program.tasks.first_rows], leaves.size)
    callers = [[program.subgraphs[index] for index in rows] for rows in calls.rows()]
    data = _figures(scope, leaves).assign(
        leaf=leaves.first(tasks["leaf"]),
        label=leaves.sole(tasks["label"]),
        calls=calls.counts,
        function=Text.of(s[0].leaf.graph.name if s and s[0].leaf else None for s in callers),
        lines=Text.of(map(lines_text, callers)),
    )
    return _table(scope, _LEAF_COLUMNS, _costliest_first(data), _NONE_IN_SCOPE, program.notices)


def lines_table(scope: Scope, program: Program | None = None) -> Table:
    program = program or program_of(scope.rank, [scope.profile])
    times, members = task_times(scope, program.tasks), list(program.lines.values())
    is_alone = np.array([len(subgraph.lines) == 1 for subgraph in program.subgraphs], bool)
    figures = pooled(times, members)
    data = Frame(
        file=Text.of(line.file for line in program.lines),
        line=integers_of(line.number for line in program.lines),
        subgraphs=integers_of(map(len, members)),
        count=figures["count"],
        totalTime=figures["total_ns"],
        share=100 * figures["total_ns"] / (times["total_ns"].sum() or np.nan),
        ownTime=pooled(times.assign(total_ns=times["total_ns"] * is_alone), members)["total_ns"],
        row=figures["longest"],
    )
    return _table(scope, _LINE_COLUMNS, data, _NO_LINES, program.notices)


def cores_table(scope: Scope) -> Table:
    """Returns how each core spent the whole run, whatever the scope."""
    cores = core_times(scope.rank)
    data = cores.select("core", "count").assign(
        busy=cores["busy_ns"],
        utilization=100 * cores["busy_ns"] / (schedule_of(scope.rank).span_ns or np.nan),
        wait=cores["wait_ns"],
        predecessorWait=cores["starved_ns"],
        idleAfter=cores["done_ns"],
    )
    return _table(scope, _CORE_COLUMNS, data, NO_PYPTO_TASKS)


def operations_table(scope: Scope) -> Table:
    times = operation_times(scope)
    data = times.select("leaf", "id", "type", "pipe", "count").assign(
        totalTime=times["total_ns"], avgTime=times["mean_ns"], maxTime=times["max_ns"]
    )
    return _table(scope, _OPERATION_COLUMNS, _costliest_first(data), _NO_OPERATIONS)


def lines_text(subgraphs: list[Subgraph]) -> str | None:
    """Formats the subgraphs' source lines, as in `kernel.py:26, 27; util.py:3`."""
    files: dict[str, list[str]] = {}
    for line in sorted({line for subgraph in subgraphs for line in subgraph.lines}):
        numbers = files.setdefault(line.file, [])
        numbers.append(str(line.number if numbers else line))
    return "; ".join(", ".join(numbers) for numbers in files.values()) or None


def _tasks(scope: Scope) -> Frame:
    tasks, schedule = scope.rank.table("pypto_tasks"), schedule_of(scope.rank)
    return tasks.select("core", "label", "root", "call", "leaf", "start_ns", "duration_ns").assign(
        task=tasks["name"],
        start=tasks["exact_start_ns"],
        duration=tasks["exact_ns"],
        wait=schedule.wait_ns,
        critical=schedule.places,
        row=np.arange(len(tasks)),
    )


def _figures(scope: Scope, groups: Groups) -> Frame:
    times = task_times(scope, groups)
    return Frame(
        count=times["count"],
        totalTime=times["total_ns"],
        share=100 * times["total_ns"] / (times["total_ns"].sum() or np.nan),
        avgTime=times["mean_ns"],
        maxTime=times["max_ns"],
        pathTime=times["path_ns"],
        row=times["longest"],
    )


def _costliest_first(data: Frame) -> Frame:
    data = data.take(data["count"] > 0)
    return data.take(stable_order(-data["totalTime"]))


def _table(
    scope: Scope,
    columns: tuple[Column, ...],
    data: Frame,
    why_empty: str,
    notices: list[Notice] | None = None,
) -> Table:
    rank = scope.rank
    simulated = [Notice.of("pypto-simulated")] if is_simulated(rank) else []
    return Table(
        hiding_unknown(columns, data),
        data,
        notices=[*schedule_of(rank).notices, *(notices or ()), *simulated],
        why_empty=_(why_empty if rank.table("pypto_tasks") else NO_PYPTO_TASKS),
        scope=scope,
    )


TABLES = (
    TableSpec("pypto-tasks", N_("PyPTO tasks"), tasks_table),
    TableSpec("pypto-path", N_("PyPTO critical path"), path_table),
    TableSpec("pypto-subgraphs", N_("PyPTO subgraphs"), subgraphs_table),
    TableSpec("pypto-leaves", N_("PyPTO leaf functions"), leaves_table),
    TableSpec("pypto-lines", N_("PyPTO source lines"), lines_table),
    TableSpec("pypto-cores", N_("PyPTO cores"), cores_table),
    TableSpec("pypto-operations", N_("PyPTO operations"), operations_table),
)
