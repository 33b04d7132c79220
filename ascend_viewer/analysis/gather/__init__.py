"""The scratch space that GE's automatic fusion reserves in the Unified Buffer for a Gather."""
