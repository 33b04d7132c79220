import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ascend_viewer.analysis.graphs.boxes import Folding, boxes_of, reachable, scopes_by_depth
from ascend_viewer.analysis.graphs.layout import lay_out
from ascend_viewer.analysis.graphs.measured import measured_times
from ascend_viewer.columns.frame import UNKNOWN
from ascend_viewer.model.graph import Graph, Node
from tests.support.build import rank_of, scope_of

CHAIN = Graph(
    "g",
    "GE",
    [
        Node(position, "Abs", f"n{position}", scope, producers=(max(position - 1, 0),))
        for position, scope in enumerate(["", "a/b", "a/b", "a/c", "ab"])
    ],
)
pairs = st.sets(st.tuples(st.integers(0, 11), st.integers(0, 11)).filter(lambda e: e[0] != e[1]))


@given(pairs)
def test_boxes_never_overlap_and_every_edge_arrives(edges):
    edges = np.array(sorted(edges), int).reshape(-1, 2)
    layout = lay_out(12, edges, edges * 0)
    columns, layers = layout.centres[:12].T
    for layer in set(layers):
        assert (np.diff(np.sort(columns[layers == layer])) > 0.999).all()
    for index, (source, target) in enumerate(edges):
        path = layout.segments[layout.segment_edges == index]
        assert (path[0, 0], path[-1, 1]) == (source, target)
        assert (path[1:, 0] == path[:-1, 1]).all()


@given(pairs)
def test_without_cycles_every_edge_points_down(edges):
    edges = np.array(sorted({tuple(sorted(edge)) for edge in edges}), int).reshape(-1, 2)
    layers = lay_out(12, edges, edges * 0).centres[:, 1]
    assert (layers[edges[:, 0]] < layers[edges[:, 1]]).all()


def test_long_edges_do_not_take_quadratic_space():
    chain = [(box, box + 1) for box in range(999)] + [(box, 999 - box) for box in range(499)]
    assert len(lay_out(1000, np.array(chain), np.zeros((len(chain), 2))).centres) <= 7000


def test_the_outermost_collapsed_scope_is_one_box():
    assert scopes_by_depth(CHAIN) == [{"a", "ab"}, {"a/b", "a/c"}]
    boxes = boxes_of(CHAIN, Folding(frozenset({"a", "a/b"})))
    assert (boxes.scopes, boxes.of_node.tolist()) == ([None, "a", None], [0, 1, 1, 1, 2])
    assert boxes.edges.tolist() == [[0, 1], [1, 2]]


def test_tracing():
    assert sorted(reachable(CHAIN, 2, "upstream")) == [0, 1]
    assert sorted(reachable(CHAIN, 2, "downstream")) == [3, 4]


def test_nodes_take_the_mean_time_of_their_operators():
    rank = rank_of(operators="start_us duration_us name\n0 5 other\n10 2 n1\n20 4 n1")
    measured = measured_times(CHAIN, scope_of(rank))
    assert measured.mean_ns[1] == 3000 and np.isnan(measured.mean_ns[0])
    assert measured.operator_rows[:2].tolist() == [UNKNOWN, 1]
