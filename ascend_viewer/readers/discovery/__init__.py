"""From paths to runs: searching, unpacking, and grouping sources into processes and jobs.

`discover.discover` runs these stages in order.
"""
