"""The curves of memory traffic."""

from collections import defaultdict

import numpy as np
import pytest

from tests.support.corpus import corpus
from tests.support.raw_capture import START_NS, export, notices_of, rank_in, rows, rows_in
from tests.support.traffic import MB, file_of, sampled_traffic


def curves_of(rank):
    """By series, its points as (ms, value)."""
    curves = defaultdict(list)
    for series, time_ns, value in rows(rank.table("samples"), "series", "time_ns", "value"):
        curves[series].append((time_ns / 1e6, round(value, 6)))
    return curves


def steady(value, times_ms=(30, 50, 70, 90)):
    return [(time_ms, value) for time_ms in times_ms]


@pytest.mark.parametrize("llc", ["read", "write"])
@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_counts_become_rates_from_the_second_sample_on(tmp_path, version, llc):
    curves = curves_of(sampled_traffic(version=version, llc=llc).open(tmp_path))
    assert [curves[f"HBM {unit}/{way}"] for unit in (0, 1) for way in ("Read", "Write")] == [
        *(steady(50), steady(100)),
        *(steady(100), steady(200)),
    ]
    assert curves[f"LLC 0 {llc.title()}/Throughput"] == steady(150)
    assert curves[f"LLC 0 {llc.title()}/Hit Rate"] == steady(25, (10, 30, 50, 70, 90))


@pytest.mark.parametrize(("chip", "rate"), [(7, 100), (4, 200)])
def test_ddr_sums_its_controllers_and_counts_from_the_start(tmp_path, chip, rate):
    curves = curves_of(sampled_traffic(chip).open(tmp_path))
    assert curves["DDR/Read"] == [(10, 2 * rate), *steady(rate)]
    assert curves["DDR/Write"][1:] == steady(2 * rate)


def test_the_interconnects_curves(tmp_path):
    rank = sampled_traffic().open(tmp_path)
    last = {series: points[-1][1] for series, points in curves_of(rank).items()}
    expected = {
        "QoS OTHERS": 7,
        "QoS SDMA": 8,
        "write_bandwidth": 2,
        "read_bandwidth": 20,
        "write_ost": 3,
        "read_ost": 4,
        "L2 Buffer Bw Level": 5,
        "Mata Bw Level": 200,
        "SIO die 0 rsp/Rx": 50,
        "SIO die 0 req/Tx": 200,
        "SIO die 1 dat/Tx": 750,
    }
    assert {series: last[series] for series in expected} == expected
    assert "raw-soc-levels-unverified" in notices_of(rank)
    assert rank.table("inventory")["used"].all()


def test_qos_without_names_has_records_and_a_notice(tmp_path):
    capture = sampled_traffic()
    del capture.settings["qosEvents"]
    rank = capture.open(tmp_path)
    assert not [series for series in curves_of(rank) if "QoS" in series]
    assert "raw-qos-unnamed" in notices_of(rank)
    assert rows(rank.table("records:qos"), "name", "value")[9] == ("9", 16)


def test_samples_from_before_the_capture_give_no_points(tmp_path):
    folder = sampled_traffic().write(tmp_path)
    start = f'{{"collectionTimeBegin": {START_NS // 1000 + 40_000}, "clockMonotonicRaw": 40000000}}'
    for file in folder.rglob("start_info*"):
        file.write_text(start)
    assert curves_of(rank_in(folder))["HBM 0/Read"] == steady(50, (50, 70, 90))


@pytest.mark.parametrize(
    ("filler", "code"), [(b"\0", "raw-bytes-skipped"), (b"\x7f", "raw-samples-implausible")]
)
def test_a_lost_sample_does_not_halve_the_next_ones_rate(tmp_path, filler, code):
    capture = sampled_traffic()
    content = capture.files[file_of("hbm")]
    capture.files[file_of("hbm")] = content[: 2 * 96] + filler * 96 + content[3 * 96 :]
    rank = capture.open(tmp_path)
    assert curves_of(rank)["HBM 0/Read"] == steady(50, (30, 90))
    assert "hbm.data" in notices_of(rank)[code].message


def test_a_cut_sample_gives_only_the_figures_whose_counts_are_whole(tmp_path):
    capture = sampled_traffic()
    for kind, cut_bytes in (("llc", 30), ("ddr", 90)):
        capture.files[file_of(kind)] = capture.files[file_of(kind)][:-cut_bytes]
    curves = curves_of(capture.open(tmp_path))
    assert curves["LLC 0 Read/Throughput"] == steady(150)
    assert curves["LLC 0 Read/Hit Rate"] == steady(25, (10, 30, 50, 70))
    assert curves["DDR/Read"] == steady(100, (30, 50, 70))


def test_every_kind_has_records_to_browse(tmp_path):
    rank = sampled_traffic().open(tmp_path)

    def second(kind, *names):
        return rows(rank.table(f"records:{kind}"), "time_ns", *names)[1]

    assert second("hbm", "unit", "event", "count") == (10**7, 0, "write", MB // 16)
    assert second("llc", "event", "count") == (10**7, "0x01", 512)
    assert second("ddr", "event", "master", "count") == (10**7, "read", 3, 999)
    assert second("qos", "name", "value") == (10**7, "SDMA", 8)
    assert second("stars_soc_profile.accelerators", "accelerator", "read_ost") == (10**7, 1, 4)
    assert second("stars_soc_profile.levels", "mata_level", "unverified") == (3 * 10**7, 200, True)
    assert second("stars_soc_profile.sio", "die", "channel", "bytes") == (10**7, 0, "rsp_rx", MB)


def test_exported_averages_count_the_first_sample_as_0(tmp_path):
    export(sampled_traffic().write(tmp_path / "raw"), tmp_path / "csv")
    found = {
        table: [",".join(row.values()) for row in rows_in(tmp_path / "csv", table)]
        for table in ("hbm", "llc_read_write", "ddr")
    }
    assert found == {
        "hbm": ["0,Average,60.000,120.000", "0,0,40.000,80.000", "0,1,80.000,160.000"],
        "llc_read_write": ["0,read,Average,25.000,120.000", "0,read,0,25.000,120.000"],
        "ddr": ["0,Average,120.000,240.000"],
    }


def test_the_curves_are_those_of_the_vendors_timeline():
    folder = corpus("constructed/memory-curves")
    ours, theirs = (
        curves_of(rank_in(next(folder.glob(pattern))))
        for pattern in ("PROF_*", "expected/msprof_*.json")
    )
    del ours["AI Core"], theirs["AI Core Freq"]
    assert set(ours) == set(theirs) and len(ours) == 21
    for series, points in theirs.items():
        if series.startswith("HBM") or series.endswith("Throughput"):
            assert points.pop(0)[1] == 0  # the first sample has no interval
        (times_ms, values), (their_times_ms, their_values) = (
            np.array(curve).T for curve in (ours[series], points)
        )
        assert times_ms == pytest.approx(their_times_ms, abs=0.0003, rel=0)
        assert values == pytest.approx(their_values, rel=2e-5, abs=0.05), series
    assert max(value for _time, value in ours["LLC 0 Read/Hit Rate"]) == pytest.approx(88.8, 1e-3)
