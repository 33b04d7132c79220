from ascend_viewer.ui.widgets.basics import ElidedLabel


def test_a_sentence_is_cut_at_its_end_and_a_name_in_the_middle(qtbot):
    sentence = ElidedLabel("Type text to find, or a regular expression to match.")
    name = ElidedLabel("aclnnFlashAttentionScoreGrad_FlashAttentionScoreGrad_17")
    for shown in (sentence, name):
        qtbot.addWidget(shown)
        shown.resize(150, 20)
    assert sentence.shown_text.startswith("Type text") and sentence.shown_text.endswith("…")
    assert name.shown_text.startswith("aclnn") and name.shown_text.endswith("_17")
