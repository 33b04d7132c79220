"""A whole trace as columns, and what each of its processes is."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, known
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.conventions import ids, last_numbers
from ascend_viewer.readers.trace.collect import OVERLAP_PROCESS, SLICE, Track
from ascend_viewer.readers.trace.merge import Events
from ascend_viewer.readers.trace.stream import Label


class ProcessKind(Enum):
    FRAMEWORK = auto()
    CANN = auto()
    HARDWARE = auto()
    COMMUNICATION = auto()
    OVERLAP = auto()
    KINETO = auto()
    """A process of `torch.profiler`: the host, a device or, where their ids are equal, both."""
    OTHER = auto()


_KINDS_BY_NAME = {
    "Python": ProcessKind.FRAMEWORK,
    "Python GC": ProcessKind.FRAMEWORK,
    "CANN": ProcessKind.CANN,
    "Ascend Hardware": ProcessKind.HARDWARE,
    "aicore": ProcessKind.HARDWARE,
    "aicpu": ProcessKind.HARDWARE,
    "HCCL": ProcessKind.COMMUNICATION,
    "Communication": ProcessKind.COMMUNICATION,
    OVERLAP_PROCESS: ProcessKind.OVERLAP,
}
_KINDS_BY_ARGUMENT = {
    '"Task Type"': ProcessKind.HARDWARE,
    '"notify_id"': ProcessKind.COMMUNICATION,
    '"alg_type"': ProcessKind.COMMUNICATION,
    '"item_id"': ProcessKind.CANN,
}

# Categories of slices. Kineto wrote the capitalised ones before 2022; `GC` is torch_npu's.
KERNELS = ("kernel", "Kernel")
COLLECTIVES = ("collective_comm",)
ON_STREAMS = (*KERNELS, *COLLECTIVES, "gpu_memcpy", "gpu_memset", "Memcpy", "Memset")
RUNTIME_CALLS = (
    "Runtime",
    *(
        f"{api}_{layer}"
        for api in ("cuda", "xpu", "privateuse1")
        for layer in ("runtime", "driver")
    ),
)
FRAMEWORK_LEVELS = {
    **dict.fromkeys(("cpu_op", "user_annotation", "Operator"), "operator"),
    "python_function": "python",
    "enqueue": "enqueue",
    "dequeue": "dequeue",
    "GC": "gc",
}
_ONLY_IN_KINETO = {*ON_STREAMS, *RUNTIME_CALLS, "user_annotation", "gpu_user_annotation"}

_OVERLAP_NAMES = ("Computing", "Communication", "Communication(Not Overlapped)", "Free")
_HOST_SLOT = 31
_MOST_DEVICES = 1024


def unpack_pid(pid: int) -> tuple[int, int | None]:
    """The process and the device in a track's id, as exports pack them since 2024."""
    slot = pid & 31
    return pid >> 10, None if slot == _HOST_SLOT else slot


@dataclass(frozen=True)
class TraceProcess:
    name: str
    kind: ProcessKind
    device: int | None
    """None on the host, and where the trace does not say."""
    shares_host: bool = False
    """Whether the host has the same id as this device, so that slices on no stream are its."""


