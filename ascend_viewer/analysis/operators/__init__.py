"""Figures of a rank's operators, alone or against a baseline."""
