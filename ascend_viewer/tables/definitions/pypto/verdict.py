"""A PyPTO run in a few figures and sentences."""

import numpy as np

from ascend_viewer.analysis.pypto.cores import core_use
from ascend_viewer.analysis.pypto.schedule import is_simulated, path_steps, schedule_of
from ascend_viewer.columns.frame import Frame, integers_of
from ascend_viewer.i18n import N_, _, ngettext, paragraph
from ascend_viewer.messages import plural
from ascend_viewer.model.profile import Rank
from ascend_viewer.model.pypto_schema import CUBE_CORE, VECTOR_CORE
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.cells import duration_text
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec
from ascend_viewer.tables.why_empty import NO_PYPTO_TASKS

_NOTABLE_SHARE = 0.2
_GAPS = {
    "pathCoreBusy": plural(
        "For {time} ({share:.0%}) it is ready, but its core runs other tasks.",
        "For {time} ({share:.0%}) they are ready, but their cores run other tasks.",
    ),
    "pathWait": plural(
        "For {time} ({share:.0%}) it waits for the scheduler, although it is ready and its core is "
        "free. Fewer, larger tasks would wait less often.",
        "For {time} ({share:.0%}) they wait for the scheduler, although they are ready and their "
        "cores are free. Fewer, larger tasks would wait less often.",
    ),
}
_TIME = Kind.MICROSECONDS
_COLUMNS = (
    Column("tasks", N_("Tasks"), Kind.COUNT),
    Column("fakeTasks", N_("Fake Tasks"), Kind.COUNT, help=N_("They ran on no core.")),
    Column("dependencies", N_("Dependencies"), Kind.COUNT),
    Column("span", N_("Span"), _TIME, help=N_("From the first task's start to the last end.")),
    Column("totalTime", N_("Task Time"), _TIME, help=N_("The sum over all tasks, on all cores.")),
    Column("coresUsed", N_("Cores Used"), Kind.COUNT),
    Column("coresListed", N_("Cores Listed"), Kind.COUNT),
    Column("utilization", N_("Utilization"), Kind.PERCENT,
           help=N_("Task time over the span times the cube and vector cores that the run lists. "
                   "A run on a chip lists only the cores that it used.")),
    Column("cubeUtilization", N_("Cube Utilization"), Kind.PERCENT),
    Column("vectorUtilization", N_("Vector Utilization"), Kind.PERCENT),
    Column("pathTasks", N_("Tasks on the Path"), Kind.COUNT),
    Column("pathTime", N_("Running on the Path"), _TIME),
    Column("pathWait", N_("Waits on the Path"), _TIME),
    Column("pathCoreBusy", N_("Busy Cores on the Path"), _TIME),
    Column("longestChain", N_("Longest Chain"), _TIME,
           help=N_("The greatest sum of durations along any dependencies. No scheduler could "
                   "finish these tasks sooner.")),
    Column("longestWait", N_("Longest Wait"), _TIME),
    Column("simulated", N_("Simulated"), Kind.FLAG),
)  # fmt: skip


def run_table(scope: Scope) -> Table:
    """One row, for the whole run."""
    rank = scope.rank
    tasks, schedule, steps, use = (
        rank.table("pypto_tasks"),
        schedule_of(rank),
        path_steps(rank),
        core_use(rank),
    )
    run = rank.table("pypto_run").row(0) if tasks else {}
    counts = {
        "tasks": len(tasks),
        "fakeTasks": run.get("fake_tasks"),
        "dependencies": len(rank.table("pypto_edges")) if run.get("has_edges") else None,
        "coresUsed": use.used,
        "coresListed": use.listed,
        "pathTasks": len(steps) or None,
    }
    on_path = {"pathTime": "run_ns", "pathWait": "wait_ns", "pathCoreBusy": "core_ns"}
    figures = {
        "span": schedule.span_ns,
        "totalTime": tasks["exact_ns"].sum(),
        "utilization": use.percent,
        "cubeUtilization": core_use(rank, CUBE_CORE).percent,
        "vectorUtilization": core_use(rank, VECTOR_CORE).percent,
        **{key: steps[name].sum() if steps else np.nan for key, name in on_path.items()},
        "longestChain": schedule.chain_ns,
        "longestWait": schedule.wait_ns.max(initial=0),
    }
    data = Frame(
        {key: integers_of([count]) for key, count in counts.items()},
        **{key: np.array([figure], np.float64) for key, figure in figures.items()},
        simulated=np.array([is_simulated(rank)]),
    )
    data = data.take(slice(1 if tasks else 0))
    return Table(_COLUMNS, data, notices=schedule.notices, why_empty=_(NO_PYPTO_TASKS))


def run_line(rank: Rank) -> str:
    count, use = len(rank.table("pypto_tasks")), core_use(rank)
    span = duration_text(schedule_of(rank).span_ns)
    parts = (
        ngettext("{count:,} PyPTO task", "{count:,} PyPTO tasks", count).format(count=count),
        _("{time} simulated").format(time=span) if is_simulated(rank) else span,
        _("{used:,} of {listed:,} cores").format(used=use.used, listed=use.listed),
    )
    return " · ".join(parts)


def verdict(run: Table) -> str:
    """What the span is made of, from the one row of `run_table`."""
    figures = run.data.row(0)
    span_ns = figures["span"]
    takes = (
        _("The simulated run takes {time}.") if figures["simulated"] else _("The run takes {time}.")
    )
    sentences = [takes.format(time=duration_text(span_ns))]
    if not (count := figures["pathTasks"]) or not span_ns:
        return sentences[0]
    running = ngettext(
        "The {count:,} task on its critical path runs for {time} ({share:.0%}).",
        "The {count:,} tasks on its critical path run for {time} ({share:.0%}).",
        count,
    )
    gaps = {
        key: ngettext(*forms, count)
        for key, forms in _GAPS.items()
        if figures[key] >= _NOTABLE_SHARE * span_ns
    }
    for key, sentence in {"pathTime": running, **gaps}.items():
        time, share = duration_text(figures[key]), figures[key] / span_ns
        sentences.append(sentence.format(count=count, time=time, share=share))
    return paragraph(*sentences)


TABLES = (TableSpec("pypto-run", N_("PyPTO run"), run_table),)
