import pytest

from ascend_viewer.demo.graph import write_graph
from ascend_viewer.model.schema import SUMMARY_COLUMNS
from ascend_viewer.readers import reader
from ascend_viewer.store.profiles import open_profiles
from tests.support.commands import run, write_kernels
from tests.support.corpus import SAMPLE_S, corpus


@pytest.fixture
def table(capfd, tmp_path):
    folder = write_kernels(tmp_path / "run")
    return lambda *arguments: run(capfd, "table", folder, *arguments)


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("operator-types", "opType,accCore,count,totalTime,avgTime,maxTime,minTime"),
        ("operator-shapes", "opName,inputShape,accCore,count,totalTime,avgTime,maxTime,minTime"),
        (
            "operators",
            "name,type,accCore,startTime,duration,waitTime,blockNum,inputShape,inputType,"
            "inputFormat,outputShape,outputType,outputFormat",
        ),
        ("communication-types", "opType,count,totalTime,avgTime,maxTime,minTime"),
        ("communication", "name,type,accCore,startTime,duration,waitTime"),
        ("steps", "step,computing,communication,notOverlapped,overlapped,free,total"),
        ("findings", "rule,state,saving,share,title,advice"),
        ("gather", "opName,opType,inputShape,count,axis,fused,need,size"),
        ("ranks", "rank,device,computing,notOverlapped,free,total"),
        ("framework-operators", "name,count,hostTime,deviceTime"),
    ],
)
def test_leading_columns_are_the_documented_ones(table, name, header):
    outcome = table(name)
    assert outcome.status == 0
    assert f"{outcome.out.splitlines()[0]},".startswith(f"{header},")


def test_statistics_come_largest_first(table):
    lines = table("operator-types").out.splitlines()[1:]
    released, exposed = zip(*(line.rsplit(",", 1) for line in lines), strict=True)
    assert exposed == ("240.000", "50.000", "5.000")
    assert list(released) == [
        "MatMul,AI_CORE,3,240.000,80.000,100.500,40.000,80.000,99.500,100.400,28.287,80.000",
        "AddNorm,AI_VECTOR_CORE,1,50.000,50.000,50.000,50.000,16.667,50.000,50.000,0.000,96.667",
        "Add,AI_VECTOR_CORE,1,10.000,10.000,10.000,10.000,3.333,10.000,10.000,0.000,100.000",
    ]


def test_details_keep_nanoseconds_and_plain_shapes(table):
    outcome = table("operators")
    assert outcome.column("startTime") == [
        "0.000000",
        "0.110000",
        "0.200000",
        "0.300000",
        "0.350001",
    ]
    assert outcome.column("inputShape")[0] == "4,8;8,2"
    assert outcome.column("name")[-1] == "'=归一化"


def test_filters_come_before_top(table):
    outcome = table(
        "operator-types", "--filter", "optype=ADD", "--top", "1", "--columns", "opType,count"
    )
    assert outcome.out == "opType,count\nAddNorm,1\n"


def test_sorting_and_number_filters(table):
    outcome = table(
        "operators", "--filter", "duration>10", "--filter", "duration<100", "--sort", "duration"
    )
    assert outcome.column("duration") == ["40.000", "50.000", "99.500"]
    assert table("operators", "--sort", "duration", "--desc").column("duration")[0] == "100.500"


def test_step_and_range_scope_a_table(table):
    assert table("operator-types", "--step", "1").column("totalTime") == ["100.500", "10.000"]
    assert table("operators", "--range", "0.11:0.3").column("name") == ["add", "mm"]


def test_steps_are_interval_unions(table):
    first, second = table("steps").out.splitlines()[1:]
    assert first.startswith("1,110.500,25.000,20.000,5.000,69.500,200.000,")
    assert second.startswith("2,189.500,0.000,0.000,0.000,10.501,200.001,")


