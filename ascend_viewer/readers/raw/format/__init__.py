"""How slices are laid out, and how their bytes become records."""
