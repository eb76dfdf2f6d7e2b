"""Parts of files that a fact can be about: definitions and lines. Nothing here reads a file."""
