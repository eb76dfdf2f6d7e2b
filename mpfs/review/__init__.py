"""Looking a vault over and mending it: check, diff, inspect, edit, status and collection."""
