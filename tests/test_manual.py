"""The manual's links lead somewhere, and the commands of its walkthroughs run."""

import re
import shlex
from pathlib import Path

import pytest

from ascend_viewer.ui.pages import PAGES
from ascend_viewer.ui.shell.manual import anchor_of, topic_of
from tests.support.commands import run

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"


def commands_in(file):
    blocks = re.findall(r"```sh\n(.*?)```", file.read_text("utf-8"), re.DOTALL)
    return [shlex.split(line) for line in "".join(blocks).replace("\\\n", "").splitlines()]


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for file in (*ROOT.glob("README*.md"), *DOCS.rglob("*.md")):
        for name, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", file.read_text("utf-8")):
            target = file.parent / name if name else file
            text = target.read_text("utf-8") if anchor and target.is_file() else ""
            anchors = ["", *map(anchor_of, re.findall(r"(?m)^#+ (.*)", text))]
            if not target.exists() or anchor not in anchors:
                broken.append(f"{file.name}: {name}#{anchor}")
    assert broken == []


def test_every_page_of_the_window_has_its_topic():
    assert [page for page in PAGES if not (DOCS / topic_of(page)).is_file()] == []


@pytest.mark.parametrize(
    ("name", "claims"),
    [
        ("training", ["2,549663.760,68719.680,true", "Slow data loader", "garbage collection"]),
        ("serving", ["1,prefill,2048,52320", "aten::fill_", "690.626"]),
        ("kernel", ["Pipes do not overlap", "Small transfers", "8.30× faster"]),
        ("graph", ["InferDynShape", "16 changed", "ids.shape[0]"]),
    ],
)
def test_a_walkthrough_runs_and_shows_what_it_says(name, claims, tmp_path, monkeypatch, capfd):
    commands = commands_in(DOCS / "walkthroughs" / f"{name}.md")
    assert commands == commands_in(DOCS / "walkthroughs" / f"{name}.zh.md")
    monkeypatch.chdir(tmp_path)
    outcomes = [run(capfd, *command[1:]) for command in commands]
    assert [outcome.err for outcome in outcomes if outcome.status] == []
    printed = "".join(outcome.out + outcome.err for outcome in outcomes)
    assert [claim for claim in claims if claim not in printed] == []
