"""A candidate beside its baseline: the verdict, and the tables that explain it."""

from ascend_viewer.tables.definitions.compare.operators import Comparison, comparison

__all__ = ["Comparison", "comparison"]
