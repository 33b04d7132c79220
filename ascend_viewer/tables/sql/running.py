"""Running one query, and building just the tables that it names."""

import re
from dataclasses import replace

import duckdb
import pyarrow as pa

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError
from ascend_viewer.model.notice import unique
from ascend_viewer.model.scope import Scope
from ascend_viewer.model.stopping import stop_if_cancelled, stop_if_superseded
from ascend_viewer.tables.cells import bytes_text
from ascend_viewer.tables.names import rank_numbers_of
from ascend_viewer.tables.sql.connection import MEMORY_LIMIT_BYTES, locked_connection
from ascend_viewer.tables.sql.names import RANK, specs_by_sql_name, sql_name
from ascend_viewer.tables.sql.results import table_from
from ascend_viewer.tables.sql.views import add_view, add_view_of_ranks
from ascend_viewer.tables.table import Column, Table

LONGEST_QUERY = 1_000_000
_MISSING_TABLE = re.compile(r"Table with name (.+) does not exist!")
_LISTS_TABLES = re.compile(r"\s*show\s+(all\s+)?tables\s*;?\s*", re.IGNORECASE)
_READING_WORDS = (b"select", b"with", b"from", b"pivot", b"(")
_ALIASES = re.compile(r'"alias":"(?:[^"\\]|\\.)*"|"(?:aliases|column_name_alias)":\[[^]]*\]')


def run_sql(scope: Scope, query: str, all_ranks: bool = False) -> Table:
    """Runs a query. Raises `UsageError` if it is wrong, or does more than read the profile."""
    if len(query) > LONGEST_QUERY:
        message = _("The query is longer than {count:,} characters.")
        raise UsageError(message.format(count=LONGEST_QUERY))
    if _LISTS_TABLES.fullmatch(query):
        names = ", ".join(f"('{name}')" for name in specs_by_sql_name(scope))
        query = f"FROM (VALUES {names}) tables(name)"
    with locked_connection() as connection:
        try:
            _require_one_select(connection, query)
            result, tables = _bound(connection, query, scope, all_ranks)
            table = table_from(result, _originals(connection, query, tables))
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            stop_if_cancelled()
            stop_if_superseded()
            raise UsageError(_explained(error)) from error
    notices = unique(notice for source in tables for notice in source.notices)
    reasons = [source.why_empty for source in tables if not source and source.why_empty]
    why_empty = " ".join([table.why_empty, *reasons[:1]])
    return replace(table, notices=notices, why_empty=why_empty, scope=scope)


def _require_one_select(connection: duckdb.DuckDBPyConnection, query: str) -> None:
    kinds = [statement.type for statement in connection.extract_statements(query)]
    if len(kinds) != 1:
        raise UsageError(_("Give one query, such as SELECT * FROM operator_types."))
    # DuckDB turns a PIVOT into several statements, so its first word has to tell.
    comment = duckdb.token_type.comment
    first = next((start for start, kind in duckdb.tokenize(query) if kind != comment), 0)
    starts_reading = query.encode()[first:].lower().startswith(_READING_WORDS)
    is_pivot = kinds[0] == duckdb.StatementType.MULTI and starts_reading
    if kinds[0] != duckdb.StatementType.SELECT and not is_pivot:
        raise UsageError(_refusal())


def _bound(
    connection: duckdb.DuckDBPyConnection, query: str, scope: Scope, all_ranks: bool
) -> tuple[duckdb.DuckDBPyRelation, list[Table]]:
    """Binds the query, adding each table that DuckDB reports missing. Returns those tables too."""
    tables: dict[str, list[Table]] = {}
    while True:
        try:
            return connection.sql(query), [table for some in tables.values() for table in some]
        except duckdb.CatalogException as error:
            missing = _MISSING_TABLE.search(str(error))
            if missing is None or missing[1] in tables:
                raise
        tables[missing[1]] = _add_table(connection, missing[1], scope, all_ranks)


def _add_table(
    connection: duckdb.DuckDBPyConnection, name: str, scope: Scope, all_ranks: bool
) -> list[Table]:
    specs = specs_by_sql_name(scope, with_records=False)
    if sql_name(name) not in specs:
        specs = specs_by_sql_name(scope)
    if (spec := specs.get(sql_name(name))) is None:
        message = _("There is no table {name}. The tables are: {names}")
        raise UsageError(message.format(name=name, names=", ".join(specs)))
    if not all_ranks:
        add_view(connection, name, table := spec.build(scope))
        return [table]
    tables: list[tuple[int | None, Table]] = (
        [(None, spec.build(scope))]
        if spec.across_ranks
        else [
            (number, spec.build(replace(scope, rank=rank)))
            for number, rank in zip(rank_numbers_of(scope), scope.ranks, strict=True)
        ]
    )
    add_view_of_ranks(connection, name, tables)
    return [table for _number, table in tables]


def _originals(
    connection: duckdb.DuckDBPyConnection, query: str, tables: list[Table]
) -> dict[str, Column]:
    """Returns the tables' columns by key, without the keys that the query uses as aliases.

    A result column with such a key is still the table's own, so its unit holds.
    """
    (tree,) = connection.execute("SELECT json_serialize_sql(?::VARCHAR)", [query]).fetchall()[0]
    if not tree.startswith('{"error":false'):  # a PIVOT has no tree
        return {}
    aliases = "".join(_ALIASES.findall(tree)).lower()
    columns = [RANK, *(column for table in tables for column in table.columns)]
    originals = {column.key: column for column in columns}
    ambiguous = {column.key for column in columns if column.kind != originals[column.key].kind}
    return {
        key: column
        for key, column in originals.items()
        if key not in ambiguous and f'"{key.lower()}"' not in aliases
    }


def _explained(error: Exception) -> str:
    """Rewords DuckDB's error. It goes by the text, since Arrow wraps errors during a fetch."""
    text = str(error).strip()
    if "Permission Error" in text:
        return _refusal()
    if "Out of Memory Error" in text:
        message = _("The query needs more than {size} of memory. Narrow it, or the scope.")
        return message.format(size=bytes_text(MEMORY_LIMIT_BYTES))
    return text


def _refusal() -> str:
    return _("A query can only read this profile's tables. It cannot use files or change anything.")
