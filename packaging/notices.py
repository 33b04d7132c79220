"""The licence notices of everything that the bundle carries."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_COMMON_LICENCES = Path("/usr/share/common-licenses")
_INTRODUCTION = """\
Ascend Viewer is distributed with the software listed here, each part under its own licence.

Qt and PySide6 are used under the GNU Lesser General Public License, version 3
(https://www.gnu.org/licenses/lgpl-3.0.html). They are separate shared libraries in this bundle,
which you may replace. Their source is at https://download.qt.io/official_releases/.
"""


def notices_for(libraries: Path) -> str:
    """`libraries` is the bundle's folder of shared libraries."""
    sections = [*_python(), *map(_package, _dependencies("ascend-viewer")), *_system(libraries)]
    rule = "=" * 100
    return _INTRODUCTION + "".join(
        f"\n{rule}\n{title}\n{rule}\n{text}\n" for title, text in sections
    )


def _dependencies(name: str) -> list[metadata.Distribution]:
    found: dict[str, metadata.Distribution] = {}
    waiting = [metadata.distribution(name)]
    while waiting:
        for requirement in map(Requirement, waiting.pop().requires or []):
            key = canonicalize_name(requirement.name)
            applies = not requirement.marker or requirement.marker.evaluate({"extra": ""})
            if applies and key not in found:
                found[key] = metadata.distribution(key)
                waiting.append(found[key])
    return [found[key] for key in sorted(found)]


def _package(package: metadata.Distribution) -> tuple[str, str]:
    files = [
        Path(file.locate())
        for file in package.files or []
        if _LICENCE_FILE.search(str(file)) and file.suffix not in (".py", ".pyc")
    ]
    stated = package.metadata.get("License-Expression") or package.metadata.get("License") or ""
    return f"{package.name} {package.version}", "\n\n".join([stated, *map(_text, files)])


def _python() -> Iterator[tuple[str, str]]:
    places = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    texts = [_text(file) for place in places for file in place.glob("LICENSE.txt")]
    yield f"Python {sys.version.split()[0]}", "".join(texts[:1]) or "PSF-2.0"


def _system(libraries: Path) -> Iterator[tuple[str, str]]:
    """On Debian and Ubuntu: the packages whose libraries were copied, and the texts they cite."""
    if not shutil.which("dpkg-query"):
        return
    patterns = [f"*/{file.name}" for file in libraries.glob("lib*.so*") if not file.is_symlink()]
    owners = subprocess.run(["dpkg-query", "-S", *patterns], capture_output=True, text=True).stdout
    for name in sorted({line.partition(":")[0] for line in owners.splitlines()}):
        yield from ((name, _text(file)) for file in Path("/usr/share/doc", name).glob("copyright"))
    for name in ("LGPL-3", "GPL-3", "LGPL-2.1", "Apache-2.0"):
        yield from ((name, _text(file)) for file in _COMMON_LICENCES.glob(name))


def _text(file: Path) -> str:
    return file.read_text("utf-8", errors="replace")
