"""Columns, and the ways to sort, group and join them. Nothing here knows of Ascend."""
