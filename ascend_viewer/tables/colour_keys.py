"""How a table says which colour a row has. The window needs this before it has loaded NumPy."""

COLOUR_KEY = "colourKey"
"""A table with this hidden entry gets a swatch in each row. The value is usually a type."""

IS_NOISE = "isNoise"
"""In a table with this hidden entry, the differences of the rows that have it set get no colour."""

COMMUNICATION = "<communication>"
"""The value for operators whose role is communication, whatever their type."""

STRUCTURE_COLOURS = {
    "forward": "#8fd3c0",
    "recompute": "#c2e3b0",
    "backward": "#c3abe8",
    "optimizer": "#dcd08f",
    "prefill": "#e8b4d0",
    "decode": "#9bd2e6",
    "input": "#c9b8a3",
    "layers": "#a9bdeb",
    "attention": "#8fb0ee",
    "mlp": "#a5d6a0",
    "moe": "#d6a5dd",
    "head": "#f09a8c",
    "communication": "#f2bd70",
    "eager": "#e3c9a8",
    "graph replay": "#a8d5cf",
}
"""The colours of phases, blocks and the other parts of a step. Dark text reads on each."""


def family_key(family: str) -> str:
    """Returns the colour key of a graph's nodes of this `Family`."""
    return f"<{family}>"


FAMILY_COLOURS = {
    family_key(family): colour
    for family, colour in (
        ("input or output", "#86a9b8"),
        ("constant", "#c9b8a3"),
        ("convolution or matmul", "#4f8be6"),
        ("activation", "#ee8d7e"),
        ("elementwise", "#7fbf5f"),
        ("pooling, norm or reduction", "#b48be0"),
        ("indexing", "#e58fbe"),
        ("view or reshape", "#62bcd9"),
        ("conversion", "#d9bd55"),
        ("copy", "#5fbfa4"),
        ("call or control", "#b0876a"),
        ("other", "#a3aab6"),
    )
}
"""The colours by `family_key`. Communication is missing, since it has the theme's colour."""
