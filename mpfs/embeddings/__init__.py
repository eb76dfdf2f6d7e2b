"""Models: downloading and caching them, encoding text, and counting tokens."""
