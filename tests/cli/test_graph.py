import csv
import io

import pytest

from ascend_viewer.cli import main
from ascend_viewer.demo.graph import write_graph
from ascend_viewer.store.graphs import summarise_graphs
from tests.support.graphs import ge_lookup, pypto_function, write_pypto


@pytest.fixture
def graph(capsys):
    def graph(*arguments, status=0):
        assert main(["graph", *map(str, arguments)]) == status
        output, errors = capsys.readouterr()
        return list(csv.reader(io.StringIO(output))), errors

    return graph


def test_a_folder_shows_the_dump_before_inference_with_values_filled_in(graph, tmp_path):
    write_graph(tmp_path)
    rows, errors = graph(tmp_path, "--set", "ids.shape[0]=50", "--set", "i = 1")
    assert rows[0][6:] == ["originFormat", "storageShape", "storageFormat"]
    assert [row[:6] for row in rows[:5]] == [
        ["order", "id", "type", "name", "outputShape", "shapeSource"],
        ["1", "10000", "COPY_IN", "", "16", "recorded"],
        ["2", "10008", "COPY_IN", "", "2", "recorded"],
        ["3", "10001", "GATHER", "", "16,64", "computed"],
        ["4", "10009", "GATHER", "", "2,64", "computed"],
    ]
    assert "Before_026" in errors


def test_symbols_stay_until_set_and_may_be_spelt_as_in_the_dump(graph, tmp_path):
    write_graph(tmp_path)
    rows, _ = graph(tmp_path, "--set", "RUNTIME_GetInputShapeDim(ARG_ids,0)=50")
    assert rows[1][4] == "view(min(50 - 32*i, 32), 0, 16)"
    assert "i, ids.shape[0]" in graph(tmp_path, "--set", "n=1", status=2)[1]


def test_blocked_operations_come_last_without_a_number(graph, tmp_path):
    file = write_pypto(tmp_path / "g.json", pypto_function("2: a, c > b; 3: b > c; 1: x > a"))
    rows, errors = graph(file)
    assert [row[:2] for row in rows[1:]] == [["1", "1"], ["", "2"], ["", "3"]]
    assert "2 → 3 → 2" in errors
    assert [row[1] for row in graph(file, "--file-order")[0][1:]] == ["2", "3", "1"]
    assert [row[1] for row in graph(file, "--targets", "3,9,1")[0][1:]] == ["3", "1"]
    assert graph(file, "--targets", "9")[0] == rows[:1]


def test_the_default_function_is_the_first_with_operations(graph, tmp_path):
    functions = {"empty": "", "first": "1: a > b", "second": "2: a > b"}
    file = write_pypto(tmp_path / "g.json", *map(pypto_function, functions.values(), functions))
    assert graph(file)[0][1][1] == "1"
    assert graph(file, "--function", "SECOND")[0][1][1] == "2"
    assert "empty, first, second" in graph(file, "--function", "third", status=2)[1]


def test_ge_ids_are_positions(graph, tmp_path):
    (tmp_path / "dump.txt").write_text(ge_lookup())
    rows, _ = graph(tmp_path / "dump.txt", "--set", "net/pick.shape[1]=4")
    assert [row[1] for row in rows[1:]] == ["1", "2", "3", "0", "4"]
    assert rows[4] == ["4", "0", "GatherV2", "net/pick", "6,4", "recorded", "", "6,-1", "ND"]


def test_targets_are_ids_or_names(graph, tmp_path):
    (tmp_path / "dump.txt").write_text(ge_lookup())
    rows, errors = graph(tmp_path / "dump.txt", "--targets", "net/pick,IDS,0,nowhere")
    assert [row[3] for row in rows[1:]] == ["ids", "net/pick"]
    assert "dropped: nowhere" in errors and "repeated target was dropped: 0" in errors


@pytest.mark.parametrize("name", ["missing.json", "cut.json", "."])
def test_nothing_readable_is_one_message_naming_the_path(graph, tmp_path, name):
    if name == "cut.json":
        (tmp_path / name).write_text('{"entryhash": 1, "functions": [')
    rows, errors = graph(tmp_path / name, status=1)
    assert not rows and errors.count("\n") == 1 and str(tmp_path / name) in errors


def test_the_summary_names_each_graph_once_and_reports_what_is_unreadable(tmp_path):
    write_graph(tmp_path)
    (tmp_path / "cut.json").write_text("{")
    notices = []
    assert summarise_graphs(tmp_path.rglob("*.json"), notices) == [("TENSOR_demo_lookup_8", 16)]
    assert [notice.code for notice in notices] == ["source-unreadable"]
