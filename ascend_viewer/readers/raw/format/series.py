"""Which files of a data folder are slices, and which slices form one series of bytes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

SLICE_FILE = re.compile(
    r"(?!\._)(?P<prefix>.+)\.slice_(?P<number>[0-9]{1,9})(?P<suffix>(?![0-9]).*)"
    r"|host_platform_uncore\.bin|[^.].*\.dbg"
)
"""Matches copies of slices and `.done` files too. The last two kinds are never sliced."""
HOST_PREFIX = re.compile(r"(?P<aging>aging|unaging)\.(?P<family>\w+)\.(?P<kind>.+)")
DEVICE_PREFIX = re.compile(r"(?P<kind>.+?)(?:\.data)?\.(?P<device>[0-9]{1,4})")

_COLLECTORS_PREFIX = re.compile(
    r"(?:un)?aging\.(?:api_event\.data|\w+\.\w+?(?=(?:_(?:copy|bak|backup|old|\d+))?\b))"
    r"|\w[\w.-]{0,200}\.(?:[0-9]{1,4}|data)",
    re.ASCII,
)
"""Finds the collector's prefix in a name to which a file manager or a person has added words."""
_COMPANION = re.compile(r"\.(?:complete|zip|gz|xz|bz2|zst|7z|md5|sha256)|Zone\.Identifier")
"""Suffixes of files that are named after a slice and are no copy of it."""
_COPY_BLOCK_BYTES = 4096


@dataclass(frozen=True)
class Slice:
    number: int
    file: Path
    size: int
    stated_size: int | None
    """What its `.done` file says. The collector writes that when it closes the slice."""
    is_lost: bool = False
    """Only its `.done` file is there."""
    is_copy: bool = False

    @property
    def missing_bytes(self) -> int:
        return max((self.stated_size or 0) - self.size, 0)

    @property
    def may_be_cut(self) -> bool:
        """Whether it has no `.done` file and ends on a disk block, as an interrupted copy does."""
        return self.stated_size is None and self.size % _COPY_BLOCK_BYTES == 0


@dataclass(frozen=True)
class FileSeries:
    """The slices that share a prefix. In numeric order they are one sequence of bytes."""

    prefix: str
    slices: tuple[Slice, ...]
    copies: tuple[Path, ...]
    """The files that were passed over for one of `slices`."""

    @cached_property
    def _host_name(self) -> re.Match[str] | None:
        return HOST_PREFIX.fullmatch(self.prefix)

    @property
    def aging(self) -> str | None:
        return self._host_name["aging"] if self._host_name else None

    @property
    def family(self) -> str | None:
        return self._host_name["family"] if self._host_name else None

    @cached_property
    def kind(self) -> str:
        if self.family == "api_event":
            return self.family
        name = self._host_name or DEVICE_PREFIX.fullmatch(self.prefix)
        kind = name["kind"] if name else self.prefix.removesuffix(".data")
        return f"variable.{kind}" if self.family == "variable" else kind

    @property
    def size(self) -> int:
        return sum(item.size for item in self.slices)

    @property
    def file_count(self) -> int:
        return sum(not item.is_lost for item in self.slices)

    @property
    def path(self) -> Path:
        """Its only file, or a pattern for all of them."""
        first = self.slices[0]
        is_only = len(self.slices) == 1 and first.number == 0
        return first.file if is_only else first.file.with_name(f"{self.prefix}.slice_*")

    @property
    def aged_count(self) -> int:
        """The slices missing at the front, if they are of a kind that the collector deletes."""
        never_ages = self.aging == "unaging" or self.kind in ("hash_dic", "fusion_op_info")
        return 0 if never_ages else self.slices[0].number

    @property
    def lost_count(self) -> int:
        """The other missing slices, as far as gaps and `.done` files show them."""
        return self.slices[-1].number + 1 - self.aged_count - self.file_count

    def stretches(self) -> list[list[Slice]]:
        """The slices, split wherever bytes are missing."""
        stretches: list[list[Slice]] = []
        for item in (item for item in self.slices if not item.is_lost):
            last = stretches[-1][-1] if stretches else None
            if last is None or item.number != last.number + 1 or last.missing_bytes:
                stretches.append([])
            stretches[-1].append(item)
        return stretches

    def first_record_in(self, stretch: list[Slice], record_bytes: int) -> int:
        """The offset of a stretch's first whole record. Device slices may end inside records."""
        sizes = {item.number: item.stated_size or item.size for item in self.slices}
        before = [size for number, size in sizes.items() if number < stretch[0].number]
        if len(before) == stretch[0].number:
            return -sum(before) % record_bytes
        return (sum(sizes.values()) - sum(before)) % record_bytes  # the series ends on a record


