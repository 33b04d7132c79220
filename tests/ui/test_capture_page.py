from tests.support.commands import write_kernels
from tests.support.expansion import two_all_reduces
from tests.support.window import cells, click_row, drop, page, settle


def test_a_slice_kind_leads_to_its_records(window, demo):
    drop(window, demo)
    capture = page(window, "capture")
    assert "synthetic" in [notice.code for notice in capture.header.notices]
    kinds = cells(capture.table, "kind")
    position = kinds.index("hccl_info")
    records = cells(capture.table, "records")[position]
    click_row(window, capture.table, position, double=True)
    assert capture.table.name == "records:hccl_info"
    assert capture.table.count.text() == f"{records} rows"
    assert capture.choose("records:stars_soc")
    settle(window)
    first_ns = int(capture.table.table.data["start_ns"][0])
    click_row(window, capture.table, 0, double=True)
    assert (window.state.page, window.state.selection.span_ns[0]) == ("timeline", first_ns)


def test_a_kind_of_mixed_records_leads_to_its_first_table(window, tmp_path):
    drop(window, two_all_reduces().write(tmp_path))
    capture = page(window, "capture")
    click_row(window, capture.table, cells(capture.table, "kind").index("aicpu"), double=True)
    assert (capture.table.name, capture.table.count.text()) == ("records:aicpu.tasks", "8 rows")


def test_every_table_of_a_lone_csv_has_rows_or_says_why_not(window, tmp_path):
    drop(window, write_kernels(tmp_path))
    capture = page(window, "capture")
    assert cells(capture.table, "source")[0] == "kernel_details.csv"
    for position in range(capture.names.count()):
        capture.names.setCurrentRow(position)
        settle(window)
        assert len(capture.table.view) or len(capture.table.grid.message.text.text()) > 20
