"""The model behind a list of kernels: phases, passes, layers, blocks and modules.

docs/model.md gives the method.
"""
