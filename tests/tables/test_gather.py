from dataclasses import replace
from pathlib import Path

from ascend_viewer.demo.graph import write_graph
from ascend_viewer.model.profile import Profile
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.definitions.gather import gather_table, graphs_gather_table
from tests.support.build import rank_of, scope_of
from tests.support.corpus import SAMPLE_S, corpus
from tests.support.graphs import ge_descriptor, ge_graph, ge_lookup, ge_op

OPERATORS = """
start_us name type           input_shapes         input_types         output_shapes
0        a    GatherV2       6400,12288;4,1024;1  FLOAT16;INT32;INT32 4,1024,12288
1        a    GatherV2       6400,12288;4,1024;1  FLOAT16;INT32;INT32 4,1024,12288
2        b    GatherV2       1024,12288;4,1024;1  FLOAT16;INT64;INT64 4,1024,12288
3        c    GatherV2       8,30000;100;         DT_BF16;INT64;INT64 8,100
4        d    GatherV2       4,4;4;1              FLOAT;INT32;INT32   4,4
5        e    GatherElements 8,9;8,1              FLOAT;INT64         8,1
6        f    GatherV2       -                    -                   -
7        g    GatherV2       8                    FLOAT               8
8        h    AllGather      8;8                  FLOAT;INT32         8
9        i    GatherNd       8;8                  FLOAT;INT32         8
"""


def gathers_in(files, values=None):
    return graphs_gather_table(
        Profile("dumps", Path("dumps"), graph_files=tuple(files)), None, values
    )


def rows(table, keys="count axis fused need size"):
    cells = map(table.data.row, range(len(table)))
    return {row["opName"]: tuple(row[key] for key in keys.split()) for row in cells}


def graph_rows(tmp_path, text, keys):
    (tmp_path / "dump").write_text(text)
    return list(rows(gathers_in([tmp_path / "dump"]), keys).values())


def test_rows_of_a_profile():
    assert rows(gather_table(scope_of(rank_of(operators=OPERATORS)))) == {
        "a": (2, 0, "false", 73728, 81920),
        "b": (1, 0, "false", 172032, 136192),
        "c": (1, 1, "true", 61200, 81920),
        "d": (1, None, None, 32, 81920),
        "e": (1, 1, "false", 48, 81920),
        "f": (1, None, None, None, None),
        "g": (1, 0, "false", None, None),
    }


def test_chip_and_range_are_followed():
    scope = scope_of(rank_of(operators=OPERATORS), chip="950", range_ns=(1000, 2000))
    assert rows(gather_table(scope)) == {"a": (1, 0, "true", 32, 32)}


def test_a_real_embedding_lookup():
    (profile,) = open_profiles([corpus(SAMPLE_S)])
    table = gather_table(replace(scope_of(*profile.ranks), profile=profile))
    assert list(rows(table, "axis fused need size").values()) == [(0, "false", 14336, 81920)]


def test_real_graphs():
    static = gathers_in(corpus("graphs/ge-gatherv2d").iterdir())
    assert rows(static) == {"GatherV2": (1, 0, "false", 256, 81920)}
    dynamic = gathers_in(corpus("graphs/ge-unique-gather").iterdir())
    ((need, size, reason),) = rows(dynamic, "symbolicNeed size reason").values()
    assert (need, size) == ("4*Unique.shape[0] + 8", 81920) and "high-performance" in reason


def test_a_symbol_takes_the_value_that_the_graph_was_given():
    table = gathers_in(corpus("graphs/ge-unique-gather").iterdir(), {"Unique.shape[0]": 30000})
    ((size, reason),) = rows(table, "size reason").values()
    assert size == 120008 and "outside the graph's range of 0…64" in reason


def test_an_output_folder_counts_each_gather_once():
    files = [f for f in corpus("graphs/pypto-gather-run").rglob("*.json") if "Cost" not in str(f)]
    assert len(gathers_in(files)) == 4


def test_the_axis_is_read_from_its_constant(tmp_path):
    keys = "axis fused symbolicNeed size"
    assert graph_rows(tmp_path, ge_lookup(), keys) == [(1, "true", "4*ids.shape[0] + 24", 81920)]


def test_an_axis_from_outside_is_no_constant(tmp_path):
    assert graph_rows(tmp_path, ge_lookup("Data"), "reason") == [("Its axis is not a constant.",)]


def test_the_axis_is_followed_into_the_parent_graph(tmp_path):
    door = 'attr { key: "_parent_node_index" value { i: 0 } }'
    inner = ge_lookup("Data").replace('name: "axis"', f'name: "axis" {door}')
    zero = r'attr { key: "value" value { t { desc { dtype: DT_INT32 } data: "\0\0\0\0" } } }'
    outer = ge_graph(
        "outer",
        ge_op("zero", "Const", body=zero + ge_descriptor("output", [])),
        ge_op("call", "PartitionedCall", ["zero:0"], 'subgraph_name: "lookup"'),
    )
    assert graph_rows(tmp_path, outer + inner, "axis fused") == [(0, "false")]


def test_pypto_tiles_are_what_ifs_and_a_broken_dump_a_notice(tmp_path):
    write_graph(tmp_path / "good")
    (tmp_path / "cut.json").write_text('{"functions": [')
    table = gathers_in(tmp_path.rglob("*.json"))
    assert list(rows(table).values()) == [(1, 0, "false", 512, 81920)] * 2
    assert [notice.code for notice in table.notices] == ["source-unreadable"]
