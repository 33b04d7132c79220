"""What large captures get: parts, helpers, paged columns and stored results.

The limits are lowered until small captures pass them. The result must be that of a plain read.
"""

import json
import multiprocessing
import random
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ascend_viewer
from ascend_viewer.analysis import diagnosis
from ascend_viewer.analysis.timeline import building, stacking
from ascend_viewer.columns import growing, paging
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.jobs import parts
from ascend_viewer.model.schema import SCHEMAS
from ascend_viewer.model.scope import Scope
from ascend_viewer.readers.database import connection
from ascend_viewer.readers.raw.host import calls
from ascend_viewer.readers.raw.tables import joined
from ascend_viewer.readers.torch import folder as torch_folder
from ascend_viewer.readers.trace import parts as trace_parts
from ascend_viewer.readers.trace import stream
from ascend_viewer.reports.chrome_trace import write_chrome_trace
from ascend_viewer.store import cache, importing, packing, results
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.definitions import findings, headline
from benchmarks.inputs import write_database
from tests.support.build import cells_by_column
from tests.support.commands import run
from tests.support.corpus import corpus


def lower_limits(monkeypatch, cores=1):
    for module, name, value in (
        (paging, "LONG_ROWS", 300),
        (paging, "BUDGET_BYTES", 0),
        (paging, "GROWING_BYTES", 2000),
        (paging, "IN_USE_FROM_BYTES", 0),
        (growing, "BLOCK_ROWS", 700),
        (building, "BLOCK_ROWS", 700),
        (stacking, "CHUNK_SLICES", 500),
        (joined, "WINDOW_ROWS", 900),
        (calls, "ZONE_ROWS", 50),
        (connection, "_BATCH_ROWS", 500),
        (torch_folder, "BLOCK_BYTES", 5000),
        (trace_parts, "PART_BYTES", 2**15),
        (stream, "CHUNK_BYTES", 2**13),
        (parts, "core_count", lambda: cores),
    ):
        monkeypatch.setattr(module, name, value)


def everything_read(path):
    cache.clear()
    rank = open_profiles([path])[0].ranks[0]
    return {name: cells_by_column(rank.table(name)) for name in SCHEMAS}, rank.notices


def everything_shown(path):
    cache.clear()
    profile = ascend_viewer.open_profile(path)
    tables = {name: profile.table(name).astype(object) for name in profile.tables}
    timeline = building.build_timeline(open_profiles([path])[0].ranks[0])
    return tables, {name: cells_by_column(frame) for name, frame in timeline.frames.items()}


def assert_shown_alike(path, monkeypatch):
    tables, timeline = everything_shown(path)
    lower_limits(monkeypatch)
    batched_tables, batched_timeline = everything_shown(path)
    assert list(batched_tables) == list(tables)
    for name, table in tables.items():
        pd.testing.assert_frame_equal(batched_tables[name], table, obj=name)
    assert batched_timeline == timeline


@pytest.fixture(scope="module")
def exported_trace(demo, tmp_path_factory):
    file = tmp_path_factory.mktemp("exported") / "trace.json"
    write_chrome_trace(open_profiles([demo])[0].ranks[:1], file)
    return file


@pytest.fixture
def trace(exported_trace, tmp_path):
    return Path(shutil.copy(exported_trace, tmp_path))


def test_paged_columns_give_every_table_and_the_timeline(demo, empty_cache, monkeypatch):
    assert_shown_alike(next(demo.glob("*_ascend_pt")), monkeypatch)


@pytest.mark.parametrize(
    "name",
    ["exported/cnn-2rank-l2", "exported/cnn-2rank-db-l2", "framework/matmul-steps"]
    + [f"constructed/{name}" for name in ("acl-graph", "aged", "a3-mc2", "wrap-and-slices")],
)
def test_paged_columns_give_the_same_for_real_profiles(name, empty_cache, monkeypatch):
    assert_shown_alike(corpus(name), monkeypatch)


@pytest.mark.parametrize("cores", [1, 2, 4])
def test_a_trace_in_parts_is_the_same_trace(trace, empty_cache, monkeypatch, cores):
    whole = everything_read(trace)
    lower_limits(monkeypatch, cores)
    assert len(trace_parts.parts_of(trace)) > 20
    assert everything_read(trace) == whole


@pytest.mark.parametrize("seed", range(6))
def test_a_damaged_trace_in_parts_is_the_same_trace(trace, empty_cache, monkeypatch, seed):
    generator, content = random.Random(seed), bytearray(trace.read_bytes())
    # At the seams too, where a part begins.
    for place in [*stream.seams_of(trace, 2**15)[2::7], *generator.sample(range(2**19), 3)]:
        damage = generator.choice([b"\0" * 300, b"#", b'"', b",,"])
        place += generator.randrange(-20, 20)
        content[place : place + len(damage)] = damage
    trace.write_bytes(content[: len(content) - seed % 2 * 5000])
    tables, notices = everything_read(trace)
    assert "trace-damaged" in {notice.code for notice in notices}
    lower_limits(monkeypatch, cores=1 + seed % 2)
    assert everything_read(trace) == (tables, notices)


