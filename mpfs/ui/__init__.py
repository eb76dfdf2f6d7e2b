"""The page that `mpfs ui` serves: a door to `Vault`, for a person with a browser."""
