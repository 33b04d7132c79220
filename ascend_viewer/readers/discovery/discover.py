"""What is in these paths, and which files belong to which process and run."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.file_names import natural_order, readable
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import Progress, no_progress
from ascend_viewer.model.sources import Process, Run
from ascend_viewer.readers.csv import cluster
from ascend_viewer.readers.discovery.bundles import Bundle, bundles_of
from ascend_viewer.readers.discovery.copies import with_copies_merged
from ascend_viewer.readers.discovery.explain import nothing_found
from ascend_viewer.readers.discovery.extracts import beside_profiles, extracts_in
from ascend_viewer.readers.discovery.jobs import jobs_of
from ascend_viewer.readers.discovery.kernel_runs import kernel_runs_in
from ascend_viewer.readers.discovery.moved import merged_nearby
from ascend_viewer.readers.discovery.own_outputs import without_own_outputs
from ascend_viewer.readers.discovery.places import Found, is_rank_folder, nearest_on_disk
from ascend_viewer.readers.discovery.processes import processes_of, with_devices_left_open
from ascend_viewer.readers.discovery.rivals import choose_sources
from ascend_viewer.readers.discovery.search import CLUSTER_FOLDER, Search

T = TypeVar("T")


def discover(paths: Sequence[Path], scratch: Path, progress: Progress = no_progress) -> list[Run]:
    """The runs in `paths`, in path order. Archives are unpacked below `scratch`.

    Raises `ProfileError`, naming a file and the cause, if there are none.
    """
    opened = [Path(os.path.normpath(path.absolute())) for path in paths]
    search = Search(scratch, progress)
    search.run(_existing(opened, search.notices))
    found = without_own_outputs(search.found, search.own_tables, search.notices)
    extracts, found = extracts_in(found)
    kernel_runs, found = kernel_runs_in(found)
    bundles = merged_nearby(with_copies_merged(bundles_of(found), opened))
    search.notices += _emptied_ranks(bundles)
    bundles = [bundle for bundle in bundles if bundle.data]
    for bundle in bundles:
        choose_sources(bundle)
    homes = Counter(bundle.home for bundle in bundles)
    runs = [_run_of(job, homes) for job in jobs_of(bundles)]
    if len(runs) == 1 and len(runs[0].processes) == 1:
        runs = [replace(runs[0], processes=(with_devices_left_open(runs[0].processes[0]),))]
    runs += kernel_runs + _summary_runs(search.summaries, bundles, search.notices)
    runs += beside_profiles(extracts, opened, search.notices) if runs else extracts
    if not runs and not search.graphs:
        raise nothing_found(opened, search.causes(), search.walk.is_cut_short)
    runs = _with_graphs(runs, search.graphs)
    if search.walk.is_cut_short:
        search.notices.append(Notice.of("search-cut-short", file=_common(opened)))
    runs = _with_notices(sorted(runs, key=_path_order), search.notices)
    return [replace(run, name=readable(run.name)) for run in _named(runs, opened)]


def _existing(paths: list[Path], notices: list[Notice]) -> list[Path]:
    existing = []
    for path in paths:
        try:
            path.stat()
            existing.append(path)
        except FileNotFoundError:
            notices.append(Notice.of("path-missing", file=path))
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            notices.append(Notice.of("source-unreadable", file=path, cause=cause))
    return existing


def _emptied_ranks(bundles: list[Bundle]) -> list[Notice]:
    """Rank folders with only a description, as an interrupted copy of a job leaves them."""
    homes = [b.home for b in bundles if not b.data and is_rank_folder(b.home)]
    used = {f for b in bundles if homes and b.data for f in (b.home, *b.home.parents)}
    return [Notice.of("rank-without-data", file=h) for h in homes if used and h not in used]


def _run_of(job: list[Bundle], homes: Counter[Path]) -> Run:
    processes: list[Process] = []
    notices: list[Notice] = []
    for bundle in sorted(job, key=lambda bundle: natural_order(bundle.members[0].place)):
        its_processes, its_notices = processes_of(bundle, is_alone=homes[bundle.home] == 1)
        processes += its_processes
        notices += its_notices
    path = _common(process.path for process in processes)
    return Run(path.name, path, tuple(processes), notices=tuple(notices))


def _summary_runs(
    summaries: list[Found], bundles: list[Bundle], notices: list[Notice]
) -> list[Run]:
    """A run for each cluster analysis, unless the ranks that it was derived from are there."""
    taken = {folder for b in bundles if summaries for folder in (b.home, *b.home.parents)}
    runs = []
    for found in sorted(summaries, key=lambda found: (len(found.place.name), found.place)):
        is_in_own_folder = found.folder.name.startswith(CLUSTER_FOLDER)
        job_folder = found.folder.parent if is_in_own_folder else found.folder
        if job_folder in taken:
            continue
        try:
            sources = cluster.sources_by_rank(found.source)
        except (ProfileError, OSError) as error:
            notices.append(Notice.of("source-unreadable", file=found.place, cause=str(error)))
            continue
        notice = Notice.of("cluster-summaries-only", file=found.place)
        if processes := tuple(Process(found.place, (s,), s.facts) for s in sources):
            runs.append(Run(job_folder.name, job_folder, processes, notices=(notice,)))
            taken.add(job_folder)
    return runs


def _with_graphs(runs: list[Run], graphs: dict[Path, Path]) -> list[Run]:
    """Gives each dump to the runs nearest to it. With no runs at all, the dumps make one."""
    if not runs:
        path = _common(folder / file.name for file, folder in graphs.items())
        return [Run(path.name, path, graph_files=tuple(sorted(graphs, key=natural_order)))]
    shares = _shared_out(runs, [(graphs[file], file) for file in sorted(graphs, key=natural_order)])
    return [replace(run, graph_files=files) for run, files in zip(runs, shares, strict=True)]


def _with_notices(runs: list[Run], notices: list[Notice]) -> list[Run]:
    shares = _shared_out(runs, [(Path(notice.file or ""), notice) for notice in notices])
    return [replace(r, notices=r.notices + more) for r, more in zip(runs, shares, strict=True)]


def _shared_out(runs: list[Run], placed: list[tuple[Path, T]]) -> list[tuple[T, ...]]:
    """Each run's items: an item goes to the runs in the nearest folder around it that has any."""
    shares: list[list[T]] = [[] for _run in runs]
    below = defaultdict(list)
    for run, share in zip(runs, shares, strict=True):
        for folder in (run.path, *run.path.parents):
            below[folder].append(share)
    for place, item in placed:
        for share in next((below[f] for f in (place, *place.parents) if f in below), shares):
            share.append(item)
    return list(map(tuple, shares))


