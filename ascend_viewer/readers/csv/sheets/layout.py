"""Which columns a kind of table has, and how to find them in a header."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple


class Kind(Enum):
    TEXT = auto()
    INTEGER = auto()
    REAL = auto()
    INSTANT = auto()
    """A moment, in exact ns."""
    DURATION = auto()
    """In ns."""
    SIZE = auto()
    """In bytes."""


_NS_PER_UNIT = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}
_BYTES_PER_UNIT = {"b": 1, "byte": 1, "bytes": 1, "kb": 2**10, "mb": 2**20, "gb": 2**30}
_SCALES = {Kind.INSTANT: _NS_PER_UNIT, Kind.DURATION: _NS_PER_UNIT, Kind.SIZE: _BYTES_PER_UNIT}

_NAME_AND_UNIT = re.compile(
    r"(.*?)(?:\s*[(\[]\s*(ns|us|ms|s|b|bytes?|[kmg]b|gb/s|%)\s*[)\]]|[\s_](ns|us|ms))?", re.DOTALL
)


class Title(NamedTuple):
    words: tuple[str, ...]
    unit: str

    @property
    def name(self) -> str:
        return "".join(self.words)


@lru_cache(maxsize=4096)
def parse_title(cell: str) -> Title:
    """Splits a title into words and a unit. `Task Duration(us)` equals `task_duration （µs）`."""
    text = unicodedata.normalize("NFKC", cell[:200]).casefold().replace("μs", "us").strip()
    parts = _NAME_AND_UNIT.fullmatch(text)
    assert parts is not None
    return Title(tuple(re.findall(r"[^\W_]+", parts[1])), parts[2] or parts[3] or "")


class Column:
    """A table's column. `titles` are its spellings, best first, and `unit` is its default unit."""

    def __init__(
        self, key: str, kind: Kind, *titles: str, required: bool = False, unit: str = "us"
    ) -> None:
        self.key = key
        self.kind = kind
        self.titles = titles
        self.required = required
        self.unit = unit
        self.names = [parse_title(title).name for title in titles]


class Field(NamedTuple):
    """A column, as one file has it."""

    key: str
    kind: Kind
    position: int
    title: str
    scale: int = 1
    required: bool = False


@dataclass(frozen=True, eq=False)
class Layout:
    columns: Sequence[Column]
    one_of: Sequence[str] = ()
    """Titles of which the header must have one, with the unit given here."""
    never: Sequence[str] = ()
    """Titles that give away a similar table of another meaning."""
    extra_key: Callable[[Title], str | None] = field(default=lambda title: None)
    """The key under which to keep a further column of numbers, if it is to be kept."""

    def fields_in(self, header: Sequence[str]) -> dict[str, Field] | None:
        """The columns by key, or None if this is not the header of such a table."""
        titles = [parse_title(cell) for cell in header]
        positions = {title.name: index for index, title in reversed(list(enumerate(titles)))}
        if any(parse_title(title).name in positions for title in self.never):
            return None
        with_units = {(title.name, title.unit) for title in titles}
        wanted = [(title.name, title.unit) for title in map(parse_title, self.one_of)]
        if wanted and with_units.isdisjoint(wanted):
            return None
        fields = {}
        for column in self.columns:
            index = next((positions[name] for name in column.names if name in positions), None)
            if index is not None:
                scale = _SCALES.get(column.kind, {}).get(titles[index].unit or column.unit, 1)
                fields[column.key] = Field(
                    column.key, column.kind, index, header[index].strip(), scale, column.required
                )
            elif column.required:
                return None
        for index, title in enumerate(titles):
            if key := self.extra_key(title):
                fields.setdefault(key, Field(key, Kind.REAL, index, header[index].strip()))
        return fields

    def count_in(self, header: Sequence[str]) -> int:
        names = {parse_title(cell).name for cell in header}
        return sum(not names.isdisjoint(column.names) for column in self.columns)

    def missing_from(self, header: Sequence[str]) -> list[str]:
        names = {parse_title(cell).name for cell in header}
        return [c.titles[0] for c in self.columns if c.required and names.isdisjoint(c.names)]
