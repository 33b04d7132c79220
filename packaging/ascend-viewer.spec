"""PyInstaller's description of the bundle, for every platform. Run it through build.py."""

import re
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs

from ascend_viewer import __version__

ROOT = Path(SPECPATH).parent
ICONS = ROOT / "build" / "icons"

UNUSED_MODULES = [
    *(f"PySide6.Qt{name}" for name in ("DBus", "Network", "Qml", "Quick", "Sql", "Xml")),
    *(f"pyarrow.{name}" for name in ("flight", "_flight", "tests", "_azurefs", "_gcsfs", "_s3fs")),
    *("pyqtgraph.examples", "pyqtgraph.opengl", "tkinter", "matplotlib", "scipy", "IPython"),
    *("dask", "distributed", "fsspec", "openpyxl", "yaml", "google", "psutil", "readline"),
    *("pytest", "_pytest", "hypothesis", "mypy", "babel", "pygments", "rich", "setuptools"),
]
UNUSED_FILES = re.compile(
    r"""
    arrow_(python_)?(flight|s3|gcs|azure) | pyarrow/(include|src|tests)/ | \.(pxd|pxi|pyx|pyi|lib)$
    | Qt6?(EglFS|EglFs|Pdf|Qml|Quick|VirtualKeyboard|Network) | opengl32sw
    | plugins/(egldeviceintegrations|generic|networkinformation|tls)/
    | q(eglfs|linuxfb|minimalegl|vkkhrdisplay|vnc|gtk3|pdf|tiff|webp|tvirtualkeyboardplugin)\.
    | translations/(?!qtbase_zh_CN)[^/]*\.qm$
    """,
    re.VERBOSE,
)


def own_modules():
    """Commands, pages and tables are imported by name, which PyInstaller cannot follow."""
    files = (ROOT / "ascend_viewer").rglob("*.py")
    names = (".".join(file.relative_to(ROOT).with_suffix("").parts) for file in files)
    return [name.removesuffix(".__init__") for name in names]


def used(entries):
    return [entry for entry in entries if not UNUSED_FILES.search(Path(entry[0]).as_posix())]


def without_orphans(binaries):
    """Leave out the system libraries that only an unused Qt plug-in brought along."""
    if sys.platform != "linux":
        return binaries
    from PyInstaller.depend.bindepend import get_imports

    def is_from_system(source):
        return "site-packages" not in source and not source.startswith(sys.base_prefix + "/lib/py")

    wanted = [source for _name, source, _kind in binaries if not is_from_system(source)]
    needed = {name for source in wanted for name, _path in get_imports(source)}
    return [
        (name, source, kind)
        for name, source, kind in binaries
        if not is_from_system(source) or name in needed or name.startswith("libpython")
    ]


# These lie outside the package, so they go in as plain files under the package's name.
resources = [
    (str(file), str("ascend_viewer" / file.parent.relative_to(ROOT)))
    for folder in ("resources", "docs")
    for file in (ROOT / folder).rglob("*")
    if file.is_file() and "__pycache__" not in file.parts
]
analysis = Analysis(
    [str(ROOT / "packaging" / "launch.py")],
    pathex=[str(ROOT)],
    hiddenimports=[*own_modules(), "PySide6.QtSvg"],
    binaries=collect_dynamic_libs("adbc_driver_sqlite"),
    datas=[
        *resources,
        # It reads its version from a file as it is imported.
        *collect_data_files("adbc_driver_sqlite", True, includes=["_static_version.py"]),
    ],
    excludes=UNUSED_MODULES,
)
binaries = without_orphans(used(analysis.binaries))
kept = {entry[0] for entry in binaries}
datas = [
    (name, source, kind)
    for name, source, kind in used(analysis.datas)
    if kind != "SYMLINK" or sys.platform != "linux" or source in kept
]
archive = PYZ(analysis.pure)


def program(name, console):
    icon = {"win32": ICONS / "app.ico", "darwin": ICONS / "app.icns"}.get(sys.platform)
    return EXE(
        archive,
        analysis.scripts,
        name=name,
        console=console,
        icon=icon and str(icon),
        exclude_binaries=True,
        upx=False,
    )


programs = [program("ascend-viewer", console=sys.platform == "linux")]
if sys.platform == "win32":
    # A program without a console cannot print, so the commands get one of their own.
    programs.append(program("ascend-viewer-cli", console=True))
folder = COLLECT(*programs, binaries, datas, name="ascend-viewer", upx=False)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Ascend Viewer.app",
        icon=str(ICONS / "app.icns"),
        bundle_identifier="org.ascend-viewer.AscendViewer",
        version=__version__,
        info_plist={
            "NSHighResolutionCapable": True,
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "Ascend profile",
                    "CFBundleTypeRole": "Viewer",
                    "LSHandlerRank": "Alternate",
                    "LSItemContentTypes": ["public.folder", "public.data"],
                }
            ],
        },
    )
