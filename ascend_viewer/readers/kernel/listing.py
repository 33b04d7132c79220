"""A launch's instructions and source lines with their cost, from the CSVs or the `.bin`."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec import Struct, field

from ascend_viewer.columns.frame import Frame, integers_of, known, take_or_unknown, where_known
from ascend_viewer.columns.grouping import group_by, group_rows
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.lists import ranges_of
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice
from ascend_viewer.readers.conventions import whole_numbers
from ascend_viewer.readers.csv.sheets.encoding import text_of
from ascend_viewer.readers.kernel.blocks import PATH_BYTES, BlockFile, Kind
from ascend_viewer.readers.kernel.details import Cell, number_of
from ascend_viewer.readers.kernel.files import core_of
from ascend_viewer.readers.kernel.instructions import address_of, addresses_of
from ascend_viewer.readers.kernel.layouts import rows_of

MAX_CELLS = 20_000_000
"""The limit on the number of instructions times the number of cores."""

_FRAME = re.compile(r"(.*):(\d{1,9})", re.DOTALL)
_PerCore = list[Cell] | Cell


class _Instruction(Struct):
    address: str = field(default="", name="Address")
    pipe: str = field(default="", name="Pipe")
    source: str = field(default="", name="Source")
    frame: str = field(default="", name="AscendC Inner Code")
    count: _PerCore = field(default=None, name="Instructions Executed")
    cycles: _PerCore = field(default=None, name="Cycles")
    bytes: _PerCore = field(default=None, name="Process Bytes")
    read_conflicts: _PerCore = field(default=None, name="UB Read Conflict")
    write_conflicts: _PerCore = field(default=None, name="UB Write Conflict")
    vector_percent: _PerCore = field(default=None, name="Vector Utilization Percentage")


class _Instructions(Struct, rename="pascal"):
    cores: list[str] = []
    instructions: list[_Instruction] = []


class _Line(Struct):
    line: Cell = field(default=None, name="Line")
    ranges: list[tuple[str, str]] = field(default=[], name="Address Range")
    count: _PerCore = field(default=None, name="Instructions Executed")
    cycles: _PerCore = field(default=None, name="Cycles")


class _File(Struct, rename="pascal"):
    source: str = ""
    lines: list[_Line] = []


class _Files(Struct, rename="pascal"):
    cores: list[str] = []
    files: list[_File] = []


def listed_instructions(paths: Sequence[Path], notices: list[Notice]) -> Frame:
    rows = _rows_by_core(paths, "name", notices)
    return rows and rows.assign(address=addresses_of(rows["address"]))


def listed_lines(paths: Sequence[Path], notices: list[Notice]) -> Frame:
    rows = _rows_by_core(paths, "code", notices)
    return rows and rows.without("code").assign(**_places(rows["code"]))


def block_instructions(file: BlockFile) -> tuple[Frame, dict[int, list[str]]]:
    """Returns the `.bin`'s instructions, and the innermost source line of each address."""
    block = file.decoded(Kind.INSTRUCTIONS, _Instructions) or _Instructions()
    listed = block.instructions
    words = [one.source.partition(" ") for one in listed]
    rows = Frame(
        address=addresses_of(Text.of(one.address for one in listed)),
        name=Text.of(name or None for name, _space, _operands in words),
        operands=Text.of(operands or None for _name, _space, operands in words),
        pipe=Text.of(one.pipe or None for one in listed),
    )
    keys = ("bytes", "read_conflicts", "write_conflicts", "vector_percent")
    rows = _per_core(rows, listed, block.cores, *keys)
    conflicts = np.fmax(rows["read_conflicts"], rows["write_conflicts"])
    conflicts = np.where(
        known(both := rows["read_conflicts"] + rows["write_conflicts"]), both, conflicts
    )
    rows = rows.without("read_conflicts", "write_conflicts").assign(
        bytes=whole_numbers(rows["bytes"], 1), ub_conflicts=whole_numbers(conflicts, 1)
    )
    frames = {address_of(one.address): [one.frame] for one in listed if one.frame}
    return rows, {address: stack for address, stack in frames.items() if address is not None}


