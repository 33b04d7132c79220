from ascend_viewer.tables.definitions import activity, capture
from ascend_viewer.tables.definitions.records import records_table
from tests.support.build import rank_of, scope_of
from tests.support.corpus import corpus
from tests.support.raw_capture import RawCapture, rank_in, rows

CALLS = """
    start_us duration_us level name
    0        1           acl   copy
    10       3           acl   copy
    20       5           node  launch
"""


def test_api_sums_the_calls_in_scope():
    rank = rank_of(calls=CALLS)
    columns = ("name", "count", "totalTime", "deviation")
    assert rows(activity.api_table(scope_of(rank)).data, *columns)[0] == ("copy", 2, 4000, 1000)
    narrowed = activity.api_table(scope_of(rank, range_ns=(5000, 15_000)))
    assert rows(narrowed.data, *columns) == [("copy", 1, 3000, 0)]


def test_api_falls_back_to_the_vendors_figures():
    reported = "level name count total_us variance_us2\nacl copy 4 10 9"
    table = activity.api_table(scope_of(rank_of(reported_calls=reported)))
    assert rows(table.data, "avgTime", "deviation", "p50") == [(2500, 3000, None)]
    assert [notice.code for notice in table.notices] == ["reported-figures"]
    assert "under “Host API Calls”" in table.notices[0].message


def test_every_table_says_why_it_is_empty():
    for spec in capture.TABLES:
        table = spec.build(scope_of(rank_of()))
        assert len(table) == 0
        assert table.why_empty


def test_health_counts_each_gap_and_names_the_option_that_closes_it(tmp_path):
    raw = RawCapture()
    raw.operator(100, "Add", task=1, duration=300)
    raw.run(500, 600, task=9)
    scope = scope_of(raw.open(tmp_path))
    health = rows(capture.health_table(scope).data, "code", "count", "total", "share", "remedy")
    checks = {code: figures for code, *figures in health}
    assert checks["raw-device-tasks-unmatched"][:3] == [1, 2, 25]
    assert "--ai-core=on" in checks["raw-counters-missing"][-1]
    assert checks["raw-host-tasks-unmatched"] == [0, 1, None, None]
    assert ("stars_soc", 4) in rows(capture.inventory_table(scope).data, "kind", "records")


def test_device_records_have_their_ids(tmp_path):
    raw = RawCapture()
    raw.run(500, 600, task=9)
    scope = scope_of(raw.open(tmp_path))
    log = records_table("stars_soc").build(scope).data
    assert rows(log, "event", "task", "ticks") == [("start", 9, 500), ("end", 9, 600)]


def test_real_counter_records_agree_with_the_operators():
    rank = rank_in(next(corpus("raw/910b-eye-l1").glob("PROF_*")))
    kernel, counters = rank.operators.row(0), rank.table("records:ffts_profile")
    own = counters.take(counters["task"] == kernel["task"]).row(0)
    assert own["cycles"] == kernel["aiv_total_cycles"]
    assert 0 <= own["time_ns"] - kernel["start_ns"] < kernel["duration_ns"]
    launches = rank.table("records:api_event")
    assert kernel["name"] in launches["item"][launches["name"].isin("launch")].tolist()


def test_the_demos_records_are_browsable(demo):
    scope = scope_of(rank_in(demo))
    assert {"tensor_info", "hccl_info", "Multi_Thread"} <= set(scope.rank.record_kinds)
    for kind in scope.rank.record_kinds:
        table = records_table(kind).build(scope)
        assert len(table) > 0
        assert all(
            column.title[0].isupper() and "_" not in column.title for column in table.columns
        )
    inventory = capture.inventory_table(scope).data
    assert {*inventory["kind"][inventory["used"]].tolist()} == {*scope.rank.record_kinds}
    addresses = [c.key for c in records_table("hccl_info").build(scope).columns if c.is_address]
    assert addresses == ["notify", "source_address", "target_address"]
