"""Small traces and databases, and their ranks."""

import json
import sqlite3
from contextlib import closing

from ascend_viewer.store.profiles import open_profiles

PROCESS = 4321
EPOCH_US = 1_779_440_805_781_000
EPOCH_NS = EPOCH_US * 1000


def pid(track, device=31):
    return PROCESS << 10 | track << 5 | device


CANN, HARDWARE, HCCL, OVERLAP = pid(7), pid(13, 2), pid(15, 2), pid(23, 2)


def at(ns):
    return f"{EPOCH_US + ns // 1000}.{ns % 1000:03}"


def event(ph, name, pid, tid, ns, **more):
    return {"name": name, "pid": pid, "tid": tid, "ts": at(ns), "ph": ph, **more}


def task(name, ns, dur=1.0, kind="AI_CORE", pid=HARDWARE, stream=5):
    args = {"Model Id": 2**32 - 1, "Task Type": kind, "Physic Stream Id": stream, "Task Id": 7}
    return event("X", name, pid, stream, ns, dur=dur, args=args)


def named(pid, name, label="NPU 2", threads=()):
    rows = [("process_name", 0, {"name": name}), ("process_labels", 0, {"labels": label})]
    rows += [("thread_name", tid, {"name": text}) for tid, text in dict(threads).items()]
    return [{"name": n, "pid": pid, "tid": tid, "args": args, "ph": "M"} for n, tid, args in rows]


def write_trace(file, events, **options):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(events, **options), encoding="utf-8")
    return file


def write_database(file, **tables):
    """Each table is its columns as one string, then its rows."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(file)) as database, database:
        for name, (columns, *rows) in tables.items():
            database.execute(f"CREATE TABLE {name} ({', '.join(columns.split())})")
            slots = ",".join("?" * len(columns.split()))
            database.executemany(f"INSERT INTO {name} VALUES ({slots})", rows)
    return file


def ranks_in(path):
    (profile,) = open_profiles([path])
    for rank in profile.ranks:
        rank.read_everything()
    return profile.ranks


def rank_in(path):
    (rank,) = ranks_in(path)
    return rank


def rows_of(rank, table, *columns):
    """Tuples of Python values, with times counted from `EPOCH_NS`."""
    frame = rank.table(table).select(*columns)
    return [tuple(map(_relative, frame.row(row).values())) for row in range(len(frame))]


def counts_of(rank):
    return {notice.code: notice.count for notice in rank.notices}


def _relative(value):
    return value - EPOCH_NS if isinstance(value, int) and value >= EPOCH_NS else value
