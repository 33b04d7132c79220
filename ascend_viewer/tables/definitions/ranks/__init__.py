"""The tables that compare the ranks of a job."""
