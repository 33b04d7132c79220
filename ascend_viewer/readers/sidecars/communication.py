"""`communication.json` and `communication_matrix.json`: collectives' times, and links' totals."""

import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import Progress
from ascend_viewer.model.sources import Reading, Source, Wanted
from ascend_viewer.readers.conventions import LARGEST, whole_numbers
from ascend_viewer.readers.priorities import ranked
from ascend_viewer.readers.reader import Folder, Reader, json_text
from ascend_viewer.readers.sidecars.metadata import groups_file_near, parallel_facts

_START = re.compile(r'\s*\{\s*"step\d*"\s*:\s*\{\s*"(p2p|collective)"')
_STEP_OR_ENTRY = re.compile(
    r'"(?:(?P<step>step\d*)"\s*:|(?P<key>[^"]{1,500})"\s*:\s*'
    r'(?=\{\s*"(?:Communication \w+ Info|\d+-\d+)"))'
)
_SAMPLE_ENTRY = re.compile(r"-(top\d+|middle|bottom\d+)$")
"""Entries for single executions, which the entry ending in `-total` already includes."""
_LINK = re.compile(r"(\d{1,9})-(\d{1,9})")
_TOTALS_ENTRY = "Total Op Info"
_MILLION = 10**6
"""These files count in ms, and in decimal MB."""


class _Traffic(msgspec.Struct, gc=False):
    size_mb: float | None = msgspec.field(name="Transit Size(MB)", default=None)
    time_ms: float | None = msgspec.field(name="Transit Time(ms)", default=None)
    link: str | None = msgspec.field(name="Transport Type", default=None)


class _Times(msgspec.Struct, gc=False):
    start_us: Decimal | None = msgspec.field(name="Start Timestamp(us)", default=None)
    elapsed_ms: float | None = msgspec.field(name="Elapse Time(ms)", default=None)
    transit_ms: float | None = msgspec.field(name="Transit Time(ms)", default=None)
    wait_ms: float | None = msgspec.field(name="Wait Time(ms)", default=None)


class _Collective(msgspec.Struct, gc=False):
    times: _Times = msgspec.field(name="Communication Time Info", default_factory=_Times)
    traffic: dict[str, _Traffic] = msgspec.field(name="Communication Bandwidth Info", default={})


class _Entry(NamedTuple):
    step: int
    name: str
    group: str | None
    content: Any


def _recognise_times(folder: Folder) -> Iterator[Source]:
    for file in _files_with(folder, "Communication Time Info"):
        yield Source("communication", file, (file,), ranked("communication", ["collective_times"]))


def _recognise_matrix(folder: Folder) -> Iterator[Source]:
    for file in _files_with(folder, "Transit Size(MB)"):
        files = (file, *filter(None, [groups_file_near(file)]))
        provides = ranked("communication_matrix", ["transfers"])
        yield Source("communication_matrix", file, files, provides)


def _files_with(folder: Folder, key: str) -> Iterator[Path]:
    for file in folder.files:
        if _START.match(json_text(folder.head(file)[:512])) and key in json_text(folder.head(file)):
            yield file


def _entries(file: Path, content_type: Any) -> tuple[list[_Entry], list[Notice]]:
    text = json_text(file.read_bytes())
    try:
        listed, notices = _all_entries(text, content_type), []
    except (msgspec.DecodeError, RecursionError) as error:
        listed = list(_whole_entries(text, content_type))
        if not listed:
            message = _("its JSON is cut or malformed ({cause})")
            raise ProfileError(message.format(cause=error)) from None
        notices = [Notice.of("communication-damaged", file=file, count=len(listed))]
    entries = []
    for step, key, content in listed:
        name, _at, group = key.partition("@")
        if not name.startswith(_TOTALS_ENTRY):
            number = re.search(r"\d{1,9}$", step)
            entries.append(
                _Entry(int(number[0]) if number else UNKNOWN, name, group or None, content)
            )
    return entries, notices


def _all_entries(text: str, content_type: Any) -> list[tuple[str, str, Any]]:
    """Returns the step, key and content of each entry."""
    document_type = dict[str, dict[str, dict[str, content_type]]]
    return [
        (step, key, content)
        for step, classes in msgspec.json.decode(text, type=document_type, strict=False).items()
        for listed in classes.values()
        for key, content in listed.items()
    ]


