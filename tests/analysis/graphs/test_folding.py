import numpy as np

from ascend_viewer.analysis.graphs.boxes import HIDDEN, Folding, boxes_of
from ascend_viewer.analysis.graphs.families import Family, family_of
from ascend_viewer.analysis.graphs.layout import lay_out
from ascend_viewer.analysis.graphs.links import all_links
from ascend_viewer.analysis.graphs.order import OrderOptions, infer_order
from ascend_viewer.analysis.graphs.stepping import steps_of
from ascend_viewer.model.graph import Node
from ascend_viewer.tables.colour_keys import COMMUNICATION, FAMILY_COLOURS, family_key
from tests.support.graphs import ge_graph_of, ge_op, pypto_graph


def network(folder):
    return ge_graph_of(
        folder,
        ge_op("x", "Data"),
        ge_op("w", "Const"),
        ge_op("cast", "Cast", ["w:0"]),
        ge_op("first", "Conv2D", ["x:0", "cast:0"]),
        ge_op("second", "Conv2D", ["first:0", "cast:0"]),
        ge_op("noise", "RandomUniform", ["w:0"]),
        ge_op("sum", "Sub", ["noise:0", "second:0", "x:-1"]),
        ge_op("kept", "Const"),
        ge_op("out", "NetOutput", ["sum:0", "kept:0"]),
    )


def drawn(graph, folding):
    return [graph.nodes[at].name for at in boxes_of(graph, folding).main_nodes]


def test_a_shared_weight_chain_folds_and_joins_no_consumers(tmp_path):
    graph = network(tmp_path)
    boxes = boxes_of(graph, Folding(weights=True))
    names = drawn(graph, Folding(weights=True))
    assert names == ["x", "first", "second", "noise", "sum", "kept", "out"]
    assert boxes.of_node[1:4].tolist() == [1, 1, 1]
    assert [names[source] for source, target in boxes.edges if target in (2, 3)] == ["first"]
    assert len(drawn(graph, Folding(weights=True, unfolded=frozenset({3})))) == 9


def test_a_neighbourhood_marks_where_it_is_cut(tmp_path):
    graph, folding = network(tmp_path), Folding(weights=True, centre=4, reach=1)
    boxes = boxes_of(graph, folding)
    assert drawn(graph, folding) == ["first", "second", "sum"]
    assert boxes.is_cut.tolist() == [[True, False], [False, False], [True, True]]
    assert boxes.of_node[0] == HIDDEN and not boxes.holding(np.array([0])).any()


def test_producers_stand_in_the_order_of_the_inputs(tmp_path):
    sources = [ge_op(name, "Data") for name in "abc"]
    graph = ge_graph_of(tmp_path, *sources, ge_op("all", "Concat", ["c:0", "a:0", "b:0"]))
    boxes = boxes_of(graph, Folding())
    a, b, c, _all = lay_out(len(boxes), boxes.edges, boxes.port_offsets()).centres[:, 0]
    assert c < a < b
    assert np.allclose(boxes.port_offsets()[:, 1], [0, 1 / 3, -1 / 3])


def test_pypto_links_follow_shared_tensors(tmp_path):
    graph = pypto_graph(tmp_path, "1: x > s, t; 2: x > t; 3: t, t > u")
    assert all_links(graph).tolist() == [[0, 1, 2, 0], [0, 1, 2, 1], [1, 0, 2, 0], [1, 0, 2, 1]]


def test_the_ready_set_is_the_compilers_queue(tmp_path):
    graph = pypto_graph(tmp_path, "50: x > a; 30: y > b; 20: b > c; 10: b > d; 40: c, d > e")
    steps = steps_of(graph, infer_order(graph))
    queues = [[graph.nodes[at].id for at in steps.ready(step)] for step in range(6)]
    assert queues == [[50, 30], [30], [10, 20], [20], [40], []]
    assert steps.awaited_by(4, 3) == [2]
    only = steps_of(graph, infer_order(graph, OrderOptions(targets=(40,))))
    assert only.ready(0).tolist() == [4] and only.awaited_by(4, 0) == []


def test_families():
    expected = {
        "A_MUL_B": Family.MATRIX,
        "VIEW": Family.SHAPE,
        "MULS": Family.ELEMENTWISE,
        "L1_TO_L0At": Family.COPY,
        "LeakyRelu": Family.ACTIVATION,
        "HcomAllGather": Family.COMMUNICATION,
        "LogSoftmaxV2": Family.REDUCTION,
        "MyOwnOp": Family.OTHER,
    }
    assert {kind: family_of(Node(0, kind)) for kind in expected} == expected
    assert set(map(family_key, Family)) == {*FAMILY_COLOURS, COMMUNICATION}
