"""Giving an agent the facts that are due at a moment of its conversation, within a budget."""
