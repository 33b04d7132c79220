import json

from ascend_viewer.model.graph import NodeAddress
from ascend_viewer.readers.graphs import read_dump
from ascend_viewer.store.passes import read_history
from ascend_viewer.tables.definitions.graphs.passes import passes_table
from tests.support.corpus import corpus
from tests.support.graphs import ge_graph, ge_op, pypto_function
from tests.support.passes import write_pass, write_passes

COUNTS = "pass before after added removed changed effect"


def history_in(folder, pattern="*.json"):
    return read_history(sorted(folder.rglob(pattern)))


def rows(history, keys=COUNTS):
    table = passes_table(history)
    return [tuple(table.data.row(at)[key] for key in keys.split()) for at in range(len(table))]


def trail(history, file, graph, position):
    events = history.follow(NodeAddress(file, graph, position))
    return [(event.step.title, event.change.kind, event.changes_layout) for event in events]


def test_each_pass_has_its_counts(tmp_path):
    write_passes(tmp_path)
    assert rows(history_in(tmp_path)) == [
        ("Idle", 3, 3, 0, 0, 0, "none"),
        ("Merge", 3, 2, 0, 1, 1, "changed"),
        ("Pad", 2, 2, 0, 0, 1, "changed"),
    ]


def test_a_node_is_followed_both_ways(tmp_path):
    (start, _), _, (_, end) = write_passes(tmp_path)
    history = history_in(tmp_path)
    expected = [("Merge", "changed", False), ("Pad", "changed", True)]
    assert trail(history, start, "main", 2) == trail(history, end, "main", 1) == expected
    assert trail(history, start, "main", 1) == [("Merge", "removed", False)]
    assert trail(history, start, "main", 0) == []
    assert history.follow(NodeAddress(tmp_path / "other.json", "main", 0)) is None


def test_a_change_in_a_pass_that_was_not_dumped_is_not_blamed_on_another(tmp_path):
    (start, _), merge, _pad = write_passes(tmp_path)
    for file in merge:
        file.unlink()
    history = history_in(tmp_path)
    assert rows(history, "pass removed") == [("Idle", 0), ("Pad", 0)]
    assert trail(history, start, "main", 1) == [("before Pad", "removed", False)]


def test_a_missing_dump_is_taken_from_the_adjoining_pass_or_left_unknown(tmp_path):
    (first, _), (merge_before, _), (_, pad_after) = write_passes(tmp_path)
    first.unlink()
    merge_before.unlink()
    pad_after.write_text('{"functions": [')
    history = history_in(tmp_path)
    assert rows(history) == [
        ("Idle", None, 3, None, None, None, None),
        ("Merge", 3, 2, 0, 1, 1, "changed"),
        ("Pad", 2, None, None, None, None, None),
    ]
    assert [notice.code for notice in history.notices] == ["source-unreadable"]


def test_a_new_order_or_an_uncompared_field_is_told_apart_from_nothing(tmp_path):
    first, turned = pypto_function("1: x>a; 2: y>b"), pypto_function("1: x>a; 2: y>b")
    turned["operations"].reverse()
    write_pass(tmp_path, 0, "Sort", first, turned)
    write_pass(tmp_path, 1, "Note", turned, turned | {"_opseed": 7})
    assert rows(history_in(tmp_path), "effect") == [("reordered",), ("other fields",)]


def test_ge_graphs_are_compared_with_their_own_last_dump(tmp_path):
    nodes = [ge_op(name, "Data") for name in "abcd"]
    for name, text in {
        "ge_proto_00001_PreRunBegin": ge_graph("net", *nodes),
        "ge_proto_00002_graph_0_Partition": ge_graph("part", ge_op("z", "Data")),
        "ge_proto_00003_graph_0_After_Prune": ge_graph("net", *nodes[:3]),
        "ge_proto_00010_Build": ge_graph("renamed", *nodes[:3]),
        "ge_onnx_00001_PreRunBegin": "",
    }.items():
        (tmp_path / f"{name}.txt").write_text(text)
    assert rows(history_in(tmp_path, "*.txt"), "pass function before after removed") == [
        ("Partition", "part", None, 1, None),
        ("After_Prune", "net", 4, 3, 1),
        ("Build", "renamed", 3, 3, 0),
    ]


def test_a_real_output_folder():
    folder = corpus("graphs/pypto-gather-run")
    history = history_in(folder, "[BA][ef]*.json")
    for step in history.passes:
        if step.before:
            old, new = (
                json.loads(side.file.read_text())["functions"] for side in (step.before, step.after)
            )
            assert (step.effect == "none") == (old == new), step.name
    # Its number is 0, but its Before dump equals the After dump of the last numbered pass.
    assert history.passes[-1].name == "DynAttrToStatic"
    assert not any(step.diff.changes for step in history.steps if not step.is_pass)

    (leaf,) = folder.glob("Pass_36*/After*LEAF*")
    graph = read_dump(leaf).main_graph
    position = next(at for at, node in enumerate(graph.nodes) if node.type == "GATHER_ELEMENT")
    events = trail(history, leaf, graph.name, position)
    assert events[0] == ("ExpandFunction", "added", False)
    assert next(name for name, _kind, is_of_layout in events if is_of_layout) == "InferDynShape"
