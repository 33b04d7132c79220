"""The one model that every format becomes. No I/O happens here."""
