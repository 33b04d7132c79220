import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ascend_viewer.columns import growing
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.growing import GrowingFrame
from ascend_viewer.columns.text import Text


def test_a_column_that_a_block_lacks_is_unknown_there():
    rows = GrowingFrame(expected_rows=2)
    rows.append(Frame(a=np.array([1, 2])))
    rows.append(Frame(a=np.array([3]), b=Text.of(["x"])))
    rows.append(Frame(b=Text.of(["y", None])))
    table = rows.finished()
    assert [tuple(table.row(row).values()) for row in range(5)] == [
        *((1, None), (2, None), (3, "x"), (None, "y"), (None, None))
    ]


@given(st.lists(st.integers(0, 9)), st.lists(st.integers(0, 9)))
def test_merged_rows_follow_the_stacked_ones_of_their_key(many, few):
    def frame(keys, word):
        return Frame(key=np.array(keys, np.int64), word=Text.of(f"{word}{key}" for key in keys))

    many, rows = sorted(many), GrowingFrame()
    for block in (many[:3], many[3:]):
        rows.append(frame(block, "a"))
    usual, growing._SPREAD_ROWS = growing._SPREAD_ROWS, 4
    try:
        merged = rows.merged_with(frame(few, "b"), "key")
    finally:
        growing._SPREAD_ROWS = usual
    expected = sorted([(key, f"a{key}") for key in many] + [(key, f"b{key}") for key in few])
    assert list(zip(merged["key"].tolist(), merged["word"].tolist(), strict=True)) == expected
