"""Finding profiles in paths, and reading each format into the model."""
