"""The simulator's trace: every execution of an instruction, and what they add up to."""

import contextlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import UNKNOWN, Frame, known, take_or_unknown
from ascend_viewer.columns.grouping import cumulative_count, group_rows
from ascend_viewer.columns.joins import find_in_order
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.model.kernel_schema import Activity
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import Progress
from ascend_viewer.readers.conventions import whole_numbers
from ascend_viewer.readers.kernel.blocks import Block
from ascend_viewer.readers.kernel.instructions import activities_of, addresses_of
from ascend_viewer.readers.kernel.layouts import text_of
from ascend_viewer.readers.trace.cells import (
    UNDECODABLE,
    lines_of,
    nanoseconds_of,
    numbering,
    string_array,
)
from ascend_viewer.readers.trace.stream import Event, EventStream

_LABELS = ("ph", "name", "pid", "tid")
_ADDRESS = r'"pc_addr"\s*:\s*"(?P<address>\w+)"'
_FLAG = r"(?i)(?P<flag>PIPE:\w+,\s*TRIGGER ?PIPE:\w+,\s*FLAG ?ID:\w+)"
_NO_INSTRUCTIONS = ("cache_time", "ccu_time")
_LONGEST_NS = 10**15


class _BlockStream(EventStream):
    """The trace inside a `.bin`."""

    def __init__(self, file: Path, block: Block) -> None:
        super().__init__(file)
        self._block = block

    @contextlib.contextmanager
    def open(self) -> Iterator[Any]:
        with self.file.open("rb") as stream:
            yield pa.PythonFile(stream, mode="r").get_stream(self._block.start, self._block.size)


def runs_in(
    file: Path, block: Block | None, core: str | None, notices: list[Notice], progress: Progress
) -> Frame:
    """The columns of `instruction_runs`. With `core`, the file is that core's own trace."""
    stream = _BlockStream(file, block) if block else EventStream(file)
    size = max(block.size if block else file.stat().st_size, 1)
    numbers, batches, described = numbering(), [], []
    with ThreadPoolExecutor(1) as pool:  # Arrow searches one batch while Python decodes the next
        for batch in filter(None, stream):
            columns, arguments = _columns_of(batch, numbers)
            batches.append(columns)
            described.append(pool.submit(_with_addresses, arguments))
            progress(min(stream.offset / size, 1))
    notices += stream.notices
    if not batches:
        return Frame()
    events = Frame.concat(batches)
    labels = {
        key: Text.of(None if label is None else str(label) for label in its_labels)
        for key, its_labels in zip(_LABELS, zip(*numbers, strict=True), strict=True)
    }
    events = events.without("labels").assign(
        **{key: Text.coded(events["labels"], labels[key]) for key in _LABELS},
        **Frame.concat([future.result() for future in described]).columns,
    )
    events = events.assign(address=addresses_of(events["address"]))
    runs = _with_places(_slices(events), events, core)
    is_timed = (runs["start_ns"] >= 0) & (runs["duration_ns"] >= 0)
    is_timed &= np.maximum(runs["start_ns"], runs["duration_ns"]) < _LONGEST_NS
    if count := int(np.sum(~is_timed)):
        notices.append(Notice.of("kernel-instructions-untimed", file=file, count=count))
    runs = runs.take(is_timed & ~runs["name"].isin(*_NO_INSTRUCTIONS))
    runs = runs.assign(**{key: runs[key].compact() for key in ("name", "pipe", "core")})
    runs = runs.assign(activity=activities_of(runs["name"], runs["pipe"]))
    return runs if known(runs["flag"]).any() else runs.assign(flag=_flags_in_order(runs))


def stacks_of(runs: Frame) -> dict[int, list[str]]:
    """The frames of each address, innermost first. There are none without `-g`."""
    rows = np.flatnonzero(known(runs["address"]) & ~runs["activity"].isin(Activity.CACHE_MISS))
    rows = rows[group_rows(runs["address"][rows]).first_rows]
    texts = runs["arguments"].values.take(arrow.to_arrow(runs["arguments"].codes[rows]))
    codes = (str(_argument(text, "code") or "") for text in texts.to_pylist())
    stacks = zip(runs["address"][rows].tolist(), codes, strict=True)
    return {address: code.splitlines() for address, code in stacks if code}


