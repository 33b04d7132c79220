"""The tables of graph dumps: infer-shape order, storage, times, passes and differences."""
