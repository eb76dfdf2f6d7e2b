"""Several vaults as one memory: links, the personal vault, and routing between them."""