def _whole_entries(text: str, content_type: Any) -> Iterator[tuple[str, str, Any]]:
    """Like `_all_entries`, but finds the intact entries of a damaged file."""
    step, decoder = "", json.JSONDecoder(parse_float=str)
    starts = [*_STEP_OR_ENTRY.finditer(text), None]
    for start, following in pairwise(starts):
        assert start is not None
        if start["step"]:
            step = start["step"]
            continue
        with contextlib.suppress(ValueError, RecursionError, msgspec.ValidationError):
            content, _end = decoder.raw_decode(text[start.end() : following and following.start()])
            yield step, start["key"], msgspec.convert(content, content_type, strict=False)


def _read_times(source: Source, wanted: Wanted, progress: Progress) -> list[Reading]:
    entries, notices = _entries(source.path, _Collective)
    times = [entry.content.times for entry in entries]
    columns = {
        "start_ns": np.array([_start_ns(item.start_us) for item in times], np.int64),
        "duration_ns": _millionths([item.elapsed_ms for item in times]),
        "transit_ns": _millionths([item.transit_ms for item in times]),
        "wait_ns": _millionths([item.wait_ms for item in times]),
    }
    for transport in ("sdma", "rdma"):
        traffic = [entry.content.traffic.get(transport.upper(), _Traffic()) for entry in entries]
        columns[f"{transport}_bytes"] = _millionths([item.size_mb for item in traffic])
        columns[f"{transport}_ns"] = _millionths([item.time_ms for item in traffic])
    return [Reading({"collective_times": _labels(entries).assign(**columns)}, notices=notices)]


def _read_matrix(source: Source, wanted: Wanted, progress: Progress) -> list[Reading]:
    groups = (parallel_facts(source.files[1]).groups or {}) if len(source.files) > 1 else {}
    entries, ends, unmapped = [], [], set()
    listed, notices = _entries(source.path, dict[str, _Traffic])
    for entry in listed:
        for key, traffic in () if _SAMPLE_ENTRY.search(entry.name) else entry.content.items():
            if link := _LINK.fullmatch(key):
                pair = [int(link[1]), int(link[2])]
                members = groups.get(entry.group or "", [])
                if max(pair) < len(members):
                    pair = [members[place] for place in pair]
                elif entry.name.endswith("-total"):
                    unmapped.add(entry.group)
                entries.append(entry._replace(content=traffic))
                ends.append(pair)
    if len(unmapped) > 1:
        notices.append(Notice.of("ranks-within-groups", file=source.path))
    return [Reading({"transfers": _totals(entries, ends)}, notices=notices)]


def _totals(entries: Sequence[_Entry], ends: Sequence[list[int]]) -> Frame:
    labels = _labels(entries)
    links = Text.of(entry.content.link for entry in entries)
    source_ranks, target_ranks = np.array(ends, np.int32).reshape(-1, 2).T
    return labels.assign(
        name=labels["name"].without("-total$"),
        # Older files have an entry per collective, newer ones per kind of collective.
        collective=labels["name"].map(lambda name: None if name.endswith("-total") else name),
        source_rank=source_ranks,
        target_rank=target_ranks,
        link=links,
        transport=links.map(lambda link: link if link in ("RDMA", "LOCAL") else "SDMA"),
        bytes=_millionths([entry.content.size_mb for entry in entries]),
        transit_ns=_millionths([entry.content.time_ms for entry in entries]),
        is_total=np.ones(len(entries), bool),
    )


def _labels(entries: Sequence[_Entry]) -> Frame:
    return Frame(
        name=Text.of(entry.name for entry in entries),
        group=Text.of(entry.group for entry in entries),
        step=np.array([entry.step for entry in entries], np.int64),
    )


def _start_ns(start_us: Decimal | None) -> int:
    is_usable = start_us is not None and start_us.is_finite() and 0 < start_us < 9 * 10**15
    return round(start_us * 1000) if start_us and is_usable else UNKNOWN


def _millionths(values: Sequence[float | None]) -> np.ndarray:
    """Converts ms to ns, or MB to bytes. An absurd figure stays so, for `normalise` to report."""
    limit = LARGEST / _MILLION / 2
    return whole_numbers(np.clip(np.array(values, np.float64), -limit, limit), _MILLION)


# Claiming first spares the trace reader a search of these long files for `traceEvents`.
READERS = (
    Reader(
        "communication", N_("Collective times"), _recognise_times, _read_times, claims_first=True
    ),
    Reader(
        "communication_matrix",
        N_("Link totals"),
        _recognise_matrix,
        _read_matrix,
        claims_first=True,
    ),
)
