"""Notices about discovery and exported tables."""

from ascend_viewer.model.notices import Wording

WORDINGS: dict[str, Wording] = {}
