"""The colours of a critical path's kinds."""

PATH_COLOURS = ("computing", "communication", "better", "muted", "warning", "selection", "idle")
"""A field of `theme.Theme` for each `Stretch`."""
