import numpy as np
import pandas as pd
import pytest

from ascend_viewer import open_profile
from ascend_viewer.analysis.diagnosis.case import Case
from ascend_viewer.tables.definitions.operators import GROUPINGS, executions, statistics
from tests.support.build import rank_of, scope_of
from tests.support.corpus import corpus
from tests.support.raw_capture import rows


def random_rank(seed):
    """With it, by operator in time order, its type and the microseconds in which it runs."""
    random = np.random.default_rng(seed)
    starts, lengths = np.sort(random.integers(0, 150, 40)), random.integers(0, 14, 40)
    starts -= starts[0]
    types = random.choice(["A", "A", "B", "C", "send", "gather"], 40)
    lines = [
        f"{kind} {kind} {'HCCL' if kind.islower() else 'AI_CORE'} {start + 1} {length}"
        for kind, start, length in zip(types, starts, lengths, strict=True)
    ]
    ticks = np.arange(200)
    running = (ticks >= starts[:, None]) & (ticks < (starts + lengths)[:, None])
    rank = rank_of(operators="\n".join(["name type core start_us duration_us", *lines]))
    return rank, types, starts, running


def counted_ns(running, chosen):
    return 1000 * (running[chosen].any(axis=0) & ~running[~chosen].any(axis=0)).sum()


@pytest.mark.parametrize("seed", range(8))
def test_tables_and_findings_agree_with_counting_microseconds(seed):
    rank, types, starts, running = random_rank(seed)
    alone = [counted_ns(running, np.arange(40) == row) for row in range(40)]
    assert executions(scope_of(rank)).data["exposedTime"].tolist() == alone
    for low, high in ((0, 200), (30, 90)):
        scope = scope_of(rank, range_ns=(low * 1000, high * 1000) if low else None)
        case, inside = Case(scope, list), (starts >= low) & (starts < high)
        for name in ("operator-types", "communication-types"):
            data = statistics(scope, GROUPINGS[name]).data
            for kind, exposed_ns in rows(data, "opType", "exposedTime"):
                assert exposed_ns == counted_ns(running[:, :high], (types == kind) & inside)
                if kind.isupper():
                    assert case.exposed_ns(case.column("type").isin(kind)).sum() == exposed_ns


def test_it_is_unknown_without_a_start():
    rank = rank_of(operators="name type start_us duration_us\na A - 5\nb B 1 5")
    data = statistics(scope_of(rank), GROUPINGS["operator-types"]).data
    assert rows(data, "opType", "exposedTime") == [("A", None), ("B", 5000)]
    assert rows(executions(scope_of(rank)).data, "exposedTime") == [(None,), (5000,)]


def test_ai_cpu_work_is_mostly_hidden_in_a_real_decode_step():
    profile = open_profile(corpus("exported/llm-infer-longcat"))
    runs = pd.concat([profile.table(name) for name in ("operators", "communication")])
    starts = (runs["startTime"] * 1e6).round().to_numpy()
    ends = starts + (runs["duration"] * 1e3).round().to_numpy()
    edges = np.unique([starts, ends])
    running = (starts[:, None] <= edges[:-1]) & (edges[:-1] < ends[:, None])
    top = profile.table("operator-types", step=5).iloc[0]
    is_alike = runs["type"].eq(top["opType"]) & runs["accCore"].eq("AI_CPU")
    chosen = (is_alike & runs["step"].isin([5])).to_numpy(bool)
    alone = running[chosen].any(axis=0) & ~running[~chosen].any(axis=0)
    assert top["exposedTime"] == pytest.approx(np.diff(edges)[alone].sum() / 1e3)
    assert top["accCore"] == "AI_CPU" and top["exposedTime"] < 0.13 * top["totalTime"]
