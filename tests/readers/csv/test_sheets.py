"""Files as people save them give the clean file's rows, or a message that names the cause."""

import csv
import io
import re
from decimal import Decimal

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_viewer import ProfileError, open_profile
from ascend_viewer.columns import arrow
from ascend_viewer.readers.csv.reading import FORMATS
from ascend_viewer.readers.csv.sheets import numbers
from ascend_viewer.readers.csv.sheets.blocks import blocks_of
from ascend_viewer.readers.csv.sheets.encoding import text_of
from ascend_viewer.readers.csv.sheets.layout import Field, Kind
from ascend_viewer.readers.csv.sheets.sheet import find_sheet
from ascend_viewer.readers.reader import head_of
from tests.support.exports import codes_of, kernels_csv, only_rank, rows_of, write

CLEAN = kernels_csv()
HEADER, *ROWS = csv.reader(io.StringIO(CLEAN))


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def with_numbers(spell):
    def respelled(cell):
        return spell(cell.strip()) if re.fullmatch(r"\d+\.\d+\t?", cell) else cell

    return [HEADER, *([respelled(cell) for cell in row] for row in ROWS)]


def workbook(rows):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this run"])
    page = book.create_sheet("kernels")
    for row in rows:
        page.append([float(cell) if re.fullmatch(r"[\d.]+", cell) else cell for cell in row])
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


