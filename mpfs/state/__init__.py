"""Local state that cannot be rebuilt from the files: usage, conversations, safety copies."""
