"""Which ranks' rows belong to one communication group, and to one collective in it.

Collectives are matched by their order in the group, because the counters in their names differ
between ranks.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.communication.summary import Summary
from ascend_viewer.analysis.operators.columns import end_ns
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.model.schema import GROUP_COLUMNS, POINT_TO_POINT

UNEQUAL_PARTS = "(?i)alltoallv"
"""A pattern for the collectives whose ranks move different amounts, and so end apart."""

_SHIFTS_TRIED = 64
_COMPARED = 256
_FEWEST_TO_DOUBT = 5
_ENDS_TOGETHER_NS = 10_000
_FAR_BETTER = 10
_KERNELS_END_TOGETHER_NS = 50_000


class Member(NamedTuple):
    """One rank's rows in one communication group."""

    rank: int
    """A position among the summaries."""
    key: str | None
    group_hash: str | None
    rows: np.ndarray


class MatchedGroup(NamedTuple):
    members: list[Member]
    rows: np.ndarray
    """Of shape (members, collectives): rows among all ranks' collectives, or -1 if missing."""


def match_collectives(summaries: Sequence[Summary]) -> tuple[Frame, list[MatchedGroup]]:
    """Returns all ranks' collectives, `stacked` and with `end_ns`, and the matched groups."""
    collectives = stacked([summary.collectives for summary in summaries])
    if not collectives:
        return Frame(), []
    collectives = collectives.assign(end_ns=end_ns(collectives))
    is_even = collectives["is_fused"] | ~collectives["kind"].matches(
        f"{POINT_TO_POINT}|{UNEQUAL_PARTS}"
    )
    even = np.flatnonzero(is_even)
    groups = []
    for members in groups_in(collectives.select("rank", *GROUP_COLUMNS).take(even), summaries):
        members = [member._replace(rows=even[member.rows]) for member in members]
        is_guessed = collectives["is_fused"][members[0].rows[0]]
        for team in _fused_groups(collectives, members) if is_guessed else [members]:
            if len(team) > 1:
                rows = _matched_rows(collectives, team)
                groups.append(MatchedGroup(team, rows[:, (rows >= 0).sum(axis=0) > 1]))
    return collectives, groups


def stacked(frames: Sequence[Frame]) -> Frame:
    """The summaries' frames as one, with each row's position among them as `rank`."""
    parts = [frame for frame in frames if frame]
    ranks = np.repeat(np.arange(len(frames)), [len(frame) for frame in frames])
    return Frame.concat(parts).assign(rank=ranks) if parts else Frame()


def groups_in(rows: Frame, summaries: Sequence[Summary]) -> Iterator[list[Member]]:
    """Split `stacked` rows by group, and each group by rank.

    Operator lists give only the last three digits of a group's hash, and in a large job several
    groups share those. The members that the profile lists, or the whole hash, tell them apart.
    """
    alike: dict[str | None, list[Member]] = defaultdict(list)
    for part in group_rows(rows["rank"], rows["group"], rows["group_hash"]).rows():
        rank, key, group_hash = (
            rows[name][int(part[0])] for name in ("rank", "group", "group_hash")
        )
        alike[key].append(Member(int(rank), key, group_hash, part))
    for members in alike.values():
        apart: dict[Hashable, list[Member]] = defaultdict(list)
        for member, identity in zip(members, _identities(members, summaries), strict=True):
            apart[identity].append(member)
        yield from apart.values()


def listed_ranks(member: Member, summaries: Sequence[Summary]) -> np.ndarray:
    """The group's global ranks; none where the profile does not list them."""
    return summaries[member.rank].groups.get(
        member.group_hash or member.key or "", np.zeros(0, np.int64)
    )


def _identities(members: list[Member], summaries: Sequence[Summary]) -> Sequence[Hashable]:
    """Returns for each member a value that tells apart groups with the same short key."""
    if all(member.group_hash for member in members):
        return [member.group_hash for member in members]
    lists = [listed_ranks(member, summaries) for member in members]
    if all(map(len, lists)):
        return [hash(ranks.tobytes()) for ranks in lists]
    return [None] * len(members)


