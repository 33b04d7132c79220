"""What a compiler's pass, or any other step between two dumps, did to a graph."""
