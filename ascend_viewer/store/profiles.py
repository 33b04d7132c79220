"""From paths to profiles."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.profile import Load, Profile, Rank
from ascend_viewer.model.progress import Progress, Runner, run_here
from ascend_viewer.model.sources import Process, Run
from ascend_viewer.readers.discovery.discover import discover
from ascend_viewer.store import cache
from ascend_viewer.store.identity import identify
from ascend_viewer.store.importing import Importer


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


def readable_first(profiles: list[Profile]) -> list[Profile]:
    """The same profiles, led by the first that holds anything. Raises if none does."""
    errors = []
    for profile in profiles:
        try:
            ensure_readable(profile)
        except ProfileError as error:
            errors.append(error)
        else:
            return [profile, *(other for other in profiles if other is not profile)]
    raise errors[0]


def ranks_of(process: Process, load: Load) -> list[Rank]:
    """One rank per device. The source that best serves operators decides, where it can."""
    for source in sorted(process.sources, key=lambda source: -source.provides.get("operators", -1)):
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
