"""Device and host time by `nn.Module`."""

import numpy as np

from ascend_viewer.analysis.structure.module_tree import module_tree
from ascend_viewer.analysis.structure.modules import modules_of
from ascend_viewer.analysis.structure.tree import Level, Tree
from ascend_viewer.columns.frame import UNKNOWN, Frame, where_known
from ascend_viewer.columns.grouping import Groups
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.structure.trees import (
    EXPOSED,
    IDLE,
    TreeTable,
    tree_table,
)
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec, no_rows
from ascend_viewer.tables.why_empty import NO_MODULES

_FORWARD = Column(
    "forwardTime",
    N_("Forward"),
    Kind.MICROSECONDS,
    help=N_("The durations of the kernels that it launched, itself or through its submodules."),
)
_BACKWARD = Column(
    "backwardTime",
    N_("Backward"),
    Kind.MICROSECONDS,
    help=N_("The durations of the kernels that autograd launched for its operators' gradients."),
)
_HOST = Column(
    "hostTime",
    N_("Host Time"),
    Kind.MICROSECONDS,
    help=N_("The host's time in its calls and in their backward functions."),
)
_COLUMNS = (
    Column("path", N_("Module"), is_coded=True),
    Column("calls", N_("Calls"), Kind.COUNT, help=N_("How many times the module was called.")),
    _FORWARD,
    _BACKWARD,
    Column(
        "selfTime",
        N_("Self Time"),
        Kind.MICROSECONDS,
        help=N_("Forward and backward together, without the submodules."),
        adds_up=True,
    ),
    _HOST,
    Column("forwardKernels", N_("Forward Kernels"), Kind.COUNT),
    Column("backwardKernels", N_("Backward Kernels"), Kind.COUNT),
    EXPOSED,
    IDLE,
)


def modules_table(scope: Scope) -> Table:
    tree = module_tree(scope, folded=False, with_kernels=False)
    if not tree:
        return Table(_COLUMNS, no_rows(_COLUMNS), why_empty=_why_empty(scope, tree))
    figures, submodules = tree.figures, Groups.numbered(tree.parents + 1, len(tree) + 1)

    def own(name: str) -> np.ndarray:
        return figures[name] - submodules.sum(figures[name])[1:]

    is_module = np.array([path[-1].level == Level.MODULE for path in tree.paths])
    data = Frame(
        path=Text.of("/".join(label.name for label in path) for path in tree.paths),
        calls=where_known(own("calls"), is_module),
        forwardTime=figures["forward_ns"],
        backwardTime=_if_linked(scope, tree, "backward_ns"),
        selfTime=own("kernel_ns"),
        hostTime=figures["host_ns"],
        forwardKernels=figures["forward_count"],
        backwardKernels=_if_linked(scope, tree, "backward_count"),
        notOverlapped=figures["not_overlapped_ns"],
        free=figures["free_ns"],
    )
    return Table(_COLUMNS, data)


def module_tree_table(scope: Scope, *, folded: bool = True, bottom_up: bool = False) -> TreeTable:
    tree = module_tree(scope, folded=folded, bottom_up=bottom_up)
    values = [np.zeros(0, np.int64)] * 3
    if tree:
        host_ns = np.full(len(tree), UNKNOWN) if bottom_up else tree.figures["host_ns"]
        backward_ns = _if_linked(scope, tree, "backward_ns")
        values = [tree.figures["forward_ns"], backward_ns, where_known(host_ns, host_ns > 0)]
    more = list(zip((_FORWARD, _BACKWARD, _HOST), values, strict=True))
    return tree_table(scope, tree or None, _why_empty(scope, tree), more)


def _if_linked(scope: Scope, tree: Tree, name: str) -> np.ndarray:
    """A module's backward figure is unknown where the profile links no gradient to any module."""
    if (modules := modules_of(scope.rank)) and modules.has_links:
        return tree.figures[name]
    in_module = np.array(
        [any(label.level == Level.MODULE for label in path) for path in tree.paths]
    )
    return where_known(tree.figures[name], ~in_module)


def _why_empty(scope: Scope, tree: Tree | None) -> str:
    if tree is not None:
        return _("No operator starts in the chosen scope.")
    if modules_of(scope.rank):
        return _("Modules are recorded, but nothing links the device's operators to the host.")
    return _(NO_MODULES)


TABLES = (
    TableSpec("modules", N_("Modules"), modules_table),
    TableSpec("module-tree", N_("Module Tree"), module_tree_table),
)
