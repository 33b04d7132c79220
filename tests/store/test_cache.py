import os

import numpy as np

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.sources import Facts, Reading, Source
from ascend_viewer.store import cache

FRAME = Frame(name=Text.of(["a", None]), flag=np.array([True, False]), x=np.array([1.5, np.nan]))
READING = Reading(
    {"operators": FRAME, "tasks": FRAME.take(slice(0, 0)), "calls": Frame()},
    Facts(device=3, groups={"1": [0, 1]}),
    [Notice.of("steps-inferred", count=np.int64(2), extra=np.int64(1))],
)


def test_a_reading_comes_back_whole(empty_cache):
    cache.remember("key", [READING])
    (reading,) = cache.recall("key")
    assert [reading.tables["operators"].row(row) for row in (0, 1)] == [
        {"name": "a", "flag": True, "x": 1.5},
        {"name": None, "flag": False, "x": None},
    ]
    assert len(reading.tables["tasks"]) == len(reading.tables["calls"]) == 0
    assert (reading.facts, reading.notices) == (READING.facts, READING.notices)


def test_a_damaged_entry_is_a_miss_and_is_replaced(empty_cache):
    cache.remember("key", [READING])
    file = next(empty_cache.rglob("0-0.arrow"))
    file.write_bytes(file.read_bytes()[:100])
    assert cache.recall("key") is None
    cache.remember("key", [READING])
    assert len(cache.recall("key")[0].tables["operators"]) == 2


def test_the_key_follows_the_file(tmp_path):
    file = tmp_path / "a.csv"
    source = Source("csv", file, (file,), {})
    file.write_text("1")
    before = cache.key_of([source])
    file.write_text("12")
    assert cache.key_of([source]) != before


def test_trimming_drops_the_longest_unused(empty_cache):
    for age, key in enumerate(("old", "newer")):
        cache.remember(key, [READING])
        os.utime(empty_cache / "imports" / key, (age, age))
    cache.trim(cache.size_bytes() - 1)
    assert cache.recall("old") is None
    assert cache.recall("newer") is not None
