"""Files written for people and for other tools."""
