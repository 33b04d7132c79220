"""What each execution of a collective, a send or a fused kernel spent its time on."""

import numpy as np

from ascend_viewer.analysis.communication.layout import Layout
from ascend_viewer.analysis.communication.matching import UNEQUAL_PARTS
from ascend_viewer.columns.frame import Frame, known, where_known
from ascend_viewer.columns.grouping import Groups, group_rows
from ascend_viewer.columns.sorting import stable_order
from ascend_viewer.model.schema import POINT_TO_POINT

SLOW_FACTOR = 4
SLOW_BY_NS = 1_000_000
"""A collective is slow if it takes `SLOW_FACTOR` times what it should, and this much more."""

_HANDSHAKES_NS = 100_000
_SLOW_LINK_GB_PER_S = 12
_VALUE_BITS = 40
_RATE_BITS = 16


def with_waits(executions: Frame, layout: Layout) -> Frame:
    """Adds these columns to `Job.executions`. An execution waits first, and transfers last.

    ranks, shortest_ns   how many open ranks ran it, and its duration on the last to arrive
    late_ns              spent waiting for that rank
    pipeline_ns          spent in a send or receive, waiting for the neighbouring stage
    transfer_ns          its transit time or, with `is_estimated`, what the best similar one took
    kernel_wait_ns       in a fused kernel, which has none of the above: its estimated wait
    moved_ns             the longest transit time on any open rank
    like_ns              the least that it needs, going by others of its group and kind
    usual_ns, is_slow    what it should take; whether it takes far longer on every open rank
    is_whole             all ranks of its group are known to be open
    is_held              it is slow, and a rank that is not open may be the cause
    """
    same = group_rows(executions["collective"])
    duration_ns = executions["duration_ns"]
    # An export that has no tasks of a collective states neither wait nor transit.
    transit_ns = where_known(
        executions["transit_ns"], (executions["transit_ns"] > 0) | (executions["wait_ns"] > 0)
    )
    ranks, shortest_ns = same.counts[same.ids], same.min(duration_ns)[same.ids]
    group_size = same.max(executions["group_size"])[same.ids]
    is_fused, is_exchange = executions["is_fused"], executions["kind"].matches(POINT_TO_POINT)
    is_whole = known(group_size) & (ranks >= group_size) | is_exchange & (ranks > 1)
    is_pipeline = is_exchange & (layout.sizes.get("pp") != 1) & ~executions["role"].matches("cp")

    like_ns, has_like = _best_like_ns(executions.assign(shortest_ns=shortest_ns), is_exchange)
    is_comparable = ~is_fused & ~is_pipeline & ~executions["kind"].matches(UNEQUAL_PARTS)
    moved_ns = same.max(transit_ns)[same.ids]
    # The transit time may be that of one plane, so the bytes get the time of a slow link too.
    allowed_ns = np.maximum(
        2 * moved_ns.clip(0) + _HANDSHAKES_NS, executions["bytes"].clip(0) // _SLOW_LINK_GB_PER_S
    )
    usual_ns = np.where(moved_ns > 0, np.minimum(like_ns, allowed_ns), like_ns)
    usual_ns = same.max(usual_ns)[same.ids]
    is_slow = (shortest_ns > SLOW_FACTOR * usual_ns) & (shortest_ns > usual_ns + SLOW_BY_NS)
    is_slow &= is_comparable

    is_estimated = ~known(transit_ns) & (has_like | (ranks > 1)) & ~is_fused
    transfer_ns = np.where(is_estimated, like_ns, transit_ns).clip(0, duration_ns.clip(0))
    rest_ns = duration_ns - transfer_ns
    # If a rank that is not open may have come later still, the open one held nobody up.
    is_held = is_slow & ~is_whole
    counts_late = ~is_fused & ~is_pipeline & ~is_held
    least_ns = np.where(
        is_whole | ~known(executions["usual_ns"]), shortest_ns, executions["usual_ns"]
    )
    kernel_wait_ns = duration_ns - np.minimum(shortest_ns, least_ns)
    return executions.assign(
        ranks=ranks,
        shortest_ns=shortest_ns,
        late_ns=np.minimum(duration_ns - shortest_ns, rest_ns) * counts_late,
        pipeline_ns=rest_ns * is_pipeline,
        transfer_ns=transfer_ns,
        is_estimated=is_estimated,
        kernel_wait_ns=where_known(
            kernel_wait_ns, is_fused & (known(executions["usual_ns"]) | (ranks > 1))
        ),
        moved_ns=moved_ns,
        like_ns=like_ns,
        usual_ns=usual_ns,
        is_slow=is_slow,
        is_whole=is_whole,
        is_held=is_held,
        group_size=group_size,
    )


def _best_like_ns(executions: Frame, is_exchange: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the least time that each execution needs, and whether it has similar ones.

    Similar ones have its rank, group and kind. It needs no longer than a larger one took, and no
    longer per byte than a smaller one. Without sizes, only those with the same `occasion` are
    compared.
    """
    size, time_ns = executions["bytes"].clip(0), executions["shortest_ns"]
    occasion = np.where(size > 0, -1, np.where(is_exchange, 0, executions["occasion"]))
    alike = group_rows(executions["rank"], executions["group"], executions["kind"], occasion)
    of_larger_ns = _running_min(alike, -size, time_ns)
    rate = np.ceil(time_ns * float(1 << _RATE_BITS) / size.clip(1)).clip(0, 2**_VALUE_BITS)
    least_rate = _running_min(alike, size, rate.astype(np.int64))
    is_capped = (size == 0) | (least_rate >= 2**_VALUE_BITS - 1)
    of_smaller_ns = np.where(is_capped, np.inf, least_rate / (1 << _RATE_BITS) * size)
    like_ns = np.minimum(of_larger_ns, np.ceil(of_smaller_ns)).astype(np.int64)
    return like_ns, alike.counts[alike.ids] > 1


def _running_min(groups: Groups, keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row, the least value among those of its group whose key is no greater."""
    values = values.clip(0, 2**_VALUE_BITS - 1)
    order = stable_order(groups.ids, keys, values)
    drops = groups.ids[order].astype(np.int64) << _VALUE_BITS
    least = np.empty_like(values)
    least[order] = np.minimum.accumulate(values[order] - drops) + drops
    return least
