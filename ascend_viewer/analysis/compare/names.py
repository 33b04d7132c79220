"""Types for a level 0 profile's operators, taken from a richer profile of the same program."""

from ascend_viewer.columns.frame import take_or_unknown
from ascend_viewer.columns.grouping import group_rows
from ascend_viewer.columns.joins import find
from ascend_viewer.columns.text import Text
from ascend_viewer.model.profile import Rank


def types_in(rank: Rank, names: Text) -> Text:
    """The type that this rank gives to operators of each name; unknown if it has none."""
    operators = rank.operators
    examples = operators.select("name", "type").take(group_rows(operators["name"]).first_rows)
    codes = Text.concat([examples["name"], names]).codes
    return take_or_unknown(examples["type"], find(codes[: len(examples)], codes[len(examples) :]))
