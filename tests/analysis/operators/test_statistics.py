import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_viewer.analysis.operators.statistics import duration_statistics
from ascend_viewer.columns.grouping import group_rows


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-5, 10**9)), min_size=1))
def test_each_group_equals_numpy_on_that_group_alone(rows):
    keys, durations = np.array(rows).T
    figures = duration_statistics(group_rows(keys), durations)
    for group, key in enumerate(np.unique(keys)):
        own = durations[keys == key]
        assert figures.row(group) == pytest.approx(
            {
                "count": len(own),
                "total_ns": own.sum(),
                "mean_ns": own.mean(),
                "min_ns": own.min(),
                "max_ns": own.max(),
                "p50_ns": np.percentile(own, 50),
                "p95_ns": np.percentile(own, 95),
                "deviation_ns": own.std(),
            },
            abs=1e-7 * abs(own).max(),
        )
