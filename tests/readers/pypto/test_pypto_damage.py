import json
import random
import re

import numpy as np
import pytest

from ascend_viewer.analysis.pypto.schedule import path_steps, schedule_of
from ascend_viewer.analysis.timeline.building import build_timeline
from ascend_viewer.model.errors import ProfileError
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.catalog import table_specs
from ascend_viewer.tables.definitions.summary import summarise
from tests.support import pypto
from tests.support.commands import run

ODD_VALUES = [
    "null",
    "-1",
    "0",
    "1e308",
    "-1e15",
    '"x"',
    "[]",
    "{}",
    "1" * 30,
    "NaN",
    "true",
    "1002",
]


def tasks_of(capfd, folder, text):
    (folder / "merged_swimlane.json").write_text(text)
    return run(capfd, "table", folder, "pypto-tasks")


def cut_before_arrows():
    text = pypto.swimlane()
    return text[: text.index("machine-view-last-dep")]


def test_without_arrows_waits_are_unknown_rather_than_wrong(capfd, tmp_path):
    tasks = tasks_of(capfd, tmp_path, cut_before_arrows())
    assert tasks.column("wait") == tasks.column("critical") == [""] * 6
    assert "merged_swimlane.json holds no dependencies" in tasks.err


def test_the_topology_restores_lost_arrows_unless_it_is_of_another_run(capfd, tmp_path):
    (tmp_path / "dyn_topo.txt").write_text(pypto.topology().replace(",", ";") + "\n0;9;oops\n")
    tasks = tasks_of(capfd, tmp_path, cut_before_arrows())
    assert tasks.column("wait")[-1] == "3.000"
    assert "1 row of" in tasks.err
    (tmp_path / "dyn_topo.txt").write_text(pypto.topology().replace(",700,", ",701,"))
    assert tasks_of(capfd, tmp_path, cut_before_arrows()).column("wait")[-1] == ""


def test_a_swimlane_without_tasks_says_so_or_gives_way_to_the_ticks(capfd, tmp_path):
    text = pypto.swimlane()[:600]
    refused = tasks_of(capfd, tmp_path, text)
    assert refused.status == 1
    assert re.search(r"merged_swimlane\.json.*holds no task", refused.err)
    assert len(tasks_of(capfd, pypto.write_run(tmp_path), text).rows) == 6


@pytest.mark.parametrize("change", [{"dur": -1}, {"ts": None}, {"ts": 0}, {"args": 3}])
def test_an_unusable_task_is_counted(capfd, tmp_path, change):
    events = json.loads(pypto.swimlane())["traceEvents"]
    next(event for event in events if event["ph"] == "X").update(change)
    tasks = tasks_of(capfd, tmp_path, json.dumps({"traceEvents": events}))
    assert len(tasks.rows) == 5
    assert "1 task in" in tasks.err


def test_a_cycle_leaves_the_path_unknown(capfd, tmp_path):
    circular = [(*task[:7], [0]) if task[0] == 2 else task for task in pypto.TASKS]
    tasks = tasks_of(capfd, tmp_path, pypto.swimlane(circular))
    assert tasks.column("wait") == ["", "1.000", "1.000", "", "2.000", "3.000"]
    assert "cycle" in tasks.err


def mutated(text, rng):
    place = rng.randrange(len(text))
    match rng.randrange(5):
        case 0:
            return text[:place]
        case 1:
            return text[:place] + text[place + rng.randrange(1, 300) :]
        case 2:
            return text[:place] + rng.choice('\0"{]9-,é') + text[place + 1 :]
    for _change in range(rng.randrange(1, 5)):
        value = rng.choice([*re.finditer(r"(?<=[ ,\[])-?[\d.]+(?=[,\n\]}])|\Z", text)])
        text = text[: value.start()] + rng.choice(ODD_VALUES) + text[value.end() :]
    return text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_any_damage_gives_a_message_or_consistent_tables(tmp_path, seed):
    rng = random.Random(seed)
    pypto.write_run(tmp_path, simulated=seed % 2)
    swimlane = next(tmp_path.rglob("merged_swimlane.json"))
    others = sorted({*tmp_path.rglob("*.json"), tmp_path / "dyn_topo.txt"} - {swimlane})
    for file in (swimlane, rng.choice(others)):
        file.write_text(mutated(file.read_text(), rng), "utf-8")
    if seed % 5 == 0:
        swimlane.unlink()
    try:
        profiles = open_profiles([tmp_path])
    except ProfileError:
        return
    for scope in (Scope(profile, rank) for profile in profiles for rank in profile.ranks):
        for spec in table_specs():
            if spec.name.startswith("pypto"):
                assert all(notice.message for notice in spec.build(scope).notices)
        assert summarise(scope).line
        build_timeline(scope.rank)
        assert not any(re.search(r"[a-z]Error|Warning", n.message) for n in scope.rank.notices)
        if steps := path_steps(scope.rank):
            parts_ns = np.array([steps[key] for key in ("core_ns", "wait_ns", "run_ns")])
            assert parts_ns.min() >= -1e-3
            assert parts_ns.sum() == pytest.approx(schedule_of(scope.rank).span_ns)
