"""The Critical Path page."""
