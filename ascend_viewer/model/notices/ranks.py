"""Notices about work across ranks and profiles."""

from ascend_viewer.model.notices import Wording

WORDINGS: dict[str, Wording] = {}
