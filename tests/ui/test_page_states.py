"""A workspace brings back what was chosen on each page."""

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from tests.support.window import drop, page, settle


def test_every_page_comes_back_as_it_was_saved(window, demo, tmp_path, monkeypatch):
    drop(window, demo)
    names = ("operators", "host", "findings", "ranks", "memory", "capture", "compare", "gather")
    operators, host, findings, ranks, memory, capture, compare, gather = (
        page(window, name) for name in names
    )
    graph = page(window, "graph")

    def choose(is_saved):
        place = int(is_saved)
        operators.group_by(("operator-types", "operator-shapes")[place])
        host.tabs.setCurrentIndex(2 * place)
        findings.rules.choose(("H1", "K1")[place])
        ranks.tabs.setCurrentIndex(2 * place)
        memory.choose(("operator", "lifetime")[place])
        capture.choose(("health", "records:hccl_info")[place])
        for box in (compare.operators.grouping.box, graph.picker.stages):
            box.setCurrentIndex(place if box is compare.operators.grouping.box else 1 - place)
            box.activated.emit(box.currentIndex())
        settle(window)
        gather.form.table.selectAll()
        QTest.keyClicks(gather.form.table, ("5", "77,8")[place])
        graph.order_bar.set_targets([graph.listing.inference.graph.nodes[3 + place].id])
        box = next(iter(graph.symbols.boxes.values()))
        box.selectAll()
        QTest.keyClicks(box, ("3", "12")[place])
        settle(window)

    def shown():
        listing = page(window, "graph").listing
        return [
            (listing.dump.path, listing.inference.graph.name, dict(listing.values)),
            graph.order_bar.targets.text(),
            page(window, "operators").table_name,
            page(window, "host").tabs.currentIndex(),
            page(window, "findings").detail.finding.rule.id,
            page(window, "ranks").tabs.currentIndex(),
            page(window, "memory").listing.currentData(),
            page(window, "capture").table.name,
            compare.operators.grouping.value,
            page(window, "gather").form.table.text(),
        ]

    choose(is_saved=True)
    before, file = shown(), tmp_path / "saved.ascend-workspace"
    assert before[2:] == [
        *("operator-shapes", 2, "K1", 2, "lifetime", "records:hccl_info", "operator-shapes", "77,8")
    ]
    page(window, "graph")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(file), ""))
    window.commands.save_workspace.trigger()
    settle(window)
    choose(is_saved=False)
    drop(window, file)
    assert shown() == before and [*before[0][2].values()] == [12]
