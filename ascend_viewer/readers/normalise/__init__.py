"""What the readers' rows mean, decided once for every format."""
