"""Finding and mending faults in a vault."""
