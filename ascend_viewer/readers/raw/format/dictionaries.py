"""The names behind hashes and type numbers."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.raw.format.enums import LEVELS, RUNTIME_TASK_TYPES, Level, Names
from ascend_viewer.readers.raw.format.slices import Slices

_USUAL_TYPES = {
    **{(Level.RUNTIME.value, number): name for number, name in RUNTIME_TASK_TYPES.items()},
    (Level.NODE.value, 5): "launch",
    (Level.MODEL.value, 1): "ModelExecute",
    (Level.MODEL.value, 2): "ModelLoad",
    (Level.COMMUNICATION.value, 0x10001): "master",
    (Level.COMMUNICATION.value, 0x10002): "slave",
}
"""The few numbers that a join needs, for a capture whose own dictionary is damaged."""


class Dictionaries:
    def __init__(self, slices: Slices) -> None:
        hashes = _entries(slices, "hash_dic", r"([0-9]{1,20})")
        types = _entries(slices, "type_info_dic", r"([0-9]{1,5})_([0-9]{1,20})")
        self._strings = {int(key): name for key, name in hashes}
        self._stated_types = {(int(level), int(key)): name for level, key, name in types}
        self._types = _USUAL_TYPES | self._stated_types
        self.unresolved: set[int] = set()
        """The hashes that were asked for and that the dictionary lacks."""

    def string(self, key: int) -> str | None:
        """Returns a hash's string: None for hash 0, and its digits if the dictionary lacks it."""
        if key and key not in self._strings:
            self.unresolved.add(key)
            return str(key)
        return self._strings.get(key)

    def strings(self, hashes: np.ndarray) -> Text:
        return texts_of(hashes, self.string)

    def listing(self, kind: str) -> Frame:
        """The entries of `hash_dic` or `type_info_dic`."""
        if kind == "hash_dic":
            return Frame(
                hash=Text.of(map(str, self._strings)), name=Text.of(self._strings.values())
            )
        levels, numbers = zip(*self._stated_types, strict=True) if self._stated_types else ((), ())
        return Frame(
            level=named(np.array(levels, np.int64), LEVELS),
            type=Text.of(map(str, numbers)),
            name=Text.of(self._stated_types.values()),
        )

    def starts_with(self, hashes: np.ndarray, prefix: str) -> np.ndarray:
        keys = [key for key, name in self._strings.items() if name.startswith(prefix)]
        return find(np.array([key for key in keys if key < 2**64], np.uint64), hashes) >= 0

    def types(self, level: np.ndarray | Level, numbers: np.ndarray) -> Text:
        keys = np.left_shift(level, 32, dtype=np.int64) | numbers.astype(np.uint32)
        return texts_of(keys, lambda key: self._types.get(divmod(key, 2**32), str(key % 2**32)))


def texts_of(numbers: np.ndarray, text_of: Callable[[int], str | None]) -> Text:
    """The text of each number. `text_of` is called once for each distinct number."""
    encoded = pc.dictionary_encode(arrow.to_arrow(numbers))
    texts = [text_of(number) for number in arrow.to_numpy(encoded.dictionary).tolist()]
    return Text.coded(arrow.to_numpy(encoded.indices), texts)


def named(numbers: np.ndarray, names: Names) -> Text:
    """Names each number. A negative one is unknown, and one without a name is shown as digits."""
    return texts_of(numbers, lambda number: names.get(number, str(number)) if number >= 0 else None)


def _entries(slices: Slices, kind: str, key_pattern: str) -> list[tuple[str, ...]]:
    return re.findall(rf"(?m)^{key_pattern}:([^\r\n]*)", slices.text(kind))
