"""A whole trace as columns, and what each of its processes is."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.trace.collect import OVERLAP_PROCESS, SLICE, Collector, Track
from ascend_viewer.readers.trace.stream import Label


class Role(Enum):
    FRAMEWORK = auto()
    CANN = auto()
    HARDWARE = auto()
    COMMUNICATION = auto()
    OVERLAP = auto()
    OTHER = auto()


_ROLES = {
    "Python": Role.FRAMEWORK,
    "Python GC": Role.FRAMEWORK,
    "CANN": Role.CANN,
    "Ascend Hardware": Role.HARDWARE,
    "aicore": Role.HARDWARE,
    "aicpu": Role.HARDWARE,
    "HCCL": Role.COMMUNICATION,
    "Communication": Role.COMMUNICATION,
    OVERLAP_PROCESS: Role.OVERLAP,
}
_TELLING_ARGUMENTS = {
    '"Task Type"': Role.HARDWARE,
    '"notify_id"': Role.COMMUNICATION,
    '"alg_type"': Role.COMMUNICATION,
    '"item_id"': Role.CANN,
}
_OVERLAP_NAMES = ("Computing", "Communication", "Communication(Not Overlapped)", "Free")
_HOST_SLOT = 31


def unpack_pid(pid: int) -> tuple[int, int | None]:
    """The process and the device in a track's id, as exports pack them since 2024."""
    slot = pid & 31
    return pid >> 10, None if slot == _HOST_SLOT else slot


@dataclass(frozen=True)
class TraceProcess:
    name: str
    role: Role
    device: int | None
    """None on the host, and where the trace does not say."""


class Trace:
    def __init__(self, collector: Collector) -> None:
        self.tracks = collector.tracks
        self.frames = collector.take_frames()
        self._collector = collector
        self._owners = Counter(
            unpack_pid(pid)[0] for pid in {t.pid for t in self.tracks} if isinstance(pid, int)
        )
        self.processes = {pid: self._process(pid) for _shape, pid in self.frames}

    def of_shape(self, shape: int) -> list[tuple[TraceProcess, Frame]]:
        return [(self.processes[p], frame) for (s, p), frame in self.frames.items() if s == shape]

    @cached_property
    def phases(self) -> Text:
        """By track, as are the next three."""
        return self._per_track(lambda track: track.phase)

    @cached_property
    def categories(self) -> Text:
        return self._per_track(lambda track: track.category)

    @cached_property
    def thread_names(self) -> Text:
        names = self._collector.thread_names
        return self._per_track(lambda track: names.get((track.pid, track.tid), track.tid))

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
        """Packed ids are told from plain ones by the tracks that share their process."""
        if not isinstance(pid, int) or pid < 2**10:
            return False
        name = self._collector.process_names.get(pid)
        return name != "Python" and self._owners[unpack_pid(pid)[0]] > 1 and self._packs_pids

    @cached_property
    def _packs_pids(self) -> bool:
        """The packing came with the argument `Physic Stream Id`, before numbered labels."""
        firsts = (self._first_arguments(pid) for shape, pid in self.frames if shape == SLICE)
        labels = self._collector.process_labels.values()
        return any("Physic Stream Id" in text for text in firsts) or any(
            label.startswith("NPU ") for label in labels
        )

    def _process(self, pid: Label) -> TraceProcess:
        name = self._collector.process_names.get(pid, pid if isinstance(pid, str) else None)
        role = self._role_by_content(pid) if name is None else _ROLES.get(name, Role.OTHER)
        label = self._collector.process_labels.get(pid, "")
        device = None
        if numbered := re.fullmatch(r"NPU (\d{1,6})", label):
            device = int(numbered[1])
        elif self._is_packed(pid) and (label == "NPU" or role is Role.HARDWARE):
            device = unpack_pid(_number(pid))[1]
        return TraceProcess(name or str(pid), role, device)

    def _role_by_content(self, pid: Label) -> Role:
        """A file that was cut short may have lost the names of its processes."""
        slices = self.frames.get((SLICE, pid))
        if slices is None:
            return Role.OTHER
        arguments = self._first_arguments(pid)
        for key, role in _TELLING_ARGUMENTS.items():
            if key in arguments:
                return role
        if '"Fwd thread id"' in arguments and '"External id"' not in arguments:
            return Role.FRAMEWORK
        return Role.OVERLAP if slices["name"].isin(*_OVERLAP_NAMES).all() else Role.OTHER

    def _first_arguments(self, pid: Label) -> str:
        return "".join(self.frames[SLICE, pid]["arguments"].values[:32].to_pylist())


def _number(label: Label) -> int:
    if isinstance(label, str) and label.isdecimal() and len(label) < 19:
        return int(label)
    return label if isinstance(label, int) and abs(label) < 2**63 else UNKNOWN
