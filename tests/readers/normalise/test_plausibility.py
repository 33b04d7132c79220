"""Figures that contradict each other or physics get a notice, and nothing is drawn from them."""

import json

import pytest

from ascend_viewer.analysis.kernels.pipes import pipe_ratios
from ascend_viewer.tables.definitions.summary import rank_notices
from tests.support.commands import run
from tests.support.corpus import corpus
from tests.support.exports import codes_of, only_profile, only_rank, rows_of, write

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SOUND = {
    "Name": "mm",
    "Type": "MatMul",
    "Accelerator Core": "AI_CORE",
    "Stream ID": 2,
    "Step Id": 1,
    "Duration(us)": 100,
    "Block Dim": 20,
    "Input Shapes": '"512,512;512,512"',
    "Input Data Types": "FLOAT16;FLOAT16",
    "Input Formats": "ND;ND",
    "Output Shapes": '"512,512"',
    "Output Data Types": "FLOAT16",
    "Output Formats": "ND",
    "aicore_time(us)": 90,
    "aic_mac_time(us)": 81,
    "aic_mac_ratio": 0.9,
    "aic_mte2_ratio": 0.2,
    "aic_scalar_ratio": 0.1,
    "aic_mte1_ratio": 0.1,
    "cube_utilization(%)": 90,
}
STEPS_HEADER = "Step,Computing,Communication(Not Overlapped),Communication,Free,Stage,Bubble\n"


def write_list(folder, *changes):
    """A kernel each millisecond, with these cells changed."""
    rows = [{"Start Time(us)": 1000 * n, **SOUND, **cells} for n, cells in enumerate(changes, 1)]
    lines = [rows[0].keys(), *(map(str, row.values()) for row in rows)]
    return write(folder / "kernel_details.csv", "".join(",".join(line) + "\n" for line in lines))


def notices_in(path):
    rank = only_rank(path)
    rank.read_everything()
    return rank, {n.code: n for n in rank_notices(rank) if n.severity != "info"}


@pytest.mark.parametrize(
    ("cells", "code"),
    [
        ({"aicore_time(us)": 30_000}, "core-times-impossible"),
        ({"aic_mac_time(us)": 250}, "core-times-impossible"),
        ({"aic_mte1_ratio": 1.5}, "ratios-impossible"),
        ({"cube_utilization(%)": 29_467}, "ratios-impossible"),
        ({"aic_mac_ratio": 1e308}, "values-absurd"),
        ({"aic_mac_ratio": -1}, "values-absurd"),
    ],
)
def test_impossible_counters_decide_nothing(tmp_path, capfd, cells, code):
    loading = {"aic_mac_ratio": 0.1, "aic_mte2_ratio": 1, **cells}
    file = write_list(tmp_path, {}, loading, loading, loading)
    rank, notices = notices_in(file)
    assert {key: notice.count for key, notice in notices.items()} == {code: 3}
    ratios = pipe_ratios(rank.operators, (rank.operators["duration_ns"] > 0).nonzero()[0])
    assert (ratios["aic_mac"], ratios["aic_mte2"]) == pytest.approx((0.9, 0.2))
    assert "compute-bound" in run(capfd, "table", file, "roofline").out


def test_what_sound_exports_write_gets_no_notice(tmp_path):
    cells = {"aicore_time(us)": 201, "aic_mac_ratio": 1.02, "cube_utilization(%)": 109}
    assert notices_in(write_list(tmp_path, cells))[1] == {}


@pytest.mark.parametrize(
    ("cells", "key"),
    [
        ({"Duration(us)": "8e15"}, "duration_ns"),
        ({"Duration(us)": "1e308"}, "duration_ns"),
        ({"Duration(us)": -4}, "duration_ns"),
        ({"Block Dim": 10**9}, "blocks"),
        ({"aic_mac_ratio": "1e308"}, "aic_mac_ratio"),
        ({"aic_mac_ratio": "inf"}, "aic_mac_ratio"),
        ({"Input Shapes": f'"{10**18},512;512,512"'}, "input_shapes"),
    ],
)
def test_an_absurd_value_is_unknown_and_the_report_is_sound(tmp_path, capfd, cells, key):
    file = write_list(tmp_path / "in", {}, cells, cells)
    rank, notices = notices_in(file)
    assert rows_of(rank.operators, key)[1:] == [(None,), (None,)]
    assert notices["values-absurd"].count == 2
    assert run(capfd, "report", file, "-o", tmp_path / "out").status == 0
    assert not [f.name for f in (tmp_path / "out").iterdir() if b"922337203" in f.read_bytes()]


