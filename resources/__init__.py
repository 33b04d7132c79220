"""Icons, translations, chip facts and the report template."""
