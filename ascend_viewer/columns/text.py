"""A column of strings, held as codes into its distinct values."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any, TypeVar, overload

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ascend_viewer.columns import arrow

NO_TEXT = -1
"""The code of an unknown string."""
_BLOCK_ROWS = 2**15
_REMEMBERED_BYTES = 2**15
T = TypeVar("T")
_FEW_VALUES = 64
"""Up to this many, Python looks through a column's values faster than a call into Arrow starts."""


def remembered(work: Callable[..., T], values: pa.Array, *arguments: Hashable) -> T:
    """Returns `work(values, *arguments)`, from a cache if the array is small.

    The ranks of a job have the same few strings, and compiling a pattern takes longer than matching
    those.
    """
    if values.get_total_buffer_size() > _REMEMBERED_BYTES:
        return work(values, *arguments)
    return _remembered(work, _Strings(values), arguments)


class _Strings:
    """Makes an Arrow array of strings hashable, so that it can be the key of a cache."""

    def __init__(self, values: pa.Array) -> None:
        self.values = values

    def __hash__(self) -> int:
        return hash(bytes(self.values.buffers()[2] or b""))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Strings) and self.values.equals(other.values)


@lru_cache(maxsize=512)
def _remembered(work: Callable[..., T], strings: _Strings, arguments: tuple[Hashable, ...]) -> T:
    # A copy, since a view of the cache would keep its file mapped.
    strings.values = pa.concat_arrays([strings.values])
    return work(strings.values, *arguments)


def _matching(values: pa.Array, pattern: str) -> np.ndarray:
    return arrow.to_numpy(pc.match_substring_regex(values, pattern))


def _rewritten(values: pa.Array, pattern: str, replacement: str) -> Text:
    return Text.from_arrow(pc.replace_substring_regex(values, pattern, replacement))


