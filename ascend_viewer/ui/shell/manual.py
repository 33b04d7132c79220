"""Help: the manual in a window of its own, which needs no network."""

import re
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QTextBlock, QTextCursor, QTextDocument
from PySide6.QtWidgets import QDialog, QTextBrowser, QWidget

from ascend_viewer.i18n import _, language
from ascend_viewer.ui.widgets.basics import button, column, row

CONTENTS = "README.md"
_SIZE_PX = 980, 720
_PICTURE_PX = 760
"""The greatest width of a picture, so that a page's text starts on its first screen."""
_ABOVE_HEADING_PX = 18


def manual_folder() -> Path:
    return Path(str(resources.files("ascend_viewer.docs")))


def topic_of(page: str) -> str:
    """The manual's file about a page of the window."""
    return f"pages/{page}.md"


def anchor_of(heading: str) -> str:
    """The anchor by which Markdown links name this heading."""
    return re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Manual"))
        self.resize(*_SIZE_PX)
        self.browser = _Browser()
        back = button(_("Back"), self.browser.backward, "link")
        back.setEnabled(False)
        self.browser.backwardAvailable.connect(back.setEnabled)
        contents = button(_("Contents"), lambda: self.show_topic(CONTENTS), "link")
        self.setLayout(column(row(back, contents, None), self.browser))
        self.layout().setContentsMargins(8, 8, 8, 8)  # type: ignore[union-attr]

    def show_topic(self, name: str) -> None:
        """Shows a file of the manual, or its translation if the window is in Chinese."""
        file = manual_folder() / name
        if language() == "zh_CN" and file.with_suffix(".zh.md").is_file():
            file = file.with_suffix(".zh.md")
        self.browser.follow(QUrl.fromLocalFile(str(file)))
        self.show()
        self.raise_()


class _Browser(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.document().setDocumentMargin(16)
        self.anchorClicked.connect(self.follow)
        self.sourceChanged.connect(self._space_headings)

    def follow(self, link: QUrl) -> None:
        url = self.source().resolved(link)
        if not url.isLocalFile():
            QDesktopServices.openUrl(url)
            return
        self.setSource(url, QTextDocument.ResourceType.MarkdownResource)
        # Qt gives the headings of Markdown no anchors.
        for block in self._headings():
            if anchor_of(block.text()) == url.fragment():
                self.setTextCursor(QTextCursor(block))
                top_px = self.document().documentLayout().blockBoundingRect(block).top()
                self.verticalScrollBar().setValue(round(top_px))

    def loadResource(self, kind: int, name: QUrl | str) -> object:
        """Loads pictures scaled smoothly to fit, which Qt does not do by itself."""
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return super().loadResource(kind, name)
        if (picture := QImage(self.source().resolved(QUrl(name)).toLocalFile())).isNull():
            return None
        ratio = self.devicePixelRatioF()
        width_px = round(min(picture.width(), _PICTURE_PX) * ratio)
        picture = picture.scaledToWidth(width_px, Qt.TransformationMode.SmoothTransformation)
        picture.setDevicePixelRatio(ratio)
        return picture

    def _space_headings(self) -> None:
        for block in self._headings():
            spaced = block.blockFormat()
            spaced.setTopMargin(_ABOVE_HEADING_PX)
            QTextCursor(block).setBlockFormat(spaced)

    def _headings(self) -> Iterator[QTextBlock]:
        blocks = map(self.document().findBlockByNumber, range(self.document().blockCount()))
        return (block for block in blocks if block.blockFormat().headingLevel())
