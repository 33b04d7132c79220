"""Each extract is a run, whose ranks were settled when it was written."""

from collections import defaultdict
from pathlib import Path

from ascend_viewer.model.notice import Notice
from ascend_viewer.model.sources import Process, Run
from ascend_viewer.readers.discovery.places import Found, nearest_on_disk
from ascend_viewer.readers.extract.files import manifest_in
from ascend_viewer.readers.extract.layout import KIND


def extracts_in(found: list[Found]) -> tuple[list[Run], list[Found]]:
    """Returns a run for each extract, and the sources that belong to none of them."""
    extracts = defaultdict(list)
    for rank in found:
        if rank.source.kind == KIND:
            extracts[rank.folder.parent].append(rank)
    runs = [_run_of(place, ranks) for place, ranks in extracts.items()]
    return runs, [other for other in found if other.source.kind != KIND]


def beside_profiles(extracts: list[Run], opened: list[Path], notices: list[Notice]) -> list[Run]:
    """Returns the extracts that were opened by name. Others must not displace a profile."""
    named = [run for run in extracts if {run.path, nearest_on_disk(run.path)} & set(opened)]
    notices += [Notice.of("extract-beside", file=r.path) for r in extracts if r not in named]
    return named


def _run_of(place: Path, ranks: list[Found]) -> Run:
    manifest = manifest_in(ranks[0].source.path.parents[1])
    code = "extract-of-part" if manifest.scope else "extract-of-whole"
    notice = Notice.of(code, name=manifest.name, scope=manifest.scope)
    processes = tuple(Process(r.folder, (r.source,), r.source.facts) for r in ranks)
    return Run(place.name, place, processes, notices=(notice,))
