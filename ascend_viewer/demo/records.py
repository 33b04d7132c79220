"""Building raw records, and writing them in slices as the collector does."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ascend_viewer.readers.raw.format.layouts import HOST_MAGIC

_SLICE_BYTES = 2 * 1024 * 1024
_WORD = 2**32


def records(layout: np.dtype, size: int, /, **fields: Any) -> np.ndarray:
    """`size` records; each field is one value for all of them or one each. The rest is zero."""
    made = np.zeros(size, layout)
    for name, values in fields.items():
        made[name] = values
    return made


def host_records(layout: np.dtype, size: int, /, **fields: Any) -> np.ndarray:
    return records(layout, size, magic=HOST_MAGIC, **fields)


def picked(source: np.ndarray, rows: np.ndarray, **fields: Any) -> np.ndarray:
    """Copies of some records, with `fields` changed. Copying as bytes keeps the gaps zero."""
    made = source.view(f"V{source.itemsize}")[rows].view(source.dtype)
    for name, values in fields.items():
        made[name] = values
    return made


def merged(parts: Iterable[np.ndarray], time_field: str) -> np.ndarray:
    """Joins arrays of records of one size, in the order of a field that they share."""
    parts = list(parts)
    joined = np.concatenate([part.view(f"V{part.itemsize}") for part in parts])
    return joined[np.argsort(np.concatenate([part[time_field] for part in parts]), kind="stable")]


def expanded(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For `counts[i]` items in each row i: every item's row, and its position in that row."""
    rows = np.repeat(np.arange(len(counts)), counts)
    return rows, np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]


def number_of(name: str, names: Mapping[int, str]) -> int:
    return next(number for number, candidate in names.items() if candidate == name)


class Dictionary:
    """The strings that records refer to by their hashes."""

    def __init__(self) -> None:
        self._keys: dict[str, int] = {}

    def key(self, text: str) -> int:
        if text not in self._keys:
            high = low = 0
            for byte in text.encode():
                high, low = (high * 29 + byte) % _WORD, (low * 131 + byte) % _WORD
            self._keys[text] = high * _WORD + low
        return self._keys[text]

    def keys(self, texts: Iterable[str]) -> np.ndarray:
        return np.array([self.key(text) for text in texts], np.uint64)

    def __bytes__(self) -> bytes:
        return "".join(f"{key}:{text}\n" for text, key in self._keys.items()).encode()


class Slices:
    """A data folder, in which each kind of record grows slice by slice."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for stale in folder.glob("*.slice_*"):  # an earlier, longer demo's would join this one
            stale.unlink()
        self._folder = folder
        self._written_bytes: dict[str, int] = {}

    def append(self, prefix: str, data: np.ndarray | bytes) -> None:
        record_bytes = 1 if isinstance(data, bytes) else data.itemsize
        capacity = _SLICE_BYTES - _SLICE_BYTES % record_bytes
        rest = memoryview(data if isinstance(data, bytes) else data.view(np.uint8).data)
        while rest:
            written = self._written_bytes.get(prefix, 0)
            number, used = divmod(written, capacity)
            piece, rest = rest[: capacity - used], rest[capacity - used :]
            name = f"{prefix}.slice_{number}"
            with (self._folder / name).open("ab" if used else "wb") as file:
                file.write(piece)
            receipt = f"filesize:{used + len(piece)}\nstarttime:0\nendtime  :0\n"
            (self._folder / f"{name}.done").write_bytes(receipt.encode())
            self._written_bytes[prefix] = written + len(piece)
