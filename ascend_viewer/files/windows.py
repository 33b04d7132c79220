"""What Windows needs of paths and renames. Elsewhere these change nothing."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

_LONG, _LONG_SHARE = "\\\\?\\", "\\\\?\\UNC\\"
_PAUSES_S = (0.01, 0.05, 0.1, 0.2, 0.5, 1)


def without_length_limit(path: Path) -> Path:
    """Returns the path in the form that lifts Windows' limit of 260 characters."""
    name = str(path.absolute())
    if sys.platform != "win32" or name.startswith(_LONG):
        return path
    name = str(path.resolve())  # such a name must have no `..`
    return Path(_LONG_SHARE + name[2:] if name.startswith("\\\\") else _LONG + name)


def usual_name(path: Path) -> Path:
    """The reverse of `without_length_limit`."""
    name = str(path)
    if not name.startswith(_LONG):
        return path
    is_share = name.startswith(_LONG_SHARE)
    return Path("\\\\" + name.removeprefix(_LONG_SHARE) if is_share else name.removeprefix(_LONG))


def rename_with_retries(rename: Callable[[Path], object], target: Path) -> None:
    """Renames, retrying on Windows, where a virus scanner may hold a new file for a moment."""
    for pause_s in _PAUSES_S if sys.platform == "win32" else ():
        try:
            rename(target)
        except PermissionError:
            time.sleep(pause_s)
        else:
            return
    rename(target)
