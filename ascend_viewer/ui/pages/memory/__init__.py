"""The Memory page: its curves, and the blocks alive at a moment."""
