"""The named tables that users see, and sorting and filtering over them."""
