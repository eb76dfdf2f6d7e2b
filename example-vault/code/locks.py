"""A piece of the example team's code, so that a fact can be anchored to one definition."""

UNLOCK_TIMEOUT_S = 8
HEARTBEAT_S = 60
