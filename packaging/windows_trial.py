"""Installing and uninstalling on Windows, and what the installer must leave in the system."""

import os
import subprocess
import winreg
from pathlib import Path

from trial import check

_OPENERS = (
    r"Directory\shell\AscendViewer\command",
    r"AscendViewer.Workspace\shell\open\command",
    r"AscendViewer.Extract\shell\open\command",
)
_CLASSES = {
    ".ascend-workspace": "AscendViewer.Workspace",
    ".ascend-extract": "AscendViewer.Extract",
}


def install(installer: Path, folder: Path) -> None:
    # NSIS wants its folder last and without quotes.
    subprocess.run(f'"{installer}" /S /D={folder}', check=True)
    command = f'"{folder / "ascend-viewer.exe"}" "%1"'
    check("the Start menu has an entry", _shortcut().is_file())
    check("folders and files open with it", all(_registered(key) == command for key in _OPENERS))
    check("by double click", all(_registered(key) == name for key, name in _CLASSES.items()))


def uninstall(folder: Path) -> None:
    (users_file := folder / "_internal" / "mine.txt").touch()
    # With `_?=` it runs in place and can be waited for, but cannot delete itself.
    subprocess.run(f'"{folder / "uninstall.exe"}" /S _?={folder}', check=True)
    left = {file for file in folder.rglob("*") if file.is_file()} - {folder / "uninstall.exe"}
    check("uninstalling leaves only the user's file", left == {users_file})
    is_listed = _shortcut().exists() or any(map(_registered, (*_OPENERS, *_CLASSES)))
    check("and nothing in the Start menu or the registry", not is_listed)


def _shortcut() -> Path:
    return Path(os.environ["APPDATA"], r"Microsoft\Windows\Start Menu\Programs\Ascend Viewer.lnk")


def _registered(key: str) -> str | None:
    try:
        return winreg.QueryValue(winreg.HKEY_CURRENT_USER, rf"Software\Classes\{key}")
    except OSError:
        return None
