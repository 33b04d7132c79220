"""The made-up server: its clocks, its processes, and the metadata files that describe them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ascend_viewer.demo.operators import CUBE_CORES, RATED_MHZ, VECTOR_CORES, Operator

WALL_START_NS = 1_767_607_200_000_000_000
MONOTONIC_START_NS = 86_400_000_000_000
HOST_MHZ = 100
CUBE_EVENTS = (0x416, 0x417, 0x9, 0x302, 0xC, 0x303, 0x54, 0x55)
VECTOR_EVENTS = (0x8, 0xA, 0x9, 0xB, 0xC, 0xD, 0x54, 0x55)

_DEVICE_MHZ = 50
_START_STAMP = "20260105100000000"


def host_ticks(time_ns: Any) -> Any:
    """The host's counter, `time_ns` after the capture began."""
    return 8_700_000_000_000 + time_ns // (1000 // HOST_MHZ)


def device_ticks(time_ns: Any) -> Any:
    return 4_200_000_000_000 + time_ns // (1000 // _DEVICE_MHZ)


@dataclass(frozen=True)
class Worker:
    """The process of one rank, which drives the device of the same number."""

    rank: int

    @property
    def pid(self) -> int:
        return 41_000 + 1_000 * self.rank

    def thread_of(self, operator: Operator) -> int:
        """The thread that issues it: autograd has one of its own."""
        return self.pid + 140 * (operator.phase == "backward")

    @property
    def queue_thread(self) -> int:
        return self.pid + 100

    @property
    def capture_name(self) -> str:
        return f"PROF_000001_{_START_STAMP}_{self.pid:08}DEMO"

    @property
    def folder_name(self) -> str:
        return f"demo_rank{self.rank}_{self.pid}_{_START_STAMP}_ascend_pt"


def write_json(path: Path, content: dict[str, Any]) -> None:
    """Writes JSON on one line, since the vendor's exporter reads only the first."""
    path.write_text(json.dumps(content), encoding="utf-8")


def write_metadata(capture: Path, worker: Worker, length_ns: int) -> None:
    """Describe the host and the device; their folders must exist."""
    device = worker.rank
    for name, suffix in (("host", ""), (f"device_{device}", f".{device}")):
        part, on_host = capture / name, name == "host"
        write_json(part / f"info.json{suffix}", _info(worker, on_host=on_host))
        write_json(part / "sample.json", _options(worker, on_host=on_host))
        write_json(part / f"start_info{suffix}", _moment("collectionTimeBegin", 0))
        write_json(part / f"end_info{suffix}", _moment("collectionTimeEnd", length_ns))
        heading = "[Host]" if on_host else f"[Device{device}]"
        anchor = f"{heading}\n{_clock_pair(host_ticks(0))}cntvct_diff: 0\n"
        (part / f"host_start.log{suffix}").write_bytes(anchor.encode())
        if not on_host:
            (part / f"dev_start.log{suffix}").write_bytes(_clock_pair(device_ticks(0)).encode())


def _clock_pair(ticks: int) -> str:
    return f"clock_monotonic_raw: {MONOTONIC_START_NS}\ncntvct: {ticks}\n"


def _moment(key: str, time_ns: int) -> dict[str, str]:
    return {
        "clockMonotonicRaw": str(MONOTONIC_START_NS + time_ns),
        "collectionTimeBegin": "",
        "collectionTimeEnd": "",
    } | {key: str((WALL_START_NS + time_ns) // 1000)}


def _info(worker: Worker, *, on_host: bool) -> dict[str, Any]:
    device = {
        "id": worker.rank,
        "aic_frequency": str(RATED_MHZ),
        "aiv_frequency": str(RATED_MHZ),
        "hwts_frequency": str(_DEVICE_MHZ),
        "ai_core_num": CUBE_CORES,
        "aiv_num": VECTOR_CORES,
        "ai_cpu_core_num": 6,
    }
    return {
        "synthetic": True,
        "version": "1.0",
        "platform_version": "5",
        "drvVersion": 467992,
        "hostname": "demo",
        "jobInfo": "NA",
        "pid": str(worker.pid),
        "pid_name": "python3",
        "rank_id": worker.rank,
        "devices": "" if on_host else str(worker.rank),
        "DeviceInfo": [] if on_host else [device],
        "CPU": [{"Id": 0, "Frequency": f"{HOST_MHZ:.6f}"}],
        "memoryTotal": 2**29,
        "netCard": [],
    }


def _options(worker: Worker, *, on_host: bool) -> dict[str, Any]:
    return {
        "prof_level": "level1",
        "devices": "64" if on_host else str(worker.rank),
        "hostProfiling": on_host,
        "ai_core_profiling": "on",
        "ai_core_profiling_mode": "task-based",
        "ai_core_metrics": "PipeUtilizationExct",
        "ai_core_profiling_events": ",".join(map(hex, CUBE_EVENTS)),
        "aicore_sampling_interval": 10,
        "aiv_profiling": "on",
        "aiv_profiling_mode": "task-based",
        "aiv_metrics": "PipeUtilization",
        "aiv_profiling_events": ",".join(map(hex, VECTOR_EVENTS)),
        "aiv_sampling_interval": 10,
        "llc_profiling": "read",
    }
