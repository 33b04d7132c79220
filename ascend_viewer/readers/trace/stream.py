"""The events of a trace file, a batch at a time, whatever state the file is in."""

import codecs
import contextlib
import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec

from ascend_viewer.model.notice import Notice

CHUNK_BYTES = 2**20
MAX_HEADER_BYTES = 16 * 2**20
MAX_EVENT_BYTES = 64 * 2**20
MAX_DAMAGED_PLACES = 10_000
_TAIL_BYTES = 16 * 1024
_USUAL_DEPTH = 64

Label = int | str | None


class Event(msgspec.Struct, gc=False):
    """A trace event. `ts` and `id` stay text, because floats and int64 would lose their digits."""

    ph: str = ""
    name: Label = None
    cat: Label = None
    pid: Label = None
    tid: Label = None
    ts: msgspec.Raw = msgspec.Raw(b"null")
    dur: float | None = 0.0
    id: msgspec.Raw = msgspec.Raw(b"null")
    id2: Any = None
    scope: Any = None
    args: msgspec.Raw = msgspec.Raw(b"{}")


_BARE_ARRAY = re.compile(rb"\s*\[")
_EVENT_LIST = re.compile(rb'traceEvents"\s*:\s*\[')
_BETWEEN_EVENTS = re.compile(rb'\}(?=\s*,\s*\{\s*")')
_BASE_TIME = re.compile(rb'"baseTimeNanoseconds"\s*:\s*"?([1-3]?\d{1,18})\b')
_COMMA = re.compile(rb"\s*,?")
_PUNCTUATION = re.compile(r"[\s,\[\]]*")
_BRACKET_OR_STRING = re.compile(r'[\[\]{}]|"[^"\\]*+(?:\\.[^"\\]*+)*+"?')
_OBJECT_START = re.compile(r'\{\s*"')
_NOT_JSON = (ValueError, RecursionError)

_decode_batch = msgspec.json.Decoder(list[Event], strict=False).decode
_decode_event = msgspec.json.Decoder(Event, strict=False).decode
_encode = msgspec.json.Encoder(decimal_format="number").encode
_lenient = json.JSONDecoder(strict=False, parse_float=Decimal)


class EventStream:
    """Yields batches of events. A chunk that msgspec refuses is decoded event by event."""

    def __init__(self, file: Path, start: int = 0, seams: Sequence[int] = ()) -> None:
        """It starts at 0 or at one of the `seams`, and pauses at the next that ends an event."""
        self.file = file
        self.offset = start
        """Where the unread text starts, in bytes."""
        self.is_paused = False
        self.damage_offsets: list[int] = []
        self._seams = seams
        self._text = b""
        self._in_object = False
        self._closed = False
        self._in_damage = False

    def __iter__(self) -> Iterator[list[Event]]:
        with self.open() as source:
            self._enter_array(source)
            while not self._is_finished:
                read_to = self.offset + len(self._text)
                size = max(CHUNK_BYTES, len(self._text))
                seams = self._seams[bisect_right(self._seams, read_to) :][:1]
                more = source.read(min([size, *(seam - read_to for seam in seams)]))
                self._text += more
                if read_to + len(more) in seams and (last := self._whole_chunk(len(self._text))):
                    self.is_paused = True
                    yield last
                    break
                events = self._whole_chunk(_last_likely_end(self._text))
                yield self._one_by_one(is_last=False) if events is None else events
                if not more:
                    yield self._one_by_one(is_last=True)
                    break

    def open(self) -> contextlib.AbstractContextManager[Any]:
        return _as_utf8(self.file)

    @property
    def notices(self) -> list[Notice]:
        return [*damage_notices(self.file, self.damage_offsets), *self.end_notices]

    @property
    def end_notices(self) -> list[Notice]:
        code = "trace-abandoned" if self._is_finished else "trace-cut-short"
        is_sound = self._closed or self.is_paused
        return [] if is_sound else [Notice.of(code, file=self.file, offset=self.offset)]

    @property
    def _is_finished(self) -> bool:
        """Whether to stop reading. A bare array may go on after a `]`, as when `cat` joined two."""
        return (
            (self._closed and self._in_object)
            or len(self.damage_offsets) >= MAX_DAMAGED_PLACES
            or len(self._text) > MAX_EVENT_BYTES
        )

    def _enter_array(self, source: Any) -> None:
        start = _array_start(text := _opening(source))
        self._in_object = start is not None and start.re is _EVENT_LIST
        if self.offset:
            source.seek(self.offset)
        else:
            self._text = text
            self._advance(start.end() if start else 0)

    def _advance(self, count: int) -> None:
        self._text = self._text[count:]
        self.offset += count

    def _whole_chunk(self, end: int) -> list[Event] | None:
        """The events up to `end`, or None if that text does not decode."""
        start = _COMMA.match(self._text).end()  # type: ignore[union-attr]
        if end == 0:
            return None
        array = b"".join((b"[", memoryview(self._text)[start:end], b"]"))
        try:
            events = _decode_batch(_valid_utf8(array))
        except (msgspec.DecodeError, *_NOT_JSON):
            return None
        self._advance(end)
        self._in_damage = self._closed = False
        return events

    def _one_by_one(self, is_last: bool) -> list[Event]:
        text = self._text.decode("latin-1")  # one character a byte, so positions are offsets
        events, position = [], 0
        while not self._is_finished:
            gap = _PUNCTUATION.match(text, position)[0]  # type: ignore[index]
            start = position + len(gap)
            if start == len(text) and not is_last:
                break
            self._pass_gap(gap, position)
            if start == len(text) or self._is_finished:
                break
            try:
                end = _lenient.raw_decode(text, start)[1]
            except RecursionError:
                event, end = None, _past_nesting(text, start)
            except ValueError as error:
                failed_at = getattr(error, "pos", start)
                if _next_object(text, max(failed_at - 1, start)) == len(text):
                    break  # the event goes on in the next chunk, or the file was cut here
                event, end = None, _next_object(text, max(failed_at - 3, start))
            else:
                event = _repaired(self._text[start:end])
            # After damage, an object without a phase is a piece of the damaged event.
            if event is None or (self._in_damage and not event.ph):
                self._note_damage(start)
            else:
                events.append(event)
                self._in_damage = self._closed = False
            position = end
        self._advance(position)
        return events

    def _pass_gap(self, gap: str, position: int) -> None:
        marks = "".join(gap.split())
        closes = "]" in marks and not (self._in_damage and self._in_object)
        if ",," in marks or ",]" in marks:
            self._note_damage(position + gap.rindex(","))
        self._closed |= closes

    def _note_damage(self, position: int) -> None:
        if not self._in_damage:
            self.damage_offsets.append(self.offset + position)
        self._in_damage = True


