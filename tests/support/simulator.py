"""A small model of the runtime that runs a program and records it, with no code of the analysis.

A program is a list of instructions. Its true time after a speed-up comes from running it again.
"""

import math
import random
from typing import NamedTuple

from ascend_viewer.analysis.critical.choosing import speedup_of
from ascend_viewer.tables.definitions.critical import what_if_table
from tests.support.build import rank_of, scope_of

MAIN, SIDE = 2, 4
_MAIN_THREAD, _QUEUE_THREAD = 100, 101
_ORIGIN_US = 1_000_000
_CHANGES = (({"A": 2}, 1), ({"A": math.inf, "B": 3}, 1), ({"hcom_allReduce_": 2}, 1), ({}, 2))


class Instruction(NamedTuple):
    action: str
    """work (on the host), kernel, collective, record, wait, sync or step."""
    stream: int = MAIN
    us: float = 0
    name: str = ""
    """An operator's type or an event."""


def kernel(name, us, stream=MAIN):
    return [Instruction("kernel", stream, us, name)]


def collective(us):
    return [Instruction("collective", SIDE, us, "hcom_allReduce_")]


def work(us):
    return [Instruction("work", us=us)]


def record(event, stream):
    return [Instruction("record", stream, name=event)]


def wait(event, stream):
    return [Instruction("wait", stream, name=event)]


def sync(stream=MAIN):
    return [Instruction("sync", stream)]


STEP = [Instruction("step")]


class Run:
    """The main thread enqueues, a second one launches, and each stream runs its tasks in turn."""

    def __init__(self, program, faster=None, host=1, jitter=0.0):
        """`jitter` is the share by which each latency varies; it is the same on every run."""
        self._faster, self._host, self._jitter = faster or {}, host, jitter
        self._main = self._queue = 0.0
        self._free, self._events, self._step = {MAIN: 0.0, SIDE: 0.0}, {}, 1
        self._random = random.Random(0)
        self.operators, self._tasks, self._flows, self._calls, self._items = [], [], [], [], []
        for instruction in program:
            if instruction.action == "work":
                self._main += instruction.us / host
            elif instruction.action == "step":
                self._step += 1
            elif instruction.action == "sync":
                self._synchronize(instruction.stream)
            else:
                self._run(instruction, self._launch())

    @property
    def total_us(self):
        return max(op[0] + op[1] for op in self.operators) - min(op[0] for op in self.operators)

    def rank(self, *, calls=True, host=True):
        """Without `calls` it is like a level 0 trace, and without `host` like an operator list."""
        operators = [
            (s, d, n, n, None if "hcom" in n else q, k) for s, d, n, q, k in self.operators
        ]
        tables = {"operators": _text("start_us duration_us name type stream step", operators)}
        if host:
            tables |= {
                "tasks": _text("start_us duration_us name kind stream", self._tasks),
                "flows": _text("to_us from_us to_stream from_thread kind", self._flows, times=2),
                "framework_calls": _text(
                    "start_us duration_us name level thread correlation", self._items
                ),
            }
        if host and calls:
            rows = [(-9, 1, "aclrtSetDevice", "acl", _MAIN_THREAD), *self._calls]
            tables["calls"] = _text("start_us duration_us name level thread", rows)
        return rank_of(**tables)

    def _about(self, us):
        return us * (1 + self._jitter * self._random.uniform(-1, 1))

    def _launch(self):
        enqueued, number = self._main, len(self._items)
        self._main += self._about(3) / self._host
        taken = max(enqueued + self._about(4) / self._host, self._queue + 0.5 / self._host)
        launched = taken + self._about(2) / self._host
        self._queue = launched + self._about(3) / self._host
        self._items += [
            (enqueued, 1, "Enqueue", "enqueue", _MAIN_THREAD, number),
            (taken, self._queue - taken, "Dequeue", "dequeue", _QUEUE_THREAD, number),
        ]
        return launched

    def _run(self, instruction, launched):
        action, stream, us, name = instruction
        start = max(launched + self._about(5), self._free[stream] + self._about(1))
        end, kind = start + 0.02, f"EVENT_{action.upper()}"
        if action == "record":
            self._events[name] = end
        elif action == "wait":
            end = max(end, self._events[name] + 0.45)
        else:
            end, kind = (
                start + us / self._faster.get(name, 1),
                "SDMA" if "hcom" in name else "AI_CORE",
            )
            self.operators.append((start, end - start, name, stream, self._step))
        self._free[stream] = end
        self._tasks.append((start, end - start, name, kind, stream))
        self._flows.append((start, launched, stream, _QUEUE_THREAD, "launch"))

    def _synchronize(self, stream):
        start = self._main
        self._main = max(start + self._about(4) / self._host, self._free[stream] + self._about(8))
        self._calls.append(
            (start, self._main - start, "aclrtSynchronizeStream", "acl", _MAIN_THREAD)
        )
        self._main += 1 / self._host


def random_program(seed, length=60):
    """Kernels of three types on two streams, with events, collectives and synchronizations."""
    chance, program, events = random.Random(seed), kernel("First", 5), {MAIN: [], SIDE: []}
    host_us = chance.choice((10, 60, 200))
    for number in range(length):
        program += work(chance.expovariate(1 / host_us))
        stream, other = chance.choice(((MAIN, SIDE), (MAIN, SIDE), (SIDE, MAIN)))
        draw = chance.random()
        if draw < 0.55:
            program += kernel(chance.choice("ABC"), chance.uniform(5, 400), stream)
        elif draw < 0.65:
            program += record(f"e{number}", MAIN) + wait(f"e{number}", SIDE)
            program += collective(chance.uniform(50, 900))
        elif draw < 0.8:
            events[stream].append(f"e{number}")
            program += record(f"e{number}", stream)
        elif draw < 0.95 and events[other]:
            program += wait(chance.choice(events[other][-3:]), stream)
        elif draw >= 0.95:
            program += sync(stream)
    return program + record("end", SIDE) + wait("end", MAIN) + kernel("Last", 5)


def _text(header, rows, times=1):
    """The first `times` columns are moments."""

    def cell(place, value):
        if isinstance(value, float) or place < times:
            return f"{value + (_ORIGIN_US if place < times else 0):.3f}"
        return "-" if value is None else str(value)

    return "\n".join([header, *(" ".join(cell(*pair) for pair in enumerate(row)) for row in rows)])


class Trial(NamedTuple):
    """Shares of the measured time."""

    true_saving: float
    error: float
    """Of the cautious end."""
    width: float
    is_held: bool
    """The range holds the truth, to half a percent."""


def trials(seeds, **recorded):
    """Four speed-ups of each random program; three where a faster host is refused."""
    found = []
    for seed in seeds:
        program = random_program(seed)
        run = Run(program, jitter=0.2)
        scope, types = scope_of(run.rank(**recorded)), {row[2] for row in run.operators}
        for faster, host in _CHANGES[: 3 if recorded else 4]:
            speedup = speedup_of(scope, {k: v for k, v in faster.items() if k in types}, host)
            step = what_if_table(scope, speedup).data.row(0)
            high, low = (step[key] / step["measured"] for key in ("predicted", "predictedLow"))
            truth = Run(program, faster, host, jitter=0.2).total_us / run.total_us
            found.append(
                Trial(
                    1 - truth, abs(high - truth), high - low, low - 0.005 <= truth <= high + 0.005
                )
            )
    return found