def _looked_up(table: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Returns `table.take(codes)`, a block at a time, since `take` widens its codes to 64 bits."""
    if len(codes) <= _BLOCK_ROWS:
        return table.take(codes)
    found = np.empty(len(codes), table.dtype)
    for first in range(0, len(codes), _BLOCK_ROWS):
        found[first : first + _BLOCK_ROWS] = table.take(codes[first : first + _BLOCK_ROWS])
    return found


class Text:
    """A column of strings. Work on a string happens once per distinct value, not per row."""

    def __init__(self, codes: np.ndarray, values: pa.Array) -> None:
        """`values` holds distinct large strings, not all of which need to be in use.

        Only a column of `arguments` may repeat a value, so its codes must not be compared.
        """
        self.codes = codes.astype(np.int32, copy=False)
        self.values = values

    @classmethod
    def of(cls, cells: Iterable[str | None]) -> Text:
        """Makes a column from one string per row. It loops in Python, so is for short columns."""
        seen: dict[str, int] = {}
        codes = [NO_TEXT if cell is None else seen.setdefault(cell, len(seen)) for cell in cells]
        return cls(np.array(codes, np.int32), arrow.strings(list(seen)))

    @classmethod
    def coded(cls, codes: np.ndarray, labels: Sequence[str | None] | Text) -> Text:
        """Row i is `labels[codes[i]]`, or unknown for code -1. Labels may repeat."""
        distinct = labels if isinstance(labels, Text) else cls.of(labels)
        return cls(_looked_up(np.append(distinct.codes, np.int32(NO_TEXT)), codes), distinct.values)

    @classmethod
    def repeat(cls, value: str | None, count: int) -> Text:
        one = cls.of([value])
        return cls(np.broadcast_to(one.codes[0], count), one.values)

    @classmethod
    def from_arrow(cls, array: pa.Array | pa.ChunkedArray) -> Text:
        """From plain or dictionary-encoded strings; nulls become unknown."""
        if not pa.types.is_dictionary(array.type):
            array = pc.dictionary_encode(array)
        array = arrow.single_chunk(array)
        codes = arrow.to_numpy(array.indices, null=NO_TEXT)
        return cls(codes, array.dictionary.cast(pa.large_string()))

    @classmethod
    def concat(cls, parts: Sequence[Text]) -> Text:
        merged = cls.from_arrow(pa.concat_arrays([part.values for part in parts]))
        recoded = np.split(merged.codes, np.cumsum([len(part.values) for part in parts])[:-1])
        codes = [part.spread(new, NO_TEXT) for part, new in zip(parts, recoded, strict=True)]
        return cls(np.concatenate(codes), merged.values)

    def __len__(self) -> int:
        return len(self.codes)

    @overload
    def __getitem__(self, rows: int) -> str | None: ...
    @overload
    def __getitem__(self, rows: slice | np.ndarray) -> Text: ...
    def __getitem__(self, rows: int | slice | np.ndarray) -> Text | str | None:
        if isinstance(rows, slice | np.ndarray):
            return Text(self.codes[rows], self.values)
        code = int(self.codes[rows])
        return None if code == NO_TEXT else self.values[code].as_py()

    @cached_property
    def labels(self) -> list[str]:
        """The distinct values, by code."""
        return self.values.to_pylist()

    @property
    def known(self) -> np.ndarray:
        return self.codes != NO_TEXT

    def spread(self, per_label: np.ndarray, unknown: Any) -> np.ndarray:
        """Give each row its label's entry of `per_label`, and `unknown` where it has none."""
        if per_label.dtype == bool and not unknown and np.count_nonzero(per_label) <= 1:
            # Comparing is twenty times as fast as looking up.
            return self.codes == (int(per_label.argmax()) if per_label.any() else len(per_label))
        return _looked_up(np.append(per_label, np.array(unknown, per_label.dtype)), self.codes)

    def where(self, test: Callable[[str], object]) -> np.ndarray:
        return self.spread(np.array([bool(test(label)) for label in self.labels], bool), False)

    def isin(self, *wanted: str) -> np.ndarray:
        if len(self.values) <= _FEW_VALUES:
            return self.where(frozenset(wanted).__contains__)
        found = pc.is_in(self.values, value_set=arrow.strings(wanted))
        return self.spread(arrow.to_numpy(found), False)

    def contains(self, part: str) -> np.ndarray:
        """Rows that hold `part` literally, whatever the letter case."""
        found = pc.match_substring(self.values, part, ignore_case=True)
        return self.spread(arrow.to_numpy(found), False)

    def matches(self, pattern: str) -> np.ndarray:
        """Rows in which a regular expression (RE2) finds a match."""
        return self.spread(remembered(_matching, self.values, pattern), False)

    def map(self, change: Callable[[str], str | None]) -> Text:
        return Text.coded(self.codes, [change(label) for label in self.labels])

    def without(self, pattern: str) -> Text:
        """The same strings with every match of a regular expression removed."""
        return self.rewritten(pattern, "")

    def rewritten(self, pattern: str, replacement: str) -> Text:
        return Text.coded(self.codes, remembered(_rewritten, self.values, pattern, replacement))

    def replaced(self, rows: np.ndarray, value: str) -> Text:
        """`value` where the mask is true, and the same strings elsewhere."""
        # The values of the first part keep their codes.
        added = Text.concat([self[:0], Text.of([value])])
        return Text(np.where(rows, added.codes[0], self.codes), added.values)

    def only(self, rows: np.ndarray) -> Text:
        """The same strings where the mask is true, and unknown elsewhere."""
        return Text(np.where(rows, self.codes, NO_TEXT), self.values)

    def fill(self, other: Text) -> Text:
        """Take `other`'s string in the rows where this one is unknown."""
        known = self.known
        if known.all():
            return self
        both = Text.concat([self, other])
        return Text(np.where(known, both.codes[: len(self)], both.codes[len(self) :]), both.values)

    def compact(self) -> Text:
        """The same rows without the values that none of them uses."""
        used = np.zeros(len(self.values) + 1, bool)
        used[self.codes] = True
        if used[:-1].all():
            return self
        codes = self.spread(np.cumsum(used[:-1], dtype=np.int32) - 1, NO_TEXT)
        return Text(codes, self.values.filter(arrow.to_arrow(used[:-1])))

    def tolist(self) -> list[str | None]:
        return self.to_arrow().dictionary_decode().to_pylist()

    def to_arrow(self) -> pa.DictionaryArray:
        indices = arrow.to_arrow(self.codes, self.known)
        return pa.DictionaryArray.from_arrays(indices, self.values, safe=False)
