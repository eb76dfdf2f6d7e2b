"""What a text claims, and whether two texts agree. Pure Python, so that any command may load it."""
