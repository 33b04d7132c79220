"""Exports that were moved beside their capture, or whose folder was renamed."""

from collections import defaultdict
from collections.abc import Iterable

from ascend_viewer.readers.conventions import SECOND_NS
from ascend_viewer.readers.discovery.bundles import Bundle
from ascend_viewer.readers.discovery.places import is_capture_folder

_LEVELS_APART = 2


def merged_nearby(bundles: list[Bundle]) -> list[Bundle]:
    """Join each export to its capture, looking in ever wider neighbourhoods."""
    for levels in range(_LEVELS_APART + 1):
        neighbourhoods = defaultdict(list)
        for bundle in bundles:
            for folder in (bundle.home, *bundle.home.parents[:levels]):
                neighbourhoods[folder].append(bundle)
        absorbed: set[Bundle] = set()
        for folder in sorted(neighbourhoods, key=lambda folder: -len(folder.parts)):
            absorbed.update(_absorb([b for b in neighbourhoods[folder] if b not in absorbed]))
        bundles = [bundle for bundle in bundles if bundle not in absorbed]
    return bundles


def _absorb(neighbours: list[Bundle]) -> Iterable[Bundle]:
    """Merges each bundle into the one neighbour of the same capture, and returns those merged."""
    by_kinds = defaultdict(list)
    for bundle in neighbours:
        by_kinds[frozenset(bundle.kinds), bundle.has_raw].append(bundle)
    namesakes = {f.folder.name: b for b in neighbours for f in b.members if f.source.is_raw}
    gone: set[Bundle] = set()
    for guest in sorted(
        neighbours, key=lambda bundle: (bundle.is_process_folder, len(bundle.kinds))
    ):
        if guest.has_raw:
            continue
        if is_capture_folder(guest.home) and guest.home.name in namesakes:
            hosts = [namesakes[guest.home.name]]
        else:
            hosts = [
                host
                for (kinds, has_raw), similar in by_kinds.items()
                if has_raw or kinds.isdisjoint(guest.kinds)
                for host in similar
                if host not in gone and _is_same_capture(guest, host, len(neighbours) - len(gone))
            ]
        if len(hosts) == 1:
            hosts[0].absorb(guest)
            gone.add(guest)
    return gone


def _is_same_capture(guest: Bundle, host: Bundle, neighbour_count: int) -> bool:
    mine, theirs = guest.identity, host.identity
    if guest.home == host.home or mine.has_other_ids(theirs) or mine.has_other_devices(theirs):
        return False
    gap_ns = mine.gap_ns(theirs)
    if guest.is_process_folder and host.is_process_folder:
        # Ranks of one job overlap too, so it takes the very device or process.
        is_proven = bool(mine.devices & theirs.devices) or (mine.process or -1) == theirs.process
        return host.has_raw and gap_ns == 0 and is_proven and not is_capture_folder(guest.home)
    if not host.has_raw and not guest.kinds.isdisjoint(host.kinds):
        return False
    if gap_ns is not None:
        return gap_ns <= SECOND_NS
    is_nested = guest.home.is_relative_to(host.home) or host.home.is_relative_to(guest.home)
    has_one_list = not (guest.provides("operators") and host.provides("operators"))
    return neighbour_count == 2 and (host.has_raw or (is_nested and has_one_list))
