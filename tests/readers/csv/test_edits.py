"""Rows and columns that someone added or deleted give the right figures, or a notice."""

import re

import pytest

from ascend_viewer import ProfileError, open_profile
from tests.support.commands import KERNELS, run
from tests.support.corpus import corpus
from tests.support.exports import codes_of, kernels_csv, only_rank, rows_of, trace_json, write

LIST = """\
Step Id,Name,Type,Accelerator Core,Start Time(us),Duration(us)
1,a,Add,AI_CORE,101,10.5
1,b,Add,AI_CORE,201,21.25
1,c,Mul,AI_CORE,301,4
1,d,Mul,AI_CORE,401,7.25""".splitlines()
STATISTICS = """\
OP Type,Core Type,Count,Total Time(us)
Add,AI_CORE,2,31.75
Mul,AI_CORE,5,11.25
ReduceSum,AI_VECTOR_CORE,1,7.5
Cast,AI_VECTOR_CORE,4,1.5""".splitlines()
PIPES = ("mac", "scalar", "mte1", "mte2", "fixpipe")


def opened(tmp_path, lines):
    rank = only_rank(write(tmp_path / "a.csv", "\n".join(lines) + "\n"))
    rank.read_everything()
    return rank


def without_column(lines, title):
    place = lines[0].split(",").index(title)
    return [",".join(c for i, c in enumerate(line.split(",")) if i != place) for line in lines]


@pytest.mark.parametrize("place", [1, 3, 5])
@pytest.mark.parametrize(
    "row",
    [
        "Summe,,,,,43",
        ",全部算子,,,,43",
        ",,,,,43",
        ",,Gesamt,,,43.0",
        ",slowest,,,,21.25",
        "1,Mean,,,251,10.75",
        "4,Everything,all,all,,43",
        ",check these again,,,,",
    ],
)
def test_a_total_in_an_operator_list(tmp_path, row, place):
    rank = opened(tmp_path, [*LIST[:place], row, *LIST[place:]])
    assert rank.operators["duration_ns"].tolist() == [10_500, 21_250, 4000, 7250]
    assert codes_of(rank) == {"totals-left-out": 1}


@pytest.mark.parametrize("place", [1, 3, 5])
@pytest.mark.parametrize("row", ["Sum,,12,52", "所有,all,12,52", "Mittel,,3,13", "Total,,1,99"])
def test_a_total_in_statistics(tmp_path, row, place):
    rank = opened(tmp_path, [*STATISTICS[:place], row, *STATISTICS[place:]])
    assert rank.table("reported_operators")["count"].tolist() == [2, 5, 1, 4]
    assert codes_of(rank) == {"totals-left-out": 1}


def test_subtotals_a_total_and_an_average_together(tmp_path):
    added = ["vector,,5,9", "both,,12,52", "mean,,3,13"]
    rank = opened(tmp_path, [*STATISTICS[:3], "cube,,7,43", *STATISTICS[3:], *added])
    assert rank.table("reported_operators")["count"].tolist() == [2, 5, 1, 4]
    assert codes_of(rank) == {"totals-left-out": 4}


def test_an_operator_is_no_total_for_its_name_or_a_coincidence(tmp_path):
    rank = opened(tmp_path, [*LIST, "1,Total,Sum,AI_CORE,500,43", "1,Sum,Sum,AI_CORE,,2"])
    assert len(rank.operators) == 6
    assert codes_of(rank) == {"starts-unknown": 1}


@pytest.mark.parametrize(
    ("lines", "table"), [(LIST, "operators"), (STATISTICS, "reported_operators")]
)
def test_rows_pasted_twice_count_once(tmp_path, lines, table):
    rank = opened(tmp_path, [*lines, *lines[2:4]])
    assert len(rank.table(table)) == 4
    assert codes_of(rank) == {"rows-duplicated": 2}


