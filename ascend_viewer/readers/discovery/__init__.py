"""The stages of `readers.discover`: search, unpack, explain, and group into processes and runs."""
