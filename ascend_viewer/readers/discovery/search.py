"""Searching folders and archives for the sources that the readers recognise."""

import contextlib
import logging
from collections import defaultdict
from functools import partial
from pathlib import Path

from ascend_viewer.files.windows import without_length_limit
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.progress import Progress
from ascend_viewer.model.sources import Source
from ascend_viewer.readers.csv import cluster
from ascend_viewer.readers.csv.reading import own_tables_in
from ascend_viewer.readers.discovery import archives
from ascend_viewer.readers.discovery.allowance import Allowance
from ascend_viewer.readers.discovery.explain import is_missed, why_unusable
from ascend_viewer.readers.discovery.places import (
    Found,
    is_rank_folder,
    is_raw_part,
    nearest_on_disk,
    outer_folder,
    whole_capture,
)
from ascend_viewer.readers.discovery.walk import Walk
from ascend_viewer.readers.graphs import graph_files_in
from ascend_viewer.readers.reader import Folder
from ascend_viewer.readers.registry import READERS
from ascend_viewer.readers.sidecars import metadata

CLUSTER_FOLDER = "cluster_analysis_output"

_LONG_SHOTS = 3
"""How many archives with no sign of a profile are unpacked when nothing else was found."""

_log = logging.getLogger(__name__)


class Search:
    def __init__(self, scratch: Path, progress: Progress) -> None:
        self.found: list[Found] = []
        self.graphs: dict[Path, Path] = {}
        """Each dump, with the folder that users would say it is in."""
        self.summaries: list[Found] = []
        """Cluster analyses, which serve only where their ranks are missing."""
        self.own_tables: list[Found] = []
        """Tables that this program wrote, which serve only where there is no profile."""
        self.notices: list[Notice] = []
        self.walk = Walk(avoided=scratch.absolute())
        self._scratch = without_length_limit(scratch)
        self._progress = progress
        self._readers = sorted(READERS.values(), key=lambda reader: not reader.claims_first)
        self._claimed: set[Path] = set()
        self._captures: set[Path] = set()
        self._places: dict[Path, Path] = {}
        """Where each folder of unpacked files is said to be."""
        self._archives: list[tuple[Path, int]] = []
        self._allowances: dict[Path, Allowance] = defaultdict(Allowance)
        """What each outermost archive may still expand to."""
        self._unlikely_archives: list[Path] = []
        self._skipped_archives: dict[Path, Notice] = {}
        """Archives that have been unpacked beside themselves already."""
        self._first_unclaimed: Path | None = None

    def run(self, paths: list[Path]) -> None:
        wholes = dict.fromkeys(map(whole_capture, paths))
        for folder in sorted(filter(Path.is_dir, wholes)):
            self._search_folder(folder, 0)
        files = [path for path in wholes if not path.is_dir() and path not in self._claimed]
        for parent in dict.fromkeys(file.parent for file in files):
            self._examine_opened([file for file in files if file.parent == parent])
        self._unpack_archives()
        if self.has_data:
            self.notices += self._skipped_archives.values()
        else:
            self._archives = [(file, 0) for file in self._unlikely_archives[:_LONG_SHOTS]]
            self._unpack_archives()
        while not self.has_data and self.walk.hidden:
            self._search_folder(self.walk.hidden.pop(), 0)
        self._add_nearby_metadata()
        for folder, cause in self.walk.unreadable:
            self.notices.append(Notice.of("source-unreadable", file=folder, cause=cause))

    @property
    def has_data(self) -> bool:
        return bool(self.graphs or self.summaries) or any(f.source.provides for f in self.found)

    def causes(self) -> list[Notice]:
        """Why nothing was found, the most telling first."""
        causes = list(self.notices)
        causes += [Notice.of("metadata-only", file=found.place) for found in self.found[:1]]
        if file := self._first_unclaimed or self.walk.first_passed_over:
            causes.append(why_unusable(file, self._place_of(file)))
        return causes

    def _search_folder(self, root: Path, nesting: int) -> None:
        for share in self.walk.search(root, partial(self._examine, nesting=nesting)):
            self._progress(share)

    def _examine_opened(self, files: list[Path]) -> None:
        folder = Folder(files[0].parent, filter(Path.is_file, files))
        self._recognise(folder)
        for file in folder.files:
            if archives.is_archive(file, folder.head(file)):
                self._archives.append((file, 0))
            else:
                self.notices.append(why_unusable(file, file))
        self.notices += [Notice.of("file-special", file=f) for f in files if not f.is_file()]

    def _examine(self, folder: Folder, nesting: int) -> bool:
        """Shows a folder to the readers, and returns whether it is part of a profile."""
        if folder.path.name.startswith(CLUSTER_FOLDER):
            for source in cluster.READER.recognise(folder):
                self._add(source)
            self._first_unclaimed = self._first_unclaimed or next(iter(folder.files), None)
            return False
        is_inside_capture = not self._captures.isdisjoint((folder.path, *folder.path.parents[:2]))
        if is_inside_capture and folder.path.name in ("data", "sqlite"):
            return True  # slices and the exporter's working files: the raw reader's business
        self._withdraw_claimed(folder)
        if not folder.files and is_raw_part(folder.path) and is_inside_capture:
            return True
        is_fruitful = self._recognise(folder)
        for file in folder.files:
            head = folder.head(file)
            if archives.is_archive(file, head):
                is_fruitful |= self._note_archive(file, nesting)
            elif is_missed(file, head):
                self.notices.append(why_unusable(file, self._place_of(file)))
            else:
                self._first_unclaimed = self._first_unclaimed or file
        return is_fruitful or is_inside_capture

    def _recognise(self, folder: Folder) -> bool:
        """Asks each reader for its sources, and returns whether any had some.

        It leaves in `folder.files` those that nobody took.
        """
        before = len(self.found) + len(self.graphs)
        place = self._place_of(folder.path)
        for file in graph_files_in(folder):
            self.graphs[file] = place
            self._claimed.add(file)
        self._withdraw_claimed(folder)
        for reader in self._readers if folder.files or folder.subfolders else ():
            try:
                sources = list(reader.recognise(folder))
            except Exception as error:
                # Damage that a reader did not foresee must not hide the other files.
                _log.info("%s failed on %s", reader.kind, folder.path, exc_info=True)
                self.notices.append(Notice.of("source-unreadable", file=place, cause=str(error)))
                continue
            for source in sources:
                self._add(source)
            if sources:
                self._withdraw_claimed(folder)
        for source in own_tables_in(folder) if folder.files else ():
            self.own_tables.append(Found(source, place))
            folder.files.remove(source.path)
        return len(self.found) + len(self.graphs) > before

    def _add(self, source: Source) -> None:
        self._claimed.update(source.files)
        is_folder = source.path not in source.files and source.path.is_dir()
        if is_folder:
            self._captures.add(source.path)
        folder = source.path if is_folder else source.path.parent
        found = Found(source, self._place_of(folder), is_folder)
        (self.summaries if source.kind == cluster.KIND else self.found).append(found)

    def _withdraw_claimed(self, folder: Folder) -> None:
        folder.files = [file for file in folder.files if file not in self._claimed]

    def _note_archive(self, file: Path, nesting: int) -> bool:
        unpacked = file.with_name(archives.unpacked_name(file))
        if unpacked != file and unpacked.exists():
            self._unlikely_archives.append(file)
            if archives.may_hold_profile(file):
                place = self._place_of(file)
                self._skipped_archives[file] = Notice.of(
                    "archive-passed-over", file=place, original=unpacked.name
                )
        elif nesting or archives.may_hold_profile(file):
            self._archives.append((file, nesting))
            return True
        else:
            self._unlikely_archives.append(file)
        return False

    def _unpack_archives(self) -> None:
        while self._archives:
            archive, nesting = self._archives.pop(0)
            place = self._place_of(archive)
            if nesting >= archives.MAX_NESTING:
                self.notices.append(Notice.of("archive-too-deep", file=place, count=nesting))
                continue
            allowance = self._allowances[nearest_on_disk(place)]
            try:
                unpacked = archives.unpack(archive, self._scratch, allowance, self._progress)
            except ProfileError as error:
                self.notices.append(Notice.of("source-unreadable", file=place, cause=str(error)))
                continue
            if unpacked.damage:
                self.notices.append(Notice.of("archive-damaged", file=place, cause=unpacked.damage))
            self._places[unpacked.folder] = place.parent if unpacked.is_single_file else place
            self._search_folder(unpacked.folder, nesting + 1)

    def _add_nearby_metadata(self) -> None:
        """Adds the small descriptions of a rank that lie above or beside what was opened."""
        described = self.walk.listed | {f.folder for f in self.found if not f.source.provides}
        for found in list(self.found):
            outer = outer_folder(found.folder)
            nearby = [] if found.is_folder else [(found.folder, outer)]
            if is_rank_folder(outer.parent):
                nearby.append((outer.parent, outer.parent))
            for folder, top in nearby:
                if top not in described:
                    described.add(top)
                    with contextlib.suppress(OSError):
                        for source in metadata.describing(folder, top):
                            self._add(source)

    def _place_of(self, path: Path) -> Path:
        if self._places and path.is_relative_to(self._scratch):
            for root in (path, *path.parents):
                if root in self._places:
                    return self._places[root] / path.relative_to(root)
        return path
