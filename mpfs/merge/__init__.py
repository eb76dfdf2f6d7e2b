"""Merging two versions of a fact, and settling conflicts."""
