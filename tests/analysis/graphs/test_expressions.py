import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascend_viewer.analysis.graphs.dims import MAX_DEPTH, MAX_TERMS, Substitution, dim_text
from ascend_viewer.analysis.graphs.expressions import Decoder

IDS = (2, 16, 3, 1, "RUNTIME_GetInputShapeDim", 1, "ARG_ids", 0, 0)
N = (1, "n")


def text(code, **values):
    return dim_text(Substitution(values).dim(Decoder().dim(code)))


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ((2, 17, 2, 2, 4, *IDS, 2, 5, 1, "i", 0, 32, 0, 32), "min(ids.shape[0] - 32*i, 32)"),
        ((0, 18446744073709551615), "-1"),
        ((2, 1, *N), "-n"),
        ((2, 5, 2, 3, *N, 0, 1, 1, "m"), "m*(n + 1)"),
        ((2, 6, *N, 2, 5, 0, 2, 1, "m"), "(n / (2*m))"),
        ((2, 16, 3, 1, "read", 1, "t", 2, 3, *N, 0, 1), "read(t, n + 1)"),
        ((1, "__import__('os')"), "__import__('os')"),
    ],
)
def test_decoding(code, shown):
    assert text(code) == shown


@pytest.mark.parametrize(
    ("opcode", "value"),
    [(3, -5), (4, -9), (5, -14), (6, -3), (7, -1), (8, 0), (9, 1), (10, 1), (13, 0), (19, 1)],
)
def test_operators_mean_what_they_do_in_c(opcode, value):
    assert text((2, opcode, *N, 0, 2), n=-7) == str(value)


@pytest.mark.parametrize(
    "code",
    [
        (),
        (0, 1, 0),
        (2, 3, *N),
        (2, 99, *N, *N),
        (2, 17, 0),
        (2, 17, 10**18, *N),
        (2, 6, 0, 1, 0, 0),
        (0, 10**30),
        (2, 6) * (MAX_DEPTH + 1) + N * (MAX_DEPTH + 2),
        (2, 18, 2 * MAX_TERMS) + N * 2 * MAX_TERMS,
    ],
    ids=lambda code: str(code[:5]),
)
def test_malformed_or_oversized_is_unreadable(code):
    decoder = Decoder()
    assert (dim_text(decoder.dim(code)), decoder.unreadable) == ("?", 1)


def test_a_long_chain_of_maxima_is_not_nesting():
    tiles = [(2, 3, *N, 0, offset) for offset in range(500)]
    assert text((2, 15) * 499 + sum(tiles, ()), n=1) == "500"


def test_division_by_a_typed_zero_has_no_value():
    assert text((2, 6, 0, 8, *N), n=0) == "?"


@settings(max_examples=300)
@given(st.lists(st.sampled_from([0, 1, 2, 2, 2, 3, 5, 6, 15, 16, 17, 2**64 - 1, "n", ""])))
def test_any_array_decodes_to_something(slots):
    assert text(tuple(slots), n=3)


def _binary(parts):
    opcode, (left, left_value), (right, right_value) = parts
    values = {
        3: left_value + right_value,
        4: left_value - right_value,
        5: left_value * right_value,
        14: min(left_value, right_value),
        15: max(left_value, right_value),
    }
    return (2, opcode, *left, *right), values[opcode]


@given(
    st.recursive(
        st.sampled_from([(N, 7), ((1, "m"), -2), ((0, 3), 3), ((0, 0), 0)]),
        lambda inner: st.tuples(st.sampled_from([3, 4, 5, 14, 15]), inner, inner).map(_binary),
        max_leaves=12,
    )
)
def test_simplifying_keeps_the_value(expression):
    code, value = expression
    assert text(code, n=7, m=-2) == str(value)
