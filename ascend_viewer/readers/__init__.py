"""Paths in, model out."""
