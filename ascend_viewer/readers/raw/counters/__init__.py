"""From the cores' counter records to the vendor's columns."""
