import pytest

from tests.support.commands import run, write_kernels


@pytest.fixture
def folder(tmp_path):
    return write_kernels(tmp_path / "run")


def test_a_query_takes_the_scope_and_the_output_options(capfd, folder):
    query = "SELECT type, count(*) AS runs, sum(duration) AS us FROM operators GROUP BY ALL"
    outcome = run(capfd, "sql", folder, query, "--step", "2", "--sort", "us", "--desc")
    assert outcome.out == "type,runs,us\nMatMul,2,139.5\nAddNorm,1,50\n"


@pytest.mark.parametrize("name", ["operator-types", "operators", "steps", "gaps", "ranks", "api"])
def test_selecting_everything_gives_the_table(capfd, demo, name):
    selected = run(capfd, "sql", demo, f"SELECT * FROM {name.replace('-', '_')}").out
    assert selected.splitlines() == run(capfd, "table", demo, name).out.splitlines()
    assert len(selected.splitlines()) > 1


def test_all_ranks(capfd, demo):
    query = "SELECT rank, count(*) AS steps FROM steps GROUP BY ALL ORDER BY rank"
    assert run(capfd, "sql", demo, query, "--all-ranks").column("rank") == ["0", "1", "2", "3"]
    assert run(capfd, "sql", demo, query, "--all-ranks", "--rank", "2").column("rank") == ["2"]


@pytest.mark.parametrize("query", ["SELECT nothing FROM steps", "ATTACH 'other.db'"])
def test_a_query_that_is_wrong_or_refused_exits_with_2(capfd, folder, query):
    outcome = run(capfd, "sql", folder, query)
    assert (outcome.status, outcome.out) == (2, "")
    assert "Traceback" not in outcome.err
