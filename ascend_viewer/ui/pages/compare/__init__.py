"""The Compare page: what changed since a baseline."""