def listing_of(folder: Path) -> tuple[tuple[Path, ...], tuple[Path, ...], list[str]]:
    """A folder's slices and copies of them, its `.done` files, and the slices' prefixes."""
    files, done_files, prefixes = [], [], set()
    for file in sorted(folder.iterdir(), key=lambda file: file.name):
        if (name := SLICE_FILE.fullmatch(file.name)) is None:
            continue
        if ".done" in (suffix := name["suffix"] or ""):
            done_files.append(file)
        elif not _COMPANION.search(suffix):
            files.append(file)
            prefixes.add(_original_prefix(name["prefix"] or name[0]))
    return tuple(files), tuple(done_files), sorted(prefixes)


def series_in(files: Iterable[Path]) -> list[FileSeries]:
    """Unaging series come first. Where copies compete for a slice, one file is taken."""
    candidates: dict[tuple[str, int], list[Path]] = defaultdict(list)
    markers: dict[tuple[str, int], Path] = {}
    for file in sorted(files, key=lambda file: len(file.name)):
        name = SLICE_FILE.fullmatch(file.name)
        if name and file.is_file():
            prefix = _original_prefix(name["prefix"]) if name["prefix"] else name[0]
            key = prefix, int(name["number"] or 0)
            files_of_slice = candidates[key]
            if ".done" in (name["suffix"] or ""):
                markers.setdefault(key, file)
            else:
                files_of_slice.append(file)
    slices: dict[str, list[Slice]] = defaultdict(list)
    copies: dict[str, list[Path]] = defaultdict(list)
    for (prefix, number), rivals in sorted(candidates.items()):
        marker = markers.get((prefix, number))
        stated_size = _size_stated_in(marker) if marker else None
        if rivals:
            chosen = _best_of(rivals, prefix, number, stated_size)
            slices[prefix].append(chosen)
            copies[prefix] += (file for file in rivals if file != chosen.file)
        elif marker and stated_size != 0:
            file = marker.with_name(f"{prefix}.slice_{number}")
            slices[prefix].append(Slice(number, file, 0, stated_size, is_lost=True))
    series = (FileSeries(key, tuple(items), tuple(copies[key])) for key, items in slices.items())
    return sorted(series, key=lambda one: one.aging != "unaging")


@lru_cache(256)
def _original_prefix(prefix: str) -> str:
    """The prefix that the collector gave a slice, of which this may be a copy."""
    prefix = re.sub(r" ?\([0-9]+\)", "", prefix)
    found = _COLLECTORS_PREFIX.search(prefix)
    return found[0] if found else prefix


def _best_of(files: list[Path], prefix: str, number: int, stated_size: int | None) -> Slice:
    """A file of the stated size, else the original unless it is cut short, else the largest."""

    def merit(item: Slice) -> tuple[bool, bool, int]:
        is_whole = item.size > 0 and not item.missing_bytes
        return item.size == stated_size, is_whole and not item.is_copy, item.size

    originals = (prefix, f"{prefix}.slice_{number}")
    items = (
        Slice(number, file, file.stat().st_size, stated_size, is_copy=file.name not in originals)
        for file in files
    )
    return max(items, key=merit)


def _size_stated_in(marker: Path) -> int | None:
    try:
        with marker.open("rb") as file:
            stated = re.match(rb"filesize:([0-9]{1,18})", file.read(64))
    except OSError:
        return None
    return int(stated[1]) if stated else None
