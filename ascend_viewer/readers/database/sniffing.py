"""What a few quick queries tell about a database's capture."""

import json
import sqlite3
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ascend_viewer.model.sources import Facts
from ascend_viewer.readers.database.connection import Database
from ascend_viewer.readers.sidecars.metadata import MAX_METADATA_BYTES, parallel_facts_in

_SAMPLED_TASKS = 256
_NO_CHIP = ("UNKNOWN", "N/A", "", None)


def sniff(database: Database) -> tuple[Facts, tuple[int | None, ...]]:
    """`Source.facts` and `Source.devices`. A single device is stated only among the facts."""
    devices = _devices(database)
    ranks = {rank for rank in _column(database, "RANK_DEVICE_MAP", "rankId") if rank >= 0}
    chips = _rows(database, "SELECT name FROM NPU_INFO LIMIT 64")
    processes = _column(database, "TASK", "globalPid") or _column(
        database, "CANN_API", "globalTid >> 32"
    )
    facts = Facts(
        rank=ranks.pop() if len(ranks) == 1 else None,
        device=devices[0] if len(devices) == 1 else None,
        chip=next(
            (str(name).removeprefix("Ascend") for (name,) in chips if name not in _NO_CHIP), None
        ),
        core_mhz=max(_column(database, "AICORE_FREQ", "freq"), default=None),
        process=_first_positive(processes),
        capture_start_ns=_first_positive(_column(database, "SESSION_TIME_INFO", "startTimeNs")),
        capture_end_ns=_first_positive(_column(database, "SESSION_TIME_INFO", "endTimeNs")),
    )
    facts = facts.filled_from(stored_parallel_facts(database))
    return (replace(facts, rank=None), tuple(devices)) if len(devices) > 1 else (facts, (None,))


def stored_parallel_facts(database: Database) -> Facts:
    """Reads the copy of `profiler_metadata.json` that torch_npu keeps in `META_DATA`."""
    document = {}
    query = (
        f"SELECT name, value FROM META_DATA WHERE length(value) <= {MAX_METADATA_BYTES} LIMIT 256"
    )
    for name, value in _rows(database, query):
        with suppress(ValueError, TypeError, RecursionError):
            document[name] = json.loads(value)
    return parallel_facts_in(document)


def _devices(database: Database) -> list[int]:
    last = _first_positive(_column(database, "TASK", "max(rowid)")) or 0
    sampled = ",".join(map(str, [*range(1, last, last // _SAMPLED_TASKS + 1), last]))
    devices = (
        _column(database, f"TASK WHERE rowid IN ({sampled})", "DISTINCT deviceId")
        or _column(database, "RANK_DEVICE_MAP", "deviceId")
        or _column(database, "StepTraceTime", "DISTINCT deviceId")
    )
    return sorted({device for device in devices if device >= 0})


def _column(database: Database, table: str, expression: str) -> list[int]:
    rows = _rows(database, f"SELECT {expression} FROM {table} LIMIT 64")
    return [value for (value,) in rows if isinstance(value, int)]


def _rows(database: Database, query: str) -> list[Any]:
    """Runs a query. It gives no rows if the table or column is missing or damaged."""
    if query.partition(" FROM ")[2].split()[0] not in database.tables:
        return []
    try:
        return database.rows(query)
    except sqlite3.Error:
        return []


def _first_positive(values: list[int]) -> int | None:
    return next((value for value in values if 0 < value < 2**63 - 1), None)
