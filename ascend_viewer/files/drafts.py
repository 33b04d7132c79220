"""Writing a set of files into the user's folder, so that all of them appear or none."""

import errno
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ascend_viewer.files.atomic import atomic_file, unwritable
from ascend_viewer.files.windows import rename_with_retries
from ascend_viewer.model.errors import ProfileError

_PREFIX = ".ascend-viewer-draft-"
_ABANDONED_AFTER_S = 3600


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """A hidden folder to write in and `publish` from. It is removed however the block ends."""
    created: list[Path] = []
    try:
        created = [path for path in (folder, *folder.parents) if not path.exists()]
        folder.mkdir(parents=True, exist_ok=True)
        _remove_abandoned_drafts(folder)
        with tempfile.TemporaryDirectory("", _PREFIX, folder, ignore_cleanup_errors=True) as draft:
            yield folder / Path(draft).name
    except OSError as error:
        raise unwritable(folder, error) from error
    except ProfileError as error:
        # The user knows a file by the name that it would have had.
        error.args = (re.sub(rf"{re.escape(_PREFIX)}\w+[/\\]", "", str(error)),)
        raise
    finally:
        for path in created:
            with suppress(OSError):
                path.rmdir()  # only if nothing was published


def publish(draft: Path, files: Iterable[Path], check: Callable[[Path], None]) -> list[Path]:
    """Move these files out of `draft`, once `check` has accepted every new name."""
    targets = {file: draft.parent / file.relative_to(draft) for file in files}
    for target in targets.values():
        check(target)
        if target.is_dir():
            raise unwritable(target, OSError(errno.EISDIR, os.strerror(errno.EISDIR)))
    for target in targets.values():
        target.parent.mkdir(exist_ok=True)
    for file, target in targets.items():
        is_special = target.is_symlink() or (target.exists() and not target.is_file())
        if is_special or target.parent.stat().st_dev != draft.stat().st_dev:
            with atomic_file(target) as stream, file.open("rb") as content:
                shutil.copyfileobj(content, stream)
        else:
            rename_with_retries(file.replace, target)
    return list(targets.values())


def _remove_abandoned_drafts(folder: Path) -> None:
    """Removes the drafts that a killed process left behind."""
    for draft in folder.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            written_s = max(path.stat().st_mtime for path in (draft, *draft.rglob("*")))
            if time.time() - written_s > _ABANDONED_AFTER_S:
                shutil.rmtree(draft)
