"""Extracts: what they keep, and that a changed one does no harm."""

import io
import json
import random
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ascend_viewer
from ascend_viewer.model.scope import Scope
from ascend_viewer.reports import extract
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.catalog import tables_with_data
from tests.support.commands import run, write_kernels
from tests.support.corpus import corpus

VERSION_1 = Path(__file__).parents[1] / "fixtures/v1.ascend-extract"
ABOUT_FILES = ("sources", "notices", "inventory", "health", "passes", "gather", "records")
OF_A_STEP = ("operators", "operator-types", "communication", "steps", "blocks", "kernel-bounds")


def extracted(capfd, profile, folder, *options):
    file = folder / "piece.ascend-extract"
    outcome = run(capfd, "extract", profile, "-o", file, *options)
    assert outcome.status == 0, outcome.err
    return file


def assert_same(original, piece, names, **scope):
    original, piece = map(ascend_viewer.open_profile, (original, piece))
    for name in names:
        ours, theirs = piece.table(name), original.table(name, **scope)
        if scope and name == "operators":  # estimates of work rest on the mean of a kernel's runs
            measured = [*ours.columns[: ours.columns.get_loc("flops")], "step", "exposedTime"]
            ours, theirs = ours[measured], theirs[measured]
        pd.testing.assert_frame_equal(ours, theirs, check_categorical=False, obj=name)


def data_tables(path):
    return [n for n in ascend_viewer.open_profile(path).tables if not n.startswith(ABOUT_FILES)]


def rewritten(file, target, change):
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            if (content := change(name, old.read(name))) is not None:
                new.writestr(name, content)
    return target


def with_entry(target, entry, change):
    return rewritten(VERSION_1, target, lambda name, old: change(old) if name == entry else old)


def parquet(table):
    pq.write_table(table, sink := io.BytesIO(), store_schema=False)
    return sink.getvalue()


def test_an_extract_of_everything_has_every_table(capfd, demo, tmp_path):
    names = data_tables(demo)
    assert {"operators", "ranks", "memory", "modules", "diagnosis"} <= set(names)
    assert_same(demo, extracted(capfd, demo, tmp_path), names)


@pytest.mark.parametrize(
    "name", ["exported/llm-train-4rank", "framework/matmul-steps", "kernels/sim-add-lines"]
)
def test_an_extract_of_a_real_profile_has_every_table(capfd, tmp_path, name):
    assert_same(corpus(name), extracted(capfd, corpus(name), tmp_path), data_tables(corpus(name)))


@pytest.mark.parametrize("step", ["3", "2:3", "steady"])
def test_chosen_steps_keep_their_figures_on_every_rank(capfd, demo, tmp_path, step):
    piece = extracted(capfd, demo, tmp_path, "--step", step)
    assert_same(demo, piece, OF_A_STEP, step=step)
    ours, theirs = (
        run(capfd, "table", path, "ranks", "--columns", "rank,computing,notOverlapped,free", *more)
        for path, more in ((piece, ()), (demo, ("--step", step)))
    )
    assert len(ours.rows) == 4
    assert ours.rows == theirs.rows


def test_steps_that_were_left_out_are_not_idle_time(capfd, tmp_path):
    run(capfd, "demo", "--serving", "-o", tmp_path / "serving")
    steps = ascend_viewer.open_profile(tmp_path / "serving").table("steps", step="decode")
    assert (np.diff(steps["step"]) > 1).any()
    piece = extracted(capfd, tmp_path / "serving", tmp_path, "--step", "decode")
    assert_same(tmp_path / "serving", piece, ["steps", "operator-types"], step="decode")
    opened = ascend_viewer.open_profile(piece)
    assert opened.table("diagnosis")["time"][0] == pytest.approx(steps["total"].sum())
    assert opened.table("gaps")["duration"].sum() == pytest.approx(steps["free"].sum())
    assert opened.table("critical-path")["duration"].sum() <= steps["total"].sum() + 1e-3


def test_a_range_keeps_its_rows_and_their_times(capfd, tmp_path):
    piece = extracted(capfd, write_kernels(tmp_path / "p"), tmp_path, "--range", "0.11:0.31")
    operators = run(capfd, "table", piece, "operators")
    assert operators.column("startTime") == ["0.110000", "0.200000", "0.300000"]
    assert "--range 0.11:0.31" in operators.err


def test_a_named_rank_is_the_only_one_and_nothing_else_is_given_away(capfd, demo, tmp_path):
    piece = extracted(capfd, demo, tmp_path, "--rank", "2", "--phase", "optimizer")
    (profile,) = open_profiles([piece])
    assert [rank.rank_id for rank in profile.ranks] == [2]
    types = profile.ranks[0].operators["type"].labels
    assert types and not any("Attention" in name for name in types)


def test_many_ranks_are_written_one_at_a_time(capfd, demo, tmp_path, monkeypatch):
    monkeypatch.setattr(extract, "FEW_RANKS", 1)
    assert_same(demo, extracted(capfd, demo, tmp_path, "--step", "2"), ["links"], step=2)


