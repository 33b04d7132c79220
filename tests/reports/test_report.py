import csv
import re
from dataclasses import replace
from html.parser import HTMLParser

from ascend_viewer.cli import main
from ascend_viewer.model.scope import Scope
from ascend_viewer.reports.folder import write_report
from ascend_viewer.reports.time_pictures import Note, memory_picture, timeline_picture
from ascend_viewer.store.profiles import open_profiles
from tests.support.build import rank_of, scope_of
from tests.support.commands import write_kernels

MARKUP = '<img src="x" onerror=alert(1)>{{7*7}}{count}'
KERNELS = ["Step Id", "Name", "Type", "Accelerator Core", "Start Time(us)", "Duration(us)"]
KERNELS += ["Input Shapes", "Input Data Types", "Output Shapes", "Output Data Types"]


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.source = (folder / "report.html").read_text("utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _value in attributes)

    def handle_data(self, data):
        self.text += data


def rows_of(file):
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_every_table_with_data_and_a_page_that_needs_nothing_else(demo, tmp_path, capsys):
    assert main(["report", str(demo), "-o", str(tmp_path / "out")]) == 0
    assert main(["table", str(demo)]) == 0
    names = capsys.readouterr().out.split()
    assert any(":" in name for name in names)
    expected = {name.replace(":", "-") + ".csv" for name in names} | {"report.html"}
    assert {file.name for file in (tmp_path / "out").iterdir()} == expected
    assert (tmp_path / "out" / "findings.csv").read_bytes().startswith(b"\xef\xbb\xbfrule,state,")
    page = Page(tmp_path / "out")
    assert {"svg", "rect", "circle"} <= page.tags
    assert not page.tags & {"script", "link", "img"} and not page.attributes & {"src", "href"}
    assert not re.search(r"https?:|url\(|@import", page.source)
    assert "Slow data loader" in page.text and "Time per rank" in page.text


def report_on(tmp_path, name, rows, *options):
    """Write a profile of one CSV file, and return the folder of its report."""
    (profile := tmp_path / "a&b").mkdir()
    with (profile / name).open("w", newline="") as stream:
        csv.writer(stream).writerows(rows)
    assert main(["report", str(profile), "-o", str(tmp_path / "out"), *options]) == 0
    return tmp_path / "out"


def kernel(name, core, step):
    return [step, name, name, core, 1000 * step, 100, "8", "INT64", "8", "INT64"]


def test_names_stay_text(tmp_path):
    rows = [KERNELS, kernel(MARKUP, "AI_CPU", 1), kernel(MARKUP, "AI_VECTOR_CORE", 2)]
    page = Page(report_on(tmp_path, "kernel_details.csv", rows))
    assert "img" not in page.tags and "onerror" not in page.attributes
    assert f"Cast the INT64 input of {MARKUP} to int32" in page.text
    assert "<h1>a&amp;b" in page.source


def test_the_report_follows_the_scope(tmp_path):
    rows = [KERNELS, kernel("First", "AI_CORE", 1), kernel("Second", "AI_CORE", 2)]
    folder = report_on(tmp_path, "kernel_details.csv", rows, "--step", "2")
    assert [row["name"] for row in rows_of(folder / "operators.csv")] == ["Second"]
    assert "only step 2" in Page(folder).text and "First" not in Page(folder).text


def test_reported_figures_alone_make_a_page(tmp_path):
    header = ["Step", "Computing", "Communication(Not Overlapped)", "Communication", "Free"]
    page = Page(report_on(tmp_path, "step_trace_time.csv", [header, [1, 600, 300, 300, 100]]))
    assert "60.0%" in page.text and "not checked" in page.text


def test_a_file_in_place_of_the_folder_is_one_message(demo, tmp_path, capsys):
    (tmp_path / "taken").write_text("")
    assert main(["report", str(demo), "-o", str(tmp_path / "taken")]) == 1
    assert "could not be written" in capsys.readouterr().err


def test_a_baseline_adds_the_comparison(tmp_path):
    def scope(name, text):
        (profile,) = open_profiles([write_kernels(tmp_path / name, text)])
        return Scope(profile, profile.ranks[0])

    text = "Name,Type,Start Time(us),Duration(us)\nk,<Add>,0,{}\n"
    before, after = scope("old", text.format(100)), scope("new", text.format(150))
    write_report(replace(after, baseline=before), tmp_path)
    (row,) = rows_of(tmp_path / "compare.csv")
    assert (row["opType"], row["difference"]) == ("<Add>", "50.000")
    assert "+50.00 %" in Page(tmp_path).text and "add" not in Page(tmp_path).tags


def test_notes_the_date_and_both_pictures(demo, tmp_path):
    assert main(["report", str(demo), "-o", str(tmp_path), "--note", MARKUP, "--note", "two"]) == 0
    page = Page(tmp_path)
    assert MARKUP in page.text and "two" in page.text and "img" not in page.tags
    assert re.search(r"captured 20\d\d-\d\d-\d\d", page.text)
    assert 'aria-label="Timeline"' in page.source and 'aria-label="Memory"' in page.source


def test_the_pictures_put_each_thing_in_its_place():
    rank = rank_of(
        operators="""name type core start_us duration_us
            a A AI_CORE 1000 120
            b B AI_CORE 1120 120
            hcom_allReduce__1_0_1 - HCCL 1360 120""",
        allocations="name bytes allocated_us released_us\nx 100 1000 1480\ny 50 1240 1241",
    )
    notes = [Note("general"), Note("here", 1_120_000)]
    timeline = timeline_picture(scope_of(rank), ["A"], notes)
    assert [blocks for _title, _colour, blocks in timeline["lanes"]] == [
        [(0, 0.25, 1, "A"), (0.25, 0.25, 1, None)],
        [(0.75, 0.25, 1, None)],
        [(0.5, 0.25, 1, None)],
    ]
    assert timeline["markers"] == [(0.25, 2)]
    memory = memory_picture(scope_of(rank), notes)
    assert memory["peak_text"] == "peak 150 B" and round(memory["peak"][0], 3) == 0.5
    assert max(up for _place, up in memory["curves"][0][1]) == memory["peak"][1]
