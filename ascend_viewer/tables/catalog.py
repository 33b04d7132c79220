"""Every named table. Adding one is a `TableSpec` in the `TABLES` of a module listed here."""

import importlib
from collections.abc import Iterator

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.schema import RECORDS_PREFIX
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.table import Table, TableSpec

_MODULES = (
    "operators",
    "steps",
    "structure.layers",
    "findings",
    "diagnosis",
    "gaps",
    "critical",
    "kernels.efficiency",
    "kernels.bounds",
    "kernels.launches",
    "kernels.code",
    "pypto.verdict",
    "pypto.tasks",
    "gather",
    "graphs.passes",
    "ranks.breakdown",
    "ranks.late_collectives",
    "ranks.links",
    "ranks.parallelism",
    "memory",
    "framework",
    "structure.model_tree",
    "structure.modules",
    "activity",
    "capture",
    "sources",
)


def table_specs() -> Iterator[TableSpec]:
    """Yields the tables that have a fixed name, importing each module only when it is reached."""
    for module in _MODULES:
        yield from importlib.import_module(f"{__package__}.definitions.{module}").TABLES


def find_table(name: str, scope: Scope | None = None) -> TableSpec:
    """The table of that name; a `records:KIND` table needs a scope to be found in."""
    for spec in table_specs():
        if spec.name == name.lower():
            return spec
    records = record_specs(scope) if scope else []
    for spec in records:
        if spec.name.lower() == name.lower():
            return spec
    names = ", ".join(spec.name for spec in (*table_specs(), *records))
    raise UsageError(
        _("There is no table {name}. The tables are: {names}").format(name=name, names=names)
    )


def tables_with_data(scope: Scope) -> Iterator[tuple[TableSpec, Table]]:
    for spec in (*table_specs(), *record_specs(scope)):
        if (scope.rank.process.sources or spec.reads_graphs) and (table := spec.build(scope)):
            yield spec, table


def record_specs(scope: Scope) -> list[TableSpec]:
    if not scope.rank.provides(RECORDS_PREFIX):
        return []
    from ascend_viewer.tables.definitions.records import records_table

    return [records_table(kind) for kind in scope.rank.record_kinds]
