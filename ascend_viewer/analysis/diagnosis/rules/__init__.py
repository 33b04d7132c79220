"""The rules, by subject. Each module lists its own in `RULES`, or serves those that do."""
