"""The dumps of a folder, by the moment of the compilation at which each was written."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from ascend_viewer.i18n import _
from ascend_viewer.readers.graphs.dump_names import in_compilation_order, pass_dump


def function_of(file: Path) -> str:
    named = pass_dump(file)
    return named.function if named else file.name


def by_stage(files: Sequence[Path]) -> dict[str, list[Path]]:
    """Groups dumps by stage. Titles name the folder only if the dumps are in several."""

    def folder_of(file: Path) -> Path:
        return file.parent.parent if pass_dump(file) else file.parent

    levels = zip(*(folder.parts for folder in set(map(folder_of, files))), strict=False)
    shared = len(list(takewhile(lambda parts: len(set(parts)) == 1, levels)))
    stages: dict[str, list[Path]] = {}
    for file in in_compilation_order(files):
        title = file.name
        if named := pass_dump(file):
            side = _("{number} {name}, after") if named.is_after else _("{number} {name}, before")
            title = side.format(number=named.number, name=named.name)
        stages.setdefault("/".join([*folder_of(file).parts[shared:], title]), []).append(file)
    return stages


def same_function(files: Sequence[Path], file: Path | None, graph_name: str | None) -> Path:
    """Of one stage's files, that of the function in `file`, or else the first."""
    wanted = file and function_of(file), graph_name
    return next((other for other in files if function_of(other) in wanted), files[0])
