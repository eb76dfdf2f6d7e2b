"""Keeping facts true to their code: finding the part that one is about, and how it has changed."""
