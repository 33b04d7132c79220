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
from ascend_viewer.readers.csv.sheets import numbers
from ascend_viewer.readers.csv.sheets.layout import Field, Kind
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
    "totals": saved([HEADER, *ROWS, ["Total", *[""] * 8, "2147.421", *[""] * 7]]),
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


def test_accents_in_utf8_are_not_taken_for_chinese(tmp_path):
    text = CLEAN.replace("矩阵乘法_MatMul", "Loë Vîdü-Viçbétâ")
    assert only_rank(write(tmp_path / "a.csv", text)).operators["name"][0] == "Loë Vîdü-Viçbétâ"


def test_the_unit_comes_from_the_header(tmp_path):
    text = "Name,Accelerator Core,Start Time(ms),Duration(ms)\na,AI_CORE,2.000001,0.5\n"
    operators = only_rank(write(tmp_path / "a.csv", text)).operators
    assert rows_of(operators, "start_ns", "duration_ns") == [(2_000_001, 500_000)]


def test_an_ambiguous_comma_is_named(tmp_path):
    text = 'Name,Accelerator Core,Start Time(us),Duration(us)\na,AI_CORE,5,"1,234"\n'
    with pytest.raises(ProfileError, match=r"a\.csv.*Duration\(us\), 1,234 may have a decimal"):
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


@given(st.integers(10**6, 9 * 10**18 - 10**4), st.sampled_from(["{}", "{}\t", '"{}"', "{}000"]))
def test_instants_are_exact(time_ns, form):
    cell = form.format(f"{time_ns // 1000}.{time_ns % 1000:03}")
    field = Field("start_ns", Kind.INSTANT, 0, "Start Time(us)", 1000)
    assert numbers.parse(arrow.strings([cell]), field, None).values.tolist() == [time_ns]


@given(st.lists(st.text('0123456789.,eE+- "x', max_size=45), min_size=1), st.sampled_from(Kind))
def test_any_cell_is_a_number_or_unknown(cells, kind):
    parsed = numbers.parse(arrow.strings(cells), Field("key", kind, 0, "Title", 1000), ".")
    assert len(parsed.values) == len(cells)
