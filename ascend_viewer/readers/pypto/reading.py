"""A PyPTO run's tables, from its swimlane or, failing that, from what the swimlane is made of."""

from pathlib import Path

import numpy as np

from ascend_viewer.columns.frame import Frame, known, take_or_unknown
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import Progress
from ascend_viewer.model.sources import Reading, Source, Wanted
from ascend_viewer.model.strays import LONGEST_PAUSE_NS, find_strays
from ascend_viewer.readers.conventions import whole_numbers
from ascend_viewer.readers.pypto import ticks
from ascend_viewer.readers.pypto.files import SIMULATOR_FOLDER, SIMULATOR_PREFIX, Part, parts_of
from ascend_viewer.readers.pypto.keys import task_names
from ascend_viewer.readers.pypto.swimlane import Swimlane, read_swimlane
from ascend_viewer.readers.pypto.topology import Topology, read_topology

_OPERATIONS = frozenset({"pypto_operations"})
_NOISY_FROM_US = 2**30
"""From here on, a float's error shows in sums. Only a chip, with whole ns, gets here."""


def widen(source: Source, wanted: Wanted) -> Wanted:
    """Reads everything but the pipes' log together. That log is large and seldom needed."""
    return Wanted(
        _OPERATIONS if wanted.tables == _OPERATIONS else frozenset(source.provides) - _OPERATIONS
    )


def read_run(source: Source, wanted: Wanted, progress: Progress) -> list[Reading]:
    parts, reading = parts_of(source.files), Reading()
    if wanted.tables - _OPERATIONS:
        reading = _read_tasks(source.path, parts, progress)
    if wanted.tables & _OPERATIONS and (file := parts.get(Part.PIPES)):
        try:
            reading.tables["pypto_operations"] = ticks.read_operations(file)
        except ProfileError as error:
            cause = str(error).removeprefix(f"{file}: ")
            reading.notices.append(Notice.of("source-unreadable", file=file, cause=cause))
    return [reading]


def _read_tasks(file: Path, parts: dict[Part, Path], progress: Progress) -> Reading:
    topology = read_topology(parts[Part.TOPOLOGY]) if Part.TOPOLOGY in parts else None
    is_simulated = file.parent.name == SIMULATOR_FOLDER or file.name.startswith(SIMULATOR_PREFIX)
    found = read_swimlane(parts[Part.SWIMLANE], progress) if Part.SWIMLANE in parts else None
    if Part.TIMES in parts and not (found and found.tasks):
        file = parts[Part.TIMES]
        is_simulated |= file.name.startswith(SIMULATOR_PREFIX)
        found = _from_ticks(file, is_simulated, topology)
    if found is None or not (tasks := _sound_tasks(found.tasks)):
        raise ProfileError(_("it holds no task that ran; it may have been cut short"))
    notices = list(found.notices)
    fakes = found.tasks["key"][found.tasks["is_fake"]]
    if skipped := len(found.tasks) - len(fakes) - len(tasks):
        notices.append(Notice.of("pypto-tasks-skipped", file=file, count=skipped))
    edges, has_edges = found.edges, Part.SWIMLANE in parts and file == parts[Part.SWIMLANE]
    # Arrows come after all the tasks, so a file that is cut or damaged may lack any of them.
    is_doubtful = not has_edges or found.doubtful_edges or found.notices
    if is_doubtful and topology and _describes(topology, tasks):
        edges, has_edges = topology.edges, True
        notices += topology.notices
        fakes = np.setdiff1d(topology.tasks["key"], found.tasks["key"][~found.tasks["is_fake"]])
    elif not has_edges or (found.notices and not edges):
        has_edges = False
        notices.append(Notice.of("pypto-no-dependencies", file=file))
    elif found.doubtful_edges:
        notices.append(Notice.of("pypto-edges-doubtful", file=file, count=found.doubtful_edges))
    elif found.notices:
        notices.append(Notice.of("pypto-edges-incomplete", file=file))
    if is_simulated := is_simulated or _has_simulator_ticks(tasks["start_us"]):
        notices.append(Notice.of("pypto-simulated"))
    cores = Text.of(dict.fromkeys([*found.cores, *tasks["core"].compact().labels]))
    run = {"is_simulated": is_simulated, "has_edges": has_edges, "fake_tasks": len(fakes)}
    tables = {
        "pypto_tasks": _timed(tasks),
        "pypto_edges": edges.take(group_rows(edges["source"], edges["target"]).first_rows),
        "pypto_cores": Frame(core=cores, kind=cores.without(r"_\d+$")),
        "pypto_run": Frame({name: np.array([value]) for name, value in run.items()}),
        "samples": found.samples,
    }
    return Reading(tables, notices=notices)


