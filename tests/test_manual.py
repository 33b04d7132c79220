"""The manual's links lead somewhere, and its commands run and are all listed."""

import re
import shlex
from pathlib import Path

import pytest

from ascend_viewer.tables.catalog import table_specs
from ascend_viewer.ui.pages import PAGES
from ascend_viewer.ui.shell.manual import CONTENTS, anchor_of, topic_of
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


def test_the_contents_lead_to_every_page():
    linked = re.findall(r"\]\(([^)#]*)", (DOCS / CONTENTS).read_text("utf-8"))
    pages = {file.relative_to(DOCS).as_posix() for file in DOCS.rglob("*.md")}
    assert pages - set(linked) == {CONTENTS}


def test_the_reference_lists_every_table():
    text = (DOCS / "commands.md").read_text("utf-8")
    assert [spec.name for spec in table_specs() if f"`{spec.name}`" not in text] == []


def test_the_commands_on_the_pages_run_on_the_demos(tmp_path, monkeypatch, capfd):
    files = DOCS / CONTENTS, DOCS / "commands.md", *DOCS.glob("pages/*")
    monkeypatch.chdir(tmp_path)
    # A picture needs a process of its own, and has its own tests.
    commands = [line for file in files for line in commands_in(file) if line[1] != "screenshot"]
    outcomes = {" ".join(command): run(capfd, *command[1:]) for command in commands}
    assert {line: outcome.err for line, outcome in outcomes.items() if outcome.status} == {}


@pytest.mark.parametrize(
    ("name", "claims"),
    [
        ("training", ["2,549663.760,68719.680,true", "1,445 MHz", "Slow data loader"]),
        ("serving", ["1,prefill,2048,52320", "aten::fill_,63.212", "690.626"]),
        ("kernel", ["Pipes do not overlap", "swish_custom.cpp,35", "8.30× faster"]),
        ("graph", ["InferDynShape", "16 changed", 'GATHER,,"2,64"']),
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
