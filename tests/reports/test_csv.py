import csv
import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ascend_viewer.columns.frame import UNKNOWN, Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.reports.csv import write_csv
from ascend_viewer.tables.query import view_of
from ascend_viewer.tables.table import Column, Kind, Table


def written(column, values):
    write_csv(view_of(Table([column], Frame(x=values))), stream := io.BytesIO())
    return [row[0] for row in csv.reader(io.StringIO(stream.getvalue().decode(), newline=""))][1:]


@given(st.lists(st.text('ab,"\n; 算', min_size=1)))
def test_any_text_survives_quoting(texts):
    assert written(Column("x", ""), Text.of(texts)) == texts


def test_formulas_are_disarmed_and_numbers_left_alone():
    texts = ["=1+1", "+A1", "-A1", "@x", " =x", "\tx", "-1", "-1,8;-1", "a=b"]
    expected = ["'=1+1", "'+A1", "'-A1", "'@x", "' =x", "'\tx", "-1", "-1,8;-1", "a=b"]
    assert written(Column("x", ""), Text.of(texts)) == expected


def test_times_are_exact_and_unknown_is_empty():
    times = np.array([1_779_440_805_781_809_542, -1, 0, UNKNOWN])
    assert written(Column("x", "", Kind.MICROSECONDS), times) == [
        "1779440805781809.542",
        "-0.001",
        "0.000",
        "",
    ]
    assert written(Column("x", "", Kind.MILLISECONDS), np.array([0.5, 1.4, np.nan])) == [
        "0.000001",
        "0.000001",
        "",
    ]


def test_counters_keep_their_digits():
    counter = Column("x", "", Kind.NUMBER, decimals=None)
    assert written(counter, np.array([7.6e12, 0, np.nan])) == ["7600000000000", "0", ""]
    assert written(counter, np.array([0.0123, 1.5])) == ["0.0123", "1.5"]
