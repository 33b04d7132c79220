"""A data folder's slices, read as records a block at a time.

A block fits the processor's cache, and only the fields that a table needs outlive it. That keeps
memory well below the size of the capture.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.readers.raw.format.framing import Framer
from ascend_viewer.readers.raw.format.layouts import DEVICE_MAGIC, HOST_MAGIC

SLICE_FILE = re.compile(r"(?P<prefix>.+)\.slice_(?P<number>[0-9]{1,9})")
HOST_PREFIX = re.compile(r"(?P<aging>aging|unaging)\.(?P<family>\w+)\.(?P<kind>.+)")
DEVICE_PREFIX = re.compile(r"(?P<kind>.+?)(?:\.data)?\.(?P<device>[0-9]{1,4})")
BLOCK_BYTES = 2**20 + 2**16  # a slice is closed just past 2 MiB, so this halves it

Decode = Callable[[np.ndarray], Frame]


@dataclass(frozen=True, order=True)
class Slice:
    number: int
    file: Path
    size: int

    @cached_property
    def missing_bytes(self) -> int:
        """How much shorter the file is than its `.done` twin says, if it has one."""
        try:
            with self.file.with_name(f"{self.file.name}.done").open("rb") as done:
                stated = re.match(rb"filesize:([0-9]{1,18})", done.read(64))
        except OSError:
            return 0
        return max(int(stated[1]) - self.size, 0) if stated else 0


@dataclass(frozen=True)
class Stream:
    """The slices that share a prefix. In numeric order they are one run of bytes."""

    prefix: str
    slices: tuple[Slice, ...]

    @cached_property
    def _host_name(self) -> re.Match[str] | None:
        return HOST_PREFIX.fullmatch(self.prefix)

    @property
    def aging(self) -> str | None:
        return self._host_name["aging"] if self._host_name else None

    @property
    def family(self) -> str | None:
        return self._host_name["family"] if self._host_name else None

    @property
    def kind(self) -> str:
        if self.family == "api_event":
            return self.family
        name = self._host_name or DEVICE_PREFIX.fullmatch(self.prefix)
        kind = name["kind"] if name else self.prefix
        return f"variable.{kind}" if self.family == "variable" else kind

    @property
    def size(self) -> int:
        return sum(item.size for item in self.slices)

    @property
    def pattern(self) -> Path:
        """What to call its files together."""
        return self.slices[0].file.with_name(f"{self.prefix}.slice_*")

    @property
    def aged_slices(self) -> int:
        """How many are missing at the front."""
        return self.slices[0].number

    @property
    def lost_slices(self) -> int:
        """How many are missing between those that are there."""
        return max(self.slices[-1].number - self.aged_slices + 1 - len(self.slices), 0)

    def unbroken_runs(self) -> list[list[Slice]]:
        runs: list[list[Slice]] = []
        for item in self.slices:
            if not runs or item.number != runs[-1][-1].number + 1 or runs[-1][-1].missing_bytes:
                runs.append([])
            runs[-1].append(item)
        return runs


class Slices:
    """Reads by kind, unaging before aging, and remembers what it had to skip."""

    def __init__(self, files: Iterable[Path]) -> None:
        by_prefix = defaultdict(list)
        for file in files:
            if (name := SLICE_FILE.fullmatch(file.name)) and file.is_file():
                item = Slice(int(name["number"]), file, file.stat().st_size)
                by_prefix[name["prefix"]].append(item)
        streams = (Stream(prefix, tuple(sorted(items))) for prefix, items in by_prefix.items())
        self.streams = sorted(
            streams, key=lambda stream: (stream.aging != "unaging", stream.prefix)
        )
        self.skipped_bytes: dict[Stream, int] = {}
        self.unreadable: dict[Path, str] = {}
        """Files that could not be opened, each with the cause."""
        self.ignored_kinds: tuple[str, ...] = ()
        """Kinds that read as if they had no records."""
        self.record_count = 0
        self.on_read: Callable[[int], None] = lambda byte_count: None

    def __contains__(self, kind: str) -> bool:
        return any(stream.size for stream in self.of(kind))

    def of(self, kind: str) -> list[Stream]:
        return [stream for stream in self.streams if stream.kind == kind]

    def columns(self, kind: str, layout: np.dtype, *fields: str) -> Frame:
        """These fields of every record, or with none named all of them."""
        names = fields or layout.names or ()
        return self.decode(kind, layout, lambda records: fields_of(records, *names))

    def decode(self, kind: str, layout: np.dtype, decode: Decode) -> Frame:
        """What `decode` makes of every block, and `static`: whether a row is of an unaging file."""
        frames = [decode(np.zeros(0, layout)).assign(static=np.zeros(0, bool))]
        for stream in self.of(kind):
            for frame in map(decode, self.blocks_of(stream, layout)):
                frames.append(frame.assign(static=np.full(len(frame), stream.aging == "unaging")))
        return Frame.concat(frames[1:] or frames)

    def blocks(self, kind: str, layout: np.dtype) -> Iterator[np.ndarray]:
        for stream in self.of(kind):
            yield from self.blocks_of(stream, layout)

    def whole(self, kind: str, layout: np.dtype) -> np.ndarray:
        """Every record in one array."""
        blocks = (block.view(np.uint8) for block in self.blocks(kind, layout))
        return np.concatenate([np.zeros(0, np.uint8), *blocks]).view(layout)

    def blocks_of(self, stream: Stream, layout: np.dtype) -> Iterator[np.ndarray]:
        if stream.kind in self.ignored_kinds:
            return
        magic = _magic_of(layout)
        framer = Framer(layout, magic)
        for run in stream.unbroken_runs():
            # With no magic number to go by, a run that lost its front must end on a record.
            lost_front = magic is None and run[0].number > 0
            offset = sum(item.size for item in run) % layout.itemsize if lost_front else 0
            for item in run:
                yield from self._blocks_in(item, offset, framer)
                offset = max(offset - item.size, 0)
            framer.interrupt()
        self.skipped_bytes[stream] = framer.skipped_bytes

    def contents(self, kind: str) -> Iterator[tuple[list[Slice], bytes]]:
        """Each unbroken run whole, for the small kinds that are not fixed-size records."""
        for stream in self.of(kind):
            for run in stream.unbroken_runs():
                yield run, b"".join(self._bytes_of(item.file) for item in run)

    def head(self, kind: str, byte_count: int) -> np.ndarray:
        files = (item.file for stream in self.of(kind) for item in stream.slices if item.size)
        file = next(files, None)
        return np.frombuffer(self._bytes_of(file, byte_count) if file else b"", np.uint8)

    def _bytes_of(self, file: Path, byte_count: int = -1) -> bytes:
        try:
            with file.open("rb") as stream:
                return stream.read(byte_count)
        except OSError as error:
            self.unreadable[file] = error.strerror or str(error)
            return b""

    def _blocks_in(self, item: Slice, offset: int, framer: Framer) -> Iterator[np.ndarray]:
        try:
            with item.file.open("rb") as file:
                file.seek(offset)
                for done in range(offset, item.size, BLOCK_BYTES):
                    carried = len(framer.unfinished)
                    block = np.empty(carried + min(item.size - done, BLOCK_BYTES), np.uint8)
                    block[:carried] = framer.unfinished
                    byte_count = file.readinto(block[carried:].data)
                    self.on_read(byte_count)
                    records = framer.records_in(block[: carried + byte_count])
                    self.record_count += len(records)
                    yield records
        except OSError as error:
            self.unreadable[item.file] = error.strerror or str(error)
            framer.interrupt()


def fields_of(records: np.ndarray, *names: str) -> Frame:
    """Copies, so that the block can go. Ticks become signed, as they are subtracted."""
    return Frame({name: _copied(records, name) for name in names})


def _copied(records: np.ndarray, name: str) -> np.ndarray:
    is_ticks = name in ("ticks", "begin", "start", "end")
    return records[name].astype(np.int64) if is_ticks else records[name].copy()


def _magic_of(layout: np.dtype) -> int | None:
    names = layout.names or ()
    if "magic" not in names:
        return None
    return HOST_MAGIC if "thread" in names else DEVICE_MAGIC


def repeats_magic(head: np.ndarray, layout: np.dtype) -> bool:
    """Whether these first bytes of a stream are records of that size."""
    framer = Framer(layout, _magic_of(layout))
    return len(framer.records_in(head)) > 0 and 4 * framer.skipped_bytes < len(head)
