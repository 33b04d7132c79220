"""Runs of their own: each capture of `msprof op`, however many folders, and each PyPTO run."""

import os
from collections import defaultdict
from pathlib import Path

from ascend_viewer.model.sources import Process, Run, Source
from ascend_viewer.readers.discovery.places import Found
from ascend_viewer.readers.kernel.files import KIND, capture_folder
from ascend_viewer.readers.pypto import files as pypto


def kernel_runs_in(found: list[Found]) -> tuple[list[Run], list[Found]]:
    """Returns those runs, and the sources that belong to none of them."""
    captures = defaultdict(list)
    for part in found:
        if part.source.kind == KIND:
            captures[capture_folder(part.folder, part.source.files)].append(part)
    runs = [_run_of(place, [part.source for part in parts]) for place, parts in captures.items()]
    runs += [_pypto_run(part) for part in found if part.source.kind == pypto.KIND]
    return runs, [other for other in found if other.source.kind not in (KIND, pypto.KIND)]


def _pypto_run(found: Found) -> Run:
    place = pypto.run_folder(found.folder)
    return Run(place.name, place, (Process(found.place, (found.source,)),))


def _run_of(place: Path, parts: list[Source]) -> Run:
    files = tuple(sorted(file for part in parts for file in part.files))
    provides = {table: priority for part in parts for table, priority in part.provides.items()}
    source = Source(KIND, Path(os.path.commonpath(files)), files, provides)
    return Run(place.name, place, (Process(place, (source,)),))