POINTS = numbers.Marks(decimal=frozenset("."), grouping=frozenset(","))
CONTINENTAL = str.maketrans(",.", ".,")
VARIANTS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "gbk": CLEAN.encode("gbk"),
    "utf-16 with tabs": saved([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons": saved([HEADER, *ROWS], delimiter=";"),
    "decimal commas": saved(with_numbers(lambda cell: cell.replace(".", ",")), delimiter=";"),
    "thousands commas": saved(with_numbers(lambda cell: f"{Decimal(cell):,}")),
    "thousands points": saved(
        with_numbers(lambda cell: f"{Decimal(cell):,}".translate(CONTINENTAL)), delimiter=";"
    ),
    "exponents": saved(with_numbers(lambda cell: f"{Decimal(cell):E}")),
    "all quoted": saved([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "capitals": saved([[f" {title.upper()} " for title in HEADER], *ROWS]),
    "typed header": saved(
        [[t.replace("(us)", " （µs）").replace("_", " ") for t in HEADER], *ROWS]
    ),
    "reversed columns": saved(row[::-1] for row in [HEADER, *ROWS]),
    "added column": saved([[*HEADER, "comment"], [*ROWS[0], "slow"], *ROWS[1:]]),
    "sorted again": saved([HEADER, *ROWS[::-1]]),
    "blank rows": saved([HEADER, [], ROWS[0], [""] * len(HEADER), ["  "], *ROWS[1:], []]),
    "title": "sep=,\nKernel time, second try\n\n" + CLEAN,
    "padded to a spreadsheet's width": CLEAN.replace("\n", "," * (16_384 - len(HEADER)) + "\n"),
    "header again": saved([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "workbook": workbook([["A title"], [], HEADER, *ROWS]),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_saved_file_gives_the_clean_rows(tmp_path, variant):
    clean = only_rank(write(tmp_path / "clean.csv", CLEAN))
    suffix = "xlsx" if variant == "workbook" else "CSV"
    rank = only_rank(write(tmp_path / f"性能 数据 (2)/saved.{suffix}", VARIANTS[variant]).parent)
    assert rows_of(rank.operators) == rows_of(clean.operators)
    assert (rank.device, rank.notices) == (0, [])


def test_gbk_that_only_appears_late_in_a_file(tmp_path):
    text = saved([HEADER, *[ROWS[1]] * 1000, ROWS[0]])
    operators = only_rank(write(tmp_path / "late.csv", text.encode("gbk"))).operators
    assert operators["name"][0] == "矩阵乘法_MatMul"


@pytest.mark.parametrize("name", ["Loë Vîdü-Viçbétâ", "Bië Bâbö", "é", "×2", "ядро", "系统", "🚀"])
def test_utf8_is_never_taken_for_another_encoding(tmp_path, name):
    text = saved([HEADER, *[ROWS[0]] * 10]).replace("矩阵乘法_MatMul", name)
    assert only_rank(write(tmp_path / "a.csv", text)).operators["name"][0] == name


def test_short_utf8_with_many_accents_is_utf8():
    text = "a,b\n" + "é,1\n" * 10  # also valid GB 18030
    assert text_of(text.encode()) == text


def test_western_text(tmp_path):
    content = CLEAN.replace("矩阵乘法_MatMul", "café").encode("cp1252")
    assert only_rank(write(tmp_path / "a.csv", content)).operators["name"][0] == "café"


def test_a_doubtful_encoding_gets_a_notice_until_the_file_states_it(tmp_path):
    text = CLEAN.replace("矩阵乘法_MatMul", "系统")
    rank = only_rank(write(tmp_path / "gbk.csv", text.encode("gbk")))  # also valid UTF-8
    assert f"“{rank.operators['name'][0]}” may be misread" in rank.notices[0].message
    rank = only_rank(
        write(tmp_path / "bom.csv", CLEAN.replace("矩阵乘法", "é").encode("utf-8-sig"))
    )
    assert (rank.operators["name"][0], rank.notices) == ("é_MatMul", [])


@pytest.mark.parametrize("separator", ";,")
@pytest.mark.parametrize("with_commas", [{8, 9, 10}, {9}, {14, 15}])
def test_each_column_has_its_own_decimal_mark(tmp_path, separator, with_commas):
    rows = [
        [cell.replace(".", ",") if place in with_commas else cell for place, cell in enumerate(row)]
        for row in ROWS
    ]
    rank = only_rank(write(tmp_path / "a.csv", saved([HEADER, *rows], delimiter=separator)))
    figures = rows_of(rank.operators, "duration_ns", "wait_ns", "aicore_time(us)", "aic_mac_ratio")
    assert figures[:2] == [(1_892_920, 0, 1883.842, 0.415), (4500, 106_442, 0, 0)]


def test_a_point_stays_decimal_beside_columns_with_decimal_commas(tmp_path):
    text = "Name;Accelerator Core;Duration(us);cube_utilization(%)\na;AI_CORE;311,6;66.311\n"
    operators = only_rank(write(tmp_path / "a.csv", text)).operators
    assert rows_of(operators, "duration_ns", "cube_utilization(%)") == [(311_600, 66.311)]


@pytest.mark.parametrize("cells", [("12,5", "1.234"), ("12.5", "1,234")])
def test_a_columns_decimal_mark_settles_its_thousands(tmp_path, cells):
    rows = [["Name", "Accelerator Core", "Duration(us)"], *(["a", "AI_CORE", c] for c in cells)]
    operators = only_rank(write(tmp_path / "a.csv", saved(rows))).operators
    assert operators["duration_ns"].tolist() == [12_500, 1_234_000]


def test_blank_rows_never_reach_the_parser(tmp_path):
    file = write(tmp_path / "a.csv", CLEAN + ("," * (len(HEADER) - 1) + "\r\n") * 500_000)
    sheet = find_sheet(file, head_of(file), tuple(FORMATS))
    assert b"".join(blocks_of(sheet)).decode() == CLEAN.split("\n", 1)[1]
    assert len(only_rank(file).operators) == 3


def test_the_whole_original_wins_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    edited = [[*row[:9], "1", *row[10:]] for row in ROWS]
    for name, rows in {
        "pivot": [["Row Labels", "Sum of Duration(us)"], ["MatMul", 1892.92]],
        "by type": [["OP Type", "Count", "Total Time(us)"], ["MatMul", 1, 1892.92]],
        "slowest": [HEADER, ROWS[0]],
        "narrow": [row[5:10] for row in [HEADER, *ROWS]],
        "kernels (2)": [HEADER, *edited],
        "kernels": [HEADER, *ROWS],
    }.items():
        worksheet = book.create_sheet(name)
        for row in rows:
            worksheet.append(row)
    book.save(tmp_path / "a.xlsx")
    rank = only_rank(tmp_path / "a.xlsx")
    assert rank.operators["duration_ns"].tolist() == [1_892_920, 4500, 250_001]
    (notice,) = rank.notices
    assert "skipped: pivot, by type, slowest, narrow, kernels (2)." in notice.message


def test_the_unit_comes_from_the_header(tmp_path):
    text = "Name,Accelerator Core,Start Time(ms),Duration(ms)\na,AI_CORE,2.000001,0.5\n"
    operators = only_rank(write(tmp_path / "a.csv", text)).operators
    assert rows_of(operators, "start_ns", "duration_ns") == [(2_000_001, 500_000)]


def test_an_ambiguous_comma_is_named(tmp_path):
    text = 'Name,Accelerator Core,Start Time(us),Duration(us)\na,AI_CORE,5,"1,234"\n'
    with pytest.raises(ProfileError, match=r"a\.csv.*Duration\(us\), the comma in 1,234 could be"):
        open_profile(write(tmp_path / "a.csv", text))


def test_a_cut_file_keeps_its_whole_rows(tmp_path):
    rank = only_rank(write(tmp_path / "a.csv", CLEAN[:-35]))
    assert len(rank.operators) == 2
    assert codes_of(rank) == {"file-cut": 1}


def test_rows_that_do_not_fit_are_counted(tmp_path):
    shifted = [*ROWS[0][:10], "1", "NO"]
    rows = [HEADER, ["a stray remark"], [*ROWS[0], "more"], shifted, *ROWS[1:]]
    rank = only_rank(write(tmp_path / "a.csv", saved(rows)))
    assert rows_of(rank.operators, "duration_ns", "blocks") == [
        (1_892_920, None),
        (4500, 40),
        (250_001, 0),
    ]
    assert codes_of(rank) == {"rows-skipped": 2, "rows-short": 1}


@given(st.integers(10**6, 4 * 10**18 - 10**4), st.sampled_from(["{}", "{}\t", '"{}"', "{}000"]))
def test_instants_are_exact(time_ns, form):
    cell = form.format(f"{time_ns // 1000}.{time_ns % 1000:03}")
    field = Field("start_ns", Kind.INSTANT, 0, "Start Time(us)", 1000)
    assert numbers.parse(arrow.strings([cell]), field, numbers.Marks()).values.tolist() == [time_ns]


@given(st.lists(st.text('0123456789.,eE+- "x', max_size=45), min_size=1), st.sampled_from(Kind))
def test_any_cell_is_a_number_or_unknown(cells, kind):
    parsed = numbers.parse(arrow.strings(cells), Field("key", kind, 0, "Title", 1000), POINTS)
    assert len(parsed.values) == len(cells)
