"""Giving an agent the facts that are due at a moment of its conversation."""

from mpfs.features.delivery.moment import Delivery, Moment
from mpfs.features.delivery.run import deliver

__all__ = ["Delivery", "Moment", "deliver"]
