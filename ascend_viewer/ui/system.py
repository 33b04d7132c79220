"""Whether a window can open here. Qt aborts the process where it cannot, so this asks first."""

import ctypes
import importlib
import os
import shutil
import sys
from pathlib import Path

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError

# Each library that Qt's wheels leave to the system, with its Debian and its RPM package.
_ALWAYS = {
    "libEGL.so.1": ("libegl1", "mesa-libEGL"),
    "libGL.so.1": ("libgl1", "mesa-libGL"),
    "libX11.so.6": ("libx11-6", "libX11"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libfreetype.so.6": ("libfreetype6", "freetype"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
}
_ON_X11 = {
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-render.so.0": ("libxcb-render0", "libxcb"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-shm.so.0": ("libxcb-shm0", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb"),
    "libxcb-util.so.1": ("libxcb-util1", "xcb-util"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb"),
    "libxcb-xkb.so.1": ("libxcb-xkb1", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
}


def has_display() -> bool:
    if sys.platform != "linux" or not _uses_x11():
        return True
    return bool(os.environ.get("DISPLAY")) and _x_server_answers()


def draw_offscreen() -> None:
    """Makes Qt draw without a display. Call it before Qt starts."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    if sys.platform == "win32":  # where that platform finds no fonts by itself
        fonts = Path(os.environ.get("WINDIR") or os.environ["SYSTEMROOT"], "Fonts")
        os.environ.setdefault("QT_QPA_FONTDIR", str(fonts))


def require_qt() -> None:
    """Raises `ProfileError`, with the line that installs what is missing, if Qt cannot start."""
    if sys.platform == "linux" and (command := install_command(_uses_x11())):
        message = _("The window needs system libraries that are missing. Install them with:")
        raise ProfileError(f"{message}\n\n    {command}\n")
    try:
        importlib.import_module("PySide6.QtWidgets")
    except ImportError as error:
        message = _("Qt cannot be loaded ({cause}). The other commands work without it.")
        raise ProfileError(message.format(cause=error)) from error


def install_command(on_x11: bool) -> str | None:
    """The shell command that installs the missing libraries, or None if all are there."""
    needed = _ALWAYS | _ON_X11 if on_x11 else _ALWAYS
    missing = [packages for library, packages in needed.items() if not _loads(library)]
    if not missing:
        return None
    rpm_tool = None if shutil.which("apt-get") else next(filter(shutil.which, ("dnf", "yum")), None)
    packages = dict.fromkeys(rpm if rpm_tool else debian for debian, rpm in missing)
    return f"sudo {rpm_tool or 'apt-get'} install -y {' '.join(packages)}"


def _uses_x11() -> bool:
    chosen = os.environ.get("QT_QPA_PLATFORM")
    return chosen.startswith("xcb") if chosen else not os.environ.get("WAYLAND_DISPLAY")


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _x_server_answers() -> bool:
    """Whether DISPLAY names a live server. In tmux, it often outlives an SSH connection."""
    if not _loads("libxcb.so.1"):
        return True  # `require_qt` will say what to install
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    # The connection stays open: a server may reset when its last client leaves, and miss Qt's.
    return not xcb.xcb_connection_has_error(connection)
