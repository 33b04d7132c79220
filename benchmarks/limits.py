"""Input past each limit of docs/limits.md is answered within seconds, under a memory cap."""

import gzip
import io
import json
import os
import resource
import shutil
import sqlite3
import subprocess
import tarfile
import time
import zipfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.exported import HEADER, write_operators
from benchmarks.harness import VIEWER, demo_capture, empty_cache, made_once, report, run
from tests.support.kernel_captures import block, board_blocks
from tests.support.pypto import write_run

MEMORY_CAP_BYTES = 2**30
AT_MOST_S = 10
MIB, GIB = 2**20, 2**30
KERNEL = '{"ph":"X","name":"k","pid":1,"tid":1,"ts":1,"dur":1}'


class Case(NamedTuple):
    what: str
    write: Callable[[Path], object]
    """Makes the input at this path."""
    answer: str
    """Words that the command must print."""
    command: str = "info"


def text(make: Callable[[], str]) -> Callable[[Path], object]:
    return lambda file: file.write_text(make())


def sparse(start: bytes, size_bytes: int) -> Callable[[Path], object]:
    def write(file: Path) -> None:
        file.write_bytes(start)
        os.truncate(file, size_bytes)

    return write


def huge_tar(file: Path) -> None:
    entry = tarfile.TarInfo("kernel_details.csv")
    entry.size = 17 * GIB
    sparse(entry.tobuf(), 17 * GIB + MIB)(file)


def zeros_zip(name: str, size_mib: int) -> Callable[[Path], object]:
    def write(file: Path) -> None:
        with (
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as package,
            package.open(name, "w", force_zip64=True) as entry,
        ):
            for _block in range(size_mib):
                entry.write(bytes(MIB))

    return write


def crowded_zip(file: Path) -> None:
    with zipfile.ZipFile(file, "w") as package:
        for number in range(500_001):
            package.writestr(str(number), "")


def crowded_tar(file: Path) -> None:
    with gzip.open(file, "wb", 1) as stream:
        for number in range(500_001):
            stream.write(tarfile.TarInfo(str(number)).tobuf())


def nested_zip(file: Path) -> None:
    content = HEADER.encode()
    for _level in range(4):
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as package:
            package.writestr("inner", content)
        content = packed.getvalue()
    file.write_bytes(content)


def far_cell_workbook(file: Path) -> None:
    with zipfile.ZipFile(file, "w") as package:
        package.writestr("xl/workbook.xml", "<workbook/>")
        package.writestr("xl/worksheets/sheet1.xml", '<worksheet><dimension ref="A1:XFD1048576"/>')


def endless_row(file: Path) -> None:
    write_operators(file, 1000)
    os.truncate(file, 200 * MIB)


def events(count: int, key: str) -> str:
    return "[" + ",".join(KERNEL.replace(f'"{key}":1', f'"{key}":{n}') for n in range(count)) + "]"


def many_counters(file: Path) -> None:
    with closing(sqlite3.connect(file)) as database, database:
        database.executescript(
            """CREATE TABLE STRING_IDS (id, value);
            CREATE TABLE TASK (startNs, endNs, deviceId, globalTaskId);
            CREATE TABLE COMPUTE_TASK_INFO (name, globalTaskId);
            CREATE TABLE TASK_PMU_INFO (globalTaskId, name, value);"""
        )
        numbers = [(number,) for number in range(100_000)]
        for values in (
            "STRING_IDS VALUES (?1, 'aic_' || ?1)",
            "TASK VALUES (?1 + 1, ?1 + 2, 0, ?1)",
            "COMPUTE_TASK_INFO VALUES (0, ?1)",
            "TASK_PMU_INFO VALUES (?1, ?1, 1.0)",
        ):
            database.executemany(f"INSERT INTO {values}", numbers)


def huge_description(folder: Path) -> None:
    folder.mkdir()
    write_operators(folder / "kernel_details.csv", 10)
    sparse(b'{"common_config": "', 4 * GIB)(folder / "profiler_info.json")


def huge_raw_description(folder: Path) -> None:
    shutil.copytree(demo_capture(1000), folder)
    for file in folder.rglob("info.json*"):
        os.truncate(file, 4 * GIB)


def dense_graph() -> str:
    """Every writer of one tensor is joined to every reader."""
    writers = [{"opmagic": n, "opcode": "ADD", "ooperands": [1]} for n in range(3000)]
    readers = [{"opmagic": -n, "opcode": "ADD", "ioperands": [1]} for n in range(1, 3001)]
    return json.dumps({"functions": [{"func_magicname": "f", "operations": writers + readers}]})


def extract_with(name: str, content: Callable[[], bytes]) -> Callable[[Path], object]:
    """A sound extract in which one entry is replaced."""

    def write(file: Path) -> None:
        sound = file.with_name("sound.ascend-extract")
        run(*VIEWER, "extract", demo_capture(1000), "-o", sound)
        with zipfile.ZipFile(sound) as source, zipfile.ZipFile(file, "w") as package:
            for entry in source.namelist():
                package.writestr(entry, content() if entry == name else source.read(entry))

    return write


def parquet(columns: list[str], groups: int, rows_each: int) -> bytes:
    zeros = pa.table(dict.fromkeys(columns, pa.repeat(0, rows_each)))
    with pq.ParquetWriter(packed := io.BytesIO(), zeros.schema, compression="zstd") as writer:
        for _group in range(groups):
            writer.write_table(zeros)
    return packed.getvalue()


def crowded_extract() -> bytes:
    header = {"format": "ascend-viewer extract", "version": 1, "name": "job", "scope": ""}
    return json.dumps(header | {"ranks": 10**9}).encode()