def test_an_extract_of_an_extract(capfd, demo, tmp_path):
    first = extracted(capfd, demo, tmp_path / "a", "--step", "2:4")
    assert_same(demo, extracted(capfd, first, tmp_path, "--step", "3"), OF_A_STEP, step=3)


def test_an_empty_scope_writes_nothing(capfd, tmp_path):
    profile, file = write_kernels(tmp_path / "p"), tmp_path / "piece.ascend-extract"
    outcome = run(capfd, "extract", profile, "-o", file, "--range", "50:60")
    assert (outcome.status, file.exists()) == (1, False)
    assert "Nothing lies in this scope" in outcome.err


def test_an_extract_in_the_profiles_folder_does_not_replace_it(capfd, tmp_path):
    profile = write_kernels(tmp_path / "p")
    piece = extracted(capfd, profile, profile, "--step", "1")
    outcome = run(capfd, "table", profile, "steps")
    assert outcome.column("step") == ["1", "2"]
    assert "piece.ascend-extract is an extract" in outcome.err
    assert len(open_profiles([profile, piece])) == 2


def test_a_renamed_or_unpacked_extract_opens(capfd, tmp_path):
    shutil.copy(VERSION_1, tmp_path / "piece.zip")
    shutil.unpack_archive(tmp_path / "piece.zip", tmp_path / "unpacked")
    for path in (tmp_path / "piece.zip", tmp_path / "unpacked"):
        assert run(capfd, "table", path, "steps").column("step") == ["3"]


def test_version_1_opens_whole():
    (profile,) = open_profiles([VERSION_1])
    (rank,) = profile.ranks
    with zipfile.ZipFile(VERSION_1) as package:
        description = json.loads(package.read("0/rank.json"))
        for name in description["tables"]:
            stored = pq.read_table(io.BytesIO(package.read(f"0/{name}.parquet")))
            read = pa.Table.from_batches([rank.table(name).to_arrow()])
            assert read.select(stored.column_names).to_pydict() == stored.to_pydict()
    assert {key: getattr(rank.facts, key) for key in description["facts"]} == description["facts"]
    assert not [notice for notice in rank.notices if notice.severity == "error"]


def test_a_newer_version_is_named(capfd, tmp_path):
    newer = json.dumps({"format": "ascend-viewer extract", "version": 2, "ranks": ["new"]})
    file = with_entry(tmp_path / "x.ascend-extract", "ascend-extract.json", lambda _old: newer)
    outcome = run(capfd, "info", file)
    assert outcome.status == 1
    assert "format 2, which needs a newer" in outcome.err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda old: old[: len(old) // 2], "magic bytes"),
        (lambda old: None, "No such file"),
        (lambda old: parquet(pa.table({"start_ns": ["soon"]})), "start_ns has the wrong type"),
        (lambda old: parquet(pa.table({"extra": [1]})), "unknown column, extra"),
        (lambda old: parquet(pa.table({"thread": pa.nulls(40_000_000, pa.int64())})), "limit"),
    ],
)
def test_a_damaged_table_costs_only_itself(capfd, tmp_path, content, cause):
    file = with_entry(tmp_path / "x.ascend-extract", "0/calls.parquet", content)
    assert cause in run(capfd, "table", file, "api").err
    assert run(capfd, "table", file, "steps").column("step") == ["3"]


def test_a_notice_that_cannot_be_worded_is_dropped(capfd, tmp_path):
    def change(old):
        notices = [{"code": "no-such-code"}, {"code": "archive-damaged", "details": {}}]
        return json.dumps(json.loads(old) | {"notices": notices})

    outcome = run(capfd, "info", with_entry(tmp_path / "x.ascend-extract", "0/rank.json", change))
    assert outcome.status == 0


def with_odd_cells(content, generator):
    table = pq.read_table(io.BytesIO(content))
    for place in generator.sample(range(table.num_columns), min(2, table.num_columns)):
        field, cells = table.field(place), table.column(place).to_pylist()
        odd = {
            "string": [None, "", "?", "1,;;-1"],
            "bool": [None, True, False],
            "double": [None, -1.0, 1e300, float("inf")],
            "int32": [None, -1, 0, 2**31 - 1],
            "int64": [None, -1, 0, 2**63 - 1, 2**40],
        }[str(field.type)]
        for row in generator.sample(range(len(cells)), min(3, len(cells))):
            cells[row] = generator.choice(odd)
        table = table.set_column(place, field, pa.array(cells, field.type))
    return parquet(table)


def open_with_odd_cells(file, target, seed):
    generator = random.Random(seed)
    rewritten(file, target, lambda n, old: with_odd_cells(old, generator) if "parq" in n else old)
    (profile,) = open_profiles([target])
    return [spec.name for spec, _table in tables_with_data(Scope(profile, profile.ranks[0]))]


@pytest.mark.parametrize("seed", range(8))
def test_every_table_can_be_built_from_odd_values(tmp_path, seed):
    assert "operators" in open_with_odd_cells(VERSION_1, tmp_path / "x.ascend-extract", seed)
