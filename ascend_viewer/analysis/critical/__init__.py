"""The critical path, and the step that a speed-up would give.

`tasks` and `host` list what happened, `waits` works out who waited for whom, and `graph` joins them
into one graph of dependencies. `path` walks it backwards, and `what_if` replays it forwards.
"""
