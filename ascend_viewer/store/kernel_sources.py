"""The text of a kernel's source files.

A capture names paths on the machine that built the kernel. They are never followed: a file is read
only if it lies inside a folder that the user opened, or if the user pointed at it.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from ascend_viewer.analysis.kernels.code import is_library
from ascend_viewer.analysis.kernels.launch import rows_of_launch
from ascend_viewer.model.scope import Scope
from ascend_viewer.readers.csv.sheets.encoding import text_of

MAX_SOURCE_BYTES = 4 * 2**20
_MOST_FILES, _MOST_FOLDERS = 200, 8


def source_texts(scope: Scope, pointed_at: Mapping[str, Path]) -> dict[str, str]:
    """Returns the text of each source file, by the path that the capture names.

    `pointed_at` has the files that the user chose for some of those paths.
    """
    held = rows_of_launch(scope.rank, "source_files", scope.launch)
    texts = {row["file"]: row["text"] for row in map(held.row, range(len(held)))}
    files = rows_of_launch(scope.rank, "source_lines", scope.launch)["file"]
    names = [name for name in files[~is_library(files)].compact().labels if name not in texts]
    return texts | file_texts(scope, names, pointed_at)


def file_texts(
    scope: Scope, names: Sequence[str], pointed_at: Mapping[str, Path]
) -> dict[str, str]:
    """Returns the text of each file that is in an opened folder, or that the user pointed at."""
    found = {
        name: text
        for name in names[:_MOST_FILES]
        if (text := next(filter(None, map(_read, _inside(scope, name))), None))
    }
    return found | {name: text for name, path in pointed_at.items() if (text := _read(path))}


def _inside(scope: Scope, name: str) -> Iterator[Path]:
    """Yields where an opened folder may have the file: at each tail of its path, longest first."""
    parts = PurePosixPath(name).parts[-_MOST_FOLDERS:]
    for folder in filter(Path.is_dir, scope.profile.opened_from):
        for first in range(len(parts)):
            if all(map(_is_plain_name, parts[first:])):
                with suppress(OSError, ValueError, RuntimeError):
                    path = folder.joinpath(*parts[first:]).resolve()
                    if path.is_relative_to(folder.resolve()):
                        yield path


def _is_plain_name(part: str) -> bool:
    """Whether a part of a path stays below its folder, on Windows too."""
    return part not in ("/", "//", "..") and "\\" not in part and ":" not in part


def _read(path: Path) -> str | None:
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= MAX_SOURCE_BYTES:
            return text_of(path.read_bytes())
    return None
