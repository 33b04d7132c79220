import json
import shutil

import pyarrow.parquet as pq
import pytest

from ascend_viewer.tables import query
from tests.support.commands import KERNELS, run, write_kernels

COLUMNS = ("--columns", "name,startTime,duration,blockNum,stream")
LAST = {"name": "=归一化", "startTime": 0.350001, "duration": 50.0, "blockNum": 40, "stream": None}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(query, "_CHUNK_ROWS", 2)
    return write_kernels(tmp_path / "run")


def test_json_is_one_array_with_numbers_and_nulls(capfd, folder):
    rows = json.loads(run(capfd, "table", folder, "operators", *COLUMNS, "--format", "JSON").out)
    assert [row["duration"] for row in rows] == [100.5, 10, 99.5, 40, 50]
    assert rows[-1] == LAST
    assert json.loads(run(capfd, "table", folder, "memory", "--format", "json").out) == []
    steps = json.loads(run(capfd, "table", folder, "steps", "--format", "json").out)
    assert steps[0]["inferred"] is False


def test_markdown_is_aligned_and_keeps_names_as_text(capfd, tmp_path):
    folder = write_kernels(tmp_path, KERNELS.replace(",add,", ",<b>_a|b*c_d,"))
    options = ("--columns", "name,duration,stream", "--top", "2", "--format", "markdown")
    assert run(capfd, "table", folder, "operators", *options).out.splitlines() == [
        r"| name             | duration | stream |",
        r"| ---------------- | -------: | -----: |",
        r"| mm               |  100.500 |        |",
        r"| \<b\>\_a\|b\*c_d |   10.000 |        |",
    ]


def test_parquet_has_types_nulls_and_units(capfd, folder, tmp_path):
    run(capfd, "table", folder, "operators", *COLUMNS, "-o", tmp_path / "x.parquet")
    table = pq.read_table(tmp_path / "x.parquet")
    assert (table.num_rows, table.to_pylist()[-1]) == (5, LAST)
    assert table.schema.field("duration").metadata == {b"unit": "µs".encode()}


@pytest.mark.parametrize(
    ("name", "options", "start"),
    [
        ("x.JSON", (), '[\n{"opType"'),
        ("x.md", (), "| opType "),
        ("x.tsv", (), "\ufeffopType\taccCore"),
        ("x.txt", (), "\ufeffopType,accCore"),
        ("x.json", ("--format", "csv"), "\ufeffopType,accCore"),
        ("x.csv", ("--units",), "\ufeffopType,accCore,count,totalTime (µs),"),
    ],
)
def test_a_files_name_chooses_its_format(capfd, folder, tmp_path, name, options, start):
    run(capfd, "table", folder, "operator-types", "-o", tmp_path / name, *options)
    assert (tmp_path / name).read_text("utf-8").startswith(start)


def test_a_format_that_cannot_be_written_is_refused(capfd, folder, tmp_path):
    outcome = run(capfd, "table", folder, "operators", "-o", tmp_path / "x.xlsx")
    assert (outcome.status, (tmp_path / "x.xlsx").exists()) == (2, False)
    assert "parquet" in outcome.err


def test_compare_writes_the_same_formats(capfd, folder):
    rows = json.loads(run(capfd, "compare", folder, folder, "--format", "json").out)
    assert {row["change"] for row in rows} == {"unchanged"}


@pytest.mark.parametrize("name", ["x.json", "x.md", "x.tsv", "x.parquet", "units.csv"])
def test_no_format_is_mistaken_for_part_of_the_profile(capfd, demo, tmp_path, name):
    folder = shutil.copytree(min(demo.iterdir()), tmp_path / "run")
    before = run(capfd, "table", folder, "operator-types").out
    options = ("--top", "2", "-o", folder / name, *(["--units"] if "units" in name else []))
    assert run(capfd, "table", folder, "operators", *options).status == 0
    after = run(capfd, "table", folder, "operator-types")
    assert after.out == before
    assert "warning" not in after.err and "--run" not in after.err
