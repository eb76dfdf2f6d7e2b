"""Finding and ranking the facts that answer a query."""
