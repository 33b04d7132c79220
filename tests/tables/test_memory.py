import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_viewer import open_profile
from ascend_viewer.analysis.memory import Curve, curves_of
from ascend_viewer.analysis.memory_holders import OLDER, bands_of
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.definitions.memory import (
    alive_table,
    blocks_table,
    holders_table,
    peaks_table,
    rank_peaks_table,
)
from ascend_viewer.tables.query import view_of
from tests.support.build import rank_of, scope_of
from tests.support.corpus import SAMPLE_S, corpus
from tests.support.raw_capture import rows

OPERATORS = "name start_us duration_us\nmm 1000 100"
BLOCKS = """name    component bytes allocated_us released_us
            weights PTA       100   1000         -
            mm      PTA       30    1010         1050
            mm      PTA       40    1020         1030
            relu    PTA       20    1030         1060"""


def names(table):
    return view_of(table).values("name").tolist()


def test_blocks_alone_give_a_curve_and_its_peak():
    scope = scope_of(rank_of(operators=OPERATORS, allocations=BLOCKS))
    (peak,) = map(peaks_table(scope).data.row, [0])
    assert (peak["peak"], peak["peakTime"], peak["last"]) == (170, 20_000, 100)
    assert view_of(alive_table(scope)).values("size").tolist() == [100, 40, 30]
    owners = holders_table(scope, split="operator").data
    assert dict(zip(owners["name"].tolist(), owners["size"], strict=True)) == {
        "weights": 100,
        "mm": 70,
    }


def older_rank():
    """1,000 bytes are held before the first block."""
    return rank_of(
        operators=OPERATORS,
        allocations="""name bytes allocated_us released_us total_allocated release_total_allocated
            mm   600 1000 -    1600 -
            relu 400 1020 1030 2000 1600""",
        framework_calls=Frame(
            name=Text.of(["nn.Module: Net_0", "nn.Module: ReLU_0"]),
            start_ns=np.array([990_000, 1_015_000]),
            duration_ns=np.array([100_000, 10_000]),
        ),
    )


@pytest.mark.parametrize(
    ("split", "first", "second"),
    [
        ("operator", "mm", "relu"),
        ("module", "Net_0", "ReLU_0"),
        ("lifetime", "never released", "released within 1 ms"),
    ],
)
def test_the_peak_is_split_with_the_memory_that_is_older(split, first, second):
    rank = older_rank()
    view = view_of(holders_table(scope_of(rank), split=split))
    assert view.values("name").tolist() == [OLDER, first, second]
    assert view.values("share").tolist() == [50, 30, 20]
    moments_ns = np.array([1_010_000, 1_025_000, 1_040_000])
    bands = bands_of(rank, split, 1_020_000, 6)
    assert [band.curve.levels_at(moments_ns).tolist() for band in bands] == [
        [1000] * 3,
        [600] * 3,
        [0, 400, 0],
    ]


def test_older_memory_shrinks_when_the_curve_shows_its_release():
    blocks = "name bytes allocated_us total_allocated\na 100 1000 1100\nb 100 1020 500"
    rank = rank_of(operators=OPERATORS, allocations=blocks)
    older = bands_of(rank, "operator", 1_020_000, 6)[0]
    assert older.curve.levels_at(np.array([1_010_000, 1_030_000])).tolist() == [1000, 300]


def test_shares_are_of_the_peak_and_ranks_are_compared():
    scope = scope_of(older_rank(), rank_of(operators=OPERATORS, allocations=BLOCKS), rank_of())
    assert view_of(alive_table(scope)).values("share").tolist() == [30, 20]
    assert rows(rank_peaks_table(scope).data, "peak") == [(2000,), (170,), (None,)]
    without = holders_table(scope_of(scope.ranks[1]), split="module")
    assert not without and "with_modules" in without.why_empty


def test_a_training_rank_holds_4_gib_from_before_the_capture():
    table = open_profile(corpus("exported/llm-train-4rank")).table("memory-by-operator", rank=0)
    assert (table["name"][0], round(table["size"][0] / 2**30, 1)) == (OLDER, 4.2)
    assert table["share"].sum() == pytest.approx(100, abs=0.1)


def test_a_block_is_alive_from_its_allocation_until_its_release():
    scope = scope_of(rank_of(operators=OPERATORS, allocations=BLOCKS))
    assert names(alive_table(scope, 1_030_000)) == ["weights", "mm", "relu"]
    assert names(alive_table(scope, 999_999)) == []


def test_a_range_has_its_own_peak_even_between_samples():
    rank = rank_of(operators=OPERATORS, allocations=BLOCKS)
    peak = peaks_table(scope_of(rank, range_ns=(35_000, 45_000))).data.row(0)
    assert (peak["peak"], peak["peakTime"]) == (150, 35_000)
    assert names(blocks_table(scope_of(rank, range_ns=(15_000, 45_000)))) == ["mm", "relu"]


def test_without_records_every_table_names_the_capture_option():
    scope = scope_of(rank_of(operators=OPERATORS))
    for table in (peaks_table(scope), alive_table(scope), blocks_table(scope)):
        assert len(table) == 0
        assert "profile_memory=True" in table.why_empty


@given(
    st.lists(st.tuples(st.integers(0, 60), st.integers(0, 9)), min_size=1, max_size=30),
    st.lists(st.integers(-10, 70), min_size=2, max_size=9),
)
def test_the_envelope_equals_a_search_of_every_sample(samples, edges):
    samples, edges = sorted(samples, key=lambda sample: sample[0]), sorted(edges)
    time_ns, values = np.array(samples).T
    low, high = Curve("PTA", "allocated", time_ns, values.astype(float)).envelope(np.array(edges))
    for index in range(len(edges) - 1):
        start, end = edges[index : index + 2]
        seen = [value for time, value in samples if start <= time < end]
        if start <= samples[-1][0]:
            seen += [value for time, value in samples if time < start][-1:]
        expected = (min(seen), max(seen)) if seen else (np.nan, np.nan)
        np.testing.assert_equal((low[index], high[index]), expected)


def test_one_spike_and_one_dip_survive_among_millions():
    values = np.full(2_000_000, 50.0)
    values[1_234_567], values[345_678] = 99, 1
    curve = Curve("PTA", "allocated", np.arange(len(values)), values)
    low, high = curve.envelope(np.arange(0, 2_000_001, 2000))
    assert (np.flatnonzero(high == 99).tolist(), np.flatnonzero(low == 1).tolist()) == (
        [617],
        [172],
    )


def test_a_real_peak_and_its_blocks():
    (profile,) = open_profiles([corpus(SAMPLE_S)])
    scope = Scope(profile, profile.ranks[0])
    text = next(corpus(SAMPLE_S).rglob("memory_record.csv")).read_text()
    stated = [row for row in csv.DictReader(text.splitlines()) if row["Component"] == "PTA"]
    peak_mb = max(float(row["Total Allocated(MB)"]) for row in stated)
    assert peaks_table(scope).data["peak"][0] == pytest.approx(peak_mb * 2**20, abs=1)
    # What was held before the capture began, plus the blocks alive, is the peak.
    older = curves_of(scope.rank)[0].bytes.min()
    alive = view_of(alive_table(scope)).values("size").sum()
    assert older + alive == pytest.approx(peak_mb * 2**20, rel=1e-3)
