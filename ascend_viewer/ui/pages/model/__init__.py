"""The Model page: the profile as phases, layers, blocks and modules."""