def many_blocks(file: Path) -> None:
    file.write_bytes(b"".join(board_blocks()) + block(33, {}) * 10**6)


def wide_listing(file: Path) -> None:
    cores = [f"core{number}.veccore0" for number in range(10_000)]
    listed = [{"Address": hex(4 * number), "Cycles": 1} for number in range(10_000)]
    file.write_bytes(block(4, {"Cores": cores, "Instructions": listed}))


def padded_pypto_run(folder: Path) -> None:
    os.truncate(write_run(folder) / "merged_swimlane.json", 4 * GIB)


def home_folder(home: Path) -> None:
    """A million names, of a few files."""
    for project in range(1000):
        folder = home / f"project_{project % 40}" / f"part_{project}"
        folder.mkdir(parents=True)
        (folder / "notes.txt").write_text("It is time to go home.\n" * 20)
        for number in range(999):
            suffix = ("py", "txt", "json", "jpg", "log", "csv")[number % 6]
            (folder / f"{number}.{suffix}").hardlink_to(folder / "notes.txt")


CASES = (
    Case("archive of 17 GiB", huge_tar, "limit of 16 GiB"),
    Case("zip that expands 1,000 times", zeros_zip("k.csv", 300), "500 times"),
    Case(
        "gzip that expands to 64 GiB",
        lambda file: file.write_bytes(gzip.compress(bytes(64 * MIB)) * 1024),
        "500 times",
    ),
    Case("zip of 500,001 files", crowded_zip, "100,000 files"),
    Case("tar of 500,001 files", crowded_tar, "100,000 files"),
    Case("archives 4 deep", nested_zip, "nested in 3 archives"),
    Case("workbook of 2.1 GiB", zeros_zip("xl/workbook.xml", 2150), "past 2 GiB"),
    Case("worksheet of 17 billion cells", far_cell_workbook, "100,000,000 cells"),
    Case("header on line 52", text(lambda: "title\n" * 51 + HEADER), "more than 50 lines"),
    Case("CSV row of 200 MiB", endless_row, "longer than 16 MiB"),
    Case("description of 4 GiB", huge_description, "larger than 16 MiB"),
    Case("raw description of 4 GiB", huge_raw_description, "info.json"),
    Case(
        "trace header of 17 MiB",
        text(lambda: f'{{"log": "{"x" * 17 * MIB}", "traceEvents": [{KERNEL}]}}'),
        "nor the events of a trace",
    ),
    Case("trace of 5,000 processes", text(lambda: events(5000, "pid")), "4,096 processes"),
    Case("trace of 1.1 million tracks", text(lambda: events(1_100_000, "tid")), "1,000,000 tracks"),
    Case("trace event of 4 GiB", sparse(f'[{KERNEL},{{"name":"'.encode(), 4 * GIB), "64 MB"),
    Case(
        "trace damaged in 1 million places",
        text(lambda: "[" + f'{KERNEL},{{"ph":?}},' * 10**6),
        "too many places",
    ),
    Case(
        "trace event nested 1 million deep",
        text(lambda: f'[{KERNEL},{{"args":{"[" * 10**6}{"]" * 10**6}}},{KERNEL}]'),
        "not valid JSON",
    ),
    Case("database of 100,000 counters", many_counters, "256 counters"),
    Case("graph dump of 5 GiB", sparse(b'op { name: "a" ', 5 * GIB), "4 GiB", "graph"),
    Case(
        "graph text nested 1 million deep",
        text(lambda: 'graph { op { name: "a" ' + "attr { " * 10**6),
        "limit of 200",
        "graph",
    ),
    Case(
        "graph JSON nested 1 million deep",
        text(lambda: '{"entryhash": 1, "functions": ' + "[" * 10**6),
        "nested too deeply",
        "graph",
    ),
    Case("graph of 9 million edges", text(dense_graph), "5,000,000 edges", "graph"),
    Case(
        "extract of 1,001 columns",
        extract_with("0/operators.parquet", lambda: parquet([*map(str, range(1001))], 1, 1)),
        "1,000 columns",
    ),
    Case(
        "extract of 200 million rows in a few bytes",
        extract_with("0/operators.parquet", lambda: parquet(["start_ns"], 200, 10**6)),
        "past the limit for its size",
    ),
    Case(
        "extract with a description of 17 MiB",
        extract_with("0/rank.json", lambda: b" " * 17 * MIB),
        "larger than 16 MiB",
    ),
    Case(
        "extract of a billion ranks", extract_with("ascend-extract.json", crowded_extract), "100000"
    ),
    Case("kernel capture of 1 million blocks", many_blocks, "Only its whole blocks"),
    Case(
        "kernel capture of 100 million instructions times cores",
        wide_listing,
        "than a kernel can have",
    ),
    Case("PyPTO swimlane followed by 4 GiB of zeros", padded_pypto_run, "6 PyPTO tasks"),
    Case("home folder of 1 million files", home_folder, "too many unrelated files"),
)


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP_BYTES, MEMORY_CAP_BYTES))


def measure(case: Case) -> None:
    name = "limit-" + "".join(filter(str.isalnum, case.what))
    path = made_once(name, lambda folder: case.write(folder / "input")) / "input"
    with empty_cache():
        started = time.perf_counter()
        done = subprocess.run(
            [*VIEWER, case.command, path],
            preexec_fn=cap_memory,
            capture_output=True,
            text=True,
            check=False,
        )
        report(case.what, time.perf_counter() - started, "s", at_most=AT_MOST_S)
    printed = done.stdout + done.stderr
    if case.answer not in printed or "Traceback" in printed:
        print(f"  MISSED: expected “{case.answer}”, got: {printed[-400:]}")


if __name__ == "__main__":
    for limit_case in CASES:
        measure(limit_case)