def test_without_the_core_column_collectives_still_communicate(tmp_path, capfd):
    file = write(
        tmp_path / "a.csv", "\n".join(without_column(KERNELS.splitlines(), "Accelerator Core"))
    )
    outcome = run(capfd, "table", file, "steps")
    assert (outcome.rows[0]["computing"], outcome.rows[0]["communication"]) == ("110.500", "25.000")
    assert "lacks the column Accelerator Core" in outcome.err


def test_statistics_without_the_core_column_are_not_taken_for_collectives(tmp_path):
    rank = opened(tmp_path, without_column(STATISTICS, "Core Type"))
    assert rank.table("reported_operators")["is_communication"].tolist() == [False] * 4
    assert codes_of(rank) == {"core-column-missing": None}


@pytest.mark.parametrize(
    "title", ["Input Shapes", "Output Formats", *(f"aic_{pipe}_ratio" for pipe in PIPES)]
)
def test_a_column_deleted_from_a_set_is_named(tmp_path, title):
    titles = [f"{s} {p}" for s in ("Input", "Output") for p in ("Shapes", "Data Types", "Formats")]
    titles += [f"aic_{pipe}_{figure}" for pipe in PIPES for figure in ("time(us)", "ratio")]
    lines = [",".join([LIST[0], *titles]), LIST[1] + ",1" * len(titles)]
    assert opened(tmp_path / "whole", lines).notices == []
    (notice,) = opened(tmp_path, without_column(lines, title)).notices
    assert f"lacks {title}," in notice.message


@pytest.mark.parametrize("title", ["OP Type", "Count", "Total Time(us)"])
def test_statistics_without_a_needed_column_name_it(tmp_path, title):
    lines = [STATISTICS[0] + ",Min Time(us)", *(line + ",1" for line in STATISTICS[1:])]
    file = write(tmp_path / "a.csv", "\n".join(without_column(lines, title)))
    with pytest.raises(ProfileError, match=f"lacks the column {title.removesuffix('(us)')}"):
        open_profile(file)


@pytest.mark.parametrize(
    "lines",
    [
        ["full_op_name,execution_time", "Default/A-op1,", "Default/B-op2,2"],
        [*STATISTICS, "X,AI_CPU,1,"],
    ],
)
def test_an_empty_time_is_counted(tmp_path, lines):
    assert codes_of(opened(tmp_path, lines))["cells-empty"] == 1


def test_a_list_passed_over_for_its_shortened_starts_is_named(tmp_path, capfd):
    shortened = re.sub(r"1764\d+\.\d+\t", "1.76425E+15", kernels_csv())
    write(tmp_path / "a_ascend_pt/kernel_details.csv", shortened)
    write(tmp_path / "a_ascend_pt/trace_view.json", trace_json())
    outcome = run(capfd, "table", tmp_path, "operator-types")
    assert outcome.column("opType") == ["kernel_0"]
    assert "kernel_details.csv are missing, or a spreadsheet shortened them" in outcome.err
    assert "add the operator CSV" not in outcome.err


def test_custom_counters_are_kept(tmp_path):
    rank = opened(tmp_path, [LIST[0] + ",r8,r49,r10a,rate,read", LIST[1] + ",123,456,7,1,1"])
    assert rows_of(rank.operators, "r8", "r49", "r10a") == [(123, 456, 7)]
    assert "rate" not in rank.operators
    assert "read" not in rank.operators


def test_the_real_list_without_its_core_column(tmp_path, capfd):
    real = corpus("exported/cnn-2rank-l2/rank0_ascend_pt/ASCEND_PROFILER_OUTPUT/kernel_details.csv")
    lines = without_column(real.read_text().splitlines(), "Accelerator Core")
    outcome = run(capfd, "table", write(tmp_path / "a.csv", "\n".join(lines)), "steps")
    assert float(outcome.rows[0]["computing"]) == pytest.approx(8868, abs=0.5)
