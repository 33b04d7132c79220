import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_viewer.analysis.graphs.order import OrderOptions, infer_order, parse_targets
from ascend_viewer.model.graph import Graph, Node
from ascend_viewer.readers.graphs import read_dump
from tests.support.corpus import corpus
from tests.support.graphs import pypto_graph

TIES = "50: x > a; 30: y > b; 20: b > c; 10: b > d; 40: c, d > e; 60: a > f"
CYCLES = "1: x > a; 2: a, c > b; 3: b > c; 4: c > d; 5: a > e; 6: e, s > s"


def ids(graph, positions):
    return [graph.nodes[position].id for position in positions]


def visited(graph, **options):
    return ids(graph, infer_order(graph, OrderOptions(**options)).visited)


def before_inference(folder):
    return read_dump(next(folder.glob("*InferDynShape/Before*.json"))).main_graph


def test_order_is_the_running_compilers():
    keys = sorted(corpus("graphs").glob("*/infer_order.txt"))
    assert len(keys) >= 9
    for key in keys:
        assert visited(before_inference(key.parent)) == list(map(int, key.read_text().split()))


def test_sources_go_by_list_and_consumers_by_id(tmp_path):
    assert visited(pypto_graph(tmp_path, TIES)) == [50, 30, 60, 10, 20, 40]


def test_every_producer_counts_and_a_repeated_input_once(tmp_path):
    graph = pypto_graph(tmp_path, "7: x > t; 3: x > u; 5: u > t; 4: t, t > v; 9: u > w")
    assert visited(graph) == [7, 3, 5, 9, 4]


def test_cycles_block_and_are_named(tmp_path):
    graph = pypto_graph(tmp_path, CYCLES)
    order = infer_order(graph)
    assert (ids(graph, order.visited), ids(graph, order.blocked)) == ([1, 5], [2, 3, 4, 6])
    assert "2 → 3 → 2; 6 → 6" in order.notices[0].message
    assert visited(graph, ignore_self_edges=True) == [1, 5, 6]
    assert visited(graph, file_order=True) == [1, 2, 3, 4, 5, 6]


def test_real_self_edges_block_all_but_one():
    dump = read_dump(corpus("graphs/pypto-program-static/_program.json"))
    graph = dump.graph_named("TENSOR_AttentionPost_root_3")
    assert (len(visited(graph)), len(visited(graph, ignore_self_edges=True))) == (1, 28)


def test_targets_keep_only_the_edges_between_them(tmp_path):
    graph = pypto_graph(tmp_path, TIES)
    order = infer_order(graph, OrderOptions(parse_targets("40, 60 50,60;99,x")))
    assert ids(graph, order.visited) == [40, 50, 60]
    assert [(notice.code, notice.count) for notice in order.notices] == [
        ("graph-targets-unknown", 2),
        ("graph-targets-repeated", 1),
    ]


@pytest.mark.parametrize("targets", [(), (99,)])
def test_no_valid_target_visits_nothing(tmp_path, targets):
    assert visited(pypto_graph(tmp_path, TIES), targets=targets) == []


def test_targets_in_a_real_function():
    graph = before_inference(corpus("graphs/pypto-gather-run"))
    targets = (10040, 10019, 10019, 99999, 10037)
    assert visited(graph, targets=targets) == [10040, 10037, 10019]
    assert visited(graph, targets=targets, file_order=True) == [10037, 10019, 10040]


@given(st.permutations(range(8)), st.sets(st.tuples(st.integers(0, 7), st.integers(0, 7))))
def test_blocked_is_exactly_what_a_cycle_reaches(node_ids, edges):
    nodes = [
        Node(id_, "ADD", producers=tuple(source for source, target in edges if target == position))
        for position, id_ in enumerate(node_ids)
    ]
    order = infer_order(Graph("g", "PyPTO", nodes))
    network = networkx.DiGraph(edges)
    looped = {node for node, other in edges if networkx.has_path(network, other, node)}
    assert set(order.blocked) == looped.union(*(networkx.descendants(network, n) for n in looped))
    for cycle in order.cycles:
        assert set(zip(cycle, cycle[1:] + cycle[:1], strict=True)) <= edges
