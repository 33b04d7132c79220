import pytest

from ascend_viewer.tables.definitions.compare import comparison
from ascend_viewer.tables.query import view_of
from tests.support.build import rank_of, scope_of


def run_of(*steps, **narrowing):
    """Each step is a list of (type, µs)."""
    lines, now = ["step name type core input_shapes start_us duration_us"], 0
    for number, kernels in enumerate(steps, 1):
        for kind, duration in kernels:
            lines.append(f"{number} {kind.lower()}_1 {kind} AI_CORE 4,4 {now} {duration}")
            now += duration + 1
    return scope_of(rank_of(operators="\n".join(lines)), **narrowing)


def rows(table):
    return {row[table.columns[0].key]: row for row in map(table.data.row, view_of(table).rows)}


def test_times_are_per_step_and_the_largest_change_leads():
    before = run_of(*[[("Add", 10), ("Add", 10), ("Mul", 100), ("Cast", 5)]] * 4)
    after = run_of(*[[("Add", 30), ("Mul", 40), ("Gelu", 2)]] * 2)
    table = comparison(before, after)
    found = rows(table)
    assert [
        (kind, row["difference"], row["percent"], row["change"]) for kind, row in found.items()
    ] == [
        ("Mul", -60_000, -60, "faster"),
        ("Add", 10_000, 50, "slower"),
        ("Cast", -5000, -100, "gone"),
        ("Gelu", 2000, None, "new"),
    ]
    add = found["Add"]
    assert (add["baselineCalls"], add["candidatePerCall"], add["perCallPercent"]) == (
        2,
        30_000,
        200,
    )
    assert table.percent == pytest.approx(100 * (72 - 125) / 125)


def test_noise_comes_from_the_spread_between_steps():
    before = run_of(*[[("Add", us), ("Mul", 50)] for us in (90, 100, 110)])
    after = run_of(*[[("Add", us), ("Mul", 55)] for us in (95, 105, 115)])
    found = rows(comparison(before, after))
    # Each side's standard deviation is 10 µs, over three steps. Student's t for 4 is 2.776.
    assert found["Add"]["noise"] == pytest.approx(2.776 * (2 * 10_000**2 / 3) ** 0.5)
    assert (found["Add"]["change"], found["Mul"]["change"]) == ("within noise", "slower")


def test_in_one_step_noise_comes_from_like_runs_or_is_unknown():
    before = run_of([("Add", 9), ("Add", 11), ("Mul", 5)])
    after = run_of([("Add", 10), ("Add", 12), ("Mul", 6)])
    found = rows(comparison(before, after))
    # Two runs with a variance of 2 µs² each, on both sides. Student's t for 2 is 4.303.
    assert found["Add"]["noise"] == pytest.approx(4303 * 8**0.5)
    assert found["Mul"]["noise"] is None


def test_level_0_meets_level_1_through_names():
    bare = scope_of(rank_of(operators="name start_us duration_us\nadd_1 0 12\nother 20 1"))
    full = run_of([("Add", 10), ("Mul", 3)])
    by_type = rows(comparison(bare, full))
    assert {kind: row["change"] for kind, row in by_type.items()} == {
        "Add": "faster",
        "Mul": "new",
        "other": "gone",
    }
    add = rows(comparison(full, bare, "operator-shapes"))["add_1"]
    assert (add["inputShape"], add["accCore"], add["difference"]) == ("4,4", "AI_CORE", 2000)


def test_reported_statistics_can_be_a_side():
    reported = rank_of(
        reported_operators="type core count total_us\nAdd AI_CORE 4 80",
        reported_steps="step free_us\n1 0\n2 0",
    )
    add = rows(comparison(scope_of(reported), run_of([("Add", 50)])))["Add"]
    assert (add["baselineTime"], add["baselinePerCall"], add["noise"]) == (40_000, 20_000, None)


def test_a_side_may_be_empty():
    table = comparison(run_of([("Add", 5)], range_ns=(10**6, 10**7)), run_of([("Add", 5)]))
    assert rows(table)["Add"]["change"] == "new"
    assert len(comparison(*[run_of([("Add", 5)])] * 2, "communication-types")) == 0


def test_like_work_is_divided_alike_although_one_side_shows_no_steps():
    before = run_of(*[[("Add", 10), ("Mul", 20)]] * 4)
    kinds = ["Add", "Mul", "Mul", "Add", "Add", "Add", "Mul", "Mul", "Cast"]
    runs = (
        f"k{i} {kind} AI_CORE {30 * i} {20 if kind == 'Mul' else 10}"
        for i, kind in enumerate(kinds)
    )
    after = scope_of(rank_of(operators="\n".join(["name type core start_us duration_us", *runs])))
    differences = {kind: row["difference"] for kind, row in rows(comparison(before, after)).items()}
    assert differences == {"Cast": 2500, "Add": 0, "Mul": 0}