class Trace:
    def __init__(self, events: Events) -> None:
        self.tracks = events.tracks
        self.frames = events.take_frames()
        self._metadata = events.metadata
        self._owners = Counter(
            unpack_pid(pid)[0] for pid in {t.pid for t in self.tracks} if isinstance(pid, int)
        )
        self._categories_by_pid: dict[Label, set[Label]] = defaultdict(set)
        for track in self.tracks:
            self._categories_by_pid[track.pid].add(track.category)
        pids = dict.fromkeys(pid for _shape, pid in self.frames)
        self.processes = self._with_distinct_names({pid: self._process(pid) for pid in pids})

    def of_shape(self, shape: int) -> list[tuple[TraceProcess, Frame]]:
        return [(self.processes[p], frame) for (s, p), frame in self.frames.items() if s == shape]

    @cached_property
    def phases(self) -> Text:
        """Each track's phase. The properties below have a value for each track too."""
        return self._per_track(lambda track: track.phase)

    @cached_property
    def categories(self) -> Text:
        return self._per_track(lambda track: track.category)

    @cached_property
    def thread_names(self) -> Text:
        names = self._metadata.thread_names
        return self._per_track(lambda track: names.get((track.pid, track.tid), track.tid))

    @cached_property
    def track_labels(self) -> Frame:
        """The columns of `events` that name and order each track's process and thread."""
        metadata, names = self._metadata, self.thread_names.tolist()
        threads = defaultdict(set)
        for track, name in zip(self.tracks, names, strict=True):
            threads[track.pid, name].add(track.tid)
        return Frame(
            process=self._per_track(
                lambda t: self.processes[t.pid].name if t.pid in self.processes else None
            ),
            thread=Text.of(
                f"{name} {track.tid}" if len(threads[track.pid, name]) > 1 else name
                for track, name in zip(self.tracks, names, strict=True)
            ),
            process_order=np.array([metadata.process_order.get(t.pid, 0) for t in self.tracks]),
            thread_order=np.array(
                [metadata.thread_order.get((t.pid, t.tid), 0) for t in self.tracks]
            ),
        )

    @cached_property
    def streams(self) -> np.ndarray:
        """The stream that the thread id stands for on a device. Kineto once wrote `stream 7`."""
        named = last_numbers(self._per_track(lambda track: track.tid))
        return np.where(known(self.thread_ids), ids(self.thread_ids), named)

    @cached_property
    def is_on_kineto_stream(self) -> np.ndarray:
        streams = {(t.pid, t.tid) for t in self.tracks if t.category in ON_STREAMS}
        return np.array([(track.pid, track.tid) in streams for track in self.tracks], bool)

    @cached_property
    def thread_ids(self) -> np.ndarray:
        return np.array([_number(track.tid) for track in self.tracks], np.int64)

    @cached_property
    def process_ids(self) -> np.ndarray:
        """By track: the operating system's id of its process."""
        ids = [
            unpack_pid(_number(t.pid))[0] if self._is_packed(t.pid) else t.pid for t in self.tracks
        ]
        return np.array([_number(pid) for pid in ids], np.int64)

    def _per_track(self, label: Callable[[Track], Label]) -> Text:
        labels = map(label, self.tracks)
        return Text.of(None if text is None else str(text) for text in labels)

    def _is_packed(self, pid: Label) -> bool:
        """Whether `unpack_pid` applies: several ids must then unpack to the same process."""
        if not isinstance(pid, int) or pid < 2**10:
            return False
        name = self._metadata.process_names.get(pid)
        return name != "Python" and self._owners[unpack_pid(pid)[0]] > 1 and self._packs_pids

    @cached_property
    def _packs_pids(self) -> bool:
        """Exports that pack ids have the argument `Physic Stream Id`, or labels like `NPU 0`."""
        firsts = (self._first_arguments(pid) for shape, pid in self.frames if shape == SLICE)
        labels = self._metadata.process_labels.values()
        return any("Physic Stream Id" in text for text in firsts) or any(
            label.startswith("NPU ") for label in labels
        )

    def _process(self, pid: Label) -> TraceProcess:
        name = self._metadata.process_names.get(pid, pid if isinstance(pid, str) else None)
        kind = (
            self._kind_by_content(pid)
            if name is None
            else _KINDS_BY_NAME.get(name, ProcessKind.OTHER)
        )
        label = self._metadata.process_labels.get(pid, "")
        categories = self._categories_by_pid[pid]
        if kind in (ProcessKind.OTHER, ProcessKind.FRAMEWORK) and self._is_kineto(pid, kind):
            is_host = not categories.isdisjoint((*RUNTIME_CALLS, *FRAMEWORK_LEVELS))
            runs_tasks = not categories.isdisjoint(ON_STREAMS)
            number = (
                pid if runs_tasks and isinstance(pid, int) and 0 <= pid < _MOST_DEVICES else None
            )
            title = f"{name} ({label})" if name and label else name or label or str(pid)
            return TraceProcess(title, ProcessKind.KINETO, number, is_host)
        device = None
        if numbered := re.fullmatch(r"NPU (\d{1,6})", label):
            device = int(numbered[1])
        elif self._is_packed(pid) and (label == "NPU" or kind is ProcessKind.HARDWARE):
            device = unpack_pid(_number(pid))[1]
        return TraceProcess(name or str(pid), kind, device)

    def _is_kineto(self, pid: Label, kind: ProcessKind) -> bool:
        """Whether a process is Kineto's.

        `cpu_op` proves nothing in `Python`, which is torch_npu's.
        """
        categories = self._categories_by_pid[pid]
        has_operators = kind is ProcessKind.OTHER and "cpu_op" in categories
        return has_operators or not categories.isdisjoint(_ONLY_IN_KINETO)

    def _with_distinct_names(
        self, processes: dict[Label, TraceProcess]
    ) -> dict[Label, TraceProcess]:
        """Adds a label or an id to the names that several processes of one rank share."""
        labels = self._metadata.process_labels
        for suffix in (labels.get, str):
            counts = Counter((process.name, process.device) for process in processes.values())
            processes = {
                pid: replace(process, name=f"{process.name} ({suffix(pid)})")
                if counts[process.name, process.device] > 1 and suffix(pid)
                else process
                for pid, process in processes.items()
            }
        return processes

    def _kind_by_content(self, pid: Label) -> ProcessKind:
        """Tells a process's kind from its slices, since a cut file may have lost its name."""
        slices = self.frames.get((SLICE, pid))
        if slices is None:
            return ProcessKind.OTHER
        arguments = self._first_arguments(pid)
        for key, kind in _KINDS_BY_ARGUMENT.items():
            if key in arguments:
                return kind
        if '"Fwd thread id"' in arguments and '"External id"' not in arguments:
            return ProcessKind.FRAMEWORK
        return (
            ProcessKind.OVERLAP if slices["name"].isin(*_OVERLAP_NAMES).all() else ProcessKind.OTHER
        )

    def _first_arguments(self, pid: Label) -> str:
        return "".join(self.frames[SLICE, pid]["arguments"].values[:32].to_pylist())


def _number(label: Label) -> int:
    if isinstance(label, str) and label.isdecimal() and len(label) < 19:
        return int(label)
    return label if isinstance(label, int) and abs(label) < 2**63 else UNKNOWN
