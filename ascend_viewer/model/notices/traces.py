"""Notices about traces and databases."""

from ascend_viewer.model.notices import Wording

WORDINGS: dict[str, Wording] = {}
