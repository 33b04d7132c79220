"""A small output folder of PyPTO's, with passes that change a chain of three operations."""

from tests.support.graphs import pypto_function, write_pypto


def write_pass(folder, number, name, before, after, function="main"):
    """Returns the two files. A side that is None is not written."""
    place = folder / f"Pass_{number:02}_{name}"
    return [
        graph and write_pypto(place / f"{side}_{number:03}_{name}_{function}.json", graph)
        for side, graph in (("Before", before), ("After", after))
    ]


def write_passes(folder):
    """Idle does nothing, Merge removes operation 2, and Pad widens the output of operation 3."""
    first = pypto_function("1: x>a; 2: a>b; 3: b>c")
    merged, padded = (pypto_function("1: x>a; 3: a>c") for _copy in range(2))
    padded["tensors"][2]["shape"] = [4, 16]
    return [
        write_pass(folder, 0, "Idle", first, first),
        write_pass(folder, 1, "Merge", first, merged),
        write_pass(folder, 2, "Pad", merged, padded),
    ]
