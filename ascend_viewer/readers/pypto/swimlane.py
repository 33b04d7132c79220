"""`merged_swimlane.json`: a Chrome trace with a lane for each core and a slice for each task."""

import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.joins import AsOfIndex, find_in_order
from ascend_viewer.columns.text import Text
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import Progress
from ascend_viewer.readers.conventions import whole_numbers
from ascend_viewer.readers.pypto.keys import task_keys
from ascend_viewer.readers.trace.cells import UNDECODABLE, numbering
from ascend_viewer.readers.trace.stream import Event, EventStream, Label

FAKE_CORE = "Fake Core"

_HINT = re.compile(r"rootHash:(-?\d{1,20}), callOpMagic:(-?\d{1,18}), leafHash:(\w{1,20})")
_NAME = re.compile(r"\d{1,10}-\d{1,10}-\d{1,10}")
_SHAPE = re.compile(r"'shape': \[([-\d, ]*)\]")
_ROUNDING_NS = 2


class _Arguments(msgspec.Struct, gc=False, rename="camel"):
    task_id: int = -1
    seq_no: int = 0
    color: str | None = None
    hint: str = msgspec.field(default="", name="event-hint")
    inputs: str = msgspec.field(default="", name="ioperand-hint")
    outputs: str = msgspec.field(default="", name="ooperand-hint")


class Swimlane(NamedTuple):
    tasks: Frame
    """All tasks, the fake ones too. Times are `start_us` and `duration_us`."""
    cores: list[str]
    edges: Frame
    doubtful_edges: int
    """Arrows that do not lead from exactly one task to exactly one other."""
    samples: Frame
    notices: list[Notice]


def read_swimlane(file: Path, progress: Progress) -> Swimlane:
    stream, size = EventStream(file), max(file.stat().st_size, 1)
    threads: dict[Label, int] = numbering()
    lanes: dict[int, str] = {}
    parts: dict[str, list[Frame]] = defaultdict(list)
    for events in stream:
        by_phase = defaultdict(list)
        for event in events:
            by_phase[event.ph].append(event)
        lanes |= {threads[tid]: name for tid, name in _lane_names(by_phase["M"]).items()}
        parts["X"].append(_tasks(by_phase["X"], threads))
        parts["C"].append(_samples(by_phase["C"]))
        for phase in "sf":
            parts[phase].append(_arrow_ends(by_phase[phase], threads))
        progress(min(stream.offset / size, 1))
    tasks, samples, tails, heads = (Frame.concat(parts[phase]) for phase in "XCsf")
    cores = Text.coded(tasks["thread"], [lanes.get(n) for n in range(len(threads))])
    is_fake = cores.contains(FAKE_CORE) | (~cores.known & tasks["label"].isin("fake"))
    tasks = tasks.assign(core=cores, is_fake=is_fake)
    names = [name for name in dict.fromkeys(lanes.values()) if FAKE_CORE not in name]
    return Swimlane(tasks, names, *_edges(tasks, tails, heads), samples, stream.notices)


def _lane_names(events: list[Event]) -> dict[Label, str]:
    names = {e.tid: _decoded(e.args, dict).get("name") for e in events if e.name == "thread_name"}
    return {tid: name for tid, name in names.items() if isinstance(name, str)}


def _tasks(events: list[Event], threads: dict[Label, int]) -> Frame:
    stated = [_decoded(event.args, _Arguments) for event in events]
    hints = [_HINT.search(arguments.hint) for arguments in stated]
    names = (_NAME.match(str(event.name)) for event in events)
    return Frame(
        key=task_keys([a.seq_no for a in stated], [a.task_id for a in stated]),
        thread=np.array([threads[event.tid] for event in events], np.int64),
        start_us=_times_us(events),
        duration_us=np.array([event.dur for event in events], np.float64),
        name=Text.of(name and name[0] for name in names),
        label=Text.of(arguments.color or None for arguments in stated),
        root=Text.of(hint and _hash(hint[1]) for hint in hints),
        call=np.array([int(hint[2]) if hint else UNKNOWN for hint in hints], np.int64),
        leaf=Text.of(hint and _hash(hint[3]) for hint in hints),
        inputs=Text.of(arguments.inputs for arguments in stated).map(_shapes),
        outputs=Text.of(arguments.outputs for arguments in stated).map(_shapes),
    )


def _hash(text: str) -> str | None:
    """Returns a function's hash, or None for the 0, -1 or None that an unlisted task has."""
    return text if text.isdecimal() and text != "0" else None


