"""The blocks of `visualize_data.bin`, whatever state the file is in.

A block is a 12-byte header and a payload, mostly JSON. The file has no header of its own.
"""

import contextlib
import mmap
import re
import struct
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from ascend_viewer.model.notice import Notice

T = TypeVar("T")

PATH_BYTES = 4096
"""A source file's path precedes its text, and is not counted in the block's length."""
MAX_BLOCKS = 100_000

_HEADER = struct.Struct("<QBBBB")
_MARK = 0x5A
_HEADER_END = re.compile(rb"\0\0\0[\x01-\x3f][\0-\3].Z", re.DOTALL)
"""The last seven bytes of a header. JSON and source text hold no zero bytes."""


class Kind(IntEnum):
    SOURCE = 1
    TRACE = 2
    LINES = 3
    INSTRUCTIONS = 4
    BASICS = 5
    COMPUTE = 7
    MEMORY_PATHS = 8
    MEMORY_TABLES = 9
    ROOFLINES = 13


CODE_KINDS = {Kind.SOURCE, Kind.TRACE, Kind.LINES, Kind.INSTRUCTIONS}


class Block(NamedTuple):
    kind: int
    start: int
    size: int
    """The size of the payload, without its padding."""


def begins_with_block(head: bytes) -> bool:
    return bool(_HEADER_END.match(head, 5)) and (head[8] == Kind.SOURCE or head[12:14] == b'{"')


def blocks_in(path: Path) -> tuple[list[Block], list[Notice]]:
    """Returns the intact blocks and a notice of any damage, which is skipped."""
    blocks: list[Block] = []
    damaged_at: list[int] = []
    position = 0
    with contextlib.ExitStack() as stack:
        try:
            stream = stack.enter_context(path.open("rb"))
            data = stack.enter_context(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
        except (OSError, ValueError) as error:
            return [], [Notice.of("source-unreadable", file=path, cause=str(error))]
        while position < len(data) and len(blocks) + len(damaged_at) < MAX_BLOCKS:
            if found := _block_at(data, position):
                block, position = found
                blocks.append(block)
            else:
                damaged_at.append(position)
                following = _HEADER_END.search(data, position + 6)
                position = following.start() - 5 if following else len(data)
        damaged_at += [position] if position < len(data) else []
    return blocks, [_damage(path, damaged_at)] if damaged_at else []


class BlockFile:
    """Decodes blocks on request. What is damaged is left out, and noted in `notices`."""

    def __init__(self, path: Path, notices: list[Notice]) -> None:
        self.path, self._notices = path, notices
        self._blocks, faults = blocks_in(path)
        notices += faults

    def of_kind(self, kind: Kind) -> list[Block]:
        return [block for block in self._blocks if block.kind == kind]

    def payload(self, block: Block) -> bytes:
        with self.path.open("rb") as stream:
            stream.seek(block.start)
            return stream.read(block.size)

    def decoded(self, kind: Kind, shape: type[T]) -> T | None:
        for block in self.of_kind(kind)[:1]:
            try:
                return msgspec.json.decode(self.payload(block), type=shape)
            except (msgspec.DecodeError, ValueError, RecursionError):
                self._notices.append(_damage(self.path, [block.start - _HEADER.size]))
        return None


def _block_at(data: mmap.mmap, position: int) -> tuple[Block, int] | None:
    """The block, and where the next begins."""
    start = position + _HEADER.size
    if start > len(data):
        return None
    length, kind, padding, _version, mark = _HEADER.unpack_from(data, position)
    end = start + length + (PATH_BYTES if kind == Kind.SOURCE else 0)
    if mark != _MARK or padding > min(3, length) or end > len(data):
        return None
    block = Block(kind, start, end - padding - start)
    is_followed = end == len(data) or _HEADER_END.match(data, end + 5)
    is_closed = kind != Kind.SOURCE and data[end - padding - 1] == ord("}")
    return (block, end) if is_followed or is_closed else None


def _damage(path: Path, offsets: list[int]) -> Notice:
    return Notice.of("kernel-blocks-damaged", file=path, count=len(offsets), offset=offsets[0])
