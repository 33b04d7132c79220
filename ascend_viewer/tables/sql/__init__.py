"""Users' SQL over the named tables. DuckDB is imported only when a query runs."""
