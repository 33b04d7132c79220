"""Writing short texts that must fit a width."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QGuiApplication, QPainter

_LONGEST_TEXT = 160
_MOST_REMEMBERED = 20_000


class Lettering:
    """One size of type. Fitting a text takes longer than drawing it, so each is fitted once."""

    def __init__(self, size_px: int, is_bold: bool = False) -> None:
        self.font = QFont(QGuiApplication.font())
        self.font.setPixelSize(size_px)
        self.font.setWeight(QFont.Weight.DemiBold if is_bold else QFont.Weight.Normal)
        self.font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        self._metrics = QFontMetricsF(self.font)
        self._fitted: dict[tuple[str, int], tuple[str, float]] = {}

    def fit(self, text: str, width_px: float) -> tuple[str, float]:
        """The text, cut in the middle if it must be, and its width."""
        key = text, int(width_px)
        if key not in self._fitted:
            if len(self._fitted) > _MOST_REMEMBERED:
                self._fitted.clear()
            if len(text) > 2 * _LONGEST_TEXT:
                text = text[:_LONGEST_TEXT] + text[-_LONGEST_TEXT:]
            cut = self._metrics.elidedText(
                " ".join(text.split()), Qt.TextElideMode.ElideMiddle, key[1]
            )
            self._fitted[key] = cut, self._metrics.horizontalAdvance(cut)
        return self._fitted[key]

    def fits(self, text: str, width_px: float) -> bool:
        return self.fit(text, width_px)[0] == text

    def write(
        self,
        painter: QPainter,
        text: str,
        colour: str,
        at: tuple[float, float],
        width_px: float,
        anchor: float = 0,
    ) -> float:
        """`at` is on the baseline, at the start for anchor 0 or the end for 1. Gives the width."""
        if not text:
            return 0
        fitted, used_px = self.fit(text, width_px)
        painter.setFont(self.font)
        painter.setPen(QColor(colour))
        painter.drawText(QPointF(at[0] - anchor * used_px, at[1]), fitted)
        return used_px
