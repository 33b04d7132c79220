import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_viewer.analysis.graphs.dims import Substitution, apply, dim_text, symbol
from ascend_viewer.analysis.graphs.inference import infer
from ascend_viewer.analysis.graphs.simplify import ceiling_of, simplified
from ascend_viewer.readers.graphs import read_dump
from ascend_viewer.tables.cells import shape_text
from tests.support.corpus import corpus

N, LOOP, SIZE = symbol("n"), symbol("i"), symbol("x.shape[0]")
ROWS = apply("min", N - 32 * LOOP, 32)


def placed(size, offset):
    return apply("*", size + offset, apply("!=", size, 0))


def view(size, offset, length):
    return apply("view", size, offset, length)


@pytest.mark.parametrize(
    ("dim", "text"),
    [
        (view(view(ROWS, 16, 16), 8, 8), "clamp(n - 32*i - 24, 0, 8)"),
        (apply("max", view(ROWS, 0, 8), placed(view(ROWS, 8, 8), 8)), "clamp(n - 32*i, 0, 16)"),
        (view(ROWS, 32, 8), "0"),
        (view(apply("min", SIZE, 128), 0, 64), "min(x.shape[0], 64)"),
        (view(N, 4 * LOOP, 4), "clamp(n - 4*i, 0, 4)"),
        (N * LOOP, "i*n"),
    ],
)
def test_sizes_as_a_person_would_write_them(dim, text):
    assert dim_text(*simplified((dim,))) == text


def test_tiles_with_a_gap_between_them_are_no_clamp():
    (dim,) = simplified((apply("max", view(N, 0, 8), placed(view(N, 8, 8), 12)),))
    assert ceiling_of(dim) is None
    assert [Substitution({"n": n}).dim(dim) for n in (8, 9, 99)] == [8, 13, 20]


small = st.integers(-4, 9)
sizes = st.recursive(
    st.sampled_from([N, N - 2 * LOOP, SIZE]) | small,
    lambda inner: (
        st.builds(apply, st.sampled_from(["+", "-", "*", "min", "max", "!="]), inner, inner)
        | st.builds(view, inner, small | st.just(LOOP), small)
        | st.builds(placed, inner, small)
    ),
    max_leaves=6,
)


@given(sizes)
def test_the_value_never_changes(dim):
    (simple,) = simplified((dim,))
    for n in range(-6, 20):
        at = Substitution({"n": n, "i": n % 3, "x.shape[0]": n + 6})
        assert at.dim(simple) == at.dim(dim)


def test_real_assembled_tiles_all_become_one_clamp():
    graph = read_dump(next(corpus("graphs/pypto-retile").rglob("Before*.json"))).main_graph
    dims = {dim for shapes in infer(graph).shapes.outputs for shape in shapes for dim in shape}
    assert max(len(dim_text(dim)) for dim in dims) > 300
    assert max(len(dim_text(dim)) for dim in simplified(tuple(dims))) < 40


def test_the_screen_keeps_the_commas_inside_an_expression():
    assert shape_text("n + 1,min(n, 8);4,2") == "(n + 1) × min(n, 8); 4 × 2"
