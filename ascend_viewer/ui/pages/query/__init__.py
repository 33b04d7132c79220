"""The Query page: SQL over the named tables."""
