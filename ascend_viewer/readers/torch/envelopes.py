"""Records of varying length: an envelope, a fixed part, then text fields in envelopes too."""

from __future__ import annotations

import struct
from array import array
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ascend_viewer.columns import arrow
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.readers.torch.layouts import ENVELOPE

_HEAD = ENVELOPE.itemsize
_MOST_FIELDS = 16
_LENGTH = struct.Struct("<2xI")
_PRUNING_ROUNDS = 8


@dataclass(frozen=True)
class Records:
    """Where each record's value lies in the bytes of a file."""

    data: bytes
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def split(cls, data: bytes, least_bytes: int) -> Records:
        """Finds the records up to the first damaged one. They have no magic number to resume at."""
        edges = array("q", _likely_edges(data, least_bytes).tobytes())
        # Each length gives the next record's place, so what remains cannot be done on columns.
        length_at, edge, size = _LENGTH.unpack_from, edges[-1], len(data)
        while edge + _HEAD <= size:
            (length,) = length_at(data, edge)
            edge += _HEAD + length
            if length < least_bytes or edge > size:
                break
            edges.append(edge)
        bounds = np.frombuffer(edges, np.int64)
        return cls(data, bounds[:-1] + _HEAD, bounds[1:])

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def unread_bytes(self) -> int:
        return len(self.data) - (int(self.ends[-1]) if len(self) else 0)

    @property
    def next_bytes(self) -> int | None:
        """The size of the record that follows the whole ones, if its envelope is there."""
        at = len(self.data) - self.unread_bytes
        return _LENGTH.unpack_from(self.data, at)[0] if self.unread_bytes >= _HEAD else None

    def take(self, rows: np.ndarray) -> Records:
        return Records(self.data, self.starts[rows], self.ends[rows])

    def fixed(self, layout: np.dtype) -> np.ndarray:
        """Returns the records' fixed parts. Every record must be at least that long."""
        return self._read(self.starts, layout)

    def fields(self, layout: np.dtype) -> Frame:
        fixed = self.fixed(layout)
        return Frame({name: fixed[name] for name in layout.names or ()})

    def tag_at(self, offset: int) -> int | None:
        """The tag that most records have at this offset, which tells the releases apart."""
        starts = self.starts[self.starts + offset + _HEAD <= self.ends] + offset
        tags = self._read(starts, ENVELOPE)["tag"]
        return int(np.bincount(tags).argmax()) if len(tags) else None

    def texts(self, offset: int, *tags: int | None) -> list[Text]:
        """A column for each tag, from the fields that begin at `offset` in every record."""
        spans = {tag: np.zeros((len(self), 2), np.int64) for tag in tags}
        rows, at = np.arange(len(self)), self.starts + offset
        for _field in range(_MOST_FIELDS):
            more = at + _HEAD <= self.ends[rows]
            if not more.any():
                break
            rows, at = rows[more], at[more]
            heads = self._read(at, ENVELOPE)
            start, at = at + _HEAD, at + _HEAD + heads["length"]
            for tag, span in spans.items():
                found = (heads["tag"] == tag) & (at <= self.ends[rows])
                span[rows[found]] = np.column_stack([start[found], at[found]])
        return [self._decoded(spans[tag]) for tag in tags]

    def _read(self, offsets: np.ndarray, layout: np.dtype) -> np.ndarray:
        count = max(len(self.data) - layout.itemsize + 1, 0)
        at_every_byte = np.ndarray(count, f"V{layout.itemsize}", self.data, strides=(1,))
        return at_every_byte[offsets].view(layout)

    def _decoded(self, spans: np.ndarray) -> Text:
        """Decode each distinct field once. An absent or empty one is unknown."""
        # As Arrow sees it, the bytes from one field's end to the next one's start are a null.
        offsets = np.maximum.accumulate(np.append(spans.ravel(), 0))
        present = np.zeros(spans.size, bool)
        present[::2] = spans[:, 1] > spans[:, 0]
        buffers = [arrow.bitmap(present), pa.py_buffer(offsets), pa.py_buffer(self.data)]
        fields = pc.dictionary_encode(pa.Array.from_buffers(pa.large_binary(), spans.size, buffers))
        labels = [field.decode("utf-8", "replace") for field in fields.dictionary.to_pylist()]
        return Text.coded(arrow.to_numpy(fields.indices, null=-1)[::2], labels)


def _likely_edges(data: bytes, least_bytes: int) -> np.ndarray:
    """The edges of the first records: as many as can be told by searching for the first one's tag.

    A match inside a record is hardly ever where another record ends, so such matches are dropped.
    """
    if len(data) <= _HEAD:
        return np.zeros(1, np.int64)
    heads = np.ndarray(len(data) - _HEAD + 1, ENVELOPE, data, strides=(1,))
    starts = np.flatnonzero(np.frombuffer(data, np.uint8, len(heads)) == data[0])
    starts = starts[heads["tag"][starts] == heads["tag"][0]]
    ends = starts + _HEAD + heads["length"][starts]
    is_likely = (ends - starts >= _HEAD + least_bytes) & (ends <= len(data))
    for _round in range(_PRUNING_ROUNDS):
        starts, ends = starts[is_likely], ends[is_likely]
        is_edge = np.zeros(len(data) + 1, bool)
        is_edge[ends] = is_edge[0] = True
        if (is_likely := is_edge[starts]).all():
            break
    edges = np.append(0, ends)
    follows = np.append(starts == edges[:-1], False)
    return edges[: follows.argmin() + 1]
