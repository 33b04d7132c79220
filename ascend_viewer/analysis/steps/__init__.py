"""A rank's steps, and where their time went."""
