"""Raw captures in the JOB layout of 2021: text descriptions, and the task log of `raw`."""

from collections.abc import Iterator

import numpy as np

from ascend_viewer.columns.frame import Frame, take_or_unknown
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import Progress
from ascend_viewer.model.schema import VENDOR_TABLES
from ascend_viewer.model.sources import Reading, Source, Wanted
from ascend_viewer.readers.priorities import ranked
from ascend_viewer.readers.raw.format.clocks import Clock
from ascend_viewer.readers.raw.format.ids import task_key
from ascend_viewer.readers.raw.job2021.descriptions import ai_cpu_executions, described_tasks
from ascend_viewer.readers.raw.job2021.job import JobCapture
from ascend_viewer.readers.reader import Folder, Reader

_KIND = "legacy"
_PROVIDES = ranked(_KIND, ("operators", "tasks", "inventory"))


def _recognise(folder: Folder) -> Iterator[Source]:
    if job := JobCapture.in_folder(folder):
        yield Source(
            _KIND, folder.path, job.folder.files, _PROVIDES, (job.facts.device,), job.facts
        )


def _read(source: Source, wanted: Wanted, progress: Progress) -> list[Reading]:
    job = JobCapture.at(source.path)
    clock = job.clock()
    described, bad_lines = described_tasks(job.slices)
    progress(0.5)
    log = job.task_log()
    executions = log.executions
    on_ai_cpu = _timed(ai_cpu_executions(job.slices), clock)
    if not executions and not on_ai_cpu:
        raise ProfileError(
            _("It has no task log (data/hwts.data), so the tasks and their times are unknown.")
        )
    rows = find(*(task_key(side["stream"], side["task"]) for side in (described, executions)))
    tasks = _timed(executions.select("stream", "task", "ticks", "end"), clock)
    tasks = _as_tasks(tasks, described, rows)
    counted = {
        "legacy-bad-lines": bad_lines,
        "legacy-undescribed": (rows < 0).sum(),
        "legacy-unpaired": log.unpaired_count,
        "legacy-ai-cpu": len(on_ai_cpu),
    }
    notices = [Notice.of(code, file=source.path, count=n) for code, n in counted.items() if n]
    tables = {
        "operators": _operators(tasks.take(rows >= 0), described.take(rows[rows >= 0])),
        "tasks": Frame.concat(
            [tasks, on_ai_cpu.assign(kind=Text.repeat("AI_CPU", len(on_ai_cpu)))]
        ),
        "inventory": job.inventory(),
    }
    if wanted.tables & VENDOR_TABLES:
        tables = _for_the_vendor(tables["operators"], tables["tasks"])
    return [Reading(tables, job.facts, notices + job.notices())]


def _timed(executions: Frame, clock: Clock) -> Frame:
    start_ns, end_ns = clock.wall_ns(executions["ticks"]), clock.wall_ns(executions["end"])
    others = executions.select(*(name for name in executions if name not in ("ticks", "end")))
    return others.assign(start_ns=start_ns, duration_ns=end_ns - start_ns)


def _as_tasks(executions: Frame, described: Frame, rows: np.ndarray) -> Frame:
    # The log does not say what kind a task is, but only AI CPU operators have no blocks.
    kinds = Text.coded((described["blocks"] == 0).astype(int), ["AI_CORE", "AI_CPU"])
    return executions.assign(
        stream=executions["stream"].astype(np.int32),
        task=executions["task"].astype(np.int64),
        name=take_or_unknown(described["name"], rows),
        model=take_or_unknown(described["model"], rows),
        kind=take_or_unknown(kinds, rows),
        unattributed=rows < 0,
    )


def _operators(tasks: Frame, described: Frame) -> Frame:
    return described.assign(**tasks.select("start_ns", "duration_ns").columns, core=tasks["kind"])


def _for_the_vendor(operators: Frame, tasks: Frame) -> dict[str, Frame]:
    return {
        "vendor_operators": operators,
        "vendor_kernels": operators.assign(exact_ns=operators["duration_ns"]),
        "vendor_tasks": tasks.assign(
            exact_ns=tasks["duration_ns"], kernel=tasks["name"], vendor_kind=tasks["kind"]
        ),
    }


READERS = (Reader(_KIND, N_("msprof JOB capture (2021)"), _recognise, _read),)
