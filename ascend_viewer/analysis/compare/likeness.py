"""Whether two ranks are worth comparing."""

from ascend_viewer.analysis.operators.columns import largest_types
from ascend_viewer.model.profile import Rank

_SHARED_TYPES = 0.6


def run_same_program(first: Rank, second: Rank) -> bool:
    """Whether they look like two runs of one program: most of their largest types are the same."""
    one, other = (set(largest_types(rank)) for rank in (first, second))
    return len(one & other) > _SHARED_TYPES * max(len(one), len(other))