def block_lines(file: BlockFile) -> tuple[Frame, Frame]:
    """The rows of `source_lines` and of `line_addresses`."""
    block = file.decoded(Kind.LINES, _Files) or _Files()
    lines = [line for source in block.files for line in source.lines]
    numbers = np.array([number_of(line.line) for line in lines], float)
    places = Frame(
        file=Text.of(source.source for source in block.files for _line in source.lines),
        line=whole_numbers(np.where((numbers > 0) & (numbers < 1e9), numbers, np.nan), 1),
    )
    owners = np.array([row for row, line in enumerate(lines) for _range in line.ranges], int)
    addresses = places.take(owners).assign(
        first=addresses_of(Text.of(first for line in lines for first, _last in line.ranges)),
        last=addresses_of(Text.of(last for line in lines for _first, last in line.ranges)),
    )
    is_range = (addresses["first"] >= 0) & (addresses["first"] <= addresses["last"])
    return _per_core(places, lines, block.cores), addresses.take(is_range)


def block_sources(file: BlockFile) -> Frame:
    payloads = list(map(file.payload, file.of_kind(Kind.SOURCE)))
    return Frame(
        file=Text.of(text_of(data[:PATH_BYTES].partition(b"\0")[0]) for data in payloads),
        text=Text.of(text_of(data[PATH_BYTES:]) for data in payloads),
    )


def addresses_of_stacks(stacks: dict[int, list[str]]) -> Frame:
    """The rows of `line_addresses`: one for each address and each line of its stack."""
    pairs = [(address, frame) for address in stacks for frame in dict.fromkeys(stacks[address])]
    addresses = integers_of(address for address, _frame in pairs)
    return Frame(_places(Text.of(frame for _at, frame in pairs)), first=addresses, last=addresses)


def lines_of_instructions(instructions: Frame, addresses: Frame) -> Frame:
    """The rows of `source_lines` where no file lists them. Times overlap, so they stay unknown."""
    ordered = instructions.take(stable_order(instructions["address"]))
    firsts = ordered["address"].searchsorted(addresses["first"])
    counts = ordered["address"].searchsorted(addresses["last"], "right") - firsts
    pairs = ordered.select("core", "count", "cycles").take(ranges_of(firsts, counts))
    places = addresses.select("file", "line").take(np.repeat(np.arange(len(addresses)), counts))
    pairs = pairs.assign(**places.columns)
    return group_by(pairs, "core", "file", "line").agg(
        count=("count", "sum"), cycles=("cycles", "sum")
    )


def completed(rows: Frame, other: Frame, *keys: str) -> Frame:
    """Returns `rows` with the columns, and the cores, that only `other` has."""
    if not rows or not other:
        return rows or other
    both = Frame.concat([rows.select(*keys), other.select(*keys)])
    mine, theirs = np.split(group_rows(*both.columns.values()).ids, [len(rows)])
    found = find(theirs, mine)
    added = {key: take_or_unknown(other[key], found) for key in other if key not in rows}
    cores = rows["core"].compact().labels
    is_missing = ~other["core"].isin(*cores) & bool(cores)
    return Frame.concat([rows.assign(**added), other.take(is_missing)])


def _rows_by_core(paths: Sequence[Path], key: str, notices: list[Notice]) -> Frame:
    parts = [
        rows.assign(core=Text.repeat(core_of(path), len(rows))).take(rows[key].known)
        for path in paths
        if (rows := rows_of(path, notices))
    ]
    return Frame.concat(parts)


def _places(frames: Text) -> dict[str, Text | np.ndarray]:
    """`file` and `line` from `path:line`. Line 0 is unknown."""
    parts = list(map(_FRAME.fullmatch, frames.labels))
    files = [part[1] if part else text for part, text in zip(parts, frames.labels, strict=True)]
    lines = frames.spread(np.array([int(part[2]) if part else 0 for part in parts], np.int64), 0)
    return {"file": Text.coded(frames.codes, files), "line": where_known(lines, lines > 0)}


def _per_core(rows: Frame, items: Sequence[object], cores: list[str], *keys: str) -> Frame:
    """A row for each item and each core that ran it, with its count, its cycles and these."""

    def column(key: str) -> np.ndarray:
        values = np.full((len(cores), len(items)), np.nan)
        for row, item in enumerate(items):
            cells = cells if isinstance(cells := getattr(item, key), list) else [cells]
            if len(cells) == len(cores):
                values[:, row] = list(map(number_of, cells))
        return values.ravel()

    if len(cores) * len(items) > MAX_CELLS:
        raise ProfileError(_("it lists more instructions and cores than a kernel can have"))
    rows = rows.take(np.tile(np.arange(len(items)), len(cores))).assign(
        core=Text.coded(np.repeat(np.arange(len(cores)), len(items)), cores),
        **{key: whole_numbers(column(key), 1) for key in ("count", "cycles")},
        **{key: column(key) for key in keys},
    )
    return rows.take(rows["count"] > 0)
