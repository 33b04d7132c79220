import pytest

from ascend_viewer.analysis.communication.clocks import clock_shifts_ns
from ascend_viewer.store.choosing import choose_scope
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.catalog import find_table
from tests.support.corpus import corpus


def check_one_offset(path):
    profile = open_profiles([path])[0]
    shifts_ns = clock_shifts_ns(profile.ranks)
    assert None not in shifts_ns
    for narrowing in ({}, {"range_ms": (0, 1)}):
        table = find_table("ranks").build(choose_scope(profile, **narrowing))
        assert (-table.data["clockOffset"]).tolist() == shifts_ns


def test_the_timeline_and_the_ranks_table_use_one_offset(demo):
    check_one_offset(demo)


@pytest.mark.parametrize("name", ["llm-train-4rank", "cnn-2rank-l2", "cnn-2rank-db-l0"])
def test_real_jobs_have_one_offset_even_for_ranks_without_operators(name):
    check_one_offset(corpus(f"exported/{name}"))
