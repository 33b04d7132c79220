"""Gather buffer estimates: one row for each distinct Gather of the profile and of its graphs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ascend_viewer.analysis.gather.call import Gather
from ascend_viewer.analysis.gather.sites import GATHER_TYPES, gather_of_operator, gathers_of_graph
from ascend_viewer.analysis.gather.sizes import size_text
from ascend_viewer.analysis.gather.verdict import VERDICTS, estimate
from ascend_viewer.analysis.gather.wording import out_of_range
from ascend_viewer.analysis.kernels.chips import DEFAULT_FAMILY, Chip, chip_named, chip_of
from ascend_viewer.analysis.operators.columns import type_notices
from ascend_viewer.analysis.scoping import operators_in
from ascend_viewer.columns.frame import Frame, integers_of
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_, _, paragraph
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.graph import Dump, Graph, NodeAddress
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.profile import Profile
from ascend_viewer.model.scope import Scope
from ascend_viewer.readers.graphs.dump_names import without_other_passes
from ascend_viewer.store.graphs import dump_loader, readable_dumps
from ascend_viewer.tables.table import Column, Kind, Table, TableSpec

_EXTENT_HELP = N_("Over every tile length that the compiler may pick, and every open symbol.")
_COLUMNS = (
    Column("opName", N_("Name")),
    Column("opType", N_("Type")),
    Column("inputShape", N_("Input Shapes"), is_shape=True),
    Column("count", N_("Count"), Kind.COUNT),
    Column("axis", N_("Axis"), Kind.ID, help=N_("Inferred from the shapes, unless it is stated.")),
    Column("fused", N_("Fused"), hidden=True),
    Column(
        "need",
        N_("Table and Indices"),
        Kind.BYTES,
        help=N_("The estimated size before it is raised to the floor or cut to the ceiling."),
        hidden=True,
    ),
    Column("size", N_("Size"), Kind.BYTES, help=N_("An estimate of what each core reserves.")),
    Column(
        "verdict",
        N_("Verdict"),
        help=N_(
            "Only a fused Gather has this buffer. For any other, the sizes are those that it "
            "would have if it were fused."
        ),
        is_coded=True,
    ),
    Column("formula", N_("Formula"), hidden=True),
    Column("bound", N_("Floor or ceiling"), hidden=True),
    Column(
        "share",
        N_("Share of UB"),
        Kind.PERCENT,
        help=N_("The estimated size, divided by the size of the Unified Buffer."),
    ),
    Column("symbolicNeed", N_("Table and Indices Formula"), hidden=True),
    Column("symbolicSize", N_("Size Formula")),
    Column("reason", N_("Reason")),
    Column("graph", N_("Graph")),
    Column("leastSize", N_("Least Size"), Kind.BYTES, help=_EXTENT_HELP),
    Column("greatestSize", N_("Greatest Size"), Kind.BYTES, help=_EXTENT_HELP),
)
_SELDOM = ("symbolicSize", "graph")
"""The window shows these columns only where they hold something."""
_LEADING = ("opName", "size", "share", "leastSize", "greatestSize", "verdict")
_DESCRIBING = ("name", "type", "input_shapes", "input_types", "output_shapes")


@dataclass(frozen=True)
class Site:
    """Where a Gather was found: in executions of an operator, or at a node of a graph."""

    name: str | None
    input_shapes: str | None
    count: int
    gather: Gather
    operator_row: int | None = None
    """The first of its executions."""
    node: NodeAddress | None = None


@dataclass(frozen=True, eq=False)
class GatherTable(Table):
    sites: Sequence[Site] = ()
    """One for each row of `data`."""
    chip: Chip | None = None


def gather_table(scope: Scope, values: Mapping[str, int] | None = None) -> GatherTable:
    """Lists the Gathers of the scope and its graphs. `values` are for the graphs' symbols."""
    if not scope.rank.sources:
        return graphs_gather_table(scope.profile, scope.chip, values)
    notices = type_notices(scope.rank)
    sites = _operator_sites(scope) + _graph_sites(_dumps_of(scope.profile, notices), values)[0]
    return _table(sites, chip_of(scope), notices)


def graphs_gather_table(
    profile: Profile, chip: str | None = None, values: Mapping[str, int] | None = None
) -> GatherTable:
    """Lists the Gathers of dumps that have no profile. A compiled model names its own chip."""
    notices: list[Notice] = []
    sites, built_for = _graph_sites(_dumps_of(profile, notices), values)
    return _table(sites, chip_named(chip) if chip else compiled_for(built_for), notices)


def for_window(table: GatherTable) -> GatherTable:
    """Puts the sizes first, and names dynamic dimensions as the calculator does."""
    data = table.data.assign(inputShape=Text.of(map(_named_shapes, table.sites)))
    is_fixed = np.array_equal(data["leastSize"], data["greatestSize"])
    first = [table.column(key) for key in _LEADING]
    columns = [
        replace(column, hidden=is_fixed) if column.key in ("leastSize", "greatestSize") else column
        for column in (*first, *(column for column in table.columns if column not in first))
    ]
    return replace(table, columns=columns, data=data)


