"""The tables of the Kernels page: what limits each kernel, and the launches of a kernel capture."""
