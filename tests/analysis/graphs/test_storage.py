import pytest

from ascend_viewer.analysis.graphs.storage import (
    expected_storage,
    input_slots,
    output_slots,
    padding,
    slot_at,
)
from ascend_viewer.model.graph import Node, Tensor
from ascend_viewer.readers.graphs import read_dump
from tests.support.corpus import corpus

VECTORS = """
NCHW  1,3,224,224  FLOAT16 NC1HWC0       1,1,224,224,16
NCHW  1,23,1,1804  FLOAT16 NC1HWC0       1,2,1,1804,16
NCHW  1000         FLOAT16 NC1HWC0       1,63,1,1,16
NCHW  512,23,1,5   FLOAT16 FRACTAL_Z     10,32,16,16
NCHW  64,3,7,7     FLOAT16 FRACTAL_Z_C04 13,4,16,16
ND    512,28       FLOAT16 FRACTAL_NZ    2,32,16,16
ND    1,1,3000     FLOAT16 FRACTAL_NZ    1,188,1,16,16
NCHW  5,6,7,8      INT8    NHWC          5,7,8,6
ND    3,4,5,6      FLOAT   NHWC          3,4,5,6
NCHW  8,512,5,5    INT8    NC1HWC0       8,16,5,5,32
NCHW  8,512,5,5    FLOAT   NC1HWC0       8,32,5,5,16
NCHW  8,512,5,5    INT4    NC1HWC0       8,8,5,5,64
NCHW  8,-1,5,5     INT16   NC1HWC0       8,-1,5,5,16
NCHW  48,512,5,5   INT8    FRACTAL_Z     400,3,16,32
NCHW  -1,33,5,5    FLOAT16 FRACTAL_Z     75,-1,16,16
ND    18,34        INT8    FRACTAL_Z     1,3,16,32
ND    1,18,34      INT8    FRACTAL_NZ    1,2,2,16,32
ND    34           FLOAT16 FRACTAL_NZ    1,3,16,16
NCDHW 8,512,9,5,5  INT8    NDC1HWC0      8,9,16,5,5,32
NHWC  4,7,7,33     FLOAT16 NDC1HWC0      4,1,3,7,7,16
NCHW  -2           FLOAT16 NC1HWC0       -2
"""


def dims(text):
    return tuple(map(int, text.split(",")))


@pytest.mark.parametrize("vector", VECTORS.strip().splitlines())
def test_storage_shapes(vector):
    origin_format, origin, dtype, storage_format, storage = vector.split()
    tensor = Tensor(dtype, dims(origin), origin_format, None, storage_format)
    assert expected_storage(tensor) == dims(storage)


def test_groups_and_block_size_come_from_the_packed_format():
    weights = ("FLOAT16", (48, 512, 5, 5), "NCHW", None, "FRACTAL_Z")
    assert expected_storage(Tensor(*weights), groups=16) == (12800, 3, 16, 16)
    assert expected_storage(Tensor(*weights, packed_format=4 | 16 << 8)) == (12800, 3, 16, 16)
    assert expected_storage(Tensor(*weights, packed_format=4 | 4 << 24)) == (1600, 3, 16, 8)


@pytest.mark.parametrize(("origin", "storage"), [("ALL", "NC1HWC0"), ("NCHW", "C1HWNCoC0")])
def test_no_rule(origin, storage):
    assert expected_storage(Tensor("FLOAT", (1, 2, 3, 4), origin, None, storage)) is None


def test_real_blocked_descriptors_obey_the_rules():
    files = [
        *corpus("graphs/ge-resnet50-fractal").iterdir(),
        *corpus("graphs/atc-json-nz").iterdir(),
    ]
    blocked = [
        tensor
        for file in files
        for node in read_dump(file).main_graph.nodes
        for tensor in node.inputs + node.outputs
        if tensor.storage_format.startswith(("NC1", "FRACTAL"))
    ]
    assert len(blocked) == 420
    assert all(expected_storage(tensor) == tensor.storage_shape for tensor in blocked)


def test_padding():
    assert padding(Tensor(origin_shape=(1, 4), storage_shape=(1, 1, 16))) == 4
    assert padding(Tensor(origin_shape=(-1, 4), storage_shape=(-1, 1, 16))) is None


def test_slots_skip_unused_inputs_and_never_wrap():
    used, unused = Tensor(storage_format="ND"), Tensor(storage_format="FORMAT_RESERVED")
    node = Node(0, "Conv2D", inputs=(used, used, unused, used), outputs=(used,))
    inputs, outputs = input_slots(node), output_slots(node)
    assert (slot_at(inputs, 2).file_index, slot_at(outputs, 0).file_index) == (3, 0)
    assert [slot_at(inputs, 3), slot_at(inputs, -1), slot_at(outputs, 1)] == [None] * 3
