"""Compiler graphs: the order of shape inference, the shapes, and the drawing."""
