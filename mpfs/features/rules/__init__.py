"""Keeping the facts that came from a file in step with that file."""
