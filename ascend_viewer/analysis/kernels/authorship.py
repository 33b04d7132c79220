"""Which kernels the user can edit. No profile says so, so their names have to."""

import numpy as np

from ascend_viewer.analysis.operators.columns import largest_types, types_or_names
from ascend_viewer.model.profile import Rank, per_rank

_OWN = r"^_Z|^PYPTO_|Custom|^_*[a-z][a-z0-9]*_+[A-Za-z]"
"""Functions that Ascend C, Triton or PyPTO launch directly. CANN's types are in CamelCase."""
_OWN_TYPE = r"^_*[a-z]"
"""A type in lower case, such as `softmax`, is a function. A name like that may be a node."""
_GENERATED = r"/|^(trans|te|atomic|hcom)_|^triton_(poi|red|per|tem|unk)_"
"""Nodes of a graph, and what compilers write."""
_CALLED = r"^aclnn"
_MOST_TYPES_OF_ONE_KERNEL = 2
"""The kernel, and one that prepares its input."""
_SHARE_OF_ONE_KERNEL = 0.9


@per_rank
def is_own_kernel(rank: Rank) -> np.ndarray:
    """For each operator: whether its source is the user's, and not a library's or a compiler's.

    The only type in a profile also counts, unless a framework or an `aclnn` call launched it:
    that is how the authors of an operator measure it.
    """
    operators, labels = rank.operators, types_or_names(rank)
    computes = ~operators["is_communication"]
    is_own = labels.matches(_OWN)
    is_own |= operators["type"].matches(_OWN_TYPE) & ~labels.matches(_CALLED)
    codes = labels.codes[computes]
    if len(codes) and (codes == codes[0]).all() and not rank.table("framework_calls"):
        is_own |= ~operators["name"].matches(_CALLED)
    return is_own & computes & ~labels.matches(_GENERATED)


def measures_one_kernel(rank: Rank) -> bool:
    """Whether the rank runs hardly any types, or one of the user's has nearly all the time."""
    types = largest_types(rank)
    if len(types) <= _MOST_TYPES_OF_ONE_KERNEL:
        return True
    duration_ns = rank.operators["duration_ns"].clip(0)
    is_largest = types_or_names(rank).isin(types[0])
    if duration_ns[is_largest].sum() < _SHARE_OF_ONE_KERNEL * duration_ns.sum():
        return False
    return bool(is_own_kernel(rank)[is_largest].all())
