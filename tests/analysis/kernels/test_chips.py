import pytest

from ascend_viewer.analysis.kernels.chips import chip_named, chip_names, chip_of
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.sources import Facts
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