def test_kernels_cannot_overlap_on_one_stream(tmp_path):
    rank, notices = notices_in(write_list(tmp_path, *[{"Duration(us)": 100_000}] * 8))
    assert "kernels-overlap" in notices
    assert rows_of(rank.operators, "start_ns") == [(None,)] * 8


def test_kernels_may_overlap_on_several_streams(tmp_path):
    kernels = ({"Duration(us)": 100_000, "Stream ID": stream} for stream in range(8))
    assert notices_in(write_list(tmp_path, *kernels))[1] == {}


def traffic(size_mb):
    return {"Transport Type": "HCCS", "Transit Size(MB)": size_mb, "Transit Time(ms)": 1}


def test_no_link_is_that_fast(tmp_path):
    links = {"0-1": traffic(20), "0-2": traffic(20_000)}
    matrix = {"step1": {"p2p": {}, "collective": {"allreduce-total@7": links}}}
    rank = only_rank(write(tmp_path / "communication_matrix.json", json.dumps(matrix)))
    assert rows_of(rank.table("transfers"), "bytes") == [(20_000_000,), (None,)]
    assert codes_of(rank) == {"bandwidth-impossible": 1}


def test_no_collective_is_that_fast(tmp_path):
    collectives = {
        f"hcom_allReduce__1_{number}_1@7": {
            "Communication Time Info": {"Start Timestamp(us)": number, "Elapse Time(ms)": 2},
            "Communication Bandwidth Info": {"SDMA": traffic(size_mb)},
        }
        for number, size_mb in ((1, 20), (2, 20_000))
    }
    steps = {"step1": {"p2p": {}, "collective": collectives}}
    rank = only_rank(write(tmp_path / "communication.json", json.dumps(steps)))
    assert rows_of(rank.table("collective_times"), "sdma_bytes") == [(20_000_000,), (None,)]
    assert codes_of(rank) == {"bandwidth-impossible": 1}


def test_no_part_of_a_step_is_longer_than_the_whole(tmp_path):
    rows = "1,60,30,35,10,100,0\n2,6000,30,35,10,100,0\n3,60,30,3,10,100,0\n"
    rank = only_rank(write(tmp_path / "a.csv", STEPS_HEADER + rows))
    assert rows_of(rank.table("reported_steps"), "computing_ns") == [(60_000,), (None,), (None,)]
    assert codes_of(rank) == {"step-parts-impossible": 2}


@pytest.mark.parametrize(
    ("count", "total_us", "codes"),
    [
        (4, 400, []),
        (40, 4000, ["list-shorter-than-statistics"]),
        (2, 200, ["list-longer-than-statistics"]),
        (4, 400_000, ["list-times-differ"]),
    ],
)
def test_statistics_that_disagree_with_the_list(tmp_path, capfd, count, total_us, codes):
    folder = write_list(tmp_path / "a_ascend_pt", {}, {}, {}, {}).parent
    text = f"OP Type,Core Type,Count,Total Time(us)\nMatMul,AI_CORE,{count},{total_us}\n"
    write(folder / "op_statistic.csv", text)
    assert list(notices_in(folder)[1]) == codes
    assert run(capfd, "table", folder, "operator-types").column("totalTime") == ["400.000"]


@pytest.mark.parametrize(("computing_us", "codes"), [(200, []), (9000, ["step-times-differ"])])
def test_step_times_that_disagree_with_the_list(tmp_path, computing_us, codes):
    folder = write_list(tmp_path / "a_ascend_pt", {}, {}).parent
    write(folder / "step_trace_time.csv", f"{STEPS_HEADER}1,{computing_us},0,0,900,9900,0\n")
    assert list(notices_in(folder)[1]) == codes


def test_the_real_vllm_list():
    _rank, notices = notices_in(corpus("exported/vllm-moe-decode-graph"))
    assert notices["core-times-impossible"].count == 6
    assert "99 of the 77,889" in notices["list-shorter-than-statistics"].message


@pytest.mark.parametrize("name", ["cnn-2rank-db-l0", "cnn-2rank-l2", "llm-infer-longcat"])
def test_sound_real_profiles_get_no_warning(name):
    for rank in only_profile(corpus(f"exported/{name}")).ranks:
        rank.read_everything()
        assert [n.code for n in rank_notices(rank) if n.severity != "info"] == []
