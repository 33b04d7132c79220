"""The report's part on the model: its summary, its trees and its typical layers."""

from typing import Any

import numpy as np

from ascend_viewer.analysis.structure.tree import Tree
from ascend_viewer.columns.frame import cell
from ascend_viewer.i18n import _
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.cells import display, duration_text
from ascend_viewer.tables.colour_keys import COMMUNICATION, STRUCTURE_COLOURS
from ascend_viewer.tables.definitions.overview import PARTS
from ascend_viewer.tables.definitions.structure.layer_map import layer_map
from ascend_viewer.tables.definitions.structure.layer_strip import Strip, layer_strips
from ascend_viewer.tables.definitions.structure.model_tree import model_tree_table
from ascend_viewer.tables.definitions.structure.modules import module_tree_table
from ascend_viewer.tables.definitions.structure.summary import model_summary
from ascend_viewer.tables.definitions.structure.trees import TreeTable, label_text, unfolded_nodes

_KEYS = ("computing", "share", "notOverlapped", "free")
_OPEN_ROWS = 16
_MOST_NODES = 300
_MOST_STRIPS = 6


def model_picture(scope: Scope) -> dict[str, Any] | None:
    """Returns what the template shows of the model, or None without phases or modules."""
    phases = model_tree_table(scope)
    tables = {_("Phases"): phases, _("Modules"): module_tree_table(scope)}
    trees = [_tree(title, table, table.tree) for title, table in tables.items() if table.tree]
    if not trees:
        return None
    layers = layer_map(scope)
    return {
        "summary": model_summary(scope, phases.tree),
        "trees": trees,
        "strips": list(map(_strip, layer_strips(scope)[:_MOST_STRIPS])),
        "outliers": layers.verdict if layers else "",
    }


def _tree(title: str, table: TreeTable, tree: Tree) -> dict[str, Any]:
    """Returns a tree for the template. Of a large one, only the nodes that took longest."""
    columns, opened = [table.column(key) for key in _KEYS], set(unfolded_nodes(tree, _OPEN_ROWS))
    kept = set(np.argsort(-tree.totals_ns, kind="stable")[:_MOST_NODES].tolist())

    def rows(parent: int) -> list[dict[str, Any]]:
        return [
            {
                "name": label_text(tree, node),
                "cells": [
                    display(column, cell(table.data[column.key], node)) for column in columns
                ],
                "widths": {
                    part: 100 * (cell(table.data[part], node) or 0) / max(tree.longest_ns, 1)
                    for part in PARTS
                },
                "is_open": node in opened,
                "children": rows(node),
                "left_out": sum(child not in kept for child in tree.children[node]),
            }
            for node in tree.children[parent]
            if node in kept
        ]

    return {"title": title, "headings": [column.heading for column in columns], "rows": rows(-1)}


def _strip(strip: Strip) -> dict[str, Any]:
    kernels, widths = strip.kernels, (100 * np.diff(strip.edges)).tolist()
    spread_ns = np.nan_to_num(strip.spread_ns)
    spreads = (100 * spread_ns / max(spread_ns.max(), 1)).tolist()
    return {
        "title": strip.title,
        "summary": strip.summary,
        "most_spread": _("up to {time}").format(time=duration_text(spread_ns.max())),
        "blocks": [
            {
                "text": f"{block.title} · {duration_text(block.time_ns)}" if block.name else "",
                "width": sum(widths[block.first : block.stop]),
                "colour": STRUCTURE_COLOURS[block.name or "layers"],
            }
            for block in strip.blocks
        ],
        "kernels": [
            {
                "type": kernels["opType"][place],
                "communicates": kernels["colourKey"][place] == COMMUNICATION,
                "time": strip.time_text(place),
                "width": widths[place],
                "spread": spreads[place],
                "details": strip.describe(place),
            }
            for place in range(len(kernels))
        ],
    }