def _fused_groups(executions: Frame, members: list[Member]) -> Iterator[list[Member]]:
    """Splits ranks into groups whose fused kernels end together, as no record names these groups.

    Within a group, a kernel that begins earlier only lasts longer. On a rank of another group, it
    ends earlier too.
    """
    rows = _matched_rows(executions, members)[:, :_COMPARED]
    ends_ns = (
        executions["end_ns"][rows] - executions["end_ns"][[[member.rows[0]] for member in members]]
    )
    ends_ns, starts_ns = (
        np.where(rows >= 0, times_ns, np.nan)
        for times_ns in (ends_ns, ends_ns - executions["duration_ns"][rows])
    )
    left = np.argsort((rows < 0).sum(axis=1), kind="stable")
    while len(left):
        end_scatter_ns, start_scatter_ns = (
            _scatter(times_ns[left] - times_ns[left[0]]) for times_ns in (ends_ns, starts_ns)
        )
        fits = end_scatter_ns <= np.maximum(start_scatter_ns / 4, _KERNELS_END_TOGETHER_NS)
        fits[0] = True
        yield [members[index] for index in np.sort(left[fits])]
        left = left[~fits]


def _scatter(values: np.ndarray) -> np.ndarray:
    """Returns each row's mean absolute deviation, without its NaNs."""
    counts = (~np.isnan(values)).sum(axis=1, keepdims=True).clip(1)
    means = np.nansum(values, axis=1, keepdims=True) / counts
    return np.nansum(np.abs(values - means) / counts, axis=1)


def _matched_rows(executions: Frame, members: list[Member]) -> np.ndarray:
    """Aligns the members' collectives by their order. See `MatchedGroup.rows`."""
    kinds = executions["kind"].codes
    longest = max((member.rows for member in members), key=len)
    matched = np.full((len(members), len(longest)), -1)
    for line, member in zip(matched, members, strict=True):
        shift = _best_shift(executions, longest, member.rows)
        rows = member.rows[max(-shift, 0) :][: len(longest) - max(shift, 0)]
        places = np.arange(len(rows)) + max(shift, 0)
        line[places] = np.where(kinds[rows] == kinds[longest[places]], rows, -1)
    return matched


def _best_shift(executions: Frame, longest: np.ndarray, rows: np.ndarray) -> int:
    """Where `rows` begins within `longest`, for ranks whose captures began or ended apart.

    In the right place the kinds agree, and the ends differ by a constant: the clocks' offset.
    """
    kinds, ends_ns = executions["kind"].codes, executions["end_ns"]
    spare = len(longest) - len(rows)

    def misfit(shift: int) -> tuple[float, float, int]:
        mine = rows[max(-shift, 0) :][:_COMPARED]
        theirs = longest[max(shift, 0) :][: len(mine)]
        mine = mine[: len(theirs)]
        apart_ns = ends_ns[mine] - ends_ns[theirs]
        scatter_ns = np.abs(apart_ns - apart_ns[len(mine) // 2]).mean()
        return (kinds[mine] != kinds[theirs]).mean(), scatter_ns, abs(int(apart_ns[0]))

    # At least half of the shorter list must overlap, since a few ends fit anywhere.
    reach = min((len(rows) - 1) // 2, _SHIFTS_TRIED)
    if np.array_equal(kinds[longest], kinds[rows]):
        # Equal lists of kinds need no shift, unless a small one fits the ends far better.
        scatter_ns = misfit(0)[1]
        if len(rows) < _FEWEST_TO_DOUBT or scatter_ns < _ENDS_TOGETHER_NS:
            return 0
        best = min((-2, -1, 1, 2) if reach > 2 else (-1, 1), key=misfit)
        unlike_share, shifted_ns, _apart_ns = misfit(best)
        return best if unlike_share == 0 and shifted_ns < scatter_ns / _FAR_BETTER else 0
    shifts = {*range(-reach, min(spare, _SHIFTS_TRIED) + 1)}
    shifts |= {*range(max(spare - _SHIFTS_TRIED, 0), spare + reach + 1)}
    return min(sorted(shifts), key=misfit)
