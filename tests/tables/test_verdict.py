import numpy as np
import pytest

from ascend_viewer.model.scope import Scope
from ascend_viewer.model.sources import Facts
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.definitions.compare.catalog import table_by
from ascend_viewer.tables.definitions.compare.change import Change
from ascend_viewer.tables.definitions.compare.figures import also_compared
from ascend_viewer.tables.definitions.compare.kernels import row_counters, row_distributions
from ascend_viewer.tables.definitions.compare.wording import statement
from ascend_viewer.tables.query import view_of
from tests.support.build import rank_of, scope_of
from tests.support.compared import FUSED_LAYER, LAYER, run_of
from tests.support.corpus import corpus


def rows(table):
    return list(map(table.data.row, view_of(table).rows))


def real(folder, before, after, **options):
    profiles = (open_profiles([corpus(folder) / name])[0] for name in (before, after))
    return Change(*(Scope(profile, profile.ranks[0]) for profile in profiles), **options)


@pytest.mark.parametrize(("growth", "least", "most"), [(1, 0, 14), (1.03, 190, 200)])
def test_chance_is_rarely_called_a_change_and_a_small_slowdown_is_found(growth, least, most):
    random = np.random.default_rng(15)

    def outcome():
        times_us = (random.normal(mean, mean / 100, 10).round() for mean in (1e4, 1e4 * growth))
        sides = (run_of([[("Add", time_us)] for time_us in side]) for side in times_us)
        return Change(*sides).step.outcome

    called = ("slower", "faster") if growth == 1 else ("slower",)
    assert least <= sum(outcome() in called for _ in range(200)) <= most


def test_idle_time_makes_a_step_slower_though_no_kernel_changed():
    steps = [[("Add", 10), ("Mul", 30)]] * 5
    change = Change(run_of(steps, gap_us=5), run_of(steps, gap_us=55))
    said = statement(change)
    assert (said.title, change.types.percent) == ("3.00× slower", 0)
    assert "Idle, 10.00 µs → 110.0 µs" in said.sentences[-1]
    assert [bar.part for bar in change.by_type if bar.stands_out] == ["idle"]


def test_a_warm_up_and_one_stray_step_do_not_decide():
    before = run_of([[("Add", us)] for us in (900, 100, 101, 99, 100, 102, 100, 98, 100)])
    after = run_of([[("Add", us)] for us in (100, 100, 101, 99, 700, 102, 100, 98, 100)])
    assert statement(Change(before, after)).title == "No clear change"


def test_the_bars_add_up_with_overlap_and_many_types():
    random = np.random.default_rng(1)

    def run(early):
        times = random.uniform(20, 30, (5, 9))
        return run_of([[(f"K{k}", us, early * (k % 2)) for k, us in enumerate(s)] for s in times])

    change = Change(run(0), run(15))
    bars, verdict = change.by_type, change.verdict
    assert [bar.name is None for bar in bars] == [False] * 5 + [True] * 2
    assert sum(bar.before_ns for bar in bars) == pytest.approx(verdict.before_ns)
    assert sum(bar.after_ns for bar in bars) == pytest.approx(verdict.after_ns)


def test_a_fusion_across_the_edge_of_a_layer():
    change = Change(run_of([LAYER * 6] * 3), run_of([FUSED_LAYER * 6] * 3))
    changed = [row for row in rows(table_by(change, "typical-layer")) if row["change"] != "same"]
    assert [(r["change"], r["baselineOps"], r["candidateOps"]) for r in changed] == [
        ("fused", "Add + RmsNorm", "AddRmsNorm")
    ] * 2
    assert [(row["difference"], row["perStep"]) for row in changed] == [(-2000, -12_000)] * 2
    assert change.verdict.outcome == "faster"
    assert {bar.name for bar in change.by_block} >= {"attention", "mlp"}
    assert change.renamed == {}


def test_twice_the_work_is_no_regression():
    kernels = [("Add", 10), ("Mul", 20), ("Cast", 5)]
    faster = [("Add", 10), ("Mul", 2.5), ("Cast", 5)]
    said = statement(Change(run_of([kernels] * 3), run_of([faster * 2] * 3)))
    assert said.title == "Unequal work"
    assert "the kernels that both ran are 2.00× faster" in said.sentences[1]


def test_unequal_launches_are_pointed_out_until_the_iterations_are_stated():
    sides = run_of([[("Add", 3)]] * 60, marked=False), run_of([[("Mine", 3)]] * 20, marked=False)
    assert "-66.7 %" in statement(Change(*sides)).caveats[0]
    stated = statement(Change(*sides, iterations=(20, 20)))
    assert (stated.title, stated.caveats) == ("3.00× faster", [])


