"""Build the self-contained bundle and its archive into dist/: `python packaging/build.py`."""

import platform
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from notices import notices_for
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from ascend_viewer import __version__

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
DIST = ROOT / "dist"
ICON = ROOT / "resources" / "icons" / "app.svg"


def render_icons(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, size_px in (("app.png", 256), ("app.ico", 256), ("app.icns", 512)):
        image = QImage(size_px, size_px, QImage.Format.Format_ARGB32)
        image.fill(0)
        with QPainter(image) as painter:
            QSvgRenderer(str(ICON)).render(painter)
        if not image.save(str(folder / name)):
            raise SystemExit(f"Qt could not write {folder / name}")


def freeze() -> None:
    places = ["--distpath", DIST, "--workpath", ROOT / "build" / "pyinstaller"]
    options = ["--noconfirm", "--clean", "--log-level", "WARN", *places]
    subprocess.run(
        [sys.executable, "-m", "PyInstaller", *options, HERE / "ascend-viewer.spec"], check=True
    )


def add_documents(folder: Path) -> None:
    shutil.copy(ROOT / "LICENSE", folder / "LICENSE.txt")
    notices = notices_for(folder / "_internal")
    (folder / "THIRD-PARTY-NOTICES.txt").write_text(notices, encoding="utf-8")


def strip_debug_symbols(folder: Path) -> None:
    """Only where they are large. Stripping breaks some of the libraries that wheels bring along."""
    patterns = ("libpython*.so*", "adbc_driver_manager/_lib*.so")
    files = [file for pattern in patterns for file in folder.glob(pattern)]
    subprocess.run(["strip", "--strip-debug", *files], check=True)


def pack_linux(name: str, icons: Path) -> str:
    folder = DIST / "ascend-viewer"
    strip_debug_symbols(folder / "_internal")
    add_documents(folder)
    shutil.copy(ICON, folder / "ascend-viewer.svg")
    shutil.copy(icons / "app.png", folder / "ascend-viewer.png")
    shutil.copytree(HERE / "linux", folder, dirs_exist_ok=True)
    with tarfile.open(DIST / f"{name}.tar.gz", "w:gz", compresslevel=5) as archive:
        archive.add(folder, folder.name)
    return str(archive.name)


def pack_windows(name: str) -> str:
    add_documents(DIST / "ascend-viewer")
    return shutil.make_archive(str(DIST / name), "zip", DIST, "ascend-viewer")


def pack_macos(name: str) -> str:
    """The documents go beside the app, whose signature a new file inside would break."""
    folder = ROOT / "build" / "disk-image"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(DIST / "Ascend Viewer.app", folder / "Ascend Viewer.app", symlinks=True)
    add_documents(folder)
    (folder / "Applications").symlink_to("/Applications")
    image = DIST / f"{name}.dmg"
    create = ["hdiutil", "create", "-ov", "-volname", "Ascend Viewer", "-srcfolder"]
    subprocess.run([*create, folder, image], check=True)
    return str(image)


def main() -> None:
    icons = ROOT / "build" / "icons"
    render_icons(icons)
    freeze()
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
    name = f"ascend-viewer-{__version__}-{system}-{platform.machine().lower()}"
    if system == "windows":
        print(pack_windows(name))
    elif system == "macos":
        print(pack_macos(name))
    else:
        print(pack_linux(name, icons))


if __name__ == "__main__":
    main()
