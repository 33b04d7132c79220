"""What is in these paths, and which files belong to which process and run."""

import os
from collections.abc import Sequence
from pathlib import Path

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.progress import Progress, no_progress
from ascend_viewer.model.sources import Process, Run, Source
from ascend_viewer.readers.graphs import graph_files_in
from ascend_viewer.readers.reader import Folder
from ascend_viewer.readers.registry import READERS


def discover(paths: Sequence[Path], scratch: Path, progress: Progress = no_progress) -> list[Run]:
    """The runs in `paths`, in path order. Archives are unpacked below `scratch`."""
    return [_run_in(path) for path in paths]


def _run_in(path: Path) -> Run:
    folders = [Folder(path.parent, [path])] if path.is_file() else []
    for name, subfolders, files in sorted(os.walk(path)):
        here = Path(name)
        folders.append(Folder(here, map(here.joinpath, files), map(here.joinpath, subfolders)))
    processes, graphs = [], []
    for folder in folders:
        sources: list[Source] = []
        for reader in READERS.values():
            sources += reader.recognise(folder)
            claimed = {file for source in sources for file in source.files}
            folder.files = [file for file in folder.files if file not in claimed]
        graphs += graph_files_in(folder)
        if sources:
            processes.append(Process(folder.path, tuple(sources), sources[0].facts))
    if not processes and not graphs:
        raise ProfileError(_("{path} holds no Ascend profile.").format(path=path))
    return Run(path.name, path, tuple(processes), tuple(graphs))
