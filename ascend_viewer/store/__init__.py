"""Loading a profile through the import cache, and what users save."""
