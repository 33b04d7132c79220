"""Cards that lead somewhere: a headline figure, a part of the time, and a finding."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from ascend_viewer.analysis.diagnosis.rule import Finding
from ascend_viewer.i18n import _
from ascend_viewer.tables.cells import DASH, duration_text
from ascend_viewer.tables.definitions.findings import words
from ascend_viewer.tables.definitions.headline import Figure
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.chart import CLICKING_KEYS
from ascend_viewer.ui.charts.painting import fill_rounded
from ascend_viewer.ui.pages.findings.colours import priority_colour
from ascend_viewer.ui.widgets.basics import ElidedLabel, column, label, row, tooltip

_STRIPE_PX = 3


class Clickable(QWidget):
    """Drawn as a card. Enter and Space click it too."""

    clicked = Signal()
    has_frame = True

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            frame = colours.border if self.has_frame else colours.panel
            painter.setPen(QPen(QColor(colours.accent if self.hasFocus() else frame), 1))
            painter.setBrush(QColor(colours.hover if self.underMouse() else colours.panel))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 7, 7)
            self.decorate(painter)

    def decorate(self, painter: QPainter) -> None:
        """Draw on the card, under its labels."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in CLICKING_KEYS:
            self.clicked.emit()
        else:
            super().keyPressEvent(event)


class Tile(Clickable):
    """One of the figures that the page leads with."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Minimum)
        self.title, self.note = ElidedLabel(role="muted"), ElidedLabel(role="muted")
        self.figure = label(DASH, "figure")
        layout = column(self.title, self.figure, self.note, spacing=0)
        layout.setContentsMargins(12, 8, 12, 9)
        self.setLayout(layout)

    def set(self, figure: Figure) -> None:
        self.title.setText(figure.title)
        self.figure.setText(figure.value)
        self.note.setText(figure.note)
        self.title.setToolTip(tooltip(figure.basis))
        self.setToolTip(tooltip(figure.basis))
        self.setAccessibleName(f"{figure.title} {figure.value}")


class PartFigure(Clickable):
    """A part of the time. With a colour, it is also the legend of the chart below."""

    has_frame = False

    def __init__(self, hint: str) -> None:
        super().__init__()
        self.setToolTip(tooltip(hint))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.title, self.note = ElidedLabel(role="muted"), ElidedLabel(role="muted")
        self.figure = label(DASH, "heading")
        self._colour_name: str | None = None
        layout = column(self.title, row(self.figure, self.note, None, spacing=6), spacing=0)
        layout.setContentsMargins(_STRIPE_PX + 11, 3, 12, 3)
        self.setLayout(layout)

    def set(self, title: str, value: str, note: str, colour_name: str | None = None) -> None:
        self.title.setText(title)
        self.figure.setText(value)
        self.note.setText(note)
        self.setAccessibleName(f"{title} {value}")
        self._colour_name = colour_name
        self.update()

    def decorate(self, painter: QPainter) -> None:
        width_px = _STRIPE_PX + 1 if self._colour_name else 1
        colour = getattr(theme.current(), self._colour_name or "border")
        fill_rounded(painter, QRectF(3, 6, width_px, self.height() - 12), colour)


class ShareBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(14)
        self._shares: dict[str, float] = {}

    def set_shares(self, shares: dict[str, float]) -> None:
        """Sets the shares, keyed by the names of the theme's colours."""
        self._shares = shares
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            piece = QRectF(3, 2, 0, self.height() - 2)
            for colour_name, share in self._shares.items():
                piece.setRect(piece.right(), 2, (self.width() - 6) * share, piece.height())
                fill_rounded(painter, piece, getattr(theme.current(), colour_name))


class FindingCard(Clickable):
    def __init__(self, finding: Finding) -> None:
        super().__init__()
        self.finding = finding
        self.setAccessibleName(_(finding.rule.title))
        self.setToolTip(tooltip(words(*finding.observed)))
        bound = _("saves up to {time} · {share:.1f}%")
        saving = bound.format(time=duration_text(finding.saving_ns), share=finding.share)
        observed = label(words(*finding.observed[:2]), "muted", wrap=True)
        # A long name must not widen the page.
        observed.setMinimumWidth(1)
        layout = column(
            row(ElidedLabel(_(finding.rule.title), "heading"), None, label(saving, "heading")),
            observed,
            label(words(finding.advice), wrap=True),
            spacing=3,
        )
        layout.setContentsMargins(18, 10, 12, 10)
        self.setLayout(layout)

    def decorate(self, painter: QPainter) -> None:
        stripe = QRectF(7, 10, _STRIPE_PX, self.height() - 20)
        fill_rounded(painter, stripe, priority_colour(self.finding))