@pytest.mark.parametrize("seed", range(4))
def test_damaged_records_in_blocks_are_the_same(demo, tmp_path, empty_cache, monkeypatch, seed):
    generator = random.Random(seed)
    rank = shutil.copytree(min(demo.glob("*_ascend_pt")), tmp_path / "a_ascend_pt")
    for file in sorted([*rank.glob("FRAMEWORK/*"), *rank.rglob("*.slice_0")]):
        content = bytearray(file.read_bytes())
        place = generator.randrange(len(content) // 2, len(content))
        content[place : place + 200] = generator.choice([bytes(200), generator.randbytes(200), b""])
        file.write_bytes(content)
    whole = everything_read(rank)
    assert "framework-cut" in {notice.code for notice in whole[1]}
    lower_limits(monkeypatch, cores=1 + seed % 2)
    assert everything_read(rank) == whole


@pytest.mark.parametrize("cores", [1, 2])
@pytest.mark.parametrize("kept_share", [1, 0.8])
def test_a_database_in_ranges_is_the_same(tmp_path, empty_cache, monkeypatch, cores, kept_share):
    write_database(file := tmp_path / "msprof_1.db", 5000)
    file.write_bytes(file.read_bytes()[: int(kept_share * file.stat().st_size)])
    tables, notices = everything_read(file)
    assert (len(tables["tasks"]["name"]), bool(notices)) == (5000, kept_share < 1)
    lower_limits(monkeypatch, cores)
    assert everything_read(file) == (tables, notices)


def test_a_seam_inside_an_event_is_no_seam(tmp_path, empty_cache, monkeypatch):
    nested = [{"ph": "X", "name": "inner", "ts": 1, "dur": 1, "pid": 9, "tid": 1}] * 2000
    events = [
        {"ph": "X", "name": f"e{n}", "ts": n, "dur": 1, "pid": 1, "tid": 1, "args": {"a": nested}}
        for n in range(3)
    ]
    (file := tmp_path / "trace.json").write_text(json.dumps({"traceEvents": events, "x": nested}))
    lower_limits(monkeypatch, cores=2)
    tables, notices = everything_read(file)
    assert (tables["events"]["name"], notices) == (["e0", "e1", "e2"], [])


def _fails_away_from_home(item):
    if item == 5 and multiprocessing.parent_process():
        raise MemoryError
    return -item


def test_the_parts_of_a_failed_helper_are_read_here(monkeypatch):
    monkeypatch.setattr(parts, "core_count", lambda: 2)
    assert list(parts.in_order(_fails_away_from_home, range(12))) == [-n for n in range(12)]


def test_a_full_disk_leaves_columns_in_memory(empty_cache, monkeypatch):
    lower_limits(monkeypatch)
    column, write = paging.Growing(np.int64), paging._write_all
    column.append(np.arange(1000))

    def write_half(file, content):
        write(file, bytes(content)[:100])
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(paging, "_write_all", write_half)
    for first in (1000, 2000):
        column.append(np.arange(first, first + 1000))
    assert column.finished().tolist() == list(range(3000))
    assert Frame(a=np.arange(1000))["a"].tolist() == list(range(1000))


def test_a_large_import_says_how_much_disk_it_needs(demo, empty_cache, monkeypatch, capfd):
    monkeypatch.setattr(importing, "PAGED_FROM_BYTES", 0)
    monkeypatch.setattr(cache, "free_bytes", lambda: 1000)
    outcome = run(capfd, "table", next(demo.glob("*/PROF_*")), "steps")
    assert outcome.status == 1
    assert f"GB of disk in {empty_cache}" in outcome.err


def shown(path):
    profile = ascend_viewer.open_profile(path)
    scope = Scope(opened := open_profiles([path])[0], opened.ranks[0])
    tables = [profile.table(name).to_csv() for name in ("findings", "diagnosis", "ranks")]
    return tables, headline.headline(scope)


@pytest.mark.parametrize("name", [None, "exported/llm-train-4rank", "field/moe-dispatch-late-rank"])
def test_stored_results_spare_the_work_and_change_nothing(demo, empty_cache, monkeypatch, name):
    path = corpus(name) if name else demo
    expected = shown(path)
    monkeypatch.setattr(results, "MANY_OPERATORS", 0)
    assert shown(path) == expected
    monkeypatch.setattr(findings, "diagnose", lambda *_: pytest.fail("diagnosed again"))
    monkeypatch.setattr(headline, "_headline", lambda *_: pytest.fail("worked out again"))
    assert shown(path) == expected


@pytest.mark.parametrize("name", [None, "exported/llm-train-4rank"])
def test_rules_in_threads_find_the_same(demo, monkeypatch, name):
    expected = shown(path := corpus(name) if name else demo)
    monkeypatch.setattr(diagnosis, "THREADED_FROM_KERNELS", 0)
    monkeypatch.setattr(parts, "core_count", lambda: 4)
    assert shown(path) == expected


def test_a_stored_result_is_of_its_chip_and_roles(demo, empty_cache, monkeypatch, tmp_path):
    monkeypatch.setattr(results, "MANY_OPERATORS", 0)
    monkeypatch.setenv("ASCEND_VIEWER_CONFIG", str(tmp_path))
    (profile,) = open_profiles([demo])
    scope = Scope(profile, profile.ranks[0])
    assert [results.stored("x", scope, lambda n=n: n) for n in (1, 2)] == [1, 1]
    assert results.stored("x", Scope(profile, profile.ranks[0], chip="910B1"), lambda: 3) == 3
    (tmp_path / results.ROLES_FILE).write_text("")
    assert results.stored("x", scope, lambda: 4) == 4


def test_unpacking_makes_nothing_of_other_packages():
    tree = json.dumps(["object", "ascend_viewer.model.sources", "Path", ["dict", []]])
    with pytest.raises(ValueError, match="Path"):
        packing.unpacked({"tree": Frame(values=Text.of([tree]))}, {})


def test_a_released_rank_keeps_its_notices_and_comes_back(demo):
    rank = open_profiles([demo])[0].ranks[0]
    operators, notices = rank.operators, rank.notices
    rank.release()
    assert rank.notices == notices
    assert rank.operators is not operators
    assert cells_by_column(rank.operators) == cells_by_column(operators)
