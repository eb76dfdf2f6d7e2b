"""Usage, for facts of several vaults."""

from collections.abc import Callable, Iterable

from mpfs.model import layer
from mpfs.model.lifetime import Use
from mpfs.state.usage import Usage


class LayeredUsage(Usage):
    """A layer's private facts are counted in their own vault, where use keeps them alive."""

    def __init__(self, owner: str | None, notify: Callable[[str], None]) -> None:
        super().__init__(owner, notify)
        self.layers: dict[str, Usage] = {}
        """By prefix."""

    def of(self, paths: Iterable[str] | None = None) -> dict[str, Use]:
        if paths is None or not self.layers:
            return super().of(paths)
        own, others = self._divided(paths)
        uses = super().of(own)
        for prefix, theirs in others.items():
            uses |= {prefix + path: use for path, use in self.layers[prefix].of(theirs).items()}
        return uses

    def touch(self, paths: Iterable[str], now: float, *, hit: bool) -> None:
        own, others = self._divided(paths)
        super().touch(own, now, hit=hit)
        for prefix, theirs in others.items():
            self.layers[prefix].touch(theirs, now, hit=hit)

    def _divided(self, paths: Iterable[str]) -> tuple[list[str], dict[str, list[str]]]:
        own: list[str] = []
        others: dict[str, list[str]] = {}
        for path in paths:
            prefix = layer.prefix_of(path)
            if prefix in self.layers and path.startswith(f"{prefix}private/"):
                others.setdefault(prefix, []).append(path.removeprefix(prefix))
            else:
                own.append(path)
        return own, others