def test_a_renamed_kernel_is_paired_by_its_position():
    before = run_of([[("Cast", 2), ("Softmax", 30), ("Mul", 4)]] * 3)
    after = run_of([[("Cast", 2), ("Mine", 10), ("Mul", 4)]] * 3)
    for by, old in (("operator-types", "Softmax"), ("operator-shapes", "softmax_1")):
        first = rows(Change(before, after).operators(by))[0]
        assert (first["pairedWith"], first["speedup"], first["change"]) == (old, 3, "faster")
    assert len(Change(before, after, finds_pairs=False).types) == 4


def test_a_set_up_is_judged_by_its_own_runs():
    def run(first_us):
        lines = ["name input_shapes start_us duration_us", f"c 8 0 {first_us}", "c 8 10 1.98"]
        lines += [f"k 8 {9000 + 100 * i} 10" for i in range(5)]
        return scope_of(rank_of(operators="\n".join(lines)))

    (cast,) = (row for row in rows(Change(run(4.26), run(4.3)).types) if row["opType"] == "c")
    assert (cast["change"], cast["candidateTime"], cast["candidateOutside"]) == (
        "within noise", 0, 6280,
    )  # fmt: skip
    assert cast["noise"] > 1000


def test_without_shapes_runs_of_other_sizes_are_no_noise():
    def run(scale):
        times = [scale * us for us in (10, 10.1, 500, 502)]
        lines = [f"1 mm {1000 * i} {us}" for i, us in enumerate(times)]
        return scope_of(rank_of(operators="\n".join(["step name start_us duration_us", *lines])))

    assert rows(Change(run(1), run(1.2)).types)[0]["change"] == "slower"


def test_only_settings_that_both_state_and_that_differ_are_listed():
    steps = [[("Add", 10)]] * 3
    before = run_of(steps, facts=Facts(chip="910B3", cann_version="8.2", level=1, metrics="Memory"))
    after = run_of(steps, facts=Facts(chip="910B3", cann_version="8.5", level=1))
    assert rows(table_by(Change(before, after), "setup")) == [
        {"setting": "CANN version", "baseline": "8.2", "candidate": "8.5"}
    ]


def test_the_profilers_options_are_compared():
    steps = [[("Add", 10)]] * 3
    sides = (run_of(steps, facts=Facts(host_options=on)) for on in ("", "with_stack record_shapes"))
    assert rows(table_by(Change(*sides), "setup")) == [
        {
            "setting": "Profiler options",
            "baseline": "none",
            "candidate": "with_stack, record_shapes",
        }
    ]


def test_a_row_has_both_distributions_and_its_counters():
    def run(us, ratio):
        lines = [f"k {100 * i} {us} {ratio}" for i in range(4)]
        header = "name start_us duration_us aiv_vec_ratio"
        return scope_of(rank_of(operators="\n".join([header, *lines])))

    table = Change(run(20, 0.2), run(10, 0.5)).types
    assert row_distributions(table, 0).medians_ns == [20_000, 10_000]
    (counter,) = rows(row_counters(table, 0))
    assert (counter["counter"], counter["percent"]) == ("aiv_vec_ratio(%)", pytest.approx(150))


def test_the_attention_mask_reads_as_its_author_measured():
    change = real("exported/950-attention-mask-pair", "kd_float_mask.csv", "kd_bool_mask.csv")
    verdict, (band,) = change.verdict, change.layers[0].bands
    assert (round(verdict.before_ns, -2), round(verdict.after_ns, -2)) == (46_300, 12_300)
    assert (band.change, len(band.before), len(band.after)) == ("fused", 15, 2)


def test_overlapping_streams_count_once():
    change = real("exported/mul-three-ways-l0", "torch_b64", "pypto_b64")
    assert change.verdict.percent == pytest.approx(2260, abs=1)


def test_mixed_precision_is_compared_per_execution():
    said = statement(real("exported/gan-2021-before-after", "before-optimize", "after-optimize"))
    assert said.title == "Unequal work"
    assert "BatchMatMul, 5.78 s → 598.3 µs" in said.sentences[1]
    assert said.sentences[2] == "Its input went from FLOAT to FLOAT16."


def test_two_runs_of_one_script_differ_in_few_kernels():
    change = real("exported", "cnn-2rank-l0", "cnn-2rank-l2")
    assert change.types.data["change"].isin("slower", "faster").sum() <= 6
    lines = {line.title: line[1:3] for line in also_compared(change)}
    assert lines["Profiling level"] == ("0", "2")
    assert {"Peak memory", "Limiting rank"} <= lines.keys()


def test_prefill_and_decode_are_compared_apart():
    change = real("field", "prefill-among-decode", "prefill-among-decode")
    times_ms = {v.kind: round(v.after_ns / 1e6, 2) for v in (change.verdict, *change.other_kinds)}
    assert times_ms == {"decode": 2.25, "prefill": 13.06}
