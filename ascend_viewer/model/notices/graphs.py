"""Notices about graph dumps."""

from ascend_viewer.model.notices import Wording

WORDINGS: dict[str, Wording] = {}
