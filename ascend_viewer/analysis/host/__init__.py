"""The host's calls, and the device work and idle time that they led to."""
