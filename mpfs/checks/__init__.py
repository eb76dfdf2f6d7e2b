"""Seeing that rules are kept: at an edit, before a command, at the stop, and in `lint`."""
