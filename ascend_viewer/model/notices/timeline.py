"""Notices about the timeline."""

from ascend_viewer.model.notices import Wording

WORDINGS: dict[str, Wording] = {}
