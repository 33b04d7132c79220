"""The model's tables, built from a capture's records."""
