"""The inspector: what is known about the selection."""
