"""A large database and large raw PyTorch records, which the demo does not write."""

import sqlite3
from contextlib import closing
from pathlib import Path

from ascend_viewer.demo.framework import write_framework
from ascend_viewer.demo.machine import Worker
from ascend_viewer.demo.schedule import simulate
from ascend_viewer.demo.training import training_step
from benchmarks.harness import made_once

_CALLS_PER_OPERATOR = 4.63
"""Ranges, queue items and Python frames, in the demo's records."""
_DATABASE = """
PRAGMA journal_mode = OFF;
CREATE TEMP VIEW n AS
    WITH RECURSIVE up(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM up LIMIT {tasks})
    SELECT i, 1760000000000000000 + i * 50000 AS ns, i % 450 AS place FROM up;
CREATE TABLE STRING_IDS (id INTEGER PRIMARY KEY, value TEXT);
INSERT INTO STRING_IDS VALUES (0, 'KERNEL_AICORE'), (1, 'AI_CORE'), (2, 'ND;ND'),
    (3, 'DT_BF16;DT_BF16'), (4, 'launch'), (5, 'EVENT_WAIT');
INSERT INTO STRING_IDS SELECT 1000 + i, 'aclnnOp' || i FROM n LIMIT 450;
INSERT INTO STRING_IDS SELECT 2000 + i, 'Op' || i FROM n LIMIT 30;
INSERT INTO STRING_IDS SELECT 3000 + i, '"4096,' || (64 + i) || ';1024"' FROM n LIMIT 450;
CREATE TABLE TASK (startNs INTEGER, endNs INTEGER, deviceId INTEGER, connectionId INTEGER,
    globalTaskId INTEGER, globalPid INTEGER, taskType INTEGER, contextId INTEGER,
    streamId INTEGER, taskId INTEGER, modelId INTEGER);
INSERT INTO TASK SELECT ns + 9000, ns + 20000 + i * 7919 % 9973, 0, i, i, 4000,
    IIF(i % 10, 0, 5), 4294967295, 2, i % 65535, 4294967295 FROM n;
CREATE TABLE COMPUTE_TASK_INFO (name INTEGER, globalTaskId INTEGER PRIMARY KEY, blockDim INTEGER,
    mixBlockDim INTEGER, taskType INTEGER, opType INTEGER, inputFormats INTEGER,
    inputDataTypes INTEGER, inputShapes INTEGER, outputFormats INTEGER, outputDataTypes INTEGER,
    outputShapes INTEGER);
INSERT INTO COMPUTE_TASK_INFO SELECT 1000 + place, i, 20, 0, 1, 2000 + place % 30, 2, 3,
    3000 + place, 2, 3, 3000 + place FROM n WHERE i % 10;
CREATE TABLE CANN_API (startNs INTEGER, endNs INTEGER, type INTEGER, globalTid INTEGER,
    connectionId INTEGER PRIMARY KEY, name INTEGER);
INSERT INTO CANN_API SELECT ns, ns + 4000, 10000, (4000 << 32) + 4001, i, 4 FROM n;
"""


def write_database(file: Path, tasks: int) -> None:
    """Nine in ten tasks are kernels with shapes, and each has its launch. It has no counters."""
    with closing(sqlite3.connect(file)) as database:
        database.executescript(_DATABASE.format(tasks=tasks))


def database_of(tasks: int) -> Path:
    name = "msprof_20260101000000.db"
    return made_once(f"database-{tasks}", lambda folder: write_database(folder / name, tasks))


def framework_records_of(calls: int) -> Path:
    """About that many calls, with shapes, stacks and memory records."""

    def write(folder: Path) -> None:
        step = training_step()
        operators = round(calls / _CALLS_PER_OPERATOR / len(step)) * len(step)
        for ranks in simulate(step, operators):
            write_framework(part := folder / "part", Worker(0), step, ranks[0])
            (folder / "FRAMEWORK").mkdir(exist_ok=True)
            for file in (part / "FRAMEWORK").iterdir():
                with (folder / "FRAMEWORK" / file.name).open("ab") as whole:
                    whole.write(file.read_bytes())
                file.unlink()
            (part / "FRAMEWORK").rmdir()
            for file in part.iterdir():
                file.replace(folder / file.name)
            part.rmdir()

    return made_once(f"framework-{calls}", write)
