"""The tables and pictures of the model's structure: phases, layers, blocks and modules."""
