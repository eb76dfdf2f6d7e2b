"""Import, sync and export."""
