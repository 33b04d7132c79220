import csv

import pytest

from ascend_viewer.cli import main
from ascend_viewer.tables.definitions.compare.catalog import NAMES
from tests.support.commands import KERNELS, write_kernels
from tests.support.compared import FUSED_LAYER, LAYER, write_run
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


def test_the_step_has_a_gate_of_its_own(compare, tmp_path):
    steps = [[("Add", 10), ("Mul", 30)]] * 5
    sides = write_run(tmp_path / "a", steps, gap_us=5), write_run(tmp_path / "b", steps, gap_us=10)
    assert compare(*sides, "--fail-above", 5)[0] == 0
    assert compare(*sides, "--fail-step-above", 20)[0] == 0
    status, _rows, errors = compare(*sides, "--fail-step-above", 19)
    assert status == 3
    assert "Steady step, end to end: 50.00 µs → 60.00 µs (+20.0 %)" in errors
    assert "Sum of the listed operators' times per step: 40.00 µs" in errors


def test_an_overlap_that_shortens_the_step_passes_its_gate(compare, tmp_path):
    before = write_run(tmp_path / "a", [[("Add", 50), ("Mul", 50)]] * 5)
    after = write_run(tmp_path / "b", [[("Add", 55), ("Mul", 55, 40)]] * 5)
    assert compare(before, after, "--fail-step-above", 0)[0] == 0
    assert compare(before, after, "--fail-above", 5)[0] == 3


def test_a_side_without_times_ends_with_status_1(compare, tmp_path):
    sides = write_matmuls(tmp_path / "a", 100, 100), write_matmuls(tmp_path / "b", "N/A", "N/A")
    assert compare(*sides)[0] == compare(*sides, "--fail-step-above", 5)[0] == 1


def test_chosen_and_paired_rows_are_gated(compare, tmp_path):
    before = write_run(tmp_path / "a", [[("Flush", 600), ("Soft", 20)]] * 5)
    after = write_run(tmp_path / "b", [[("Flush", 600), ("Mine", 30)]] * 5)
    gate = before, after, "--fail-above", 5
    status, rows, errors = compare(*gate)
    assert (status, len(rows)) == (0, 3)
    assert "Soft=Mine" in errors
    for pair, name in (("Soft=Mine", "Soft"), ("soft_1=mine_1", "Mine"), ("auto", "Mine")):
        status, (row,), _errors = compare(*gate, "--pair", pair, "--filter", f"opType={name}")
        assert (status, row["percent"], row["pairedWith"]) == (3, "50.000", "Soft")
    assert compare(*gate, "--filter", "opType!=Flush")[0] == 3
    assert compare(*gate, "--filter", "opType=Soft")[0] == 1
    assert compare(*gate, "--filter", "opType=typo")[0] == 1
    assert compare(*gate, "--pair", "typo=Mine")[0] == 2


def test_several_candidates_stand_side_by_side(compare, tmp_path):
    runs = [write_run(tmp_path / f"v{us}", [[("K", us)]] * 9, marked=False) for us in (20, 10, 40)]
    status, rows, _errors = compare(*runs, "--fail-above", 5)
    assert [(row["run"], row["p50"], row["speedup"], row["change"]) for row in rows] == [
        ("v20", "20.000", "1.000", "baseline"),
        ("v10", "10.000", "2.000", "faster"),
        ("v40", "40.000", "0.500", "slower"),
    ]
    assert status == 3


@pytest.mark.parametrize("by", NAMES[:-1])
def test_every_table_can_be_written(compare, demo, by):
    assert compare(demo, demo, "--rank", 1, "--baseline-rank", 0, "--by", by)[0] == 0


def test_a_comparison_is_reported_on_one_page_or_as_markdown(tmp_path, capfd):
    before = write_run(tmp_path / "a", [LAYER * 6 + [("<b>|x", 9)]] * 3)
    after = write_run(tmp_path / "b", [FUSED_LAYER * 6 + [("<b>|x", 90)]] * 3)
    arguments = [str(before), str(after), "-o", str(tmp_path / "out")]
    assert main(["report", *arguments]) == main(["report", *arguments, "--format", "markdown"]) == 0
    page, text = (file.read_text("utf-8") for file in sorted((tmp_path / "out").iterdir()))
    assert "fused 2 → 1" in page
    assert "&lt;b&gt;|x" in page
    assert "<b>|x" not in page + text
    # 891 µs and 61 gaps against 948 µs and 49 gaps, of 1 µs each.
    assert text.startswith("**1.05× slower** (a → b)")
    assert "| Add + RmsNorm | AddRmsNorm |" in text
    main(["compare", *arguments[:2], "--format", "markdown"])
    assert capfd.readouterr().out.startswith("**1.05× slower**")


def test_the_cases_from_the_field(compare):
    graph, eager = (corpus(f"field/eager-against-graph/{name}") for name in ("graph", "eager"))
    status, _rows, errors = compare(graph, eager, "--fail-step-above", 5)
    assert (status, "Largest change: Idle" in errors) == (3, True)
    sides = [corpus(f"field/cache-flush-benchmark/{name}") for name in ("before", "after")]
    assert compare(*sides, "--fail-above", 5)[0] == 0
    assert compare(*sides, "--fail-above", 5, "--filter", "opType=softmax")[0] == 3
