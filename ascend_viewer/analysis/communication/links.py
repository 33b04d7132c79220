"""What each link between two ranks carried, and how fast."""

from collections.abc import Sequence

import numpy as np

from ascend_viewer.analysis.communication.matching import Member, groups_in, listed_ranks, stacked
from ascend_viewer.analysis.communication.summary import Summary
from ascend_viewer.analysis.communication.transfers import own_end, sums_by
from ascend_viewer.analysis.operators.statistics import ratio_of
from ascend_viewer.columns.frame import Frame

SLOW_PERCENT = 80
"""A link is slow if its large transfers reach less than this of the typical bandwidth."""

_ENDS = ("source_rank", "target_rank")


def link_totals(summaries: Sequence[Summary]) -> Frame:
    """One row per source, target and kind of link; no columns if no rank has transfers.

    source_rank, target_rank   global rank ids, but see `in_group`
    link                       HCCS, RDMA, ...; a rank's copies to itself have equal ends
    in_group, group            both ends are numbered within this group: a global id is not known
    bytes, transit_ns, gb_per_s
    large_bytes, large_ns, large_gb_per_s   of large packets only, which show the link's speed
    typical_gb_per_s           the median of the last over all links of this kind between two ranks
    """
    traffic = stacked([summary.traffic for summary in summaries])
    if not traffic:
        return Frame()
    ends = np.array([traffic[end] for end in _ENDS])
    in_group = np.zeros(len(traffic), bool)
    for members in groups_in(traffic, summaries):
        rows = np.concatenate([member.rows for member in members])
        ids = _global_ids(ends, members, summaries)
        numbers, places = np.unique(ends[:, rows], return_inverse=True)
        found = np.array([ids.get(number, -1) for number in numbers.tolist()])[places]
        is_unknown = (found < 0).any(axis=0)
        # Never mix the two numberings in a group: a link could then look like a rank's own copy.
        if is_unknown.any() and ((found >= 0) & (found != ends[:, rows])).any():
            in_group[rows] = True
        else:
            in_group[rows] = is_unknown
            ends[:, rows] = np.where(found < 0, ends[:, rows], found)
    keys = Frame(source_rank=ends[0], target_rank=ends[1], link=traffic["link"], in_group=in_group)
    totals = sums_by(
        keys.assign(group=traffic["group"].only(in_group)),
        traffic.select("bytes", "timed_bytes", "transit_ns", "large_bytes", "large_ns"),
    )
    large_gb_per_s = ratio_of(totals["large_bytes"], totals["large_ns"])
    return totals.assign(
        gb_per_s=ratio_of(totals["timed_bytes"], totals["transit_ns"]),
        large_gb_per_s=large_gb_per_s,
        typical_gb_per_s=_typical(totals, large_gb_per_s),
    )


def _global_ids(
    ends: np.ndarray, members: list[Member], summaries: Sequence[Summary]
) -> dict[int, int]:
    """Returns the global rank id for each number that the group's transfers use.

    Most sources number ranks within the group. The group's list of ranks translates those numbers.
    Without that list, only the open ranks' own numbers are known, from `own_end`.
    """
    ids = {}
    for member in members:
        if (rank_id := summaries[member.rank].rank_id) is not None:
            ids[own_end(*ends[:, member.rows])] = rank_id
    listed = listed_ranks(members[0], summaries).tolist()
    used = {*ends[:, np.concatenate([member.rows for member in members])].ravel().tolist()}
    if used <= {*listed} and all(number == rank_id for number, rank_id in ids.items()):
        return {number: number for number in used}
    return ids | dict(enumerate(listed))


def _typical(totals: Frame, gb_per_s: np.ndarray) -> np.ndarray:
    kinds = totals["link"].codes
    between_two = totals["source_rank"] != totals["target_rank"]
    typical = np.full(len(totals), np.nan)
    for kind in np.unique(kinds[between_two & ~np.isnan(gb_per_s)]):
        alike = between_two & (kinds == kind)
        typical[alike] = np.nanmedian(gb_per_s[alike])
    return typical
