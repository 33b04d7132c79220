import pytest

from ascend_viewer.analysis.timeline.building import build_timeline
from ascend_viewer.model.progress import run_here
from ascend_viewer.store import timeline as store
from ascend_viewer.store.profiles import open_profiles


@pytest.fixture
def first_rank(demo, empty_cache, monkeypatch):
    monkeypatch.setattr(store, "BIG_ROWS", 0)
    return lambda: open_profiles([demo])[0].ranks[0]


def test_a_big_timeline_is_built_by_the_runner_once_and_then_mapped(first_rank):
    labels = []

    def run(label, job, *arguments):
        labels.append(label)
        return run_here(label, job, *arguments)

    store.timeline_of(first_rank(), run)
    mapped, built = store.timeline_of(first_rank(), run), build_timeline(first_rank())
    assert len(labels) == 1
    assert not mapped.slices["start_ns"].flags.writeable
    assert mapped.extent_ns == built.extent_ns
    assert [len(lane.levels) for lane in mapped.lanes] == [len(lane.levels) for lane in built.lanes]
    for number in range(0, len(built), 499):
        assert mapped.numbered(number)[3:] == built.numbered(number)[3:]


def test_without_a_usable_cache_it_is_built_on_the_spot(first_rank):
    assert len(store.timeline_of(first_rank(), lambda *_job: None)) > 0
