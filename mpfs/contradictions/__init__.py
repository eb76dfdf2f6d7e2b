"""Facts that say the same, or that cannot both hold."""
