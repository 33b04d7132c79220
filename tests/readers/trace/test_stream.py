import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_viewer.columns.frame import UNKNOWN
from ascend_viewer.readers.trace import stream
from ascend_viewer.readers.trace.cells import nanoseconds_of

AWKWARD = [{"list": [{"a": 1}, {"name": 2}]}, {"text": '}, {"ph": "X"'}, {"text": "算子]"}, {}]
EVENTS = [
    json.dumps({"name": f"e{i}", "ph": "X", "ts": i, "args": AWKWARD[i % 4]}, ensure_ascii=False)
    for i in range(12)
]
NAMES = [f"e{i}" for i in range(12)]
WHOLE = f"[{', '.join(EVENTS)}]"


@pytest.fixture(params=[40, 250, 2**20])
def read(request, tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "CHUNK_BYTES", request.param)

    def read(content):
        file = tmp_path / "trace.json"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        events = stream.EventStream(file)
        names = [event.name for batch in events for event in batch]
        return names, {notice.code: notice.details["offset"] for notice in events.notices}

    return read


@pytest.mark.parametrize(
    "content",
    [
        WHOLE,
        json.dumps(json.loads(WHOLE), indent=2),
        f'{{"traceEvents": {WHOLE}, "samples": [{{"ph": "X"}}, {{"ph": "X"}}]}}',
        f"[{', '.join(EVENTS[:5])}]\n[{', '.join(EVENTS[5:])}]\n",
        WHOLE.encode("utf-8-sig"),
        WHOLE.encode("utf-16"),
    ],
    ids=["bare", "indented", "object", "joined", "bom", "utf-16"],
)
def test_a_sound_file_gives_every_event_and_no_notice(read, content):
    assert read(content) == (NAMES, {})


def test_a_cut_anywhere_keeps_exactly_the_whole_events(read):
    data = WHOLE.encode()
    ends = [data.index(event.encode()) + len(event.encode()) for event in EVENTS]
    for cut in range(1, len(data)):
        whole = [end for end in ends if end <= cut]
        expected = NAMES[: len(whole)], {"trace-cut-short": max(whole, default=1)}
        assert read(data[:cut]) == expected


@pytest.mark.parametrize(("old", "new"), [(', {"name": "e4"', ',, {"name": "e4"'), ("}}]", "}},]")])
def test_a_stray_comma_is_reported_with_its_offset(read, old, new):
    data = WHOLE.replace(old, new).encode()
    offset = data.index(b",,") + 1 if b",," in data else len(data) - 2
    assert read(data) == (NAMES, {"trace-damaged": offset})


@pytest.mark.parametrize("damage", [EVENTS[5][:10], EVENTS[5][:25], "\0" * 90, '{"ph": 3}', "17"])
def test_a_damaged_event_costs_only_itself(read, damage):
    names, notices = read(WHOLE.replace(EVENTS[5], damage))
    assert names == NAMES[:5] + NAMES[6:]
    assert notices == {"trace-damaged": WHOLE.encode().index(EVENTS[5].encode())}


@pytest.mark.parametrize("value", [b"NaN", b'"a\tb"', b'"\xff\xfe"'])
def test_what_python_writers_let_through_is_read(read, value):
    assert read(WHOLE.encode().replace(b'"args": {}', b'"args": {"v": %b}' % value)) == (NAMES, {})


def test_endless_nesting_is_damage(read):
    names, notices = read(WHOLE.replace(EVENTS[5], '{"ph": "X", "args": ' + "[" * 50_000))
    assert names == NAMES[:5] + NAMES[6:]
    assert "trace-damaged" in notices


def test_reading_stops_at_the_limits(read, monkeypatch):
    monkeypatch.setattr(stream, "MAX_DAMAGED_PLACES", 3)
    names, notices = read(WHOLE.replace(', {"name": "e', ',, {"name": "e'))
    assert names == NAMES[:3]
    assert "trace-abandoned" in notices


def times_of(*cells):
    return nanoseconds_of([msgspec.Raw(cell) for cell in cells]).tolist()


@given(st.lists(st.integers(0, 2 * 10**18), min_size=1), st.sampled_from(['"', ""]))
def test_times_are_exact(times_ns, quote):
    cells = (f"{quote}{ns // 1000}.{ns % 1000:03}{quote}" for ns in times_ns)
    assert times_of(*cells) == times_ns


def test_times_in_other_spellings():
    assert times_of(
        '"1736412474994600"', "1736412474994600.1236", "1.5e15", "56635948680.850006"
    ) == [
        1736412474994600000,
        1736412474994600124,
        1500000000000000000,
        56635948680850,
    ]
    assert times_of('"N/A"', "null", "1e300", "[1,\n2]", "2") == [UNKNOWN] * 4 + [2000]
