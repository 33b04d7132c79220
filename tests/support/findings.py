"""Asking one rule about a small profile."""

from ascend_viewer.model.sources import Facts
from ascend_viewer.tables.definitions.findings import all_findings, words
from tests.support.build import rank_of, scope_of

B4 = Facts(chip="910B", cube_cores=20, vector_cores=40, core_mhz=1650)


def finding(rule, scope):
    return next(one for one in all_findings(scope) if one.rule.id == rule)


def ask(rule, operators, facts=B4, **tables):
    return finding(rule, scope_of(rank_of(facts, operators=operators, **tables)))


def said(found):
    return words(*found.observed, found.advice)


def verdict(found):
    """The state, and the saving in µs."""
    return found.state, None if found.saving_ns is None else round(found.saving_ns / 1000, 1)


def lines(header, rows):
    return "\n".join([header, *rows])
