from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_viewer.analysis.gather.parsing import parse_size, parse_sizes, parse_values, values_text
from ascend_viewer.analysis.gather.sizes import Span, sizes_text, span_of
from ascend_viewer.model.errors import UsageError


@pytest.mark.parametrize(
    "text", ["8,64", " [8, 64] ", "(8,64,)", "8x64", "8*64", "8 × 64", "8，64", '"8 64"']
)
def test_shapes_as_users_type_them(text):
    assert parse_sizes(text) == (8, 64)


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("2*s0", [20]),
        ("s0*2, 3", [20, 3]),
        ("(s0 + 1) * (s0 - 1)", [99]),
        ("[s0 + 2*3 4]", [16, 4]),
        ("s0 - 3 - 2, (s0 + 5)//4", [5, 3]),
        ("net/conv3x3:1.shape[0]/2,`a b`", [3, 5]),
    ],
)
def test_expressions(text, sizes):
    values = {"s0": 10, "net/conv3x3:1.shape[0]": 7, "a b": 5}
    spans = {name: Span(value, value) for name, value in values.items()}
    assert [span_of(size, spans).value for size in parse_sizes(text)] == sizes


@pytest.mark.parametrize(
    "text",
    [
        *("4,000", "-1", "4 -1", "1.5", "a+", "2s0", "n**2", "n/0", "4/n", "exit()", "8,,9"),
        *("9" * 5000, "1," * 40, "(" * 5000 + "n" + ")" * 5000, "n+" * 99 + "n"),
    ],
    ids=lambda text: text[:10],
)
def test_other_text_is_refused(text):
    with pytest.raises(UsageError):
        parse_sizes(text)


@given(st.text("0123456789,-+*/`x[]() ns²٣\n", max_size=12))
def test_what_parses_reads_back_the_same(text):
    sizes = ()
    with suppress(UsageError):
        sizes = parse_sizes(text)
    assert parse_sizes(sizes_text(sizes)) == sizes


def test_the_span_of_an_expression():
    spans = {"n": Span(2, 5), "m": Span(1, None)}
    assert span_of(parse_size("20 - 3*n"), spans) == (5, 14)
    assert span_of(parse_size("n*m/2"), spans) == (1, None)


def test_values_and_ranges():
    names = ["n", "x.shape[0]", "m", "k"]
    values = parse_values(["n = 30,000, x.shape[0]=1..64 m=16…", "k=2-4"], names)
    assert values == {"n": (30000, 30000), "x.shape[0]": (1, 64), "m": (16, None), "k": (2, 4)}
    assert parse_values([values_text(values)], names) == values


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("q=1", "are: n"),
        ("n", "s0=4000"),
        ("n=a", "s0=4000"),
        ("n=-1", "negative"),
        ("n=9..3", "ends"),
    ],
)
def test_wrong_values_are_explained(text, cause):
    with pytest.raises(UsageError, match=cause):
        parse_values([text], ["n"])
