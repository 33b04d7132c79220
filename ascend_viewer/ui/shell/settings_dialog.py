"""Theme, language, cluster and cache."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QLineEdit, QWidget

from ascend_viewer.i18n import LANGUAGES, _
from ascend_viewer.store import cache
from ascend_viewer.tables.cells import bytes_text
from ascend_viewer.ui.app import apply_theme
from ascend_viewer.ui.state import AppState
from ascend_viewer.ui.widgets.basics import ElidedLabel, button, label, row


class SettingsDialog(QDialog):
    """The theme applies at once; the cluster and the language, when the dialog closes."""

    language_chosen = Signal()

    def __init__(self, parent: QWidget, state: AppState) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Settings"))
        self.setMinimumWidth(600)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._state, settings = state, state.settings
        self._measuring = state.channel(self, outlives_scope=True)
        system = {"system": _("Follow the system")}
        self.theme = _choice(system | {"light": _("Light"), "dark": _("Dark")}, settings.theme)
        self.language = _choice(system | LANGUAGES, settings.language)
        self.cluster = QLineEdit(
            settings.cluster,
            placeholderText=_("tcp://host:8786, or leave empty to use this computer"),
        )
        self.cluster.setToolTip(_("A Dask cluster can share the work of summarising many ranks."))
        self.cache_size = label()
        self.clear_cache = button(_("Clear"), self._clear_cache)
        self.clear_cache.setAutoDefault(False)
        form = QFormLayout(self, verticalSpacing=10)
        form.addRow(_("Theme"), self.theme)
        form.addRow(_("Language"), self.language)
        form.addRow(_("Dask scheduler"), self.cluster)
        form.addRow(_("Cache of opened profiles"), row(self.cache_size, None, self.clear_cache))
        form.addRow("", ElidedLabel(str(cache.cache_folder()), "muted"))
        form.addRow(row(None, button(_("Close"), self.accept, "primary")))
        self.theme.currentIndexChanged.connect(self._change_theme)
        self.finished.connect(self._finish)
        self._measuring.run(cache.size_bytes, self._show_size)

    def _change_theme(self) -> None:
        self._state.settings.theme = self.theme.currentData()
        apply_theme(self._state)

    def _clear_cache(self) -> None:
        # An open archive or demo still reads from where it was unpacked.
        ranks = [rank for profile in self._state.profiles for rank in profile.ranks]
        in_use = [source.path for rank in ranks for source in rank.sources]
        in_use += [file for profile in self._state.profiles for file in profile.graph_files]

        def clear() -> int:
            cache.clear(keep=in_use)
            return cache.size_bytes()

        self._measuring.run(clear, self._show_rest)

    def _show_rest(self, size: int) -> None:
        if size:
            self.cache_size.setText(_("{size} in use, and kept").format(size=bytes_text(size)))
        else:
            self._show_size(size)

    def _show_size(self, size: int) -> None:
        text = _("{size} of at most {cap}")
        self.cache_size.setText(
            text.format(size=bytes_text(size), cap=bytes_text(cache.SIZE_CAP_BYTES))
        )

    def _finish(self) -> None:
        settings = self._state.settings
        settings.cluster = self.cluster.text().strip()
        self._state.change_scope(cluster=settings.cluster or None)
        if settings.language != self.language.currentData():
            settings.language = self.language.currentData()
            self.language_chosen.emit()


def _choice(titles: dict[str, str], current: str) -> QComboBox:
    box = QComboBox()
    for key, title in titles.items():
        box.addItem(title, key)
    box.setCurrentIndex(max(box.findData(current), 0))
    return box
