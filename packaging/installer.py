"""Make the Windows installer from the bundle in dist/: `python packaging/installer.py`.

It needs NSIS, and runs on Linux too, for a bundle that was built under Wine.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path, PureWindowsPath

from ascend_viewer import __version__

ROOT = Path(__file__).resolve().parents[1]
BUNDLE = ROOT / "dist" / "ascend-viewer"


def removals(folder: Path) -> str:
    """NSIS commands that delete just these files, and then their folders if they are empty."""
    lines = []
    for path in sorted(folder.rglob("*"), reverse=True):
        name = str(PureWindowsPath(path.relative_to(folder))).replace("$", "$$")
        lines.append(f'{"RMDir" if path.is_dir() else "Delete"} "$INSTDIR\\{name}"\n')
    return "".join(lines)


def find_nsis() -> str | None:
    usual = Path(os.environ.get("PROGRAMFILES(X86)", ""), "NSIS")
    return shutil.which("makensis") or shutil.which("makensis", path=usual)


def make_installer(nsis: str) -> Path:
    script = ROOT / "build" / "removals.nsh"
    script.write_text(removals(BUNDLE), "utf-8")
    output = BUNDLE.with_name(f"ascend-viewer-{__version__}-setup.exe")
    values = {"VERSION": __version__, "BUNDLE": BUNDLE, "REMOVALS": script, "OUTPUT": output}
    values["ICON"] = ROOT / "build" / "icons" / "app.ico"
    if sys.platform != "win32":  # NSIS for Windows comes without the 64-bit parts
        values["AMD64"] = 1
    options = ["-V2", "-INPUTCHARSET", "UTF8", *(f"-D{name}={v}" for name, v in values.items())]
    subprocess.run([nsis, *options, ROOT / "packaging" / "windows" / "installer.nsi"], check=True)
    return output


if __name__ == "__main__":
    if (found := find_nsis()) is None or not (BUNDLE / "ascend-viewer.exe").is_file():
        sys.exit("This needs makensis, and the Windows bundle that packaging/build.py writes.")
    print(make_installer(found))
