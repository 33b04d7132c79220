"""The tree of phases, layers and blocks, and what the Model page and the report make of it."""

import numpy as np
import pytest

from ascend_viewer.analysis.structure.replay import launch_modes
from ascend_viewer.analysis.timeline.building import build_timeline
from ascend_viewer.analysis.timeline.lanes import TrackKind
from ascend_viewer.analysis.timeline.structure import part_named
from ascend_viewer.columns.frame import Frame
from ascend_viewer.reports.html import render_page
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.catalog import find_table
from ascend_viewer.tables.definitions.structure.layer_map import MOST_LINES, layer_map
from ascend_viewer.tables.definitions.structure.layer_strip import layer_strips
from ascend_viewer.tables.definitions.structure.model_tree import model_tree_table
from ascend_viewer.tables.definitions.structure.step_bar import step_bar
from ascend_viewer.tables.definitions.structure.summary import model_summary
from tests.support.build import frame_of, rank_of, scope_of
from tests.support.corpus import corpus
from tests.support.decoder import LAYER, decoder

TIMES = ("computing", "notOverlapped", "free")


@pytest.fixture(scope="module")
def training(demo):
    return scope_of(open_profiles([demo])[0].ranks[0])


def real(name, rank=0):
    ranks = open_profiles([corpus(f"exported/{name}")])[0].ranks
    return scope_of(ranks[rank])


def nodes(table, *keys):
    rows = map(table.data.row, range(len(table)))
    return {row["node"]: tuple(row[key] for key in keys) for row in rows}


def test_children_add_up_to_their_parent_and_the_roots_to_the_steps(training):
    data, steps = model_tree_table(training).data, find_table("steps").build(training).data
    names, parents = data["node"].tolist(), data["parent"].tolist()
    assert len(set(names)) == len(names)
    for key in TIMES:
        sums = dict.fromkeys(parents, 0)
        for parent, time_ns in zip(parents, data[key].tolist(), strict=True):
            sums[parent] += time_ns
        assert sums.pop(None) == steps[key].sum()
        assert sums == {name: data[key][names.index(name)] for name in sums}


def test_the_eager_part_stands_apart_and_owns_the_idle_time_before_its_kernels():
    scope = scope_of(decoder(steps=2, layers=3))
    table = model_tree_table(scope)
    phase = table.data["node"][0]
    found = nodes(table, "computing", "free")
    assert found[f"{phase}/eager"] == (2 * 20_000, 3 * 200_000)
    assert found[f"{phase}/graph replay/attention+mlp/mlp"] == (6 * 45_000, 0)
    assert model_summary(scope, table.tree).headline.startswith("The eager part leaves the device")
    assert [box.name for box in step_bar(scope).lanes[-1]] == ["eager", "graph replay"]


def test_a_few_model_ids_on_an_eager_stream_make_no_graph(training):
    assert not launch_modes(training.rank).known.any()


def test_the_strip_is_the_layer_with_widths_by_time():
    (strip,) = layer_strips(scope_of(decoder(steps=2, layers=3)))
    assert strip.kernels["opType"].tolist() == [name for name, _time in LAYER]
    assert [(block.name, block.time_ns) for block in strip.blocks] == [
        ("attention", 55_000),
        ("mlp", 45_000),
    ]
    assert np.diff(strip.edges) == pytest.approx([time / 100 for _name, time in LAYER])
    assert len(strip.operators_at(2)) == 6


def test_a_collective_is_drawn_only_for_the_time_that_no_kernel_hides():
    operators = decoder(steps=2, layers=3).operators
    # Each starts 1 µs into a layer's attention, and outlasts all kernels of that block.
    starts_us = operators["start_ns"][operators["type"].isin("FusedInferAttentionScore")] // 1000
    lines = (f"hcom_allGather__1_{n}_1 COMMUNICATION {us + 1} 50" for n, us in enumerate(starts_us))
    hidden = frame_of("operators", "\n".join(["name core start_us duration_us", *lines]))
    hidden = hidden.assign(step=np.repeat([1, 2], 3).astype(np.int32))
    kernels = operators.select("name", "type", "core", "step", "start_ns", "duration_ns")
    (strip,) = layer_strips(scope_of(rank_of(operators=Frame.concat([kernels, hidden]))))
    assert (len(strip.kernels), strip.summary) == (len(LAYER) + 1, "100.0 µs + 0 idle")
    assert strip.time_text(3) == "0 exposed"


