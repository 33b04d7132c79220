import pyarrow as pa
import pytest

from ascend_viewer.columns import arrow


@pytest.mark.parametrize("cells", [[], [""], ["a", "", "算子\n"]])
def test_the_bytes_of_strings_are_end_to_end(cells):
    assert bytes(arrow.string_bytes(pa.array(cells, pa.string()))) == "".join(cells).encode()
