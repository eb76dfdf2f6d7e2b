"""Readers of other tools' files, each of which yields records."""
