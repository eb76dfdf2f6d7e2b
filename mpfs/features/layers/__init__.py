"""Several vaults as one memory: links, the personal vault, and refs that name a vault."""
