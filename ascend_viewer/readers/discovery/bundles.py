"""Which sources are the same capture, seen as raw slices, tables, a database or a trace."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ascend_viewer.model.notice import Notice
from ascend_viewer.readers.conventions import SECOND_NS
from ascend_viewer.readers.discovery.identity import Identity
from ascend_viewer.readers.discovery.places import (
    EXPORT_TIME,
    Found,
    is_capture_folder,
    is_framework_folder,
    is_rank_folder,
    outer_folder,
)

_SNIFF_SLACK_NS = 3600 * SECOND_NS
"""How far off a sniffed time may be. A trace may begin long before its first kernel."""
_LOOSE_SLACK_NS = 60 * SECOND_NS
_SPAN_SLACK_NS = 10 * SECOND_NS


@dataclass(eq=False)
class Bundle:
    """The sources of one capture."""

    home: Path
    is_process_folder: bool
    """Whether the profiler made `home` for one process, so that all inside belongs together."""
    members: list[Found] = field(default_factory=list)
    identity: Identity = field(default_factory=Identity)
    kinds: set[str] = field(default_factory=set)
    notices: list[Notice] = field(default_factory=list)
    copy_folders: list[Path] = field(default_factory=list)
    """The homes of the bundles that it has absorbed."""

    def add(self, found: Found) -> None:
        self.members.append(found)
        self.kinds.add(found.source.kind)
        self.identity = self.identity.joined(found.identity)
        if not found.source.provides and found.identity.rank is not None:
            # The framework's description knows the job's rank; the driver may know a local one.
            self.identity = replace(self.identity, rank=found.identity.rank)

    def absorb(self, other: Bundle) -> None:
        for found in other.members:
            self.add(found)
        self.notices += other.notices
        self.copy_folders += [other.home, *other.copy_folders]

    @property
    def data(self) -> list[Found]:
        """The members that provide tables, unlike `profiler_info.json` and such descriptions."""
        return [found for found in self.members if found.source.provides]

    @property
    def has_raw(self) -> bool:
        return any(found.source.is_raw for found in self.members)

    def provides(self, table: str) -> bool:
        return any(table in found.source.provides for found in self.members)


def bundles_of(found: list[Found]) -> list[Bundle]:
    bundles = []
    for (home, is_process_folder), members in _by_home(found).items():
        # A capture or a database is read as several sources, which stay together.
        parts = defaultdict(list)
        for member in sorted(members, key=_authority, reverse=True):
            parts[member.source.path].append(member)
        leaders = [first for first, *_others in parts.values()]
        for bundle in (_split_process_folder if is_process_folder else _split_loose)(home, leaders):
            for follower in [f for leader in bundle.members for f in parts[leader.source.path][1:]]:
                bundle.add(follower)
            bundles.append(bundle)
    return bundles


def _by_home(found: list[Found]) -> dict[tuple[Path, bool], list[Found]]:
    outers = {folder: outer_folder(folder) for folder in {item.folder for item in found}}
    framework_homes = {outer for folder, outer in outers.items() if is_framework_folder(folder)}
    above = {outer.parent for outer in outers.values()}
    framework_homes.update(filter(is_rank_folder, above))
    captures = {item.folder for item in found if item.source.is_raw}
    captures.update(filter(is_capture_folder, outers.values()))
    process_folders = (
        framework_homes | captures | {outer for inner, outer in outers.items() if inner != outer}
    )
    homes = defaultdict(list)
    for item in found:
        home = outers[item.folder]
        if home in captures and home.parent in framework_homes:
            homes[home.parent, True].append(item)
        else:
            homes[home, home in process_folders].append(item)
    return homes


def _authority(found: Found) -> tuple[object, ...]:
    """A sort key: the best operator lists first, descriptions last, and newer exports first."""
    source = found.source
    exported_at = EXPORT_TIME.findall(source.path.name)
    return source.provides.get("operators", 0), bool(source.provides), exported_at


def _split_process_folder(home: Path, members: list[Found]) -> list[Bundle]:
    """Bundles a process's folder as one, unless someone put another capture's files in it."""
    bundles: list[Bundle] = []
    for found in members:
        fitting = [bundle for bundle in bundles if not _is_stranger(found, bundle)]
        if fitting:
            _closest(found, fitting).add(found)
        elif not bundles or found.is_folder or found.source.kind in bundles[0].kinds:
            bundles.append(Bundle(home, is_process_folder=True))
            bundles[-1].add(found)
        else:
            bundles[0].notices.append(Notice.of("source-of-another-capture", file=found.place))
    return bundles


def _is_stranger(found: Found, bundle: Bundle) -> bool:
    source, identity = found.source, found.identity
    if "operators" not in source.provides:
        return False
    rivals = [m for m in bundle.members if m.source.kind == source.kind]
    if rivals and found.is_folder:
        return True
    beside = [rival.identity for rival in rivals if rival.folder == found.folder]
    if any(other.gap_ns(identity) and not other.has_other_devices(identity) for other in beside):
        return True
    if identity.gap_ns(bundle.identity) is None:
        return not rivals and not found.is_folder and identity.has_other_devices(bundle.identity)
    is_exact = source.kind != "trace" and identity.is_span and bundle.identity.is_span
    return not identity.is_within(_SPAN_SLACK_NS if is_exact else _SNIFF_SLACK_NS, bundle.identity)


def _split_loose(home: Path, members: list[Found]) -> list[Bundle]:
    """Bundle the files of an ordinary folder by time and name, with one of each kind in each."""
    bundles: list[Bundle] = []
    lacking: dict[str, list[Bundle]] = {found.source.kind: [] for found in members}
    exports: dict[object, Bundle] = {}
    for found in members:
        export = found.source.kind, EXPORT_TIME.sub("", found.source.path.name), found.identity
        if export in exports and _is_exported_again(found, bundles):
            exports[export].add(found)
            continue
        fitting = [b for b in lacking[found.source.kind] if _fits_loosely(found, b)]
        if fitting:
            bundle = _closest(found, fitting)
        else:
            bundles.append(bundle := Bundle(home, is_process_folder=False))
            for waiting in lacking.values():
                waiting.append(bundle)
        bundle.add(found)
        exports[export] = bundle
        lacking[found.source.kind].remove(bundle)
    return bundles


def _is_exported_again(namesake: Found, bundles: list[Bundle]) -> bool:
    """Whether a file with an earlier one's name and identity is surely of the same capture.

    A table without times may be another capture's, unless there is only one operator list.
    """
    has_times = namesake.identity.start_ns is not None
    return has_times or (len(bundles) == 1 and bundles[0].provides("operators"))


def _fits_loosely(found: Found, bundle: Bundle) -> bool:
    if found.identity.has_other_ids(bundle.identity):
        return False
    if "operators" not in found.source.provides:
        return found.identity.is_within(_SNIFF_SLACK_NS, bundle.identity)
    is_near = found.identity.is_within(_LOOSE_SLACK_NS, bundle.identity)
    return is_near and not found.identity.has_other_devices(bundle.identity)


def _closest(found: Found, bundles: list[Bundle]) -> Bundle:
    return min(bundles, key=partial(_distance, found)) if len(bundles) > 1 else bundles[0]


def _distance(found: Found, bundle: Bundle) -> tuple[int, ...]:
    """A sort key for the bundle that fits best: by devices, by times, and then by names."""
    name, other_name = found.source.path.stem, bundle.members[0].source.path.stem
    shared_words = set(re.split(r"[\W_]+", name)) & set(re.split(r"[\W_]+", other_name))
    times = [int("".join(EXPORT_TIME.findall(text)[:1]) or 0) for text in (name, other_name)]
    return (
        found.identity.has_other_devices(bundle.identity),
        found.identity.gap_ns(bundle.identity) or 0,
        abs(times[0] - times[1]) if all(times) else 0,
        -len(shared_words),
    )
