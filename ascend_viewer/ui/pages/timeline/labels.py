"""Names written on slices. Laying text out is slow, so each prefix is laid out once."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import accumulate

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QFontMetricsF, QStaticText

_LONGEST = 160
_FEWEST_CHARACTERS = 2
_REMEMBERED = 8192


class Labels:
    def __init__(self, font: QFont) -> None:
        self.font = QFont(font)
        self.font.setPixelSize(11)
        metrics = QFontMetricsF(self.font)
        self.height_px = metrics.height()
        self._advance_px = cache(metrics.horizontalAdvance)
        self._measured = lru_cache(_REMEMBERED)(self._measure)
        self._laid_out = lru_cache(_REMEMBERED)(_lay_out)

    def fitted(self, titles: Sequence[str], width_px: int) -> QStaticText | None:
        """The first title that fits, or else the start of the last, or None if too narrow."""
        for title in titles:
            text, ends_px = self._measured(title)
            if ends_px and ends_px[-1] <= width_px and len(title) <= _LONGEST:
                return self._laid_out(text)
        count = bisect_right(ends_px, width_px - self._advance_px("…"))
        return self._laid_out(text[:count] + "…") if count >= _FEWEST_CHARACTERS else None

    def _measure(self, title: str) -> tuple[str, list[float]]:
        text = " ".join(title[:_LONGEST].split())
        return text, list(accumulate(map(self._advance_px, text)))


def _lay_out(text: str) -> QStaticText:
    laid_out = QStaticText(text)
    laid_out.setTextFormat(Qt.TextFormat.PlainText)
    return laid_out