def _shapes(operands: str) -> str | None:
    return ";".join(_SHAPE.findall(operands)).replace(" ", "") or None


def _samples(events: list[Event]) -> Frame:
    """Returns the curves, named as derived, since PyPTO's script works them out from the tasks."""
    points = [next(iter(_decoded(e.args, dict[str, float]).items()), ("", np.nan)) for e in events]
    samples = Frame(
        time_ns=whole_numbers(_times_us(events), 1000),
        kind=Text.repeat("other", len(events)),
        series=Text.of(f"{event.name} (derived)" for event in events),
        unit=Text.of("bytes" if unit == "/byte" else None for unit, _value in points),
        value=np.array([value for _unit, value in points], np.float64),
    )
    return samples.take(known(samples["time_ns"]) & known(samples["value"]))


def _arrow_ends(events: list[Event], threads: dict[Label, int]) -> Frame:
    return Frame(
        id=Text.of(str(event.id, "latin-1") for event in events),
        thread=np.array([threads[event.tid] for event in events], np.int64),
        time_ns=whole_numbers(_times_us(events), 1000),
    )


def _edges(tasks: Frame, tails: Frame, heads: Frame) -> tuple[Frame, int]:
    """Returns the dependencies that the arrows show, and how many arrows are doubtful.

    An arrow ends where its target starts, and begins just before its source ends.
    """
    ids = Text.concat([tails["id"], heads["id"]]).codes
    pairs = find_in_order(ids[len(tails) :], ids[: len(tails)])
    count = len(tails) + len(heads) - int((pairs >= 0).sum())
    tails, heads = tails.take(pairs >= 0), heads.take(pairs[pairs >= 0])
    is_timed = known(tails["time_ns"]) & known(heads["time_ns"])
    tails, heads = tails.take(is_timed), heads.take(is_timed)
    start_ns = whole_numbers(tasks["start_us"], 1000)
    with np.errstate(over="ignore", invalid="ignore"):
        end_ns = whole_numbers(tasks["start_us"] + tasks["duration_us"], 1000)
    tasks = tasks.assign(start_ns=start_ns, end_ns=end_ns).take(known(start_ns) & known(end_ns))
    if not tasks or not tails:
        return Frame(source=np.zeros(0, np.int64), target=np.zeros(0, np.int64)), count
    ends = AsOfIndex(tasks["thread"], -tasks["end_ns"])
    nearest = ends.latest(tails["thread"], _ROUNDING_NS - tails["time_ns"])
    # How long before the end depends on the release. Tasks of the fake lane may overlap.
    leads_ns = (tasks["end_ns"][nearest] - tails["time_ns"])[nearest >= 0]
    lead_ns = int(np.sort(leads_ns)[len(leads_ns) // 2]) if len(leads_ns) else 0
    source, is_sole_source = _at(tasks, "end_ns", tails["thread"], tails["time_ns"] + lead_ns)
    target, is_sole_target = _at(tasks, "start_ns", heads["thread"], heads["time_ns"])
    edges = Frame(source=source, target=target).take(known(source) & known(target))
    return edges, count - int((is_sole_source & is_sole_target).sum())


def _at(tasks: Frame, end: str, threads: np.ndarray, time_ns: np.ndarray) -> tuple[np.ndarray, ...]:
    """Returns the key of the task that starts or ends at each time, and whether only one does."""
    last = AsOfIndex(tasks["thread"], tasks[end]).latest(threads, time_ns + _ROUNDING_NS)
    backwards = AsOfIndex(tasks["thread"][::-1], -tasks[end][::-1])
    first = len(tasks) - 1 - backwards.latest(threads, _ROUNDING_NS - time_ns)
    is_found = (last >= 0) & (tasks[end][last] >= time_ns - _ROUNDING_NS)
    keys = np.where(is_found, tasks["key"][last], UNKNOWN)
    return keys, known(keys) & (first == last)


def _times_us(events: list[Event]) -> np.ndarray:
    return np.array([_number(event.ts) for event in events], np.float64)


def _number(text: msgspec.Raw) -> float:
    try:
        return float(bytes(text).strip(b'"'))
    except ValueError:
        return np.nan


def _decoded(text: msgspec.Raw, kind: Any) -> Any:
    """Decodes JSON of this kind, or returns an empty one if the text is anything else."""
    with suppress(*UNDECODABLE, UnicodeError):
        return msgspec.json.decode(text, type=kind, strict=False)
    return kind()