def damage_notices(file: Path, offsets: list[int]) -> list[Notice]:
    count = len(offsets)
    return [Notice.of("trace-damaged", file=file, count=count, offset=at) for at in offsets[:1]]


def seams_of(file: Path, part_bytes: int) -> list[int]:
    """Places about that far apart where an event seems to end. Only reading up to one can tell."""
    seams = set()
    with file.open("rb") as stream:
        if json.detect_encoding(stream.read(4)) != "utf-8":
            return []
        for offset in range(part_bytes, file.stat().st_size - part_bytes // 2, part_bytes):
            stream.seek(offset)
            if found := _BETWEEN_EVENTS.search(stream.read(_TAIL_BYTES)):
                seams.add(offset + found.end())
    return sorted(seams)


def lists_events(file: Path) -> bool:
    """Whether the JSON object in `file` has `traceEvents`, perhaps after a long header."""
    with contextlib.suppress(OSError), _as_utf8(file) as source:
        return bool(_array_start(_opening(source)))
    return False


def base_time_ns(file: Path) -> int:
    """What Kineto's times count from, which it states before or after the events; else 0."""
    with contextlib.suppress(OSError), _as_utf8(file) as source:
        if _BARE_ARRAY.match(source.read(_TAIL_BYTES)):
            return 0
        source.seek(0)
        start = _array_start(text := _opening(source))
        source.seek(max(file.stat().st_size - _TAIL_BYTES, 0) // 4 * 4)  # between two characters
        if found := _BASE_TIME.search(text[: start.end() if start else 0] + source.read()):
            return int(found[1])
    return 0


@contextlib.contextmanager
def _as_utf8(file: Path) -> Iterator[Any]:
    with file.open("rb") as stream:
        encoding = json.detect_encoding(stream.peek(4)[:4])
        is_utf8 = encoding == "utf-8"
        yield stream if is_utf8 else codecs.EncodedFile(stream, "utf-8", encoding, "replace")


def _opening(source: Any) -> bytes:
    """Enough text to hold the start of the events, if that is within the limit."""
    text = source.read(CHUNK_BYTES)
    return text if _array_start(text) else text + source.read(MAX_HEADER_BYTES - len(text))


def _array_start(text: bytes) -> re.Match[bytes] | None:
    return _BARE_ARRAY.match(text) or _EVENT_LIST.search(text)


def _last_likely_end(text: bytes) -> int:
    for start in (max(len(text) - 4096, 0), 0):
        if ends := [found.end() for found in _BETWEEN_EVENTS.finditer(text, start)]:
            return ends[-1]
    return 0


def _next_object(text: str, after: int) -> int:
    found = _OBJECT_START.search(text, after + 1)
    return found.start() if found else len(text)


def _past_nesting(text: str, start: int) -> int:
    """The end of a value that is nested too deeply; if it never closes, a place deep inside it."""
    depth = 0
    first_at_depth: list[int] = []
    for token in _BRACKET_OR_STRING.finditer(text, start):
        if token[0] in "[{":
            if (depth := depth + 1) > len(first_at_depth):
                first_at_depth.append(token.end())
        elif token[0] in "]}" and (depth := depth - 1) == 0:
            return token.end()
    # The last few levels may be those of the whole events that follow.
    return first_at_depth[max(len(first_at_depth) - _USUAL_DEPTH, 0)]


def _valid_utf8(text: bytes) -> bytes:
    return text if text.isascii() else text.decode("utf-8", "replace").encode()


def _repaired(text: bytes) -> Event | None:
    """An event from text that Python takes for JSON, which allows NaN and raw tabs."""
    try:
        return _decode_event(_encode(_lenient.decode(text.decode("utf-8", "replace"))))
    except (msgspec.MsgspecError, *_NOT_JSON):
        return None