def _named_shapes(site: Site) -> str | None:
    gather = site.gather
    if not gather.symbols or gather.table is None or gather.indices is None:
        return site.input_shapes
    return ";".join(",".join(map(size_text, sizes)) for sizes in (gather.table, gather.indices))


def _dumps_of(profile: Profile, notices: list[Notice]) -> Iterable[Dump]:
    return readable_dumps(without_other_passes(profile.graph_files), notices, dump_loader(profile))


def compiled_for(soc_version: str | None) -> Chip:
    """The chip that a dump names, or else the usual one."""
    # To the compiler, a 910B with no digit is the first generation.
    name = "910A" if soc_version == "Ascend910B" else soc_version
    try:
        return chip_named(name or DEFAULT_FAMILY)
    except UsageError:
        return chip_named(DEFAULT_FAMILY)


def _operator_sites(scope: Scope) -> list[Site]:
    operators = scope.rank.operators
    rows = np.flatnonzero(operators["type"].isin(*GATHER_TYPES))
    if len(rows) == 0:
        return []
    rows = rows[operators_in(scope)[rows]]
    described = operators.select(*_DESCRIBING).take(rows)
    groups = group_rows(*described.columns.values())
    counts = groups.counts
    cells = (described[name][groups.first_rows].tolist() for name in _DESCRIBING)
    sites = [
        Site(name, shapes, count, gather_of_operator(op_type, shapes, types, outputs), row)
        for row, count, name, op_type, shapes, types, outputs in zip(
            rows[groups.first_rows].tolist(), counts.tolist(), *cells, strict=True
        )
    ]
    return sorted(sites, key=lambda site: (-site.count, site.operator_row))


def _graph_sites(
    dumps: Iterable[Dump], values: Mapping[str, int] | None
) -> tuple[list[Site], str | None]:
    """Returns the Gathers of each distinct graph, and the first chip that a dump names."""
    by_graph: dict[str, list[Site]] = {}
    built_for = None
    for dump in dumps:
        built_for = built_for or dump.chip
        for graph in dump.graphs:
            if not by_graph.get(graph.name):
                by_graph[graph.name] = _sites_in(dump, graph, values or {})
    return [site for sites in by_graph.values() for site in sites], built_for


def _sites_in(dump: Dump, graph: Graph, values: Mapping[str, int]) -> list[Site]:
    return [
        Site(
            name=graph.nodes[position].label,
            input_shapes=";".join(
                ",".join(map(str, tensor.model_shape or ()))
                for tensor in graph.nodes[position].inputs
            ),
            count=1,
            gather=gather,
            node=NodeAddress(dump.path, graph.name, position),
        )
        for position, gather in gathers_of_graph(dump, graph, values).items()
    ]


def _table(sites: list[Site], chip: Chip, notices: list[Notice]) -> GatherTable:
    rows = [_row(site, chip) for site in sites]

    def values(column: Column) -> Any:
        cells = [row.get(column.key) for row in rows]
        if column.kind is Kind.TEXT:
            return Text.of(cells)
        if column.kind is Kind.PERCENT:
            return np.array([np.nan if cell is None else cell for cell in cells], float)
        return integers_of(cells)

    data = Frame({column.key: values(column) for column in _COLUMNS})
    return GatherTable(
        [
            replace(c, hidden=not data[c.key].known.any()) if c.key in _SELDOM else c
            for c in _COLUMNS
        ],
        data,
        notices=notices,
        why_empty=_(
            "There is no Gather here. They are found in captures that record types and shapes "
            "(level 1 and up), and in graph dumps."
        ),
        sites=sites,
        chip=chip,
    )


def _row(site: Site, chip: Chip) -> dict[str, Any]:
    result = estimate(site.gather, chip)
    row = {
        "opName": site.name,
        "opType": site.gather.type,
        "inputShape": site.input_shapes,
        "count": site.count,
        "axis": site.gather.axis,
        "fused": None if result.fused is None else str(result.fused).lower(),
        "verdict": VERDICTS[result.fused],
        "share": result.share,
        "reason": paragraph(
            *filter(None, (out_of_range(site.gather), result.reason, result.why_no_buffer))
        ),
        "graph": site.node and site.node.graph,
    }
    if result.extent:
        row["leastSize"], row["greatestSize"] = result.extent
    if buffer := result.buffer:
        row["formula"], row["bound"] = buffer.formula, buffer.bound
        row["need" if isinstance(buffer.need, int) else "symbolicNeed"] = buffer.need
        row["size" if isinstance(buffer.size, int) else "symbolicSize"] = buffer.size
    return row


TABLES = (TableSpec("gather", N_("Gather Buffers"), gather_table, reads_graphs=True),)
