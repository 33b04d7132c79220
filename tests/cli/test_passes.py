import json
from collections import Counter

import ascend_viewer
from tests.support.commands import run
from tests.support.corpus import corpus
from tests.support.graphs import pypto_function, write_pypto
from tests.support.passes import write_passes


def test_passes_and_diff(capfd, tmp_path):
    _idle, (before, after), _pad = write_passes(tmp_path)
    listed = run(capfd, "table", tmp_path, "passes").out.splitlines()
    assert listed[0].startswith("pass,function,before,after,added,removed,changed")
    assert listed[2].startswith("Merge,main,3,2,0,1,1")
    printed = run(capfd, "graph", before, "--diff", after)
    assert printed.out.splitlines() == [
        "change,id,type,name,detail",
        "removed,2,ADD,,",
        "changed,3,ADD,,input 0 source: ADD 2 → ADD 1",
    ]
    assert "3 operations become 2: 1 removed (ADD), 1 changed (ADD)." in printed.err
    assert ascend_viewer.graph(before, diff=after)["id"].tolist() == [2, 3]
    assert run(capfd, "graph", before, "--diff", after, "--targets", "1").status == 2


def test_compare_takes_two_dumps_but_cannot_gate_them(capfd, tmp_path):
    _idle, (before, after), _pad = write_passes(tmp_path)
    assert run(capfd, "compare", before, after).column("change") == ["removed", "changed"]
    assert ascend_viewer.compare(before, after)["id"].tolist() == [2, 3]
    assert run(capfd, "compare", before, after, "--fail-above", "5").status == 1


def test_other_functions_that_differ_are_named(capfd, tmp_path):
    same = pypto_function("1: x>a")
    before = write_pypto(tmp_path / "a.json", same, pypto_function("1: x>a; 2: a>b", "inner"))
    after = write_pypto(tmp_path / "b.json", same, pypto_function("1: x>a", "inner"))
    printed = run(capfd, "graph", before, "--diff", after)
    assert printed.column("id") == [] and "--function: inner" in printed.err
    assert run(capfd, "graph", before, "--diff", after, "--function", "inner").column("id") == ["2"]


def test_merge_view_assemble_takes_90_operations_to_74(capfd):
    folder = corpus("graphs/pypto-glm-attention")
    after, before = sorted(folder.glob("Pass_05*/*.json"))
    olds, news = (
        {str(op["opmagic"]) for op in json.loads(file.read_text())["functions"][0]["operations"]}
        for file in (before, after)
    )
    printed = run(capfd, "graph", before, "--diff", after)
    rows = list(zip(*map(printed.column, ("change", "type", "id")), strict=True))
    assert Counter(row[:2] for row in rows) == {
        ("removed", "VIEW"): 26,
        ("removed", "ASSEMBLE"): 10,
        ("added", "VIEW"): 20,
    }
    assert {row[2] for row in rows} == olds ^ news
    assert ",90,74,20,36,0," in run(capfd, "table", folder, "passes").out
