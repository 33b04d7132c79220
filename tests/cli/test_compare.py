import csv

import pytest

from ascend_viewer.cli import main
from tests.support.commands import KERNELS, write_kernels
from tests.support.corpus import corpus
from tests.support.ranks import training_rows, write_job, write_rank


@pytest.fixture
def compare(capfd):
    def run(*arguments):
        status = main(["compare", *map(str, arguments)])
        output, errors = capfd.readouterr()
        return status, list(csv.DictReader(output.splitlines())), errors

    return run


@pytest.fixture
def pair(tmp_path):
    """MatMul takes 100 µs in each of two steps, and then 110 µs in each of five."""
    write_rank(tmp_path / "before", 0, training_rows())
    write_rank(tmp_path / "after", 0, training_rows(slow_us=10, worst_us=10, steps=5))
    return tmp_path / "before", tmp_path / "after"


def test_the_leading_columns(compare, pair):
    status, (row,), errors = compare(*pair)
    assert list(row.items())[:6] == [
        ("opType", "MatMul"),
        ("accCore", "AI_CORE"),
        ("baselineTime", "100.000"),
        ("candidateTime", "110.000"),
        ("difference", "10.000"),
        ("percent", "10.000"),
    ]
    assert status == 0
    assert "+10.00 %" in errors


@pytest.mark.parametrize(("limit", "status"), [("9.9", 3), ("10", 0), ("5%", 3), ("0", 3)])
def test_the_gate(compare, pair, limit, status):
    assert compare(*pair, "--fail-above", limit)[0] == status
    assert compare(*reversed(pair), "--fail-above", limit)[0] == 0


def test_the_gate_does_not_pass_for_lack_of_operators(compare, pair):
    status, _rows, errors = compare(*pair, "--range", "50:60", "--fail-above", "5")
    assert status == 1
    assert "No such operator starts" in errors


def write_matmuls(folder, *durations):
    rows = [f"1,mm,MatMul,AI_CORE,{1000 * i},{us},0,20,N/A" for i, us in enumerate(durations, 1)]
    return write_kernels(folder, "\n".join([KERNELS.splitlines()[0], *rows, ""]))


@pytest.mark.parametrize("nothing", ["N/A", "", 0])
def test_the_gate_does_not_pass_for_lack_of_durations(compare, tmp_path, nothing):
    timed = write_matmuls(tmp_path / "timed", 100, 100)
    untimed = write_matmuls(tmp_path / "untimed", nothing, nothing)
    for sides in ((timed, untimed), (untimed, timed)):
        status, _rows, errors = compare(*sides, "--fail-above", 5)
        assert status == 1
        assert f"{untimed} has no durations" in errors
        assert "change in total time is unknown" in compare(*sides)[2]


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ((100, 100), (120, "N/A"), 1),  # -40 % as summed, but probably +20 %
        ((100, "N/A"), (100, 100), 1),  # +100 % as summed, but probably unchanged
        ((100, 100), (90, "N/A"), 0),
        ((100, 100), (300, "N/A"), 3),
    ],
)
def test_missing_durations_do_not_decide_the_gate(compare, tmp_path, before, after, status):
    sides = write_matmuls(tmp_path / "before", *before), write_matmuls(tmp_path / "after", *after)
    assert compare(*sides, "--fail-above", 5)[0] == status


def test_two_ranks_and_two_steps_of_one_profile(compare, tmp_path):
    write_job(tmp_path, ranks=2, late=1)
    ranks = compare(tmp_path, tmp_path, "--baseline-rank", 0, "--rank", 1)[1]
    assert ranks[0]["difference"] == "40.000"
    by = "--by", "communication-types"
    (steps,) = compare(tmp_path, tmp_path, "--baseline-step", 1, "--step", 2, *by)[1]
    assert (steps["opType"], steps["baselineTime"]) == ("hcom_allReduce_", "50.000")


def test_wrong_usage_lists_what_is_valid(compare, pair):
    status, _rows, errors = compare(*pair, "--by", "steps")
    assert status == 2
    assert "operator-types, operator-shapes, communication-types" in errors
    status, _rows, errors = compare(*pair, "--step", 4)
    assert status == 2
    assert f"{pair[0]}: There is no step 4. The steps are: 1, 2" in errors


def test_a_profile_compared_with_itself_shows_no_change(compare, demo):
    status, rows, _errors = compare(demo, demo, "--by", "operator-shapes", "--fail-above", 0)
    assert status == 0
    assert {(r["difference"], r["percent"], r["change"]) for r in rows} == {
        ("0.000", "0.000", "unchanged")
    }


def test_mixed_precision_leads_with_batch_matmul(compare):
    folder = corpus("exported/gan-2021-before-after")
    first = compare(folder / "before-optimize", folder / "after-optimize")[1][0]
    assert (first["opType"], first["change"]) == ("BatchMatMul", "faster")


@pytest.mark.parametrize("by", ["operator-types", "operator-shapes", "communication-types"])
@pytest.mark.parametrize("other", ["cnn-2rank-l0", "cnn-2rank-db-l2", "cnn-2rank-db-l0"])
def test_one_workload_has_the_same_groups_in_every_format(compare, other, by):
    rows = compare(corpus("exported/cnn-2rank-l2"), corpus(f"exported/{other}"), "--by", by)[1]
    assert rows
    assert [row for row in rows if row["baselineCalls"] != row["candidateCalls"]] == []


def test_a_dash_for_the_file_means_standard_output(compare, pair, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert compare(*pair, "-o", "-")[1][0]["difference"] == "10.000"
    assert not (tmp_path / "-").exists()
