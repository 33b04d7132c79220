"""From paths to profiles."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.profile import Load, Profile, Rank
from ascend_viewer.model.progress import Progress, Runner, run_here
from ascend_viewer.model.sources import Process, Run
from ascend_viewer.readers.conventions import EPOCH_TIMES_FROM_NS
from ascend_viewer.readers.discovery.discover import discover
from ascend_viewer.store import cache
from ascend_viewer.store.identity import identify
from ascend_viewer.store.importing import Importer

_EARLIER_NAME = re.compile(r"(?i)(?<![a-z])(before|base|baseline|old|original)(?![a-z])")


def open_profiles(
    paths: Sequence[str | PathLike[str]],
    run: Runner = run_here,
    operator_columns: frozenset[str] | None = None,
) -> list[Profile]:
    """Find the runs in `paths`. Their tables are imported through `run` when first used.

    `operator_columns` are the only ones that the caller will use, if not all.
    """
    absolute = [Path(path).expanduser().absolute() for path in paths]
    runs = run(absolute[0].name, _discover, absolute)
    return [
        replace(
            _profile_of(found, Importer(run, operator_columns)),
            runner=run,
            opened_from=tuple(absolute),
            found=runs,
            run_index=index,
        )
        for index, found in enumerate(runs)
    ]


def ensure_readable(profile: Profile) -> None:
    """Import until something is found. Raises `ProfileError` if the profile holds nothing."""
    if any(rank.has_data() for rank in profile.ranks) or profile.graph_files:
        return
    notices = [*(notice for rank in profile.ranks for notice in rank.notices), *profile.notices]
    if errors := [notice for notice in notices if notice.severity == "error"]:
        raise ProfileError(errors[0].message)
    empty = _("{path} holds a profile with no data in it.").format(path=profile.path)
    raise ProfileError(" ".join([empty, *(notice.message for notice in notices[:1])]))


def default_profile(profiles: Sequence[Profile]) -> Profile:
    """The first in which operators ran or, without any, the first that holds anything."""
    if len(profiles) == 1:
        return profiles[0]
    tests = (
        lambda rank: rank.operators or rank.table("reported_operators"),
        lambda rank: rank.has_data(),
    )
    fitting = (profile for test in tests for profile in profiles if any(map(test, profile.ranks)))
    return next(fitting, None) or next((p for p in profiles if p.graph_files), profiles[0])


def has_early_listing(rank: Rank) -> bool:
    """Whether it is a large simulator capture whose instructions are read before its trace."""
    if not rank.provides("instruction_runs"):
        return False
    from ascend_viewer.readers.kernel.reading import lists_first

    return any(map(lists_first, rank.sources)) and bool(rank.table("instructions"))


def readable_first(profiles: list[Profile]) -> list[Profile]:
    """The same profiles, led by the default one. Raises `ProfileError` if none holds anything."""
    first = default_profile(profiles)
    ensure_readable(first)
    return [first, *(other for other in profiles if other is not first)]


def oldest_first(profiles: Sequence[Profile]) -> list[Profile]:
    """By when they were captured or, unless all state a date, by when their files were written."""
    if len(profiles) == 1:
        return list(profiles)
    times_ns = [captured_ns(profile) or 0 for profile in profiles]
    if not all(times_ns):
        times_ns = [_written_ns(profile) for profile in profiles]
    return [profiles[index] for index in sorted(range(len(profiles)), key=times_ns.__getitem__)]


def sides_among(profiles: Sequence[Profile], shown: Profile) -> tuple[Profile, Profile]:
    """The baseline and the candidate, of two or more profiles in the order of their opening.

    The baseline is the first that was given or, of runs that were found together, the oldest.
    The candidate is the shown one, unless that is the baseline: then it is the last.
    """
    by_path: dict[tuple[int, int], list[Profile]] = {}
    openings = list(dict.fromkeys(profile.opened_from for profile in profiles))
    for profile in profiles:
        place = openings.index(profile.opened_from), _place_among_paths(profile)
        by_path.setdefault(place, []).append(profile)
    ordered = [profile for place in sorted(by_path) for profile in _earlier_first(by_path[place])]
    return ordered[0], ordered[-1] if shown is ordered[0] else shown


def _earlier_first(profiles: list[Profile]) -> list[Profile]:
    """Sorts profiles by date. Without dates, those with a name such as `before` come first."""
    ordered = oldest_first(profiles)
    if len(ordered) == 1 or all(map(captured_ns, ordered)):
        return ordered
    return sorted(ordered, key=lambda profile: not _EARLIER_NAME.search(profile.name))


def _place_among_paths(profile: Profile) -> int:
    """Returns the position of the path that it was found under, among those opened together."""
    files = [profile.path, *(s.path for rank in profile.ranks[:1] for s in rank.process.sources)]
    paths = [path.resolve() for path in profile.opened_from]
    holds = (any(file.resolve().is_relative_to(path) for file in files) for path in paths)
    return next((place for place, is_its in enumerate(holds) if is_its), len(paths))


def captured_ns(profile: Profile) -> int | None:
    """Returns when a profile was captured, on the wall clock, or None if it states no date."""
    starts_ns = (r.process.facts.capture_start_ns or r.origin_ns for r in profile.ranks[:1])
    return next((start_ns for start_ns in starts_ns if start_ns >= EPOCH_TIMES_FROM_NS), None)


def _written_ns(profile: Profile) -> int:
    sources = (source for rank in profile.ranks for source in rank.process.sources)
    times_ns = [0]
    for file in (*profile.graph_files, *(file for source in sources for file in source.files)):
        with suppress(OSError):
            times_ns.append(file.stat().st_mtime_ns)
    return max(times_ns)


def ranks_of(process: Process, load: Load) -> list[Rank]:
    """Returns a rank for each device. They are those of the best source that names any."""
    for source in sorted(process.sources, key=lambda source: -source.operator_priority):
        devices = source.devices
        if devices is None:
            devices = tuple(
                reading.facts.device
                for reading in load(
                    source, "operators" if "operators" in source.provides else min(source.provides)
                )
            )
        if named := sorted({device for device in devices if device is not None}):
            return [Rank(process, device, load) for device in named]
    return [Rank(process, process.facts.device, load)]


def _discover(paths: list[Path], progress: Progress) -> tuple[Run, ...]:
    cache.trim()
    runs = discover(paths, cache.scratch_folder(), progress)
    return tuple(replace(run, identity=identify(run, paths[0])) for run in runs)


def _profile_of(run: Run, load: Load) -> Profile:
    ranks = [rank for process in run.processes for rank in ranks_of(process, load)]
    ranks.sort(key=lambda rank: (rank.rank_id is None, rank.rank_id or 0))
    return Profile(run.name, run.path, ranks, run.graph_files, list(run.notices))
