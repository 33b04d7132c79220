import pytest

from ascend_viewer.analysis.kernels.chips import chip_named, chip_names, chip_of
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.sources import Facts
from ascend_viewer.tables.definitions.summary import summarise
from tests.support.build import rank_of, scope_of
from tests.support.findings import B4


@pytest.mark.parametrize(
    ("typed", "name", "ub_kib"),
    [
        ("ascend910b3", "910B3", 192),
        (" Ascend 910B ", "910B", 192),
        ("a3", "910_93", 192),
        ("Ascend910_9391", "910_9391", 192),
        ("950pr", "950", 248),
        ("310p", "310P", 256),
        ("910b4-1", "910B4-1", 192),
    ],
)
def test_names_as_users_type_them(typed, name, ub_kib):
    chip = chip_named(typed)
    assert (chip.name, chip.ub_bytes) == (name, ub_kib * 1024)


def test_an_unknown_name_lists_the_valid_ones():
    with pytest.raises(UsageError, match="910B1, 910B2"):
        chip_named("H100")
    assert all(chip_named(name).name == name for name in chip_names())


@pytest.mark.parametrize(("name", "tflops"), [("910B1", 363.7), ("910B4", 270.3), ("310P3", 69.5)])
def test_peaks(name, tflops):
    assert chip_named(name).peak_tflops == pytest.approx(tflops, abs=0.05)


def test_the_capture_gives_cores_and_clock_but_never_the_bandwidth():
    chip = chip_of(scope_of(rank_of(B4)))
    assert (chip.name, chip.is_assumed, chip.assumed) == ("910B4", False, {"memory_gbps"})


def test_cores_and_clock_that_no_variant_has_leave_the_bandwidth_unknown():
    chip = chip_of(scope_of(rank_of(Facts(chip="910B", cube_cores=25, core_mhz=1000))))
    assert (chip.name, chip.peak_tflops, chip.memory_gbps) == ("910B", 204.8, None)


@pytest.mark.parametrize(("blocks", "time_us", "name"), [(48, 100, "910B2"), (48, 200, "910B3")])
def test_counters_imply_the_variant_even_through_waves_of_blocks(blocks, time_us, name):
    operators = f"""name core blocks start_us duration_us aiv_total_cycles aiv_time(us)
        k AI_VECTOR_CORE {blocks} 0 210 {48 * 1800 * 100} {time_us}"""
    chip = chip_of(scope_of(rank_of(operators=operators)))
    assert (chip.name, chip.is_assumed, "peak_tflops" in chip.assumed) == (name, True, True)


def test_with_nothing_to_go_on_only_the_family_is_assumed():
    chip = chip_of(scope_of(rank_of()))
    assert (chip.name, chip.is_assumed, chip.peak_tflops) == ("910B", True, None)


def test_the_users_chip_and_figures_win():
    assert chip_of(scope_of(rank_of(B4), chip="910B1")).cube_cores == 24
    assert chip_of(scope_of(rank_of(B4), chip="310P")).cube_cores == 8
    chip = chip_of(scope_of(rank_of(B4), chip_overrides={"core_mhz": 1000, "memory_gbps": 1200}))
    assert (chip.peak_tflops, chip.memory_gbps, chip.assumed) == (163.84, 1200, frozenset())


@pytest.mark.parametrize(
    ("name", "cores", "mhz", "gbps"),
    [
        ("310P1", 10, 1060, 204),
        ("310P5", 8, 800, 204),
        ("310B4", 1, 500, 25.6),
        ("910ProA", 32, 1100, None),
        ("910ProB", 30, 1150, None),
        ("910PremiumA", 32, 1220, None),
        ("910_9363", 20, 1500, 1800),
        ("Ascend950PR_957b", 28, 1650, 1390),
        ("950DT_9582", 32, 1650, 4130),
        ("350_354f", 14, 1650, None),
    ],
)
def test_the_catalog_follows_the_platform_files(name, cores, mhz, gbps):
    chip = chip_named(name)
    assert (chip.cube_cores, chip.core_mhz, chip.memory_gbps) == (cores, mhz, gbps)


