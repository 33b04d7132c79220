"""A data folder's slices, read as records a block at a time.

A block fits the processor's cache, and only the fields that a table needs outlive it. That keeps
memory well below the size of the capture. Slices may be cut, have holes or hold garbage.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.growing import GrowingFrame
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.series import FileSeries, Slice, series_in

BLOCK_BYTES = 2**20 + 2**16  # a slice is closed just past 2 MiB, so this halves it

Decode = Callable[[np.ndarray], Frame]


class Block(NamedTuple):
    """Where a block lies, so that it can be read again by itself."""

    file: Path
    offset: int
    byte_count: int
    carried: bytes
    """The start of its first record, from the block before."""

    @property
    def size(self) -> int:
        return len(self.carried) + self.byte_count


class Slices:
    """Reads a folder's slices by kind, unaging before aging, and counts what it had to skip."""

    def __init__(self, files: Iterable[Path]) -> None:
        self.series = series_in(files)
        self.skipped_bytes: dict[FileSeries, int] = {}
        self.unreadable: dict[Path, str] = {}
        """Files that could not be opened, each with the cause."""
        self.ignored_kinds: tuple[str, ...] = ()
        """Kinds that read as if they had no records."""
        self.kinds_with_records: set[str] = set()
        """The kinds that have been read and held at least one record."""
        self.on_read: Callable[[int], None] = lambda byte_count: None

    def __contains__(self, kind: str) -> bool:
        return any(series.size for series in self.of(kind))

    def of(self, kind: str) -> list[FileSeries]:
        return [series for series in self.series if series.kind == kind]

    def size_of(self, series: FileSeries) -> int:
        """The bytes that `blocks_of` reads."""
        return series.size

    def has_gaps(self, kind: str) -> bool:
        """Whether records of a kind that has been read are missing, before its end or at it."""
        return any(
            self.skipped_bytes.get(series) or series.aged_count or len(series.stretches()) > 1
            for series in self.of(kind)
        )

    def columns(self, kind: str, layout: np.dtype, *fields: str) -> Frame:
        """These fields of every record, or with none named all of them, and `static`."""
        names = fields or layout.names or ()
        return self.decode(kind, layout, lambda records: fields_of(records, *names))

    def decode(self, kind: str, layout: np.dtype, decode: Decode) -> Frame:
        """The rows that `decode` gives for every block. `static` marks those of unaging files."""
        rows = GrowingFrame(sum(map(self.size_of, self.of(kind))) // layout.itemsize)
        rows.append(decode(np.zeros(0, layout)).assign(static=np.zeros(0, bool)))
        for series in self.of(kind):
            for frame in map(decode, self.blocks_of(series, layout)):
                rows.append(frame.assign(static=np.full(len(frame), series.aging == "unaging")))
        return rows.finished()

    def blocks(self, kind: str, layout: np.dtype) -> Iterator[np.ndarray]:
        for series in self.of(kind):
            yield from self.blocks_of(series, layout)

    def whole(self, kind: str, layout: np.dtype) -> np.ndarray:
        """Every record in one array."""
        blocks = (block.view(np.uint8) for block in self.blocks(kind, layout))
        return np.concatenate([np.zeros(0, np.uint8), *blocks]).view(layout)

    def blocks_of(self, series: FileSeries, layout: np.dtype) -> Iterator[np.ndarray]:
        return (records for _block, records in self.placed_blocks_of(series, layout))

    def placed_blocks_of(
        self, series: FileSeries, layout: np.dtype
    ) -> Iterator[tuple[Block, np.ndarray]]:
        """Yields where each block of a series lies, and its records."""
        if series.kind in self.ignored_kinds:
            return
        framer = _Framer(layout)
        for stretch in series.stretches():
            offset = 0 if framer.magic else series.first_record_in(stretch, layout.itemsize)
            for item in stretch:
                for block, records in self._blocks_in(item, offset, framer):
                    if len(records):
                        self.kinds_with_records.add(series.kind)
                    yield block, records
                offset = max(offset - item.size, 0)
            framer.interrupt()
        self.skipped_bytes[series] = framer.skipped_bytes

    def records_in(self, block: Block, layout: np.dtype) -> np.ndarray:
        """The records of a block that has been read before."""
        try:
            return _Framer(layout).records_in(_bytes_in(block))
        except OSError as error:
            self.unreadable[block.file] = error.strerror or str(error)
            return np.zeros(0, layout)

    def content(self, stretch: list[Slice]) -> bytes:
        """A stretch's bytes, for the small kinds whose records are not of one size."""
        return b"".join(self._bytes_of(item.file) for item in stretch)

    def text(self, kind: str) -> str:
        """The whole lines of a text kind. A line next to a cut or to zeros is skipped."""
        lines = []
        for series in self.of(kind):
            kept = []
            for stretch in series.stretches():
                # A single zero ends a line in the AI CPU's log.
                pieces = re.split(rb"\0{2,}", self.content(stretch))
                last = stretch[-1]
                is_cut = last.missing_bytes > 0 or last.may_be_cut or last != series.slices[-1]
                for index, piece in enumerate(piece.replace(b"\0", b"\n") for piece in pieces):
                    ends_whole = index == len(pieces) - 1 and not is_cut
                    piece = piece.partition(b"\n")[2] if index else piece
                    kept.append(piece if ends_whole else piece[: piece.rfind(b"\n") + 1])
            self.skipped_bytes[series] = series.size - sum(map(len, kept))
            lines += kept
        return b"\n".join(lines).decode("utf-8", "replace")

    def begins_with(self, kind: str, layout: np.dtype) -> bool:
        """Whether the magic number repeats at this layout's size in the kind's first bytes."""
        files = (item.file for series in self.of(kind) for item in series.slices if item.size)
        head = self._bytes_of(file, 4096) if (file := next(files, None)) else b""
        head = head.rstrip(b"\0") + bytes(layout.itemsize - 1)
        framer = _Framer(layout)
        records = framer.records_in(np.frombuffer(head, np.uint8))
        return len(records) > 0 and 4 * framer.skipped_bytes < len(head)

    def _bytes_of(self, file: Path, byte_count: int = -1) -> bytes:
        try:
            with file.open("rb") as opened:
                return opened.read(byte_count)
        except OSError as error:
            self.unreadable[file] = error.strerror or str(error)
            return b""

    def _blocks_in(
        self, item: Slice, offset: int, framer: "_Framer"
    ) -> Iterator[tuple[Block, np.ndarray]]:
        try:
            for done in range(offset, item.size, BLOCK_BYTES):
                byte_count = min(item.size - done, BLOCK_BYTES)
                block = Block(item.file, done, byte_count, framer.unfinished.tobytes())
                records = framer.records_in(_bytes_in(block))
                self.on_read(byte_count)
                yield block, records
        except OSError as error:
            self.unreadable[item.file] = error.strerror or str(error)
            framer.interrupt()


def _bytes_in(block: Block) -> np.ndarray:
    content, carried = np.empty(block.size, np.uint8), len(block.carried)
    content[:carried] = np.frombuffer(block.carried, np.uint8)
    with block.file.open("rb") as file:
        file.seek(block.offset)
        return content[: carried + file.readinto(content[carried:].data)]


class _Framer:
    """Turns consecutive blocks of one series into records, and counts the bytes that are none."""

    def __init__(self, layout: np.dtype) -> None:
        self._layout, names = layout, layout.names or ()
        magic = layouts.HOST_MAGIC if "thread" in names else layouts.DEVICE_MAGIC
        self.magic = magic if "magic" in names else 0
        self.unfinished = np.zeros(0, np.uint8)
        """The start of a record that the last block ended in. It must lead the next block."""
        self.skipped_bytes = 0

    def records_in(self, block: np.ndarray) -> np.ndarray:
        phase, records = 0, self._view(block, 0)
        is_intact = records["magic"] == self.magic if self.magic else ~_is_zeroed(records)
        if self.magic and not is_intact.all():
            phase = self._phase_of(block)
            records = self._view(block, phase)
            is_intact = records["magic"] == self.magic
        self.unfinished = block[phase + records.nbytes :]
        intact = select(records, is_intact)
        self.skipped_bytes += phase + records.nbytes - intact.nbytes
        return intact

    def interrupt(self) -> None:
        """Drop the unfinished record, because the next block does not continue the last."""
        self.skipped_bytes += len(self.unfinished)
        self.unfinished = self.unfinished[:0]

    def _view(self, block: np.ndarray, offset: int) -> np.ndarray:
        size = self._layout.itemsize
        return block[offset : offset + (len(block) - offset) // size * size].view(self._layout)

    def _phase_of(self, block: np.ndarray) -> int:
        """The offset, below one record's size, at which the magic number repeats most often."""
        assert self._layout.fields is not None
        size, magic_offset = self._layout.itemsize, self._layout.fields["magic"][1]
        high, low = divmod(self.magic, 256)
        found = np.flatnonzero((block[:-1] == low) & (block[1:] == high))
        votes = np.bincount((found - magic_offset) % size, minlength=size)
        # A field that happens to equal the magic number must not pull the series out of step.
        return 0 if 2 * votes[0] > votes.max() else int(votes.argmax())


def _is_zeroed(records: np.ndarray) -> np.ndarray:
    """Which records are zero-filled, wholly or in part. For kinds without a magic number."""
    is_zero = records.view("<u4").reshape(-1, records.itemsize // 4) == 0
    is_blank = is_zero.all(axis=1)
    if records.dtype == layouts.LPM:  # it is long enough for zeros to begin and end inside it
        entries = records["entries"]
        is_unwritten = (entries["ticks"] == 0) & (entries["value"] == 0)
        return is_blank | (is_unwritten & in_use(records["count"], entries.shape[1])).any(axis=1)
    is_zeroed = is_blank.copy()
    is_zeroed[:-1] |= is_blank[1:] & is_zero[:-1, -2:].all(axis=1)
    is_zeroed[1:] |= is_blank[:-1] & is_zero[1:, 0]
    return is_zeroed


def counts_of(types: np.ndarray) -> dict[int, int]:
    """How many records have each type."""
    distinct, counts = np.unique(types, return_counts=True)
    return dict(zip(distinct.tolist(), counts.tolist(), strict=True))


def in_use(counts: np.ndarray, capacity: int) -> np.ndarray:
    """Which slots of each record's array hold entries. A count above the capacity is clamped."""
    return np.arange(capacity) < counts[:, None]


def select(records: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """`records[chosen]` for a mask. Copying whole records is faster than field by field."""
    if chosen.all():
        return records
    return records.view(f"V{records.itemsize}").compress(chosen).view(records.dtype)


def fields_of(records: np.ndarray, *names: str) -> Frame:
    """Copies these fields, so that the block can be freed. Ticks become signed integers."""
    ticks = ("ticks", "begin", "start", "end")
    return Frame(
        {n: records[n].astype(np.int64 if n in ticks else records[n].dtype) for n in names}
    )
