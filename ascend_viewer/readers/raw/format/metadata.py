"""The small text files beside the slices. Any of them may be missing or damaged."""

from __future__ import annotations

import json
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ascend_viewer.readers.raw.format.clocks import Clock

METADATA_FILE = re.compile(
    r"(info\.json|sample\.json|start_info|end_info|host_start\.log|dev_start\.log)(?:\.(\d{1,4}))?"
)
MAX_METADATA_BYTES = 4 * 2**20
_LARGEST_NS = 2**62

Fields = dict[str, Any]


@dataclass(frozen=True)
class Metadata:
    """What `host/` or one `device_N/` states in its text files. None is unknown."""

    contents: dict[str, Fields]
    """The fields of each file, by its name without the device number."""
    files: tuple[Path, ...] = ()
    unreadable: tuple[Path, ...] = ()

    @classmethod
    def read(cls, folder: Path) -> Metadata:
        contents, files, unreadable = {}, [], []
        for file in sorted(folder.iterdir()):
            if match := METADATA_FILE.fullmatch(file.name):
                files.append(file)
                if fields := _fields_in(file, is_log=match[1].endswith(".log")):
                    contents[match[1]] = fields
                else:
                    unreadable.append(file)
        return cls(contents, tuple(files), tuple(unreadable))

    def filled_from(self, other: Metadata) -> Metadata:
        """Fill in from `other` the missing files that are the same in every folder."""
        shared = ("info.json", "sample.json", "start_info")
        borrowed = {name: other.contents[name] for name in shared if name in other.contents}
        return Metadata(borrowed | self.contents, self.files, self.unreadable)

    @property
    def info(self) -> Fields:
        return self.contents.get("info.json", {})

    def setting(self, name: str) -> str:
        """A capture option of sample.json; empty if it is not there."""
        return str(self.contents.get("sample.json", {}).get(name) or "")

    @property
    def level(self) -> int | None:
        level = self.setting("prof_level") or self.setting("profLevel")
        digit = re.fullmatch(r"l(?:evel)?(\d)", level)
        return int(digit[1]) if digit else None

    @property
    def is_sample_based(self) -> bool:
        """Whether its counters were sampled over time, and not for each task."""
        return self.setting("ai_core_profiling_mode") == "sample-based"

    @property
    def chip_id(self) -> int | None:
        return _integer(self.info.get("platform_version"))

    @property
    def driver_version(self) -> int | None:
        return _integer(self.info.get("drvVersion"))

    @property
    def rank(self) -> int | None:
        return _integer(self.info.get("rank_id"))

    @property
    def process(self) -> int | None:
        return _integer(self.info.get("pid"))

    @property
    def cann_version(self) -> str | None:
        return str(self.info.get("cannVersion") or "") or None

    @property
    def cube_cores(self) -> int | None:
        return _integer(self._first("DeviceInfo").get("ai_core_num")) or None

    @property
    def vector_cores(self) -> int | None:
        return _integer(self._first("DeviceInfo").get("aiv_num")) or None

    @property
    def core_mhz(self) -> float | None:
        return _frequency(self._first("DeviceInfo").get("aic_frequency"))

    @property
    def device_counter_mhz(self) -> float | None:
        return _frequency(self._first("DeviceInfo").get("hwts_frequency"))

    @property
    def host_counter_mhz(self) -> float | None:
        """The rate of the host's counter, or None if its timestamps are monotonic ns already."""
        return _frequency(self._first("CPU").get("Frequency"))

    @property
    def start_ns(self) -> int | None:
        return self._wall_ns("start_info", "collectionTimeBegin")

    @property
    def end_ns(self) -> int | None:
        return self._wall_ns("end_info", "collectionTimeEnd")

    @property
    def wall_offset_ns(self) -> int | None:
        """Wall time minus monotonic time."""
        monotonic_ns = self._number("start_info", "clockMonotonicRaw")
        if self.start_ns is None or monotonic_ns is None:
            return None
        return self.start_ns - monotonic_ns

    @property
    def anchor_ns(self) -> int | None:
        """The wall time at which the start logs read their counters."""
        monotonic_ns = self._number("host_start.log", "clock_monotonic_raw")
        if monotonic_ns is None or self.wall_offset_ns is None:
            return None
        delay_ticks = self._number("host_start.log", "cntvct_diff") or 0
        delay_ns = math.floor(delay_ticks * 1000 / (self.host_counter_mhz or 1000))
        anchor_ns = monotonic_ns + delay_ns + self.wall_offset_ns
        return anchor_ns if abs(anchor_ns) < _LARGEST_NS else None

    def host_clock(self) -> Clock | None:
        """Returns the clock of the host's records, or None if the files say too little."""
        if self.host_counter_mhz is not None:
            return self._anchored("host_start.log", self.host_counter_mhz)
        if not self.info or self.wall_offset_ns is None:
            return None
        return Clock(anchor_ns=self.wall_offset_ns)

    def device_clock(self) -> Clock | None:
        """Returns the clock of this device's records, or None if the files say too little."""
        return self._anchored("dev_start.log", self.device_counter_mhz)

    def sampling_clock(self) -> Clock | None:
        """Returns the clock of this device's samples, which count microseconds from the anchor."""
        return None if self.anchor_ns is None else Clock(anchor_ns=self.anchor_ns, mhz=1)

    def _anchored(self, log: str, mhz: float | None) -> Clock | None:
        ticks, anchor_ns = self._number(log, "cntvct"), self.anchor_ns
        if ticks is None or anchor_ns is None or mhz is None:
            return None
        return Clock(ticks, anchor_ns, mhz)

    def _first(self, list_name: str) -> Fields:
        items = self.info.get(list_name)
        return items[0] if isinstance(items, list) and items and isinstance(items[0], dict) else {}

    def _number(self, file: str, field: str) -> int | None:
        return _integer(self.contents.get(file, {}).get(field))

    def _wall_ns(self, file: str, field: str) -> int | None:
        time_us = self._number(file, field)
        return None if time_us is None or time_us * 1000 >= _LARGEST_NS else time_us * 1000


def _fields_in(file: Path, *, is_log: bool) -> Fields:
    try:
        if not file.is_file() or file.stat().st_size > MAX_METADATA_BYTES:
            return {}
        text = file.read_text("utf-8-sig", errors="replace")
        fields = dict(re.findall(r"(?m)^(\w+): *(\d+)", text)) if is_log else json.loads(text)
    except (OSError, ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}


def _integer(value: object) -> int | None:
    """Parses a whole number, which is often a string. An empty string and -1 give None."""
    text = str(value)
    return int(text) if re.fullmatch(r"[0-9]{1,19}", text) and int(text) < _LARGEST_NS else None


def _frequency(value: object) -> float | None:
    text = str(value)
    is_number = re.fullmatch(r"[0-9]{1,6}(\.[0-9]*)?", text)
    return float(text) if is_number and float(text) >= 1 else None
