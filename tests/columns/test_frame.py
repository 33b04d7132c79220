import numpy as np

from ascend_viewer.columns.frame import UNKNOWN, Frame, take_or_unknown
from ascend_viewer.columns.text import Text
from ascend_viewer.model.schema import conform


def test_stacking_fills_missing_columns_with_unknown():
    first = Frame(name=Text.of(["a", None]), count=np.array([1, 2]))
    stacked = Frame.concat([first, Frame(name=Text.of(["b", "a"]))])
    assert stacked["name"].tolist() == ["a", None, "b", "a"]
    assert stacked["name"].labels == ["a", "b"]
    assert stacked.row(2) == {"name": "b", "count": None}


def test_unknown_survives_a_narrower_type():
    operators = conform("operators", Frame(stream=np.array([3, UNKNOWN])))
    assert [operators.row(row)["stream"] for row in (0, 1)] == [3, None]
    assert operators.row(0)["name"] is None


def test_text_searches_are_literal_and_ignore_case():
    names = Text.of(["Mat_Mul", "MatXMul", None, "算子"])
    assert names.contains("t_m").tolist() == [True, False, False, False]
    assert names.isin("算子").tolist() == [False, False, False, True]
    assert names.fill(Text.repeat("?", 4)).tolist() == ["Mat_Mul", "MatXMul", "?", "算子"]
    assert names[1:3].compact().labels == ["MatXMul"]


def test_a_join_that_misses_gives_unknown():
    rows = np.array([1, -1])
    assert take_or_unknown(Text.of(["a", "b"]), rows).tolist() == ["b", None]
    assert take_or_unknown(np.array([4, 5]), rows).tolist() == [5, UNKNOWN]
