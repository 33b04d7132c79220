"""A FRAMEWORK folder: its files, and what the files around it say of the process and its clock."""

import json
import os
import re
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.growing import GrowingFrame
from ascend_viewer.i18n import _
from ascend_viewer.jobs.parts import in_threads
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.sources import Facts
from ascend_viewer.readers.raw.format.clocks import Clock
from ascend_viewer.readers.raw.format.metadata import MAX_METADATA_BYTES, Metadata
from ascend_viewer.readers.torch.envelopes import Records

BLOCK_BYTES = 4 * 2**20

Decode = Callable[[Records], Frame]

_INFO_FILE = re.compile(r"profiler_info(_\d+)?\.json")


class Surroundings:
    """The `*_ascend_pt` folder's `profiler_info*.json` and its capture's host, if it has them."""

    def __init__(self, framework: Path) -> None:
        parent = framework.absolute().parent
        infos = sorted(f for f in parent.glob("profiler_info*") if _INFO_FILE.fullmatch(f.name))
        hosts = sorted(host for host in parent.glob("PROF_*/host") if host.is_dir())
        self._info = _json_in(infos[0]) if infos else {}
        self._host = Metadata.read(hosts[0]) if hosts else Metadata({})
        self.files = (*infos[:1], *self._host.files)

    @property
    def facts(self) -> Facts:
        return Facts(rank=self._number("rank_id"), process=self._host.process, framework="PyTorch")

    def clock(self) -> Clock:
        """Returns the capture's own clock if it has one, so that operators line up with CANN's."""
        offset_ns = self._host.wall_offset_ns
        end_ns = self._number("end_info", "collectionTimeEnd")
        monotonic_end_ns = self._number("end_info", "MonotonicTimeEnd")
        if offset_ns is None and end_ns and monotonic_end_ns:
            offset_ns = end_ns - monotonic_end_ns
        counts_ticks = self._value("start_info", "syscnt_enable")
        if self._info and not counts_ticks:
            return Clock(anchor_ns=offset_ns or 0)
        if clock := self._host.host_clock():
            return clock
        ticks, monotonic_ns, mhz = (
            self._number("start_info", key) for key in ("start_cnt", "start_monotonic", "freq")
        )
        if ticks is None or monotonic_ns is None or not mhz:
            raise ProfileError(
                _(
                    "Its timestamps cannot be converted without profiler_info.json or the PROF "
                    "folder beside it."
                )
            )
        return Clock(ticks, monotonic_ns + (offset_ns or 0), self._value("start_info", "freq"))

    def _value(self, *keys: str) -> Any:
        value: Any = self._info
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def _number(self, *keys: str) -> int | None:
        value = self._value(*keys)
        return int(value) if isinstance(value, int | float) and 0 <= value < 2**61 else None


class Files:
    """Reads the folder's files, and collects notices of what was skipped."""

    def __init__(self, folder: Path, clock: Clock, on_read: Callable[[int], None]) -> None:
        """`on_read` is told the size of each block."""
        self.folder, self.clock, self._on_read = folder, clock, on_read
        self.notices: list[Notice] = []

    def decoded(self, name: str, least_bytes: int, plan: Callable[[Records], Decode]) -> Frame:
        """A file's records, a block at a time. `plan` tells their layout from the first block."""
        blocks, rows = self._blocks(name, least_bytes), GrowingFrame()
        first = next(blocks, None) or Records.split(b"", least_bytes)
        for frame in in_threads(plan(first), chain([first], blocks)):
            rows.append(frame)
        return rows.finished()

    def _blocks(self, name: str, least_bytes: int) -> Iterator[Records]:
        if not (file := self.folder / name).is_file():
            return
        try:
            with file.open("rb") as stream:
                unread_bytes, size = file.stat().st_size, BLOCK_BYTES
                while True:
                    records = Records.split(data := stream.read(size), least_bytes)
                    stream.seek(-records.unread_bytes, os.SEEK_CUR)
                    unread_bytes -= len(data) - records.unread_bytes
                    self._on_read(len(data) - records.unread_bytes)
                    if records:
                        yield records
                    length = least_bytes if records.next_bytes is None else records.next_bytes
                    if len(data) < size or not least_bytes <= length < unread_bytes:
                        break
                    size = BLOCK_BYTES + length
            self.note("framework-cut", name, max(unread_bytes, 0))
        except OSError as error:
            self.notices.append(Notice.of("source-unreadable", file=file, cause=error.strerror))

    def bare_records(self, name: str, layout: np.dtype) -> np.ndarray:
        data = self._bytes(name)
        count, unread_bytes = divmod(len(data), layout.itemsize)
        self.note("framework-cut", name, unread_bytes)
        return np.frombuffer(data, layout, count)

    def note(self, code: str, name: str, count: Any) -> None:
        if count:
            self.notices.append(Notice.of(code, file=self.folder / name, count=count))

    def _bytes(self, name: str) -> bytes:
        file = self.folder / name
        try:
            return file.read_bytes() if file.is_file() else b""
        except OSError as error:
            self.notices.append(Notice.of("source-unreadable", file=file, cause=error.strerror))
            return b""


def _json_in(file: Path) -> dict[str, Any]:
    try:
        if not file.is_file() or file.stat().st_size > MAX_METADATA_BYTES:
            return {}
        content = json.loads(file.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}
