import pytest

from ascend_viewer.analysis.diagnosis import RULES_ACROSS_RANKS, RULES_OF_ONE_RANK
from ascend_viewer.model.sources import Facts
from tests.support.build import rank_of, scope_of
from tests.support.parallel import pipeline_job
from tests.support.window import cells, page, settle, show

OPERATORS = """
    name type   core    stream start_us duration_us
    mm   MatMul AI_CORE 1      1000     400
    sort Sort   AI_CPU  1      3000     300
"""
CALLS = "name level process thread start_us duration_us\n aclrtMalloc acl 7 7 1500 1400"


@pytest.fixture
def findings(window):
    show(window, scope_of(rank_of(operators=OPERATORS, calls=CALLS)).profile)
    return page(window, "findings")


def choose(window, findings, rule):
    findings.rules.choose(rule)
    settle(window)


def test_all_rules_are_listed_and_the_largest_is_open(findings):
    assert findings.rules.count() == len(RULES_OF_ONE_RANK + RULES_ACROSS_RANKS)
    assert findings.detail.title.text() == "The device is idle"
    assert cells(findings.detail.evidence, "detail") == ["aclrtMalloc"]


def test_evidence_is_one_click_from_the_timeline_and_the_table(window, findings):
    choose(window, findings, "K1")
    findings.detail.evidence.to_timeline.click()
    settle(window)
    assert (window.state.page, window.state.selection.operator) == ("timeline", 1)
    window.state.go_back()
    settle(window)
    findings.detail.to_operators.click()
    settle(window)
    assert (window.state.page, window.state.selection.group.tolist()) == ("operators", [1])


def test_an_unchecked_rule_names_what_it_needs(window, findings):
    choose(window, findings, "K4")
    assert "PipeUtilization" in findings.detail.advice.text()
    assert not findings.detail.evidence.to_timeline.isEnabled()
    assert not findings.detail.to_operators.isEnabled()


def test_a_large_job_is_compared_only_once_its_ranks_have_been_read(window):
    def rank(number):
        late_us = 500 if number == 3 else 0
        operators = f"""name core group start_us duration_us
            mm AI_CORE - 0 {100 + late_us}
            hcom_allReduce__1_0_1 HCCL 1 {100 + late_us} {600 - late_us}"""
        return rank_of(Facts(rank=number), operators=operators)

    show(window, scope_of(*map(rank, range(9))).profile)
    findings = page(window, "findings")
    choose(window, findings, "C4")
    assert "Ranks page" in findings.detail.advice.text()
    page(window, "ranks")
    assert "rank 3" in page(window, "findings").detail.observed.text()


def test_the_verdict_leads_to_its_evidence_on_the_limiting_rank(window):
    profile = scope_of(*pipeline_job()).profile
    show(window, profile)
    card = page(window, "overview").verdict
    assert card.text.text().startswith("Stage 1 (ranks 2, 3) limits the step")
    card.to_evidence.click()
    settle(window)
    assert window.state.page == "findings" and window.state.scope.rank is profile.ranks[2]
    assert page(window, "findings").detail.finding.rule.id == "C8"
    window.state.go_back()
    assert window.state.page == "overview" and window.state.scope.rank is profile.ranks[0]


def test_a_cause_shows_the_finding_on_it(window):
    show(window, scope_of(*pipeline_job()).profile)
    findings = page(window, "findings")
    findings.tabs.setCurrentIndex(1)
    root = findings.causes.topLevelItem(0)
    parts = {root.child(n).text(0): root.child(n) for n in range(root.childCount())}
    assert parts["communication"].text(1).startswith("4.17 ms")
    findings.causes.setCurrentItem(parts["communication"])
    assert findings.detail.finding.rule.id == "C1"
    findings.causes.setCurrentItem(parts["computing"])
    assert findings.detail.finding is None and "No rule" in findings.detail.observed.text()
