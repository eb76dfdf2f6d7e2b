"""When a fact expires."""

import math
from typing import NamedTuple

from mpfs.model.fact import Place
from mpfs.model.fields import Fields
from mpfs.text import dates


class Use(NamedTuple):
    """What this machine knows of a fact's use. `used` is its last change, recall or expansion."""

    hits: int = 0
    recalled: float | None = None
    used: float | None = None
    level: int = 0


class Lifetime(NamedTuple):
    default_days: int
    pinned_scopes: list[str]

    def end(self, place: Place, fields: Fields, use: Use) -> float | None:
        """When the fact expires if nobody uses it again; None for never."""
        if fields.get("pinned") or any(_covers(scope, place) for scope in self.pinned_scopes):
            return None
        ends = [dates.timestamp(fields.get("expires"))]
        if not place.committed and use.used is not None:
            days = fields.get("ttl_days", self.default_days)
            # The first recall adds half a lifetime, and so does each doubling of recalls.
            ends.append(use.used + days * dates.DAY * (1 + math.log2(1 + use.hits) / 2))
        return min((end for end in ends if end is not None), default=None)


def _covers(pinned: str, place: Place) -> bool:
    return pinned == place.scope or place.id.lower().startswith(pinned.strip("/") + "/")
