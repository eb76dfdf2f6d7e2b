"""Stating, changing, moving, deleting and recovering facts."""
