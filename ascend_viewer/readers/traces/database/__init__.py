"""SQLite exports: msprof's and the frameworks' databases, and `analysis.db`."""
