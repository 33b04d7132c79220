"""The device's side of a capture: task log, counters, flips, step marks and clock changes."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.demo.machine import device_ticks
from ascend_viewer.demo.operators import CUBE_CORES, VECTOR_CORES, Operator, Pipes
from ascend_viewer.demo.records import Slices, expanded, merged, number_of, records
from ascend_viewer.demo.tasks import COMPUTE_STREAM, MIX_RATIO, STAGES, TASK_IDS
from ascend_viewer.readers.raw.format import layouts
from ascend_viewer.readers.raw.format.enums import SQE_TYPES, SUB_TASK_TYPES, Function, Point, Tag

_FFTS_CUBE, _FFTS_VECTOR, _FFTS_PLUS = 0, 1 << 13, 4 << 13
_MIX = number_of("MIX_AIC", SUB_TASK_TYPES)
_MIX_MARGIN_NS = 1_100  # a MIX kernel's task begins before its context and ends after it
_BUSY_SHARE = 0.96  # of a kernel's duration, in which its cores count cycles


class DeviceWriter:
    def __init__(self, folder: Path, device: int, operators: list[Operator]) -> None:
        self._slices = Slices(folder / "data")
        self._device = device
        self._record_counts: Counter[str] = Counter()
        self._random = np.random.default_rng(device)
        self._operators = Frame(
            blocks=np.array([operator.blocks for operator in operators]),
            has_cube=np.array([operator.cube is not None for operator in operators]),
            has_vector=np.array([operator.vector is not None for operator in operators]),
            on_ai_cpu=np.array([operator.core == "AI_CPU" for operator in operators]),
            is_optimizer=np.array([operator.phase == "optimizer" for operator in operators]),
        )
        self._cube_ratios = np.array([_cube_ratios(operator.cube) for operator in operators])
        self._vector_ratios = np.array([_vector_ratios(operator.vector) for operator in operators])

    def write(self, steps: Frame, tasks: Frame) -> None:
        tasks = tasks.assign(**self._operators.take(tasks["operator"]).columns)
        is_mix = tasks["has_cube"] & tasks["has_vector"]
        tasks = tasks.assign(is_mix=is_mix, margin_ns=is_mix * _MIX_MARGIN_NS)
        self._append_counted("stars_soc", _task_log(tasks))
        counters = [self._task_counters(tasks), self._block_counters(tasks.take(is_mix))]
        self._append_counted("ffts_profile", merged(counters, "end"))
        self._append("ts_track", merged([_flips(tasks), *_step_points(tasks)], "ticks"))
        self._append("lpmFreqConv", _clock_changes(steps))

    def _append(self, kind: str, data: np.ndarray) -> None:
        self._slices.append(f"{kind}.data.{self._device}", data)

    def _append_counted(self, kind: str, data: np.ndarray) -> None:
        """Headers carry a 4-bit serial number; the vendor logs a warning for each gap in it."""
        serials = self._record_counts[kind] + np.arange(len(data))
        data.view("<u2")[:: data.itemsize // 2] |= (serials % 16 << 6).astype(np.uint16)
        self._record_counts[kind] += len(data)
        self._append(kind, data)

    def _task_counters(self, tasks: Frame) -> np.ndarray:
        kernels = tasks.take(tasks["has_cube"] | tasks["has_vector"])
        on_cube, operator, blocks = kernels["has_cube"], kernels["operator"], kernels["blocks"]
        waves = -(-blocks // np.where(on_cube, CUBE_CORES, VECTOR_CORES))
        ratios = np.where(
            on_cube[:, None], self._cube_ratios[operator], self._vector_ratios[operator]
        )
        ffts = np.select([kernels["is_mix"], on_cube], [_FFTS_PLUS, _FFTS_CUBE], _FFTS_VECTOR)
        return self._counters(kernels, blocks / waves, ratios, Function.TASK_COUNTERS, ffts=ffts)

    def _block_counters(self, kernels: Frame) -> np.ndarray:
        """The vector side of MIX kernels, which is counted block by block."""
        rows, block = expanded(kernels["blocks"] * MIX_RATIO)
        ratios = self._vector_ratios[kernels["operator"][rows]]
        on_vector_core = _FFTS_PLUS | block << 1 | 1
        return self._counters(
            kernels.take(rows), 1, ratios, Function.BLOCK_COUNTERS, ffts=on_vector_core, block=block
        )

    def _counters(
        self, kernels: Frame, busy_cores: Any, ratios: np.ndarray, function: int, **fields: Any
    ) -> np.ndarray:
        duration_us = (kernels["end_ns"] - kernels["start_ns"]) / 1000
        cycles = duration_us * _BUSY_SHARE * kernels["mhz"] * busy_cores
        return _stars_records(
            layouts.FFTS_PMU,
            kernels,
            header=function,
            sub_type=kernels["is_mix"] * _MIX,
            cycles=cycles,
            counters=ratios * (cycles * self._random.uniform(0.98, 1.01, len(kernels)))[:, None],
            start=device_ticks(kernels["start_ns"] + 100),
            end=device_ticks(kernels["end_ns"] - 100),
            **fields,
        )


def _cube_ratios(pipes: Pipes | None) -> list[float]:
    """Counts per cycle, in the order of `CUBE_EVENTS`."""
    mac, scalar, load, store = pipes or Pipes(0, 0, 0, 0)
    return [mac, 0, scalar, 0.7 * mac, load, store, 0.2, 0.0004]


def _vector_ratios(pipes: Pipes | None) -> list[float]:
    """Counts per cycle, in the order of `VECTOR_EVENTS`."""
    compute, scalar, load, store = pipes or Pipes(0, 0, 0, 0)
    return [compute, 0, scalar, 0, load, store, 0.2, 0.003]


def _stars_records(layout: np.dtype, tasks: Frame, **fields: Any) -> np.ndarray:
    ids = {"word_s": tasks["stream"], "word_t": tasks["task"]}
    return records(layout, len(tasks), magic=layouts.DEVICE_MAGIC, **ids, **fields)


def _task_log(tasks: Frame) -> np.ndarray:
    stage_types = np.array([number_of(stage.sqe_type, SQE_TYPES) for stage in STAGES])
    kernel_types = tasks["on_ai_cpu"] * number_of("AI_CPU", SQE_TYPES)
    sqe = np.where(tasks["in_collective"], stage_types[tasks["stage"]], kernel_types) << 10
    contexts = tasks.take(tasks["is_mix"])

    def entries(rows: Frame, header: Any, time_ns: np.ndarray, **fields: Any) -> np.ndarray:
        ticks = device_ticks(time_ns)
        return _stars_records(layouts.STARS_LOG, rows, header=header, ticks=ticks, **fields)

    as_mix = {"sub_type": _MIX, "ffts": _FFTS_PLUS}
    parts = [
        entries(tasks, sqe | Function.TASK_START, tasks["start_ns"] - tasks["margin_ns"]),
        entries(tasks, sqe | Function.TASK_END, tasks["end_ns"] + tasks["margin_ns"]),
        entries(contexts, Function.CONTEXT_START, contexts["start_ns"], **as_mix),
        entries(contexts, Function.CONTEXT_END, contexts["end_ns"], **as_mix),
    ]
    return merged(parts, "ticks")


def _track(layout: np.dtype, tag: Tag, time_ns: np.ndarray, **fields: Any) -> np.ndarray:
    ticks = device_ticks(time_ns)
    return records(layout, len(ticks), tag=tag, size=layout.itemsize, ticks=ticks, **fields)


def _flips(tasks: Frame) -> np.ndarray:
    first = tasks.take(tasks["task"] == 0)
    time_ns = first["start_ns"] - first["margin_ns"] - 40
    flips = first["serial"] // TASK_IDS
    return _track(layouts.FLIP, Tag.FLIP, time_ns, stream=first["stream"], flips=flips)


def _step_points(tasks: Frame) -> list[np.ndarray]:
    steps, first_rows = np.unique(tasks["step"], return_index=True)
    start_ns = tasks["start_ns"][first_rows]
    end_ns = np.maximum.reduceat(tasks["end_ns"] + tasks["margin_ns"], first_rows)
    backward_end_ns = np.maximum.reduceat(tasks["end_ns"] * ~tasks["is_optimizer"], first_rows)
    points = {
        Point.MODEL_START: tasks["pause_ns"][first_rows],
        Point.FORWARD_START: start_ns - 1_000,
        Point.BACKWARD_END: backward_end_ns + 500,
        Point.ITERATION_END: end_ns + 1_000,
        Point.MODEL_END: end_ns + 2_000,
    }
    shared = {"iteration": steps, "model": layouts.ALL_ONES_32, "stream": COMPUTE_STREAM}
    return [
        _track(layouts.STEP_POINT, Tag.STEP_POINT, time_ns, point=point, **shared)
        for point, time_ns in points.items()
    ]


def _clock_changes(steps: Frame) -> np.ndarray:
    """A record for each step, stating the clock at its start and at its end."""
    made = records(layouts.LPM, len(steps), count=2)
    for entry, moment in enumerate(("start_ns", "end_ns")):
        made["entries"]["ticks"][:, entry] = device_ticks(steps[moment])
        made["entries"]["value"][:, entry] = steps["mhz"]
    return made
