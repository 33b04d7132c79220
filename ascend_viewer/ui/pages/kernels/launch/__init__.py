"""What the Kernels page shows of a capture made with `msprof op` or its simulator."""
