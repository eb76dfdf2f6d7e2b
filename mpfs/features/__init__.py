"""The operations, as plain functions of a request."""
