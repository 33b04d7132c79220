"""When each task ran on a device, and which launch it came from."""
