"""After a change to the source's messages, run `python resources/locale/update.py`."""

import gettext
import re
from string import Formatter

import pytest
from PySide6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QMenu,
    QTabBar,
    QWidget,
)

from ascend_viewer import i18n
from ascend_viewer.analysis.diagnosis.evidence import Sentence
from ascend_viewer.tables.definitions.findings import words
from ascend_viewer.ui.pages import PAGES
from resources.locale.update import (
    LOCALE,
    read_catalog,
    source_messages,
    translations,
    untranslated,
)
from tests.support.window import drop, page, settle

PO_FILE = LOCALE / "zh_CN" / "LC_MESSAGES" / f"{i18n.DOMAIN}.po"
OPTION = re.compile(r"--[a-z][a-z-]*(?:=[\w-]+)?", re.ASCII)
UNIT = re.compile(r" \([^()]*\)$")


@pytest.fixture(scope="module")
def catalog():
    return read_catalog(PO_FILE)


@pytest.fixture(scope="module")
def in_source():
    return ids(source_messages())


@pytest.fixture
def chinese_window(request):
    before = i18n.language()
    i18n.set_language("zh_CN")
    request.addfinalizer(lambda: i18n.set_language(before))
    return request.getfixturevalue("window")


def ids(catalog):
    return {message.id for message in catalog if message.id}


def pairs(catalog):
    """Each message and its Chinese. Chinese has one form, which follows the English plural."""
    for message in catalog:
        if message.id and all(translations(message)):
            english = message.id[-1] if message.pluralizable else message.id
            yield english, translations(message)[0]


def placeholders(template):
    return {tuple(field) for _text, *field in Formatter().parse(template) if field[0] is not None}


def texts_of(widget):
    if isinstance(widget, QLabel | QAbstractButton):
        return [widget.text()]
    if isinstance(widget, QLineEdit):
        return [widget.placeholderText()]
    if isinstance(widget, QComboBox):
        return map(widget.itemText, range(widget.count()))
    if isinstance(widget, QTabBar):
        return map(widget.tabText, range(widget.count()))
    if isinstance(widget, QMenu):
        return [widget.title(), *(action.text() for action in widget.actions())]
    if isinstance(widget, QHeaderView):
        sections = range(widget.count())
        return [str(widget.model().headerData(at, widget.orientation())) for at in sections]
    return []


def shown_texts(window):
    widgets = (w for w in window.findChildren(QWidget) if w.isVisible() or isinstance(w, QMenu))
    texts = (text for widget in widgets for text in (*texts_of(widget), widget.toolTip()))
    return {form for text in texts for form in (text, UNIT.sub("", text))}


def texts_on_every_tab(window, name):
    tab_bars = page(window, name).findChildren(QTabBar)
    texts = shown_texts(window)
    for tabs in tab_bars:
        for index in range(tabs.count()):
            tabs.setCurrentIndex(index)
            settle(window)
            texts |= shown_texts(window)
    return texts


def test_every_message_of_the_source_is_translated(catalog, in_source):
    assert in_source - ids(catalog) == set()
    assert untranslated(catalog) == []


def test_no_translation_is_stale(catalog, in_source):
    assert ids(catalog) - in_source == set()
    assert not catalog.obsolete


def test_translations_keep_placeholders_and_options(catalog):
    for english, chinese in pairs(catalog):
        assert placeholders(chinese) == placeholders(english), english
        assert set(OPTION.findall(chinese)) == set(OPTION.findall(english)), english


def test_the_compiled_file_is_up_to_date(catalog):
    with PO_FILE.with_suffix(".mo").open("rb") as file:
        compiled = gettext.GNUTranslations(file)
    for message in catalog:
        if message.pluralizable:
            assert compiled.ngettext(*message.id, 2) == message.string[0]
        elif message.id:
            assert compiled.gettext(message.id) == message.string


def test_no_page_shows_an_english_message(chinese_window, catalog, demo):
    chinese = {translated for _english, translated in pairs(catalog)}
    english = {english for english, _translated in pairs(catalog)} - chinese
    shown = {"start": shown_texts(chinese_window)}
    drop(chinese_window, demo)
    shown |= {name: texts_on_every_tab(chinese_window, name) for name in PAGES}

    assert "将性能数据拖到此处" in shown["start"]
    assert {"算子", "分组方式", "计算算子类型", "加速器核", "总耗时"} <= shown["operators"]
    assert [text for texts in shown.values() for text in texts if "。 " in text] == []
    assert {name: texts & english for name, texts in shown.items() if texts & english} == {}


@pytest.mark.parametrize(
    ("english", "term"),
    [
        (r"(?<![{.])\bpipes?\b(?! or a device)", "流水单元"),
        (r"pipeline stage", "流水线阶段"),
        (r"exposed communication", "未掩盖通信"),
        (r"\bidle\b", "空闲"),
    ],
)
def test_a_concept_has_one_chinese_term(catalog, english, term):
    found = [pair for pair in pairs(catalog) if re.search(english, pair[0], re.IGNORECASE)]
    assert found and [pair for pair in found if term not in pair[1]] == []


def test_a_quantity_has_one_english_name(catalog):
    other_names = re.compile(r"^Free$|[Nn]ot [Oo]verlapped")
    assert [english for english, _chinese in pairs(catalog) if other_names.search(english)] == []


def test_chinese_sentences_follow_each_other_without_a_space(request):
    assert i18n.paragraph("One.", "Two.") == "One. Two."
    request.addfinalizer(lambda: i18n.set_language("en"))
    i18n.set_language("zh_CN")
    assert i18n.paragraph("一。", "二。") == "一。二。"


@pytest.mark.parametrize(
    ("other", "expected"), [("rank {number}", "比 Rank 3 长"), ("stage {number}", "比阶段 3 长")]
)
def test_a_latin_word_is_set_off_from_the_chinese_before_it(request, other, expected):
    request.addfinalizer(lambda: i18n.set_language("en"))
    i18n.set_language("zh_CN")
    template = "{who}, by computing {time_ns} longer than {other}."
    assert expected in words(Sentence(template, who="", time_ns=5, other=Sentence(other, number=3)))
