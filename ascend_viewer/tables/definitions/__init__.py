"""The named tables, by subject."""
