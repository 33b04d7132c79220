import math

import pytest

from ascend_viewer import ProfileError, open_profile
from tests.support.commands import write_kernels


def test_a_range_may_be_open_ended(tmp_path):
    profile = open_profile(write_kernels(tmp_path))
    assert profile.table("operators", range=(0.25, math.inf))["duration"].tolist() == [40, 50]


@pytest.mark.parametrize("span", [(2, 1), (math.nan, 1)])
def test_a_range_that_holds_no_time_is_refused(tmp_path, span):
    with pytest.raises(ProfileError, match="the start first"):
        open_profile(write_kernels(tmp_path)).table("operators", range=span)
