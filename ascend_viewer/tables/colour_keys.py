"""How a table says which colour a row has. The window needs this before it has loaded NumPy."""

COLOUR_KEY = "colourKey"
"""A table with this hidden entry gets a swatch in each row. The value is usually a type."""

COMMUNICATION = "<communication>"
"""The value for operators whose role is communication, whatever their type."""
