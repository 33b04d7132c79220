import pytest

from tests.support.findings import ask, lines, said, verdict

BUSY = """
    name start_us duration_us stream
    a    1000     1000        1
    b    2050     1000        1
"""
PAUSED = """
    name start_us duration_us stream
    a    1000     1000        1
    b    32000    1000        1
"""
CALLS = "name level thread start_us duration_us"
A_LAUNCH = f"{CALLS}\n launch node 7 900 5"


def launches(*pairs):
    rows = (f"launch 7 {launched} {started} 1" for launched, started in pairs)
    return lines("kind from_thread from_us to_us to_stream", rows)


def test_idle_time_is_binned_and_bounds_the_saving():
    found = ask("H1", PAUSED)
    assert verdict(found) == ("found", 30_000)
    assert found.share == pytest.approx(100 * 30 / 32)
    assert "1 gap over 1 ms lasts 30.00 ms" in said(found)
    assert verdict(ask("H1", BUSY)) == ("clean", 0)


def test_a_gap_on_one_stream_is_not_idle_while_another_works():
    assert ask("H1", PAUSED + "c 1500 31000 2").state == "clean"


def test_a_late_launch_blames_the_host_and_names_its_call():
    calls = f"{CALLS}\n aclrtMalloc acl 7 2500 28000\n launch node 7 31900 20"
    found = ask("H2", PAUSED, flows=launches((900, 1000), (31910, 32000)), calls=calls)
    assert verdict(found) == ("found", 30_000)
    assert "28.00 ms of that in aclrtMalloc" in said(found)


def test_causes_of_short_gaps_stay_quiet_and_need_launches():
    operators = BUSY.replace("2050", "2005")
    assert ask("H2", operators, flows=launches((900, 1000), (950, 2005))).state == "clean"
    unchecked = ask("H2", PAUSED)
    assert verdict(unchecked) == ("not checked", None)
    assert "--runtime-api" in said(unchecked)


@pytest.mark.parametrize(("duration", "expected"), [(5, ("found", 9 * 95)), (50, ("clean", 0))])
def test_tiny_kernels_save_the_gaps_before_them(duration, expected):
    operators = lines("name start_us duration_us", (f"k {100 * i} {duration}" for i in range(10)))
    assert verdict(ask("H3", operators)) == expected


@pytest.mark.parametrize(("syncs", "expected"), [(4, ("found", 3 * 60)), (2, ("clean", 0))])
def test_synchronising_after_most_launches(syncs, expected):
    starts = (100, 200, 300, 400)
    found = ask(
        "H4",
        lines("name start_us duration_us stream", (f"k {start} 40 1" for start in starts)),
        flows=launches(*((start - 10, start) for start in starts)),
        calls=lines(CALLS, (f"aclrtSynchronizeStream acl 7 {s - 5} 50" for s in starts[:syncs])),
    )
    assert verdict(found) == expected


@pytest.mark.parametrize(
    ("count", "time_us", "expected"),
    [(20, 20, ("found", 400)), (19, 20, ("clean", 0)), (2, 500, ("found", 1000))],
)
def test_compile_calls_count_by_number_or_time_and_nested_ones_once(count, time_us, expected):
    outer = [f"aclopCompileAndExecute acl 7 {3000 + 1000 * i} {time_us}" for i in range(count)]
    inner = [f"opCompile acl 7 {3005 + 1000 * i} 10" for i in range(count)]
    assert verdict(ask("H6", PAUSED, calls=lines(CALLS, outer + inner))) == expected


@pytest.mark.parametrize(
    ("rule", "call", "expected"),
    [
        ("H7", "enumerate(DataLoader)#next operator 7 1500 12000", ("found", 11_500)),
        ("H7", "enumerate(DataLoader)#next operator 7 3000 9000", ("clean", 0)),
        ("H8", "GC gc 7 31000 1500", ("found", 1000)),
        ("H8", "GC gc 7 3000 900", ("clean", 0)),
        ("H8", "aten::add operator 7 3000 900", ("not checked", None)),
    ],
)
def test_only_the_idle_part_of_a_pause_counts(rule, call, expected):
    assert verdict(ask(rule, PAUSED, framework_calls=f"{CALLS}\n{call}")) == expected


def test_a_long_silent_pause_suggests_an_unrecorded_collection():
    operators = PAUSED.replace("32000", "302000")
    framework = f"{CALLS}\n aten::add operator 7 800 150"
    found = ask("H8", operators, calls=A_LAUNCH, framework_calls=framework)
    assert verdict(found) == ("found", 300_000)
    assert "gc_detect_threshold" in said(found)


def test_a_long_gap_is_not_the_fault_of_the_tiny_kernel_after_it():
    operators = lines("name start_us duration_us", (f"k {5000 * i} 5" for i in range(10)))
    assert verdict(ask("H3", operators)) == ("clean", 0)


def test_a_slow_fetch_that_the_device_does_not_notice_saves_nothing():
    framework = f"{CALLS}\n DataLoader operator 7 1500 12000"
    found = ask("H7", PAUSED + "c 1500 31000 2", framework_calls=framework)
    assert verdict(found) == ("found", 0) and "1 time, but the device stayed busy" in said(found)
