"""The Graph page: a drawing above a numbered list, with one selection between them."""

from functools import partial
from pathlib import Path

import numpy as np

from ascend_viewer.analysis.graphs.boxes import Folding
from ascend_viewer.analysis.graphs.dims import symbol_names
from ascend_viewer.analysis.graphs.inference import Inference, infer
from ascend_viewer.analysis.graphs.measured import Measured, measured_times
from ascend_viewer.i18n import _
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.graph import Graph, NodeAddress
from ascend_viewer.model.scope import Scope
from ascend_viewer.readers.graphs.dump_names import most_useful_first
from ascend_viewer.store.pypto import costliest_graph
from ascend_viewer.ui.page import Page
from ascend_viewer.ui.pages.graph.choices import Choices, saved_path
from ascend_viewer.ui.pages.graph.drawer import Drawer
from ascend_viewer.ui.pages.graph.drawing import Drawing
from ascend_viewer.ui.pages.graph.explanations import provenance, step_sentence
from ascend_viewer.ui.pages.graph.listing import (
    Listing,
    Opened,
    SelectedNode,
    listing_of,
    open_graph,
    profile_with,
    timed_scope,
)
from ascend_viewer.ui.pages.graph.order_bar import OrderBar
from ascend_viewer.ui.pages.graph.order_list import OrderList
from ascend_viewer.ui.pages.graph.overlay import Overlay
from ascend_viewer.ui.pages.graph.panel import Panel, panel_classes
from ascend_viewer.ui.pages.graph.picker import Picker
from ascend_viewer.ui.pages.graph.stepper import Stepper
from ascend_viewer.ui.pages.graph.storage_panel import PaddingPanel, RoundTripPanel
from ascend_viewer.ui.pages.graph.symbols import MOST_SHOWN, SymbolBar
from ascend_viewer.ui.state import AppState, Selection
from ascend_viewer.ui.widgets.basics import ElidedLabel, row, splitter, text_block


class GraphPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._files: tuple[Path, ...] = ()
        self._choice: tuple[Path, str | None] | None = None
        self._opened: Opened | None = None
        self._inference: Inference | None = None
        self._timing: tuple[Scope | None, Measured | None] = (None, None)
        self._selected: int | None = None
        self._must_publish_selection = self._has_new_files = False
        self._restored: Choices | None = None
        """Choices from a workspace, until their graph is shown."""
        self.listing: Listing | None = None
        self.picker, self.order_bar, self.stepper = Picker(), OrderBar(), Stepper()
        self.symbols, self.drawing = SymbolBar(), Drawing(state)
        self.notes = text_block(role="warning")
        self.agreement, self.step_note = ElidedLabel(role="muted"), text_block()
        self.table = OrderList(state, self.drawing.bar.search)
        self.table.bar.insertWidget(0, self.order_bar, 100)
        kinds: tuple[type[Panel], ...] = (PaddingPanel, RoundTripPanel, *panel_classes())
        self.drawer = Drawer(self.table, [kind(state, self) for kind in kinds])
        self._lay_out()
        self._connect()

    def refresh(self) -> None:
        files, scope = self.state.graph_files, self.state.scope
        if is_new := files != self._files or self._choice is None:
            self._files, self._choice = files, (most_useful_first(files)[0], None)
            self._has_new_files = not self._restored
            self.picker.set_files(files)
            self.symbols.set_values({})
        if saved := self._restored:
            file = saved.file_among(files)
            self._choice = (file, saved.function) if file else self._choice
            self._restored = saved if file else None
        choice = self._choice
        assert choice is not None
        if is_new and not self._restored and scope and scope.rank.provides("pypto_tasks"):
            work = partial(costliest_graph, scope, self.state.graph_profiles)
            self.query(work, lambda found: self.open_dump(*found or choice))
        else:
            self.open_dump(*choice)

    def restore(self) -> None:
        if (saved := self.recall(Choices)).dump:
            self._restored = saved
            self._clear("")
            self.invalidate()

    def release(self) -> None:
        self._timing = (None, None)
        self._clear("")

    def reveal(self, selection: Selection) -> None:
        subject = selection.subject
        address = subject.address if isinstance(subject, SelectedNode) else subject
        if not isinstance(address, NodeAddress):
            return
        shown = self.listing and (self.listing.dump.path, self.listing.inference.graph.name)
        if shown == address[:2] == self._choice:
            self.select_node(address.position)
        else:
            self.open_dump(*address)

    def set_overlay(self, panel: Panel, overlay: Overlay | None) -> None:
        self.drawer.set_overlay(panel, overlay)

    def show_panel(self, panel: Panel) -> None:
        self.drawer.show_panel(panel)

    def draw_instead(self, graph: Graph | None) -> None:
        if self._opened:
            self.drawing.redraw(graph or self._opened.graph)

    def _lay_out(self) -> None:
        self.body.setContentsMargins(10, 6, 10, 4)
        self.body.setSpacing(4)
        for widget in (self.picker, self.symbols, self.notes):
            self.body.addWidget(widget)
        panes = (self.drawing, 2), (self.drawer.stack, 1)
        self.body.addWidget(splitter(self.state.settings, "graph-drawer", *panes, vertical=True), 1)
        self.body.addWidget(self.agreement)
        self.body.addWidget(self.step_note)
        self.step_note.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        # Only the slider gives way when a step opens the inspector, so that Next stays in place.
        self.body.addLayout(footer := row(self.drawer, self.drawer.toggle, self.stepper))
        footer.insertSpacing(2, 24)
        footer.setStretch(3, 1)
        self._clear("")

    def _connect(self) -> None:
        self.picker.chosen.connect(self.open_dump)
        self.order_bar.changed.connect(self._infer)
        self.order_bar.selected_rows_wanted.connect(self._target_selected_rows)
        self.drawer.overlay_changed.connect(lambda overlay: self.drawing.mark(overlay=overlay))
        self.stepper.stepped.connect(self._on_step)
        self.symbols.edited.connect(self._list)
        self.table.matches_changed.connect(self._show_matches)
        self.drawing.folding_changed.connect(self._remember)
        self.drawer.toggled.connect(self._remember)
        self.table.node_chosen.connect(self._select)
        self.state.selection_changed.connect(self._follow_selection)
        self.drawing.node_clicked.connect(self.select_node)
        self.drawing.target_toggled.connect(self._toggle_target)
        self.drawing.call_opened.connect(self._open_callee)

    def _clear(self, why: str) -> None:
        self._opened = self._inference = self.listing = self._selected = None
        self.table.show_message(why)
        self.drawing.bar.found.clear()
        self.drawing.show_graph(None, why)
        self.stepper.reset(0)
        self.drawer.show_graph(None)
        for widget in (self.symbols, self.notes, self.agreement, self.step_note):
            widget.hide()

    def open_dump(self, file: Path, name: str | None, position: int | None = None) -> None:
        """Reads and shows a graph. If that fails, the picker stays, to choose another dump."""
        self._choice = file, name
        profile = profile_with(self.state, file)

        def read() -> Opened | ProfileError:
            try:
                return open_graph(profile, file, name)
            except ProfileError as error:
                return error

        def show(opened: Opened | ProfileError) -> None:
            if isinstance(opened, ProfileError):
                self.picker.show_choice(file)
                self._clear(str(opened))
            else:
                self._show_graph(opened, position)

        self.query(read, show)

    def _show_graph(self, opened: Opened, position: int | None) -> None:
        graph = opened.graph
        self._choice = opened.dump.path, graph.name
        self.picker.show_choice(opened.dump.path, opened.dump, graph)
        if self._opened is None or self._opened.graph is not graph:
            self._clear(_("Loading…"))
            self._opened, self._timing = opened, (None, None)
            self.order_bar.start_over(graph.compiler, opened.has_self_edges)
            folding = None
            if saved := self._restored:
                self._restored = None
                self.drawer.set_open(saved.drawer_open)
                folding = Folding(frozenset(saved.collapsed), saved.fold_weights)
                self.symbols.set_values(saved.symbols)
                self.order_bar.set_choices(saved.targets, saved.file_order, saved.ignore_self_edges)
            self.drawing.show_graph(graph, _("This graph has no operations."), folding)
            selection = self.state.selection
            if selection and isinstance(selection.subject, SelectedNode) and position is None:
                self.state.select(None)
        self.drawer.show_graph(opened)
        if self._has_new_files:
            self._has_new_files = False
            self.drawer.show_suited_panel(opened)
        if self._inference is None:
            self._infer()
        if position is not None and position < len(graph.nodes):
            self._selected, self._must_publish_selection = position, True
            self.drawing.select(position)
            self.drawer.show_node(position)
            self._list()
        self._measure(opened)

    def _infer(self) -> None:
        if (opened := self._opened) is None:
            return
        options, self._inference = self.order_bar.options, None

        def show(inference: Inference) -> None:
            if opened is self._opened:
                self._inference = inference
                self._list()

        self.query(lambda: infer(opened.graph, options, opened.after), show, "order")

    def _measure(self, opened: Opened) -> None:
        """Look up the nodes' times in a query of its own, as that may wait for an import."""
        if (scope := timed_scope(self.state)) is None:
            self._list()
            return

        def show(measured: Measured) -> None:
            if self._opened and opened.graph is self._opened.graph:
                self._timing = scope, measured
                self._list()

        self.query(lambda: measured_times(opened.graph, scope), show, "times")

    def _list(self) -> None:
        if self._opened and (inference := self._inference):
            dump, values, timing = self._opened.dump, dict(self.symbols.values), self._timing
            self.query(lambda: listing_of(dump, inference, values, *timing), self._show, "list")

    def _show(self, listing: Listing) -> None:
        inference = listing.inference
        if inference is not self._inference:
            return
        if self.listing is None or self.listing.inference is not inference:
            self.stepper.reset(len(inference.order.visited))
            self._show_notes(inference)
        elif self.listing.values != listing.values:
            self.table.show_message("")  # so that the columns are fitted to the new shapes
        self.listing = listing
        self._remember()
        self._explain_step()
        targets = None if self.order_bar.options.targets is None else listing.table.data["position"]
        self.drawing.mark(listing=listing, step=self.stepper.part_way, targets=targets)
        self.table.set_table(listing.until(self.stepper.step))
        self.table.select_node(self.listing, self._selected)
        self._show_symbols()
        selection = self.state.selection
        if self._must_publish_selection or (
            selection and isinstance(selection.subject, SelectedNode)
        ):
            self._publish_selection()
        self._follow_selection()

    def _remember(self) -> None:
        if (listing := self.listing) is None:
            return
        options, folding = self.order_bar.options, self.drawing.folding
        self.remember(
            Choices(
                saved_path(listing.dump.path, self._files),
                listing.inference.graph.name,
                dict(listing.values),
                self.order_bar.targets.text(),
                options.file_order,
                options.ignore_self_edges,
                folding.weights,
                sorted(folding.scopes),
                self.drawer.is_open,
            )
        )

    def _show_notes(self, inference: Inference) -> None:
        assert self._opened is not None
        notices = [*self._opened.notices, *inference.notices]
        self.notes.setText("\n".join(notice.message for notice in notices))
        self.notes.setVisible(bool(notices))
        self.agreement.setText(provenance(inference))

    def _show_symbols(self) -> None:
        if self.listing is None:
            return
        shapes, position = self.listing.inference.shapes, self._selected
        names = shapes.symbols
        if len(names) > MOST_SHOWN:
            own = () if position is None else shapes.inputs[position] + shapes.outputs[position]
            names = sorted(symbol_names(dim for shape in own for dim in shape or ()))
        self.symbols.show_symbols(names, len(shapes.symbols), shapes.ranges)

    def _show_matches(self, found: np.ndarray | None) -> None:
        count = "" if found is None else _("{count:,} found").format(count=len(found))
        self.drawing.bar.found.setText(count)
        self.drawing.mark(found=found)

    def _explain_step(self) -> None:
        step = self.stepper.part_way
        self.step_note.setVisible(step is not None)
        self.agreement.setVisible(step is None and bool(self.agreement.text()))
        if self.listing and step is not None:
            self.step_note.setText(step_sentence(self.listing, step))

    def _on_step(self, step: int) -> None:
        if self.listing:
            self.table.set_table(self.listing.until(step))
            self.drawing.mark(step=self.stepper.part_way)
            self._explain_step()
            self.select_node(self.listing.inference.order.visited[step - 1] if step else None)

    def _select(self, position: int | None) -> None:
        count = len(self._opened.graph.nodes) if self._opened else 0
        self._selected = position if position is not None and position < count else None
        self.drawing.select(position)
        self._show_symbols()
        self._publish_selection()
        self.drawer.show_node(position)

    def select_node(self, position: int | None) -> None:
        self._select(position)
        self.table.select_node(self.listing, self._selected)

    def _follow_selection(self) -> None:
        """An operator that was selected on another page is marked here too."""
        selection, listing = self.state.selection, self.listing
        if not (selection and listing and listing.scope and selection.rank is listing.scope.rank):
            return
        if selection.operator is not None and not isinstance(selection.subject, SelectedNode):
            self._selected = listing.position_of(selection.operator)
            self.drawing.select(self._selected)
            self.table.select_node(listing, self._selected)

    def _publish_selection(self) -> None:
        """Makes the node the window's selection, and its operator too if it ran in this rank."""
        self._must_publish_selection = self.listing is None and self._selected is not None
        if self.listing is None or self._selected is None:
            self.state.select(None)
            return
        chosen = SelectedNode(self.listing, self._selected, self.stepper.part_way)
        scope = self.state.scope
        if scope and scope == self.listing.scope and chosen.operator_row is not None:
            self.state.select(Selection(scope.rank, chosen.operator_row, subject=chosen))
        else:
            self.state.select(Selection(None, title=chosen.node.type, subject=chosen))

    def _target_selected_rows(self) -> None:
        if ids := self.table.selected_ids:
            self.order_bar.set_targets(ids)
        else:
            self.state.message_posted.emit(_("Select rows first; Ctrl or Shift selects several."))

    def _toggle_target(self, position: int) -> None:
        if self._opened and position < len(self._opened.graph.nodes):
            self.order_bar.toggle_target(self._opened.graph.nodes[position])

    def _open_callee(self, name: str) -> None:
        if self._opened and self._opened.dump.graph_named(name):
            self.open_dump(self._opened.dump.path, name)
        else:
            self.state.message_posted.emit(_("{name} is not in this dump.").format(name=name))


PAGE = GraphPage
