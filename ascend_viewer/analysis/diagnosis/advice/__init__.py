"""The wording of advice that several rules and pages share."""
