"""Cells that name a kind, cause or state are English in every language."""

import io

import pytest

from ascend_viewer import i18n
from ascend_viewer.reports.csv import write_csv
from ascend_viewer.store.choosing import choose_scope
from ascend_viewer.store.profiles import open_profiles
from ascend_viewer.tables.catalog import find_table, table_specs
from ascend_viewer.tables.cells import display
from ascend_viewer.tables.definitions.compare import comparison
from ascend_viewer.tables.filters import Filter
from ascend_viewer.tables.query import Query, view_of

SENTENCES = {"title", "advice", "observed", "threshold", "remedy", "reason", "summary"}


@pytest.fixture
def scope(demo):
    yield choose_scope(open_profiles([demo])[0])
    i18n.set_language("en")


def csv_of(table):
    keys = [column.key for column in table.columns if column.key not in SENTENCES]
    write_csv(view_of(table, Query(columns=keys)), stream := io.BytesIO())
    return stream.getvalue().decode()


def test_files_are_the_same_in_every_language(scope):
    other = choose_scope(scope.profile, rank=2)
    by_language = []
    for language in i18n.LANGUAGES:
        i18n.set_language(language)
        tables = {spec.name: spec.build(scope) for spec in table_specs()}
        tables["compare"] = comparison(scope, other)
        by_language.append({name: csv_of(table) for name, table in tables.items()})
    assert by_language[0] == by_language[1]


def test_the_screen_translates_a_code_and_filters_find_either_word(scope):
    i18n.set_language("zh_CN")
    gaps = find_table("gaps").build(scope)
    shown = display(gaps.column("cause"), "host was late")
    assert not shown.isascii()
    expected = gaps.data["cause"].tolist().count("host was late")
    assert expected
    for text in ("late", shown):
        assert len(view_of(gaps, Query(filters=[Filter("cause", text)]))) == expected
        assert len(view_of(gaps, Query(search=text))) >= expected
