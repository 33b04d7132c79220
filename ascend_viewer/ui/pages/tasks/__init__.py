"""The Tasks page of a PyPTO run, and what other pages share with it."""
