"""A PyPTO run: why its tasks started when they did, and where in the program they come from."""
