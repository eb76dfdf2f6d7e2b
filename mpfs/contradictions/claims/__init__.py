"""What a text claims, and whether two texts agree."""
