"""The whole drawing as an SVG or PNG file."""

import math
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QBuffer, QRectF, QSize
from PySide6.QtGui import QColor, QImage, QPaintDevice, QPainter
from PySide6.QtSvg import QSvgGenerator

from ascend_viewer.files.atomic import atomic_file
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.ui import theme
from ascend_viewer.ui.pages.graph.annotations import Annotations
from ascend_viewer.ui.pages.graph.painting import CAPTION_ZOOM, Artist

MAX_PNG_SIDE_PX = 32_000
MAX_PNG_PIXELS = 64_000_000
_SHARP_ZOOM = 2


def save_picture(shown: Artist, file: Path) -> None:
    """Saves the drawing in the format that the file's suffix names. Runs in any thread."""
    artist, annotations = (
        Artist(shown.scene, replace(shown.marks, selected=None), shown.colouring),
        Annotations(),
    )
    bounds = artist.scene.bounds
    width = bounds.width()
    height = bounds.height() + annotations.legend_height(artist.colouring, width)
    buffer = QBuffer()

    def paint(device: QPaintDevice, zoom: float) -> None:
        page = QRectF(bounds.left(), bounds.top(), width, height)
        with QPainter(device) as painter:
            painter.scale(zoom, zoom)
            painter.translate(-page.topLeft())
            painter.fillRect(page, QColor(theme.current().panel))
            artist.paint(painter, bounds, zoom, is_whole=True)
            annotations.paint_legend(painter, artist.colouring, page)

    if file.suffix.lower() == ".svg":
        svg = QSvgGenerator()
        svg.setOutputDevice(buffer)
        svg.setSize(QSize(math.ceil(width), math.ceil(height)))
        svg.setViewBox(QRectF(0, 0, width, height))
        paint(svg, 1)
    elif file.suffix.lower() == ".png":
        zoom = _png_zoom(width, height)
        image = QImage(int(width * zoom), int(height * zoom), QImage.Format.Format_RGB32)
        paint(image, zoom)
        image.save(buffer, "PNG")  # type: ignore[call-overload]
    else:
        raise UsageError(_("{file}: a picture's name must end in .svg or .png.").format(file=file))
    with atomic_file(file) as stream:
        stream.write(buffer.data().data())


def _png_zoom(width: float, height: float) -> float:
    by_area = math.sqrt(MAX_PNG_PIXELS / (width * height))
    zoom = min(_SHARP_ZOOM, MAX_PNG_SIDE_PX / max(width, height), by_area)
    if zoom < CAPTION_ZOOM:
        raise UsageError(
            _(
                "This drawing is too large for a legible PNG. Save it as SVG, or first collapse "
                "its scopes or show a neighbourhood."
            )
        )
    return zoom
