from ascend_viewer.ui.widgets.basics import ElidedLabel
from ascend_viewer.ui.widgets.facts import FactList


def test_a_sentence_is_cut_at_its_end_and_a_name_in_the_middle(qtbot):
    sentence = ElidedLabel("Type text to find, or a regular expression to match.")
    name = ElidedLabel("aclnnFlashAttentionScoreGrad_FlashAttentionScoreGrad_17")
    for shown in (sentence, name):
        qtbot.addWidget(shown)
        shown.resize(150, 20)
    assert sentence.shown_text.startswith("Type text") and sentence.shown_text.endswith("…")
    assert name.shown_text.startswith("aclnn") and name.shown_text.endswith("_17")


def test_a_long_name_takes_no_room_from_the_values_of_other_facts(qtbot):
    qtbot.addWidget(facts := FactList())
    facts.set_facts([("Time", "1736412474733773.590"), ("A name that is much longer", 1)])
    value = facts.findChild(ElidedLabel)
    facts.setFixedWidth(value.fontMetrics().horizontalAdvance("Time 1736412474733773.590") + 20)
    facts.show()
    assert value.shown_text == "1736412474733773.590"