def _columns_of(events: list[Event], numbers: dict[Any, int]) -> tuple[Frame, pa.Array]:
    """Returns a batch's columns and arguments. `labels` numbers each distinct set of `_LABELS`."""

    def values(field: str) -> Iterator[Any]:
        return map(attrgetter(field), events)

    labels = map(numbers.__getitem__, map(attrgetter(*_LABELS), events))
    ids, id_ends = lines_of(list(values("id")))
    arguments, ends = lines_of(list(values("args")))
    frame = Frame(
        labels=np.fromiter(labels, np.int32, len(events)),
        start_ns=nanoseconds_of(list(values("ts"))),
        duration_ns=whole_numbers(np.array(list(values("dur")), float), 1000),
        id=Text.from_arrow(string_array(ids, np.append(0, id_ends))),
    )
    return frame, string_array(arguments, np.append(0, ends))


def _with_addresses(texts: pa.Array) -> Frame:
    """Returns the events' arguments and addresses. Equal arguments are searched only once."""
    arguments = Text.from_arrow(texts)
    found = pc.struct_field(pc.extract_regex(arguments.values, _ADDRESS), "address")
    return Frame(arguments=arguments, address=Text.from_arrow(found)[arguments.codes])


def _slices(events: Frame) -> Frame:
    """Returns complete events, and begins joined to their ends.

    A set and its wait share a `flag`.
    """
    phase = events["ph"]
    begins, ends = (np.flatnonzero(phase.isin(letter)) for letter in "BE")
    halves = events.take(np.concatenate([begins, ends]))
    keys = group_rows(*halves.select("pid", "tid", "name", "id").columns.values()).ids
    end_rows = find_in_order(keys[len(begins) :], keys[: len(begins)])
    end_ns = take_or_unknown(events["start_ns"][ends], end_rows)
    start_ns, duration_ns = events["start_ns"][begins], events["duration_ns"].copy()
    duration_ns[begins] = np.where(known(end_ns) & known(start_ns), end_ns - start_ns, UNKNOWN)
    flags = np.full(len(events), UNKNOWN)
    flags[begins] = group_rows(events["pid"][begins], events["id"][begins]).ids
    flags[events["id"].isin("null\n")] = UNKNOWN
    slices = events.assign(duration_ns=duration_ns, flag=flags)
    return slices.take(phase.isin("X", "B"))


def _flags_in_order(runs: Frame) -> np.ndarray:
    """Pairs waits with sets where events have no ids: the k-th set of a flag ends its k-th wait."""
    rows = np.flatnonzero(runs["activity"].isin(Activity.SET, Activity.WAIT))
    rows = rows[stable_order(runs["start_ns"][rows])]
    texts = runs["arguments"].values.take(arrow.to_arrow(runs["arguments"].codes[rows]))
    operands = Text.from_arrow(pc.struct_field(pc.extract_regex(texts, _FLAG), "flag"))
    keys = group_rows(runs["core"][rows], operands).ids
    turns = cumulative_count(2 * keys + runs["activity"].isin(Activity.SET)[rows])
    flags = np.full(len(runs), UNKNOWN)
    flags[rows[operands.known]] = group_rows(keys, turns).ids[operands.known]
    return flags


def _with_places(slices: Frame, events: Frame, core: str | None) -> Frame:
    """Adds each slice's `core` and `pipe`.

    In the top trace a process is a core and a thread is a pipe. In a core's own trace a process is
    a pipe.
    """
    naming = events.take(events["ph"].isin("M") & events["name"].isin("process_name"))
    names = {
        pid: text_of(_argument(naming["arguments"][row], "name"))
        for row, pid in enumerate(naming["pid"].tolist())
    }
    processes = slices["pid"].map(lambda pid: names.get(pid) or pid)
    cores, pipes = processes, slices["tid"]
    if core or not {"SCALAR", "SCALARLDST"}.isdisjoint(names.values()):
        cores = Text.repeat(core, len(slices))
        pipes = processes.map(lambda pipe: pipe.removesuffix("LDST"))
    return slices.without("ph", "pid", "tid", "id").assign(core=cores, pipe=pipes)


def _argument(text: str | None, key: str) -> object:
    with contextlib.suppress(*UNDECODABLE, ValueError):
        arguments = msgspec.json.decode(text or "")
        return arguments.get(key) if isinstance(arguments, dict) else None
    return None
