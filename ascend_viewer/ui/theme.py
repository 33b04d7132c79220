"""Light and dark, and the colours that mean something."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from ascend_viewer.tables.colour_keys import COMMUNICATION, FAMILY_COLOURS, STRUCTURE_COLOURS


@dataclass(frozen=True)
class Theme:
    """Colours as `#rrggbb`. Computing, communication and idle stay apart for colour-blind eyes."""

    is_dark: bool
    window: str
    panel: str
    stripe: str
    hover: str
    border: str
    text: str
    muted: str
    faint: str
    accent: str
    selection: str
    computing: str
    communication: str
    overlapped: str
    idle: str
    better: str
    worse: str
    warning: str


LIGHT = Theme(
    is_dark=False,
    window="#f3f5f8",
    panel="#ffffff",
    stripe="#f8f9fb",
    hover="#eef1f6",
    border="#dde1e8",
    text="#1c2330",
    muted="#626c7d",
    faint="#b9c0cc",
    accent="#2563d9",
    selection="#dbe7fd",
    computing="#3b7dd8",
    communication="#eb9a2d",
    overlapped="#f5d09b",
    idle="#b4bcc8",
    better="#0b7f6b",
    worse="#c8401e",
    warning="#9a6200",
)
DARK = Theme(
    is_dark=True,
    window="#15181e",
    panel="#1d2129",
    stripe="#21262f",
    hover="#292f3a",
    border="#323945",
    text="#e3e7ee",
    muted="#98a2b3",
    faint="#505a6a",
    accent="#6ca2ff",
    selection="#27406b",
    computing="#5a97ec",
    communication="#eda340",
    overlapped="#8a672f",
    idle="#5d6778",
    better="#45c4ab",
    worse="#ff8a6b",
    warning="#eab554",
)

# Mid-tones, so that dark text reads on each of them in both themes.
_TYPE_COLOURS = (
    "#6c9ee8", "#5fbfa4", "#b48be0", "#ee8d7e", "#8fc46a", "#e58fbe", "#62bcd9", "#d9bd55",
    "#8f93e6", "#c9a183", "#7fcf8f", "#d492d9", "#86a9b8", "#b7c163", "#e0a0a8", "#7ed0cb",
)  # fmt: skip

_current = LIGHT
_type_slots: dict[str, int] = {}


def current() -> Theme:
    """The theme in use. Read it when painting, or listen to `AppState.theme_changed`."""
    return _current


def type_colour(name: str | None) -> str:
    """The colour of a type, or of any other colour key: the same in every chart."""
    if name is None:
        return _current.idle
    if name == COMMUNICATION:
        return _current.communication
    if name in FAMILY_COLOURS:
        return FAMILY_COLOURS[name]
    return _TYPE_COLOURS[_type_slots.get(name, zlib.crc32(name.encode()) % len(_TYPE_COLOURS))]


def structure_colour(name: str | None) -> str:
    """The colour of a phase, a block or a launch mode. Any other name gets that of layers."""
    return STRUCTURE_COLOURS.get(name or "input", STRUCTURE_COLOURS["layers"])


def series_colour(place: int) -> str:
    """The colour of the series at this place, for a few series that must all differ."""
    return _TYPE_COLOURS[place % len(_TYPE_COLOURS)]


def reserve_type_colours(largest_first: Iterable[str]) -> None:
    """Give the types that matter most a colour each, before any is drawn."""
    for slot, name in zip(range(len(_TYPE_COLOURS)), largest_first, strict=False):
        _type_slots.setdefault(name, slot)


def icon_path(name: str) -> Path:
    return Path(str(resources.files("ascend_viewer.resources") / "icons" / name))


def apply(application: QApplication, choice: str) -> None:
    """Styles the application. `choice` is light, dark or system."""
    global _current
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    _current = DARK if choice == "dark" or (choice == "system" and system_is_dark) else LIGHT
    template = (resources.files("ascend_viewer.resources") / "window.qss").read_text("utf-8")
    sheet = Template(template).safe_substitute(vars(_current), icons=icon_path("").as_posix())
    if application.styleSheet() != sheet:
        application.setPalette(_palette(_current))
        application.setStyleSheet(sheet)


def _palette(theme: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.panel), QColor(theme.window))
    for colour, roles in (
        (
            theme.text,
            (role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText),
        ),
        (theme.panel, (role.Base, role.Button, role.ToolTipBase)),
        (theme.stripe, (role.AlternateBase,)),
        (theme.selection, (role.Highlight,)),
        (theme.muted, (role.PlaceholderText,)),
        (theme.accent, (role.Link, role.Accent)),
    ):
        for one in roles:
            palette.setColor(one, QColor(colour))
    for one in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, one, QColor(theme.faint))
    return palette
