"""Times that tie, overlap, contradict each other or are missing must not break the arithmetic."""

import random
from math import inf

import numpy as np
import pytest

from ascend_viewer.analysis.critical.what_if import saving_if_faster
from ascend_viewer.tables.catalog import find_table
from tests.support.build import rank_of, scope_of

_OPERATORS = ("a", "b", "hcom_allReduce__1_0_1", "allreduceAicpuKernel")
_TASKS = ("EVENT_RECORD", "EVENT_WAIT", "NOTIFY_WAIT", "MODEL_EXECUTE", "MEMCPY_ASYNC", "AI_CORE")


def odd_rank(seed):
    chance = random.Random(seed)
    unit_us = chance.choice((1, 30, 2000))
    moments = ["-", *(10_000 + unit_us * n for n in range(12))]
    lengths = ["-", 0, 0, unit_us, unit_us, 5 * unit_us]
    streams, threads, numbers = ("-", 1, 2, 2), (1, 2), ("-", 1, 2, 3)

    def table(**columns):
        rows = range(chance.choice((1, 3, 12)))
        cells = (" ".join(str(chance.choice(c)) for c in columns.values()) for _row in rows)
        return "\n".join([" ".join(columns), *cells])

    span = {"start_us": moments, "duration_us": lengths}
    others = {
        "tasks": table(**span, kind=_TASKS, stream=streams, model=("-", "-", 1)),
        "calls": table(**span, name=["aclrtSynchronizeStream"], level=["acl"], thread=threads),
        "framework_calls": table(
            **span, name=["f"], level=("enqueue", "dequeue"), thread=threads, correlation=numbers
        ),
        "flows": table(to_us=moments[1:], from_us=moments, from_thread=threads, kind=["launch"]),
    }
    operators = table(**span, name=_OPERATORS, stream=streams, step=(1, 1, 2), model=("-", 1))
    return rank_of(
        operators=operators, **{k: v for k, v in others.items() if chance.random() < 0.8}
    )


@pytest.mark.parametrize("seeds", [range(75), range(75, 150)])
def test_the_path_adds_up_and_a_saving_lies_within_the_steps(seeds):
    for seed in seeds:
        scope = scope_of(odd_rank(seed))
        whole_ns = find_table("steps").build(scope).data["total"].clip(0).sum()
        path_ns = find_table("critical-types").build(scope).data["pathTime"].sum()
        assert path_ns == pytest.approx(whole_ns, abs=1000), seed
        every = np.ones(len(scope.rank.operators), bool)
        if saving := saving_if_faster(scope, every, inf):
            assert 0 <= saving.low_ns <= saving.high_ns <= whole_ns, seed
            assert saving_if_faster(scope, every, 1)[:2] == (0, 0), seed
