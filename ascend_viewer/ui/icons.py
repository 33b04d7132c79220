"""The line icons of `resources/icons`, in the colours of the current theme."""

from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from ascend_viewer.ui import theme

SIDE_PX = 16


def icon(name: str) -> QIcon:
    """The icon in the current theme's colours. It does not follow a change of theme."""
    return _icon(name, theme.current())


@cache
def _icon(name: str, colours: theme.Theme) -> QIcon:
    drawing, result = theme.icon_path(f"{name}.svg").read_text("utf-8"), QIcon()
    # 2 is for a screen that is plugged in later.
    factors = {2, *(screen.devicePixelRatio() for screen in QGuiApplication.screens())}
    for mode, state, colour in (
        (QIcon.Mode.Normal, QIcon.State.Off, colours.muted),
        (QIcon.Mode.Normal, QIcon.State.On, colours.accent),
        (QIcon.Mode.Selected, QIcon.State.Off, colours.accent),
        (QIcon.Mode.Disabled, QIcon.State.Off, colours.faint),
    ):
        renderer = QSvgRenderer(drawing.replace("currentColor", colour).encode())
        for factor in factors:
            pixmap = QPixmap(round(SIDE_PX * factor), round(SIDE_PX * factor))
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                renderer.render(painter)
            result.addPixmap(pixmap, mode, state)
    return result


def swatch(colour: str, side_px: int) -> QIcon:
    """A square of one colour."""
    pixmap = QPixmap(side_px, side_px)
    pixmap.fill(QColor(colour))
    return QIcon(pixmap)
