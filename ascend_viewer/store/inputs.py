"""Keeping outputs from replacing the files of an open profile."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.file_names import EXTRACT_SUFFIX
from ascend_viewer.model.profile import Profile
from ascend_viewer.readers.discovery.archives import is_archive

_HEAD_BYTES = 512
_PROFILER_FOLDER = re.compile(
    r"(?i:ascend_profiler_output|mindstudio_profiler_output|cluster_analysis_output)|FRAMEWORK"
    r"|host|device_\d+|PROF_\d+_\w+|JOB[A-Z]{8,}|profiler|.*_ascend_(pt|ms)"
)
_PROFILER_FILE = re.compile(
    r"^(profiler_|kernel_details|op_summary|op_statistic|trace_view|msprof|ascend_)|_\d{14}\.|\.db$"
)
_NEVER_THE_PROFILERS = (EXTRACT_SUFFIX, ".ascend-workspace", ".html", ".md", ".parquet", ".png")
_OWN_OUTPUT = re.compile(rb'\xef\xbb\xbf[a-z]|\| |PAR1|\{"displayTimeUnit":"ns",|\Z')
"""How this program's tables and traces begin; or an empty file, which has nothing to lose."""


class Inputs:
    """The files of some profiles, and of the runs that were found with them.

    That is every file that is read, and every other that the profiler left in their folders.
    A link to one of them counts as the file itself.
    """

    def __init__(self, profiles: Iterable[Profile], files: Iterable[Path] = ()) -> None:
        self._profiles, self._files = list(profiles), list(files)

    def __contains__(self, path: Path) -> bool:
        if not os.path.isfile(path):  # noqa: PTH113 - `Path.is_file` raises for a long name
            return False
        return _file_id(path) in self._read_files or self._is_left_by_profiler(path)

    def protect(self, output: Path) -> None:
        """Raises `ProfileError` if writing `output` would replace one of them."""
        if output in self:
            message = _(
                "{path} is part of the profile that is being read, so it was not replaced. "
                "Choose another place for the output."
            )
            raise ProfileError(message.format(path=output))

    @cached_property
    def _paths(self) -> set[Path]:
        """What was opened, each process's folder, and the files that are read."""
        return {*self._files, *_paths_of(self._profiles)}

    @cached_property
    def _read_files(self) -> set[object]:
        return set(map(_file_id, self._paths))

    @cached_property
    def _folders(self) -> set[object]:
        """The folders of those paths, except that of a file which was opened by itself."""
        opened = {path for profile in self._profiles for path in profile.opened_from}
        return self._read_files | {_file_id(f) for f in {p.parent for p in self._paths - opened}}

    def _is_left_by_profiler(self, path: Path) -> bool:
        """Whether it lies in a profile, and its name or a folder's is one the profiler gives."""
        head = b""
        with suppress(OSError), path.open("rb") as stream:
            head = stream.read(_HEAD_BYTES)
            if _OWN_OUTPUT.match(head):
                return False
        for name in {Path(os.path.normpath(path.absolute())), path.resolve()}:
            if name.suffix in _NEVER_THE_PROFILERS:
                continue
            is_profilers = bool(_PROFILER_FILE.search(name.name)) or is_archive(name, head)
            for folder in name.parents:
                is_profilers = is_profilers or bool(_PROFILER_FOLDER.fullmatch(folder.name))
                known = self._folders if folder == name.parent else self._read_files
                if _file_id(folder) in known and is_profilers:
                    return True
                if _file_id(folder) in self._read_files:
                    break
        return False


def _paths_of(profiles: list[Profile]) -> Iterator[Path]:
    for profile in profiles:
        yield from (*profile.opened_from, *profile.graph_files)
    # Runs that were found together share one tuple, which may be long.
    runs = [run for found in {id(p.found): p.found for p in profiles}.values() for run in found]
    processes = [rank.process for profile in profiles for rank in profile.ranks]
    for run in runs:
        yield from run.graph_files
        processes += run.processes
    for process in processes:
        yield process.path
        for source in process.sources:
            yield from (source.path, *source.files)


def _file_id(path: Path) -> object:
    """Equal for all names of one file: links, `..`, or another letter case."""
    with suppress(OSError, ValueError):
        if (status := path.stat()).st_ino:
            return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))
