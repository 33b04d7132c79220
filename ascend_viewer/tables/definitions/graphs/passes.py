"""The passes of a folder of dumps, the changes between two graphs, and one node's history."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ascend_viewer.analysis.passes.diff import ADDED, CHANGED, REMOVED, Change, Diff
from ascend_viewer.analysis.passes.history import Event, History, Step
from ascend_viewer.columns.frame import Frame, integers_of
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.passes import history_of
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec

_PASS = Column("pass", N_("Pass"), is_name=True)
_PASS_COLUMNS = (
    _PASS,
    Column("function", N_("Function")),
    Column("before", N_("Before"), Kind.COUNT, help=N_("Operations before the pass.")),
    Column("after", N_("After"), Kind.COUNT, help=N_("Operations after the pass.")),
    Column("added", N_("Added"), Kind.COUNT),
    Column("removed", N_("Removed"), Kind.COUNT),
    Column(
        "changed",
        N_("Changed"),
        Kind.COUNT,
        help=N_("Operations with another type, input, tensor or attribute. A new id is no change."),
    ),
    Column("effect", N_("Effect"), is_coded=True),
    Column("number", N_("Number"), Kind.ID, help=N_("The number in the dump's file name.")),
    Column("summary", N_("Summary")),
    Column("file", N_("File"), hidden=True),
)
_CHANGE_COLUMNS = (
    Column("change", N_("Change"), is_coded=True),
    Column("id", N_("ID"), Kind.ID, help=N_("In the later graph, unless the node was removed.")),
    Column("type", N_("Type")),
    Column("name", N_("Name")),
    Column("detail", N_("Detail")),
)


@dataclass(frozen=True, eq=False)
class PassesTable(Table):
    history: History | None = None
    """Its `passes` are the rows of `data`."""


def passes_table(history: History) -> PassesTable:
    steps = history.passes

    def counts(kind: str) -> np.ndarray:
        return integers_of([step.diff.count(kind) if step.diff else None for step in steps])

    data = Frame(
        {
            "pass": Text.of(step.name for step in steps),
            "function": Text.of(step.function or None for step in steps),
            "before": integers_of([_operations_before(step) for step in steps]),
            "after": integers_of([step.after and step.after.operations for step in steps]),
            **{kind: counts(kind) for kind in (ADDED, REMOVED, CHANGED)},
            "effect": Text.of(step.effect for step in steps),
            "number": integers_of([step.number for step in steps]),
            "summary": Text.of(step.summary for step in steps),
            "file": Text.of(step.after.file.name if step.after else None for step in steps),
        }
    )
    why_empty = _(
        "There are no passes here. Open PyPTO's output folder, or a folder with two or more of "
        "GE's numbered dumps."
    )
    return PassesTable(
        _PASS_COLUMNS, data, notices=history.notices, why_empty=why_empty, history=history
    )


def brief_passes(history: History, only_changing: bool) -> Table:
    """Lists the passes for a narrow pane. `index` is each row's place in `History.passes`."""
    table = passes_table(history)
    data = table.data.assign(index=np.arange(len(table.data)))
    hidden = {"number", "summary", "file"}
    hidden |= {"function"} if len(data["function"].labels) < 2 else set()
    if only_changing:
        data, hidden = data.take(data["effect"].isin(CHANGED)), {*hidden, "effect"}
    columns = [replace(column, hidden=column.key in hidden) for column in table.columns]
    columns.sort(key=lambda column: column.key == "function")  # its names are long
    why_empty = _("No pass adds, removes or changes an operation.")
    return Table(columns, data, notices=history.notices, why_empty=why_empty)


def changes_table(diff: Diff) -> Table:
    data = _changes(diff.changes)
    return Table(_with_names_if_any(_CHANGE_COLUMNS, data), data, why_empty=diff.summary)


def events_table(events: Sequence[Event]) -> Table:
    data = _changes([event.change for event in events])
    data = data.assign(**{"pass": Text.of(event.step.title for event in events)})
    columns = _with_names_if_any((_PASS, *_CHANGE_COLUMNS), data)
    return Table(columns, data, why_empty=_("No pass changes this node."))


def layout_sentence(events: Sequence[Event]) -> str:
    if first := next((event for event in events if event.changes_layout), None):
        return _("A shape or format first changes in {name}.").format(name=first.step.title)
    return _("No pass changes its shapes or formats.")


def _with_names_if_any(columns: Sequence[Column], data: Frame) -> list[Column]:
    """Hides the Name column if no node has a name, as in PyPTO's graphs."""
    is_unnamed = not data["name"].known.any()
    return [replace(one, hidden=is_unnamed) if one.key == "name" else one for one in columns]


def _changes(changes: Sequence[Change]) -> Frame:
    return Frame(
        change=Text.of(change.kind for change in changes),
        id=np.array([change.id for change in changes], np.int64),
        type=Text.of(change.type for change in changes),
        name=Text.of(change.name or None for change in changes),
        detail=Text.of(change.detail or None for change in changes),
    )


def _operations_before(step: Step) -> int | None:
    """Returns the number of operations before the pass: 0 for a function that it created."""
    if step.diff:
        return step.diff.before
    return step.before.operations if step.before else None


def _passes(scope: Scope) -> Table:
    return passes_table(history_of(scope.profile))


TABLES = (TableSpec("passes", N_("Passes"), _passes, reads_graphs=True),)