def test_the_vector_and_l2_roofs():
    chip = chip_named("910B2")
    assert (chip.vector_tflops, chip.l2_gbps) == (pytest.approx(48 * 1.8e9 * 128 / 1e12), 7780)
    assert chip_named("910A").vector_tflops == pytest.approx(32 * 1e9 * 128 / 1e12)


@pytest.mark.parametrize(
    ("family", "cores", "mhz", "name", "gbps"),
    [
        ("910B", 20, 1500, "910_93", 1800),  # only an A3 has these, and there are two
        ("950", 28, 1650, "950", 1600),  # a 950PR or a 950DT
        ("950", 14, 1650, "350_354f", None),
        ("310B", 1, 1250, "310B", 51.2),
        ("310B", 1, 500, "310B4", 25.6),
    ],
)
def test_the_name_claims_no_more_than_the_capture_shows(family, cores, mhz, name, gbps):
    chip = chip_of(scope_of(rank_of(Facts(chip=family, cube_cores=cores, core_mhz=mhz))))
    assert (chip.name, chip.core_mhz, chip.memory_gbps) == (name, mhz, gbps)


def implied(header, *rows, **narrowing):
    lines = (f"k{place} {100 * place} 100 {row}" for place, row in enumerate(rows))
    operators = "\n".join([f"name start_us duration_us type core blocks {header}", *lines])
    chip = chip_of(scope_of(rank_of(operators=operators), **narrowing))
    return chip.name, chip.cube_cores, chip.core_mhz


def test_headers_and_cycles_tell_the_small_chips():
    cycles = "total_cycles aicore_time(us)"
    on_310b = implied(f"{cycles} vec_exe_ratio", f"Add AI_VECTOR_CORE 1 {1250 * 90} 90 0.5")
    assert on_310b == ("310B", 1, 1250)
    assert implied(cycles, f"Add AI_CORE 8 {8 * 1150 * 90} 90") == ("310P", 8, 1150)
    assert implied(cycles, f"Add AI_CORE 32 {32 * 1000 * 90} 90") == ("910A", 32, 1000)


def test_a_950_is_told_by_its_cube_utilization_its_types_or_its_blocks():
    busy = f"MatMul AI_CORE 1024 {28 * 1650 * 95} 99.7 95"
    assert implied("aic_total_cycles aicore_time(us) cube_utilization(%)", busy) == (
        "950",
        28,
        1650,
    )
    assert implied("input_types", "QuantMatmul AI_CORE 32 DT_FLOAT8_E4M3FN") == ("950", 32, 1650)
    assert implied("", *["Add AI_VECTOR_CORE 56"] * 3) == ("950", 28, 1650)


def test_a_few_odd_block_counts_do_not_make_another_chip():
    assert implied("", "Add AI_VECTOR_CORE 64", "Mul AI_VECTOR_CORE 64")[0] == "910B"
    assert implied("", *["Add AI_VECTOR_CORE 64"] * 3, *["Mul AI_VECTOR_CORE 48"] * 2)[0] == "910B"
    assert implied("", *["MatMul AI_CORE 16"] * 5, *["Add AI_VECTOR_CORE 32"] * 5)[0] == "910B"


def test_block_counts_choose_among_the_variants_that_fit_the_counters():
    row = f"Add AI_VECTOR_CORE 40 {40 * 1800 * 90} 90"
    assert implied("aiv_total_cycles aiv_time(us)", row) == ("910B3", 20, 1800)
    assert implied("aiv_total_cycles aiv_time(us)", row, chip="A3") == ("910_9372", 20, 1800)


@pytest.mark.parametrize(
    ("stated", "cores", "mhz", "shown"),
    [("910B", 20, 1500, "910_93"), ("910B", 24, 1800, "910B"), ("950", 14, 1650, "350_354f")],
)
def test_the_summary_names_the_family_that_the_cores_and_clock_prove(stated, cores, mhz, shown):
    facts = Facts(chip=stated, cube_cores=cores, vector_cores=2 * cores, core_mhz=mhz)
    assert summarise(scope_of(rank_of(facts, operators="name\n k"))).chip == shown
