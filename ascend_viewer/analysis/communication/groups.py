"""Which ranks' rows belong to one communication group."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ascend_viewer.analysis.communication.summary import Summary
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.sorting import stable_order

_DIGITS_IN_NAMES = 3


class Member(NamedTuple):
    rank: int
    """A position among the summaries."""
    key: str | None
    """What that rank calls the group."""
    rows: np.ndarray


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
    pairs = group_rows(rows["rank"], rows["group"])
    parts = np.split(stable_order(pairs.ids), np.cumsum(np.bincount(pairs.ids))[:-1])
    alike: dict[str | None, list[Member]] = defaultdict(list)
    for part in parts:
        key = rows["group"][int(part[0])]
        alike[key and short_key(key)].append(Member(int(rows["rank"][part[0]]), key, part))
    for members in alike.values():
        apart: dict[Hashable, list[Member]] = defaultdict(list)
        for member, mark in zip(members, _marks(members, summaries), strict=True):
            apart[mark].append(member)
        yield from apart.values()


def short_key(key: str) -> str:
    """A group's hash as operator names give it."""
    return key[-_DIGITS_IN_NAMES:].zfill(_DIGITS_IN_NAMES) if key.isdigit() else key


def listed_ranks(member: Member, summaries: Sequence[Summary]) -> np.ndarray:
    """The group's global ranks; none where the profile does not list them."""
    return summaries[member.rank].groups.get(member.key or "", np.zeros(0, np.int64))


def _marks(members: list[Member], summaries: Sequence[Summary]) -> Sequence[Hashable]:
    if all(len(member.key or "") > _DIGITS_IN_NAMES for member in members):
        return [member.key for member in members]
    lists = [listed_ranks(member, summaries) for member in members]
    if all(map(len, lists)):
        return [hash(ranks.tobytes()) for ranks in lists]
    return [None] * len(members)
