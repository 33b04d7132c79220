"""Charts and axes that several pages use."""
