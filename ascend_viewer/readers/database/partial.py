"""The start of a database. SQLite skips a row about ten times as fast as it hands one over."""

import sqlite3

from ascend_viewer.readers.cutting import SURE_SHARE
from ascend_viewer.readers.database.connection import integer
from ascend_viewer.readers.database.spans import KERNEL_TABLES, Spans

_START, _TASK_ID = integer("startNs"), integer("globalTaskId")
_TIMED_TABLES = ("TASK", "CANN_API", "PYTORCH_API", "OSRT_API")
_TABLES_BY_TASK = (*KERNEL_TABLES, "TASK_PMU_INFO", "COMMUNICATION_TASK_INFO", "MEMCPY_INFO")
"""With those above, the large tables. The others are read whole."""


def limit_to_start(spans: Spans, share: float) -> int | None:
    """Has only about this share of the tasks read, with what describes them.

    Returns the time up to which the tables will be complete, or None if all of them are read.
    """
    database = spans.database
    try:
        starts_ns = database.sample("TASK", _START) if share < 1 else []
        if not starts_ns:
            return None
        last = len(starts_ns) - 1
        database.limits = dict.fromkeys(_TIMED_TABLES, (_START, starts_ns[int(share * last)]))
        last_id = int(spans.tasks["id"].max(initial=0))
    except sqlite3.Error:  # reading the tables reports it
        database.limits = {}
        return None
    database.limits |= dict.fromkeys(_TABLES_BY_TASK, (_TASK_ID, last_id))
    return starts_ns[int(SURE_SHARE * share * last)]
