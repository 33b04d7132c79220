"""What a kernel has to do, how fast it does it, and what holds it back."""
