import json

import pytest

from tests.support.commands import run, write_kernels


def test_json_describes_every_rank_of_the_demo(capfd, demo):
    document = json.loads(run(capfd, "info", demo, "--json").out)
    assert len(document["runs"]) == 1
    assert [rank["rank"] for rank in document["ranks"]] == [0, 1, 2, 3]
    assert {(rank["run"], rank["chip"], rank["level"]) for rank in document["ranks"]} == {
        (0, "910B", 1)
    }
    assert document["graphs"][0]["operations"] > 0
    assert "synthetic" in {notice["code"] for notice in document["notices"]}


def test_what_a_csv_does_not_say_is_null_or_labelled(capfd, tmp_path):
    (rank,) = json.loads(run(capfd, "info", write_kernels(tmp_path), "--json").out)["ranks"]
    assert (rank["rank"], rank["device"], rank["operators"], rank["steps"]) == (None, None, 6, 2)
    assert rank["chipAssumed"]


def test_text_says_what_is_missing(capfd, tmp_path):
    printed = run(capfd, "info", write_kernels(tmp_path)).out
    assert "6 operators · 2 steps" in printed
    assert "missing: Allocations. Capture with profile_memory=True" in printed


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("holiday.jpg", b"\xff\xd8\xff\xe0\x00\x10JFIF\x00" + bytes(range(256))),
        ("prices.csv", b"item,price\ntea,3\n"),
        (
            "op_summary_1.csv",
            b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 9\n",
        ),
        ("absent", None),
    ],
)
def test_bad_input_gets_one_message_that_names_it(capfd, tmp_path, name, content):
    if content:
        (tmp_path / name).write_bytes(content)
    outcome = run(capfd, "info", tmp_path / name)
    assert (outcome.status, outcome.out) == (1, "")
    assert len(outcome.err.splitlines()) == 1
    assert name in outcome.err


def test_a_rank_with_only_reported_figures_says_so(capfd, tmp_path):
    statistics = "OP Type,Core Type,Count,Total Time(us)\nAdd,AI_CORE,2,10\n"
    (tmp_path / "op_statistic.csv").write_text(statistics)
    assert '"reported-figures"' in run(capfd, "info", tmp_path, "--json").out