def _named(runs: list[Run], opened: list[Path]) -> list[Run]:
    """Names the runs: a lone one after what was opened, and several by their paths below that."""
    if len(runs) == 1 and len(opened) == 1:
        return [replace(runs[0], name=_name_of(opened[0], runs[0].path), path=opened[0])]
    root = _common(run.path for run in runs)
    names = [_telling_name(run.path, root) for run in runs]
    repeated = {name for name, count in Counter(names).items() if count > 1}
    return [
        replace(
            run,
            name=f"{name} ({_first_name(run)})" if name in repeated else name,
            path=nearest_on_disk(run.path),
        )
        for run, name in zip(runs, names, strict=True)
    ]


def _name_of(opened: Path, found: Path) -> str:
    """Names a lone run. If an inner folder was opened, it takes the rank's folder around it."""
    is_inner = opened.is_dir() and opened.is_relative_to(found)
    return (found if is_inner else opened).name or str(opened)


def _telling_name(path: Path, root: Path) -> str:
    parts = path.relative_to(root).parts if path.is_relative_to(root) else ()
    return "/".join(parts if len(parts) < 3 else (parts[0], "…", parts[-1])) or path.name


def _common(paths: Iterable[Path]) -> Path:
    listed = list(paths)
    try:
        return Path(os.path.commonpath(listed))
    except ValueError:  # on different drives
        return listed[0]


def _path_order(run: Run) -> tuple[object, ...]:
    return run.path.parts, _first_name(run)


def _first_name(run: Run) -> str:
    return run.processes[0].path.name if run.processes else ""
