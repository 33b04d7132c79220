"""`.om2` packages, built here from the layout in GE's source."""

import json
import zipfile

import pytest

from ascend_viewer.model.errors import ProfileError
from ascend_viewer.readers import graphs
from ascend_viewer.readers.graphs import read_dump
from ascend_viewer.store.profiles import open_profiles

TENSOR = {
    "dtype": "DT_FLOAT16",
    "shape": {"dim": [-1, 8]},
    "layout": "ND",
    "attr": {
        "origin_format": "NCHW",
        "origin_shape": {"type": "list_int", "value": [-1, 8]},
        "shape_range": [[1, 4], [8, 8]],
        "unset": None,
    },
}
OPERATIONS = [
    {"name": "x", "type": "Data", "output_desc": [TENSOR]},
    {"name": "y", "type": "SoftmaxV2", "input": ["x:0"], "attr": {"axis": 1, "groups": True}},
]
MODEL = {"attr": {"soc_version": "Ascend910B3"}, "graph": [{"name": "net", "op": OPERATIONS}]}
VISUAL = json.dumps({"format": "ge_visual_json", "format_version": 1, "model": MODEL}, indent=2)


def write_package(file, graph=VISUAL):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("net/data/model_0/runtime/Makefile", "all:")
        if graph:
            package.writestr("net/data/model_0/debug/ge_visual_00000000_graph_0.json", graph)
        package.writestr("net/manifest.json", '{"om2_version": "0"}')
    return file


def test_the_graph_of_a_package(tmp_path):
    dump = read_dump(write_package(tmp_path / "net.om2"))
    ((x, y),) = (graph.nodes for graph in dump.graphs)
    assert (dump.chip, dump.notices) == ("Ascend910B3", [])
    assert (y.producers, y.attributes) == ((0,), {"axis": 1, "groups": True})
    (tensor,) = x.outputs
    assert (tensor.dtype, tensor.origin_format) == ("FLOAT16", "NCHW")
    assert (tensor.origin_shape, tensor.ranges) == ((-1, 8), ((1, 4), (8, 8)))


@pytest.mark.parametrize("name", ["net.om2", "renamed"])
@pytest.mark.parametrize("by_folder", [False, True])
def test_a_package_is_a_graph_and_no_archive(tmp_path, name, by_folder):
    file = write_package(tmp_path / name)
    (profile,) = open_profiles([tmp_path if by_folder else file])
    assert list(profile.graph_files) == [file]


def test_the_graph_opens_unpacked_too(tmp_path):
    (tmp_path / "graph.json").write_text(VISUAL)
    (profile,) = open_profiles([tmp_path])
    assert len(read_dump(*profile.graph_files).graphs[0].nodes) == 2


def test_what_cannot_be_read_is_explained(tmp_path, monkeypatch):
    file = tmp_path / "net.om2"
    with pytest.raises(ProfileError, match="package without its graph"):
        read_dump(write_package(file, None))
    file.write_bytes(write_package(file).read_bytes()[:200])
    with pytest.raises(ProfileError, match="cut or damaged"):
        read_dump(file)
    monkeypatch.setattr(graphs, "MAX_TEXT_BYTES", 100)
    with pytest.raises(ProfileError, match="larger than the limit"):
        read_dump(write_package(file))
