"""What an extract holds. Users keep these files, so every released version must stay readable.

ascend-extract.json   a `Manifest`
N/rank.json           a `StoredRank`, for each rank from 0
N/TABLE.parquet       a table of `model.schema`. Unknown values are nulls, and a column
                      without any value is left out.
"""

from typing import Annotated

import msgspec

from ascend_viewer.model.notice import Notice
from ascend_viewer.model.schema import SCHEMAS, VENDOR_TABLES
from ascend_viewer.model.sources import Facts

KIND = "extract"
FORMAT = "ascend-viewer extract"
VERSION = 1
MANIFEST = "ascend-extract.json"
RANK_FILE = "rank.json"
MOST_RANKS = 100_000

TABLES = tuple(name for name in SCHEMAS if name not in {*VENDOR_TABLES, "inventory", "health"})
"""The tables that an extract may hold: all but those that describe a raw capture's files."""


class Header(msgspec.Struct):
    """What the manifest of every version states."""

    format: str
    version: int


class Manifest(Header):
    name: str
    """The name of the profile that it was taken from."""
    scope: str
    """What was chosen, as options of the command; empty for the whole profile."""
    ranks: Annotated[int, msgspec.Meta(ge=1, le=MOST_RANKS)]


class StoredRank(msgspec.Struct):
    facts: Facts
    tables: list[str]
    notices: list[Notice]


def table_file(table: str) -> str:
    return f"{table}.parquet"
