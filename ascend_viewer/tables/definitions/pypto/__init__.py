"""The tables and the verdict of a PyPTO run."""
