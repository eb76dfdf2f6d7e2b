"""Progressive compaction: what a conversation has expanded steps down as it goes unused."""

from typing import Any

_FULL_FOR = 3  # turns
_SUMMARY_FOR = 6


class Session:
    def __init__(self, state: dict[str, Any]) -> None:
        self.turn: int = state.get("turn", 0)
        self.used: dict[str, int] = state.get("used", {})
        """By path, the turn in which each raised fact was last wanted."""

    def state(self) -> dict[str, Any]:
        used = {path: turn for path, turn in self.used.items() if self.turn - turn < _SUMMARY_FOR}
        return {"turn": self.turn, "used": used}

    def use(self, paths: list[str]) -> None:
        self.used |= dict.fromkeys(paths, self.turn)

    def held(self) -> list[str]:
        """The paths of the raised facts, most recently used first."""
        return sorted(self.used, key=lambda path: -self.used[path])

    def level(self, path: str, fullness: float) -> int:
        """How far a fact has stepped down: 0 is in full, 1 its summary and 2 its pointer.

        Facts age twice as fast in a half-full window, and skip a level in a nearly full one.
        """
        age = (self.turn - self.used[path]) * (2 if fullness >= 0.5 else 1)
        level = 2 if age >= _SUMMARY_FOR else 1 if age >= _FULL_FOR else 0
        return min(level + 1, 2) if fullness >= (0.75 if age else 0.9) else level
