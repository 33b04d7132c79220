"""The Ranks page: all ranks side by side, the late ones, and the links between them."""