def test_among_many_passes_the_map_keeps_the_outlier_and_names_its_cause():
    found = layer_map(scope_of(decoder(steps=100, layers=4, slow=(37, 2))))
    assert (len(found.lines), len(found.cells)) == (MOST_LINES, 4 * MOST_LINES)
    assert found.verdict.startswith("1 outlier. Layer 2, ")
    assert found.verdict.endswith("step 37: SwiGlu computes 500.0 µs longer.")
    assert len(found.operators_of(found.worst)) == len(LAYER)


def test_without_structure_nothing_is_invented():
    scope = scope_of(rank_of(operators="name type start_us duration_us\na Conv2D 0 5\nb Relu 6 2"))
    table = model_tree_table(scope)
    assert not table and "No layers were found" in table.why_empty
    assert (step_bar(scope), layer_map(scope), layer_strips(scope)) == (None, None, [])
    assert TrackKind.STRUCTURE not in {track.kind for track in build_timeline(scope.rank).tracks}


def test_the_timeline_has_lanes_of_phases_layers_and_blocks(training):
    timeline = build_timeline(training.rank)
    tracks = [track for track in timeline.tracks if track.kind is TrackKind.STRUCTURE]
    assert [track.name for track in tracks] == ["phase", "layer", "block"]
    operators = training.rank.operators
    gates_ns = operators["start_ns"][operators["type"].isin("SwiGluGrad")]
    names = [timeline.slice_near(track.lanes[0], int(gates_ns[1]) + 1).name for track in tracks]
    assert [*map(part_named, names)] == [{"phase": "backward"}, {"layer": 6}, {"block": "mlp"}]


def test_the_report_has_the_trees_and_the_strips(training):
    page = render_page(training, {}, [], [], [])
    for text in ("8 layers: attention+mlp", "DecoderLayer × 8", "Typical layer: backward"):
        assert text in page


def test_memory_at_the_peak_is_summed_by_phase(training):
    table = find_table("memory-by-phase").build(training)
    sizes = dict(zip(table.data["name"].tolist(), table.data["size"].tolist(), strict=True))
    # The demo holds 3 GiB throughout, and keeps its activations for the backward pass.
    assert sizes.pop("older than the capture") == 3 * 2**30
    assert max(sizes, key=sizes.get) == "forward" and "optimizer" not in sizes
    assert not table.notices


def test_without_links_to_the_host_memory_by_phase_is_an_estimate():
    operators = decoder(steps=2, layers=3).operators
    rank = rank_of(operators=operators, allocations="name bytes allocated_us\nmm 64 1500")
    table = find_table("memory-by-phase").build(scope_of(rank))
    assert table.data["size"].tolist() == [64]
    assert [notice.code for notice in table.notices] == ["phases-by-device-time"]


def test_the_last_stage_is_led_by_its_head():
    scope = real("llm-train-4rank", 2)
    table = model_tree_table(scope)
    found = nodes(table, "kernelTime")
    assert found["forward/head"][0] + found["backward/head"][0] == pytest.approx(
        178_777e3, rel=1e-3
    )
    assert (
        model_summary(scope, table.tree).headline == "The head and the loss take 45% of computing"
    )


def test_a_dispatch_that_waits_for_other_ranks_is_not_passed_off_as_arithmetic():
    scope = real("vllm-moe-decode-graph")
    assert "dispatch and combine" in model_summary(scope, model_tree_table(scope).tree).waits


def test_longcats_idle_time_lies_before_its_245_eager_kernels():
    found = nodes(model_tree_table(real("llm-infer-longcat")), "count", "free")
    assert found["decode/eager"] == (245, pytest.approx(14.8e6, abs=0.05e6))
