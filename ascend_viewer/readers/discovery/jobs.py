"""Which processes are the ranks of one job."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ascend_viewer.readers.conventions import SECOND_NS
from ascend_viewer.readers.discovery.bundles import Bundle
from ascend_viewer.readers.discovery.identity import differ
from ascend_viewer.readers.discovery.places import rank_in_name

_CLOCK_SKEW_NS = 600 * SECOND_NS
"""How far apart the hosts' clocks may be, where rank ids speak for one job."""
_SAME_HOST_SLACK_NS = 3 * SECOND_NS
_MAX_CANDIDATES = 64
"""How many of the latest jobs a process is tried against, so that grouping takes linear time."""


class _Member:
    """A bundle, with the facts that are compared with each job worked out once."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.identity = bundle.identity
        self.home = bundle.home
        self.parent = bundle.home.parent
        self.devices: Iterable[int | None] = bundle.identity.devices or (None,)
        # A rank in a name is good enough to group by, though not to show as a fact.
        names = (bundle.members[0].place, self.home, self.parent)
        ranks = (bundle.identity.rank, *map(rank_in_name, names))
        self.rank = next((rank for rank in ranks if rank is not None), None)
        sizes = (found.source.facts.world_size for found in bundle.members)
        self.world_size = next(filter(None, sizes), None)
        start_ns = bundle.identity.start_ns
        self.order = start_ns is None, start_ns, self.home


class _Job:
    def __init__(self, first: _Member) -> None:
        self.first = first
        self.members: list[_Member] = []
        self.identity = first.identity
        self._ranks: set[int | None] = set()
        self._by_device: dict[int | None, list[_Member]] = defaultdict(list)
        self.add(first)

    def add(self, member: _Member) -> None:
        self.members.append(member)
        self.identity = self.identity.joined(member.identity)
        self._ranks.add(member.rank)
        for device in member.devices:
            self._by_device[device].append(member)

    def takes(self, member: _Member) -> bool:
        first, gap_ns = self.first, member.identity.gap_ns(self.identity)
        if (gap_ns or 0) > _CLOCK_SKEW_NS or differ(first.world_size, member.world_size):
            return False
        is_repeated = member.rank is not None and member.rank in self._ranks
        if member.rank is not None and first.rank is not None and not is_repeated:
            return gap_ns is not None or member.parent == first.parent
        # Without telling ids, ranks run at the same time, each on a device of its own.
        if gap_ns is None:
            is_together = member.home == first.home and member.bundle.provides("operators")
            return is_together and member.identity.has_other_devices(first.identity)
        if gap_ns > _SAME_HOST_SLACK_NS:
            return False
        rivals = [other for device in member.devices for other in self._by_device.get(device, ())]
        if not rivals and member.identity.devices and first.identity.devices:
            return True
        return not is_repeated and all(_are_on_two_hosts(member, r) for r in rivals or [first])

    def takes_all(self, other: _Job) -> bool:
        """Whether all of another job's members fit.

        Folders that both have a rank 0 are two jobs.
        """
        repeats_ranks = (self._ranks & other._ranks) - {None}
        if repeats_ranks and self.first.parent != other.first.parent:
            return False
        return all(map(self.takes, other.members))

    def merge(self, other: _Job) -> None:
        for member in other.members:
            self.add(member)


def jobs_of(bundles: list[Bundle]) -> list[list[Bundle]]:
    """Groups bundles into jobs, neighbours first, so that copies of one job stay two runs."""
    by_folder = defaultdict(list)
    for member in map(_Member, bundles):
        by_folder[member.parent].append(_Job(member))
    parts = [job for siblings in by_folder.values() for job in _merged(siblings)]
    return [[member.bundle for member in job.members] for job in _merged(parts)]


def _merged(parts: list[_Job]) -> list[_Job]:
    """In order of time, each part joins the nearest job that takes it, or else starts one."""
    jobs: list[_Job] = []
    by_folder: dict[Path, list[_Job]] = defaultdict(list)
    for part in sorted(parts, key=lambda job: job.first.order):
        first = part.first
        # Parts without times come last, and can only join a job in their own folder.
        neighbours = [] if first.identity.start_ns else by_folder[first.parent][:_MAX_CANDIDATES]
        candidates = dict.fromkeys([*jobs[-_MAX_CANDIDATES:], *neighbours])
        if fitting := [job for job in candidates if job.takes_all(part)]:
            min(fitting, key=lambda job: first.identity.gap_ns(job.identity) or 0).merge(part)
        else:
            jobs.append(part)
            by_folder[first.parent].append(part)
    return jobs


def _are_on_two_hosts(member: _Member, other: _Member) -> bool:
    """Whether two processes with one device number ran at once, and neither is a copy."""
    mine, theirs = member.identity, other.identity
    if mine.process is not None and theirs.process is not None:
        are_distinct = mine.process != theirs.process
    else:
        is_copy = mine.start_ns == theirs.start_ns or mine.end_ns == theirs.end_ns
        are_distinct = (
            not is_copy and member.bundle.is_process_folder and other.bundle.is_process_folder
        )
    return are_distinct and mine.gap_ns(theirs) == 0 and member.home != other.home
