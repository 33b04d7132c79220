"""The tree of phases, layers, blocks and kernels."""

from ascend_viewer.analysis.structure.model_tree import model_tree
from ascend_viewer.i18n import N_
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.definitions.structure.layers import structure_notices, why_no_layers
from ascend_viewer.tables.definitions.structure.trees import TreeTable, tree_table
from ascend_viewer.tables.table import TableSpec


def model_tree_table(scope: Scope) -> TreeTable:
    notices = structure_notices(scope)
    return tree_table(scope, model_tree(scope) or None, why_no_layers(scope), notices=notices)


TABLES = (TableSpec("model-tree", N_("Model Tree"), model_tree_table),)
