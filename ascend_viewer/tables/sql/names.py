"""What tables and columns are called in SQL."""

import re

from ascend_viewer.i18n import N_
from ascend_viewer.model.scope import Scope
from ascend_viewer.tables.catalog import record_specs, table_specs
from ascend_viewer.tables.table import Column, Kind, TableSpec

RANK = Column("rank", N_("Rank"), Kind.ID)
"""The column that every table gains in a query over all ranks."""

_RESERVED = {"check", "column", "end", "from", "group", "limit", "offset", "order", "table", "to"}
_RESERVED |= {"all", "default", "in", "on", "primary", "reserved", "unique", "when", "window"}


def sql_name(table_name: str) -> str:
    """Returns a table's name in SQL, such as `operator_types` for `operator-types`."""
    return re.sub(r"\W", "_", table_name).lower()


def specs_by_sql_name(scope: Scope, with_records: bool = True) -> dict[str, TableSpec]:
    """Returns the tables by their SQL name. `with_records` reads a raw capture's inventory."""
    specs = (*table_specs(), *(record_specs(scope) if with_records else ()))
    return {sql_name(spec.name): spec for spec in specs}


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def as_typed(name: str) -> str:
    """A name as one would write it in a query: in quotes only where it needs them."""
    is_plain = re.fullmatch(r"[A-Za-z_]\w*", name) and name.lower() not in _RESERVED
    return name if is_plain else quoted(name)
