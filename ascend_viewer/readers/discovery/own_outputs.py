"""Files that this program wrote, which must not be taken for the profiler's."""

TRACE_START = '{"displayTimeUnit":"ns","otherData":{"writer":"ascend-viewer","origin_ns":"%d"},'
"""How `export --trace` begins. Its times count from `origin_ns` on the profile's clock."""