def _from_ticks(file: Path, is_simulated: bool, topology: Topology | None) -> Swimlane:
    rate = ticks.SIMULATOR_TICKS_PER_US if is_simulated else ticks.TICKS_PER_US_910B
    tasks, cores = ticks.read_times(file, rate)
    if topology and _describes(topology, tasks):
        rows = find(topology.tasks["key"], tasks["key"])
        functions = topology.tasks.without("key").columns
        tasks = tasks.assign(
            **{n: take_or_unknown(values, rows) for n, values in functions.items()}
        )
    notices = [Notice.of("pypto-no-swimlane", file=file)]
    notices += [] if is_simulated else [Notice.of("pypto-ticks-assumed", file=file)]
    edges = Frame(source=tasks["key"][:0], target=tasks["key"][:0])
    return Swimlane(tasks, cores, edges, 0, Frame(), notices)


def _describes(topology: Topology, tasks: Frame) -> bool:
    """Whether it is of the same run: it lists nearly all these tasks, with the same calls."""
    rows = find(topology.tasks["key"], tasks["key"])
    agrees = rows >= 0
    if "call" in tasks and topology.tasks:
        roots = Text.concat([tasks["root"], topology.tasks["root"][rows]]).codes
        agrees &= topology.tasks["call"][rows] == tasks["call"]
        agrees &= roots[: len(tasks)] == roots[len(tasks) :]
    return bool(agrees.sum() >= 0.9 * len(tasks))


def _sound_tasks(tasks: Frame) -> Frame:
    """Returns the tasks that ran and have usable times, each once, in order of start."""
    start_ns, duration_ns = (whole_numbers(tasks[key], 1000) for key in ("start_us", "duration_us"))
    is_sound = ~tasks["is_fake"] & known(tasks["key"]) & known(start_ns)
    is_sound &= (duration_ns >= 0) & (duration_ns < LONGEST_PAUSE_NS)
    tasks = tasks.take(is_sound)
    tasks = tasks.take(~find_strays(start_ns[is_sound]))
    tasks = tasks.take(np.sort(group_rows(tasks["key"]).first_rows))
    return tasks.take(stable_order(tasks["start_us"]))


def _timed(tasks: Frame) -> Frame:
    start_us, duration_us = tasks["start_us"], tasks["duration_us"]
    exact_start_ns, exact_ns = (start_us - start_us[0]) * 1000, duration_us * 1000
    if abs(start_us[0]) >= _NOISY_FROM_US:
        exact_start_ns, exact_ns = np.rint(exact_start_ns), np.rint(exact_ns)
    first_ns = whole_numbers(start_us[:1], 1000)[0]
    start_ns = whole_numbers(exact_start_ns, 1)
    names = tasks["name"] if "name" in tasks else Text.repeat(None, len(tasks))
    timed = tasks.assign(
        start_ns=first_ns + start_ns,
        # From the rounded end, so that tasks which touch do not come to overlap.
        duration_ns=whole_numbers(exact_start_ns + exact_ns, 1) - start_ns,
        exact_start_ns=exact_start_ns,
        exact_ns=exact_ns,
        name=names if names.known.all() else names.fill(task_names(tasks["key"])),
    )
    return timed.without("start_us", "duration_us", "is_fake", "thread")


def _has_simulator_ticks(start_us: np.ndarray) -> bool:
    """Whether the times are multiples of the simulator's tick, and not of a nanosecond.

    That identifies a simulated swimlane that was moved out of its folder.
    """
    if np.abs(start_us).max() >= _NOISY_FROM_US:
        return False
    fits_simulator, fits_chip = (
        np.abs(start_us * rate - np.rint(start_us * rate)) < 0.01
        for rate in (ticks.SIMULATOR_TICKS_PER_US, 1000)
    )
    return bool(fits_simulator.mean() > 0.9 > fits_chip.mean())
