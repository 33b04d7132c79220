"""What the host's records say about each task."""
