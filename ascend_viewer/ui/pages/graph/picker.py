"""Choosing a dump, by pass where its name gives one, and a function or subgraph in it."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from ascend_viewer.i18n import _
from ascend_viewer.model.graph import Dump, Graph
from ascend_viewer.ui.pages.graph.stages import by_stage, function_of, same_function
from ascend_viewer.ui.widgets.basics import label, row, tooltip


class Picker(QWidget):
    chosen = Signal(object, object)
    """A file, and the name of a graph in it or None."""

    def __init__(self) -> None:
        super().__init__()
        self.stages, self.functions = _combo(_("Dump")), _combo(_("Function"))
        self._files_by_stage: dict[str, list[Path]] = {}
        self._choices: list[tuple[Path, str | None]] = []
        self._file: Path | None = None
        self._graph_name: str | None = None
        layout = row(
            label(_("Dump"), "muted"), self.stages, label(_("Function"), "muted"), self.functions
        )
        layout.setStretch(1, 3)
        layout.setStretch(3, 4)
        self.setLayout(layout)
        self.stages.activated.connect(self._choose_stage)
        self.functions.activated.connect(lambda index: self.chosen.emit(*self._choices[index]))

    def set_files(self, files: Sequence[Path]) -> None:
        self._files_by_stage = by_stage(files)
        self.stages.clear()
        self.stages.addItems(list(self._files_by_stage))

    def show_choice(self, file: Path, dump: Dump | None = None, graph: Graph | None = None) -> None:
        """Shows which graph is open. The other files of its pass are listed without being read."""
        self._file, self._graph_name = file, graph.name if graph else None
        stages = list(self._files_by_stage.values())
        stage = next((index for index, files in enumerate(stages) if file in files), -1)
        self.stages.setCurrentIndex(stage)
        self.stages.setToolTip(tooltip(str(file)))
        entries: list[tuple[str, Path, str | None]] = []
        for other in stages[stage] if stage >= 0 else [file]:
            if dump is not None and other == file:
                entries += [(f"{g.name} ({len(g.nodes):,})", file, g.name) for g in dump.graphs]
            else:
                entries.append((function_of(other), other, None))
        self._choices = [(path, name) for _title, path, name in entries]
        self.functions.clear()
        self.functions.addItems([title for title, _path, _name in entries])
        self.functions.setCurrentIndex(self._choices.index((file, self._graph_name)))
        self.functions.setToolTip(tooltip(self.functions.currentText()))

    def _choose_stage(self, index: int) -> None:
        """Stay with the same function where the other pass has it."""
        files = list(self._files_by_stage.values())[index]
        self.chosen.emit(same_function(files, self._file, self._graph_name), self._graph_name)


def _combo(name: str) -> QComboBox:
    combo = QComboBox(minimumContentsLength=8, maxVisibleItems=24)
    combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    combo.setAccessibleName(name)
    return combo