def test_a_file_has_a_byte_order_mark_and_standard_output_none(table, tmp_path):
    printed = table("operators").out
    assert table("operators", "-o", tmp_path / "new" / "out.csv").out == ""
    assert (tmp_path / "new" / "out.csv").read_bytes() == b"\xef\xbb\xbf" + printed.encode()


def test_without_a_name_the_tables_with_data_are_listed(table):
    names = table().out.split()
    assert {"operators", "communication", "steps"} <= set(names)
    assert "fusions" not in names


@pytest.mark.parametrize(
    ("arguments", "listed"),
    [
        (["nonsense"], "operator-types"),
        (["operators", "--sort", "speed"], "waitTime"),
        (["operators", "--columns", "name,speed"], "waitTime"),
        (["operators", "--filter", "name>3"], "duration"),
        (["operators", "--filter", "duration>fast"], "5..9"),
        (["operators", "--filter", "mm"], "KEY=TEXT"),
        (["operators", "--step", "7"], "1, 2"),
        (["operators", "--rank", "3"], "ranks are: 0"),
        (["operators", "--run", "1"], "0 (run)"),
        (["operators", "--range", "5:1"], "START:END"),
        (["operators", "--top", "-1"], "whole number"),
        (["operators", "--chip", "H100"], "910B3"),
    ],
)
def test_wrong_usage_lists_what_is_valid(table, arguments, listed):
    outcome = table(*arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert listed in outcome.err


def test_an_unwritable_output_is_one_message(table, tmp_path):
    (tmp_path / "file").touch()
    outcome = table("operators", "-o", tmp_path / "file" / "out.csv")
    assert outcome.status == 1
    assert "out.csv could not be written" in outcome.err


def test_a_real_training_step_equals_mindstudio_insight(capfd):
    rows = run(capfd, "table", corpus(SAMPLE_S), "operator-types").rows
    expected = [
        ("FlashAttentionScoreGrad", "MIX_AIC", 28, 63128.66, 2254.60, 2286.72, 2219.14),
        ("MatMulV3", "AI_CORE", 280, 48000.78, 171.43, 292.52, 76.66),
        ("FlashAttentionScore", "MIX_AIC", 28, 24718.66, 882.81, 893.44, 872.44),
        ("Add", "AI_VECTOR_CORE", 457, 14646.74, 32.05, 2543.86, 1.08),
    ]
    for row, (*keys, count, total, mean, longest, shortest) in zip(rows, expected, strict=False):
        cells = list(row.values())
        assert cells[:2] == keys
        figures = [count, total, mean, longest, shortest]
        assert [float(cell) for cell in cells[2:7]] == pytest.approx(figures, abs=0.01)
    assert len(rows) == 35
    assert len(run(capfd, "table", corpus(SAMPLE_S), "operator-shapes").rows) == 111


def test_graph_dumps_alone_fill_the_gather_table(capfd, tmp_path):
    write_graph(tmp_path)
    assert run(capfd, "table", tmp_path, "gather").rows
    assert "gather" in run(capfd, "table", tmp_path).out.split()
    assert run(capfd, "table", tmp_path, "operators")[0] == 0


@pytest.mark.parametrize("kind", ["raw", "csv"])
def test_statistics_of_a_big_source_skip_the_details_and_agree(
    capfd, tmp_path, demo, monkeypatch, kind
):
    path = demo if kind == "raw" else write_kernels(tmp_path / "run")
    names = ["operator-types", "communication-types", "operators", "operator-shapes", "steps"]
    whole = [run(capfd, "table", path, name) for name in names]
    monkeypatch.setenv("ASCEND_VIEWER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(reader, "LARGE_SOURCE_BYTES", 0)
    operators = open_profiles([path], operator_columns=SUMMARY_COLUMNS)[0].ranks[0].operators
    assert len(operators) and not operators["input_shapes"].known.any()
    assert [run(capfd, "table", path, name) for name in names] == whole
