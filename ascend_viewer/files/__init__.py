"""Writing files and folders atomically, and telling when a file has changed."""
