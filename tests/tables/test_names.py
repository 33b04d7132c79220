from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_viewer.model.profile import Profile
from ascend_viewer.tables.names import profile_names, shortened


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["short", "a-name-that-runs-on-and-on"], ["short", "a-name-that-runs-on…"]),
        (
            ["llama-70b-finetune-run-before", "llama-70b-finetune-run-after"],
            ["llama-…ne-run-before", "llama-…une-run-after"],
        ),
        (
            ["PROF_000001_20240422043146_AAAAAAAA", "PROF_000001_20240422043647_AAAAAAAA"],
            ["PROF_0…422043146_AA…", "PROF_0…422043647_AA…"],
        ),
    ],
)
def test_a_name_keeps_its_start_and_where_it_differs(names, expected):
    assert shortened(names, 20) == expected


@given(st.lists(st.text("ab…", max_size=40), max_size=8), st.integers(12, 30))
def test_names_that_differ_never_read_the_same(names, most):
    short = shortened(names, most)
    assert len(set(short)) == len(set(names))
    assert all(len(one) <= most or one == name for one, name in zip(short, names, strict=True))


def test_profiles_of_one_name_show_the_folder_that_differs():
    paths = ["/jobs/before/out/prof", "/jobs/after/out/prof", "/jobs/other"]
    profiles = [Profile(Path(path).name, Path(path)) for path in paths]
    assert [*profile_names(profiles).values()] == ["before/prof", "after/prof", "other"]
