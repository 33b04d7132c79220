"""Cards that lead somewhere: a headline figure, and a finding."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from ascend_viewer.analysis.diagnosis.rule import Finding
from ascend_viewer.i18n import _
from ascend_viewer.tables.cells import DASH, duration_text
from ascend_viewer.tables.definitions.findings import words
from ascend_viewer.ui import theme
from ascend_viewer.ui.charts.chart import CLICKING_KEYS
from ascend_viewer.ui.charts.painting import RIGHT, fill_rounded
from ascend_viewer.ui.pages.findings.colours import priority_colour
from ascend_viewer.ui.widgets.basics import ElidedLabel, column, label, row, tooltip

_STRIPE_PX = 3


class Clickable(QWidget):
    """Drawn as a card. Enter and Space click it too."""

    clicked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(colours.accent if self.hasFocus() else colours.border), 1))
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
    """A figure over a bar of shares."""

    def __init__(self, hint: str) -> None:
        super().__init__()
        self.setToolTip(tooltip(hint))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.title, self.note = ElidedLabel(role="muted"), ElidedLabel(role="muted")
        self.figure = label(DASH, "figure")
        self.note.setAlignment(RIGHT)
        self._shares: dict[str, float] = {}
        layout = column(self.title, row(self.figure, self.note), spacing=0)
        layout.setContentsMargins(12, 9, 12, 20)
        self.setLayout(layout)

    def set(self, title: str, time_ns: float | None, note: str, shares: dict[str, float]) -> None:
        """`shares` are keyed by the names of the theme's colours."""
        self.title.setText(title)
        self.figure.setText(duration_text(time_ns))
        self.note.setText(note)
        self.setAccessibleName(f"{title} {self.figure.text()}")
        self._shares = shares
        self.update()

    def decorate(self, painter: QPainter) -> None:
        track = QRectF(12, self.height() - 16, self.width() - 24, 5)
        fill_rounded(painter, track, theme.current().window)
        piece = QRectF(track.left(), track.top(), 0, track.height())
        for colour_name, share in self._shares.items():
            piece.setRect(piece.right(), piece.top(), track.width() * share, piece.height())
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
