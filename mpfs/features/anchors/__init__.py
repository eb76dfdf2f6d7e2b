"""Keeping facts true to their code: anchoring them, and saying what has changed."""
