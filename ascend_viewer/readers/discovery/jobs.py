"""Which processes are the ranks of one job."""

from collections import defaultdict

from ascend_viewer.readers.discovery.bundles import Bundle
from ascend_viewer.readers.discovery.identity import SECOND_NS, differ
from ascend_viewer.readers.discovery.places import rank_in_name

_CLOCK_SKEW_NS = 600 * SECOND_NS
"""How far apart the hosts' clocks may be, where rank ids speak for one job."""
_SAME_HOST_SLACK_NS = 3 * SECOND_NS


class Job:
    def __init__(self, first: Bundle) -> None:
        self.bundles: list[Bundle] = []
        self.identity = first.identity
        self._by_rank: dict[int | None, list[Bundle]] = defaultdict(list)
        self._by_device: dict[int | None, list[Bundle]] = defaultdict(list)
        self.add(first)

    def add(self, bundle: Bundle) -> None:
        self.bundles.append(bundle)
        self.identity = self.identity.joined(bundle.identity)
        self._by_rank[_rank_of(bundle)].append(bundle)
        for device in bundle.identity.devices or (None,):
            self._by_device[device].append(bundle)

    def takes(self, bundle: Bundle) -> bool:
        first, rank = self.bundles[0], _rank_of(bundle)
        gap_ns = bundle.identity.gap_ns(self.identity)
        if differ(_world_size(first), _world_size(bundle)):
            return False
        if rank is not None and rank not in self._by_rank and _rank_of(first) is not None:
            if gap_ns is None:
                return bundle.home.parent == first.home.parent
            return gap_ns <= _CLOCK_SKEW_NS
        # Without telling ids, ranks run at the same time, each on a device of its own.
        if gap_ns is None:
            is_together = bundle.home == first.home and bundle.offers("operators")
            return is_together and bundle.identity.has_other_devices(first.identity)
        devices = bundle.identity.devices or (None,)
        rivals = [other for device in devices for other in self._by_device.get(device, ())]
        if not rivals and bundle.identity.devices and first.identity.devices:
            return gap_ns <= _SAME_HOST_SLACK_NS
        is_repeated = rank is not None and rank in self._by_rank
        return not is_repeated and all(_is_twin_host(bundle, b) for b in rivals or [first])


def jobs_of(bundles: list[Bundle]) -> list[Job]:
    """Neighbours are paired first, so that copies of one job in two folders stay two runs."""
    by_folder: dict[object, list[Job]] = defaultdict(list)
    for bundle in sorted(bundles, key=_time_order):
        siblings = by_folder[bundle.home.parent]
        _place([bundle], siblings)
    jobs: list[Job] = []
    for job in sorted(
        (job for siblings in by_folder.values() for job in siblings),
        key=lambda job: _time_order(job.bundles[0]),
    ):
        _place(job.bundles, jobs)
    return jobs


def _place(bundles: list[Bundle], jobs: list[Job]) -> None:
    """Into the job nearest in time that takes them all, or else a new one."""
    first = bundles[0]
    fitting = [job for job in jobs if all(map(job.takes, bundles))]
    if fitting:
        job = min(fitting, key=lambda job: first.identity.gap_ns(job.identity) or 0)
        job.add(first)
    else:
        jobs.append(job := Job(first))
    for bundle in bundles[1:]:
        job.add(bundle)


def _is_twin_host(bundle: Bundle, other: Bundle) -> bool:
    """Two processes at once on one device number are on two hosts, unless one is a copy."""
    mine, theirs = bundle.identity, other.identity
    if mine.gap_ns(theirs) != 0 or bundle.home == other.home:
        return False
    if mine.process is not None and theirs.process is not None:
        return mine.process != theirs.process
    is_copy = mine.start_ns == theirs.start_ns or mine.end_ns == theirs.end_ns
    return not is_copy and bundle.is_sealed and other.is_sealed


def _rank_of(bundle: Bundle) -> int | None:
    """A rank in a name is good enough to group by, though not to show as a fact."""
    names = (bundle.members[0].place, bundle.home, bundle.home.parent)
    ranks = (bundle.identity.rank, *map(rank_in_name, names))
    return next((rank for rank in ranks if rank is not None), None)


def _world_size(bundle: Bundle) -> int | None:
    return next(filter(None, (found.source.facts.world_size for found in bundle.members)), None)


def _time_order(bundle: Bundle) -> tuple[object, ...]:
    return bundle.identity.start_ns is None, bundle.identity.start_ns, bundle.home
