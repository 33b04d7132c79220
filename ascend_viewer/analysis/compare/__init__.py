"""Two profiles side by side: their times, the noise in them, and which kernels correspond."""
