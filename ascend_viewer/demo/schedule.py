"""When each operator is issued, launched and run: a simulation of all ranks, many steps at once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.demo.operators import RANKS, RATED_MHZ, Operator, Pause
from ascend_viewer.demo.training import GROUPS

LATE_RANK = 2
DEQUEUE_NS = 30_000
"""How long the queue thread spends on an operator, starting when the framework has issued it."""
HANDSHAKE_NS = 2_000
"""The least time that a collective's task takes."""

_SEED = 910
_STEPS_PER_STRETCH = 100
_PATTERN_STEPS = 5  # what happens in one step only happens again this many steps later
_ISSUE_NS = 85_000
_LAUNCH_LATENCY_NS = DEQUEUE_NS + 5_000
_STREAM_GAP_NS = 2_400
_BETWEEN_STEPS_NS = 400_000
_MOMENTS = ("pause_ns", "issue_ns", "issued_ns", "start_ns", "joined_ns", "end_ns")


@dataclass(frozen=True)
class Stretch:
    """Consecutive steps of one rank. Times are ns since the capture began."""

    steps: Frame
    """step, start_ns, end_ns and mhz."""
    executions: Frame
    """One row per execution: its step, its `operator` (a position in the training step), mhz,
    and these moments: the host pauses from `pause_ns`, issues it from `issue_ns` to `issued_ns`,
    and the device runs it from `start_ns` to `end_ns`. A collective's last rank arrives at
    `joined_ns`."""

    @property
    def end_ns(self) -> int:
        return int(self.steps["end_ns"][-1]) + _BETWEEN_STEPS_NS


def simulate(operators: list[Operator], execution_count: int) -> Iterator[list[Stretch]]:
    """Yields each rank's first `execution_count` executions, some steps at a time."""
    random = np.random.default_rng(_SEED)
    step_count = -(-execution_count // len(operators))
    now_ns = 5 * _BETWEEN_STEPS_NS
    for first in range(0, step_count, _STEPS_PER_STRETCH):
        steps = np.arange(first, min(first + _STEPS_PER_STRETCH, step_count))
        mhz = _clocks_mhz(steps)
        moments = _run_steps(operators, steps, mhz, random)
        # Every step ends with all ranks idle, so steps are simulated apart and then lined up.
        length_ns = moments["end_ns"].max(axis=(0, 2)) + _BETWEEN_STEPS_NS
        end_ns = now_ns + np.cumsum(length_ns)
        now_ns = int(end_ns[-1])
        spans = Frame(step=steps + 1, start_ns=end_ns - length_ns, end_ns=end_ns - 20_000)
        wanted = slice(execution_count - first * len(operators))
        timed = [spans.assign(mhz=mhz[rank]) for rank in range(RANKS)]
        yield [
            Stretch(s, _executions(s, moments, rank).take(wanted)) for rank, s in enumerate(timed)
        ]


def paused_at(position: int, executions: Frame) -> np.ndarray:
    """Returns a mask of the executions of the operator at `position` that follow a pause."""
    return (executions["operator"] == position) & (executions["issue_ns"] > executions["pause_ns"])


def _executions(steps: Frame, moments: dict[str, np.ndarray], rank: int) -> Frame:
    per_step = moments["end_ns"].shape[2]
    return Frame(
        {name: (ns[rank] + steps["start_ns"][:, None]).ravel() for name, ns in moments.items()},
        operator=np.tile(np.arange(per_step), len(steps)),
        step=np.repeat(steps["step"], per_step),
        mhz=np.repeat(steps["mhz"], per_step),
    )


def _clocks_mhz(steps: np.ndarray) -> np.ndarray:
    """By rank and step: all ranks dip once, and the late one runs hot after its first step."""
    mhz = np.full((RANKS, len(steps)), RATED_MHZ)
    mhz[LATE_RANK, steps > 0] = 1500
    mhz[:, steps % _PATTERN_STEPS == 3] -= 200
    return mhz


def _run_steps(
    operators: list[Operator], steps: np.ndarray, mhz: np.ndarray, random: np.random.Generator
) -> dict[str, np.ndarray]:
    """Each moment by rank, step and operator, counted from the start of the step."""
    host_ns = np.full(mhz.shape, 10_000.0)
    free_ns = {stream: np.zeros(mhz.shape) for stream in (None, *GROUPS)}
    rows = []
    for operator in operators:
        pause_ns = host_ns
        if operator.pause:
            host_ns = _after_pause(operator.pause, steps, host_ns, list(free_ns.values()))
        issued_ns = host_ns + _ISSUE_NS * random.uniform(0.7, 1.5, mhz.shape)
        ready_ns = np.maximum(free_ns[None], free_ns[operator.group or operator.awaits_group])
        start_ns = np.maximum(issued_ns + _LAUNCH_LATENCY_NS, ready_ns + _STREAM_GAP_NS)
        duration_ns = operator.duration_us * 1000 * random.lognormal(0, 0.02, mhz.shape)
        if operator.group:
            joined_ns = np.broadcast_to(start_ns.max(axis=0) + 2 * HANDSHAKE_NS, mhz.shape)
            end_ns = joined_ns + (RANKS - 1) * duration_ns.mean(axis=0) + HANDSHAKE_NS
        else:
            joined_ns = start_ns
            end_ns = start_ns + duration_ns * (RATED_MHZ / mhz if operator.cube else 1)
        rows.append((pause_ns, host_ns, issued_ns, start_ns, joined_ns, end_ns))
        free_ns[operator.group] = end_ns
        host_ns = issued_ns + 6_000
    return dict(zip(_MOMENTS, np.array(rows, np.int64).transpose(1, 2, 3, 0), strict=True))


def _after_pause(
    pause: Pause, steps: np.ndarray, host_ns: np.ndarray, free_ns: list[np.ndarray]
) -> np.ndarray:
    if pause.drains_device:
        host_ns = np.max([host_ns, *free_ns], axis=0)
    happens = pause.only_in_step is None or steps % _PATTERN_STEPS == pause.only_in_step
    slowness = np.where(np.arange(RANKS) == LATE_RANK, 1.4, 1)[:, None]
    return host_ns + happens * slowness * pause.duration_us * 1000
