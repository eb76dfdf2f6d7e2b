"""What searching and packing return."""

from typing import Any, Literal, NamedTuple

from mpfs.model import layer
from mpfs.model.fact import Fact

Level = Literal["full", "summary", "pointer"]
LEVELS: tuple[Level, ...] = ("full", "summary", "pointer")  # by `compaction_level`


class Hit:
    """A fact that matches. Scores order one answer; they do not compare between answers."""

    def __init__(self, fact: Fact, score: float, explain: dict[str, Any] | None = None) -> None:
        self.fact = fact
        self.score = score
        self.explain = explain

    def to_dict(self) -> dict[str, Any]:
        explained = {} if self.explain is None else {"explain": self.explain}
        return self.fact.to_dict() | {"score": self.score} | explained

    def __repr__(self) -> str:
        return f"<Hit {self.fact.ref} {self.score:.3f}>"


class _Packed(NamedTuple):
    id: str
    level: Level
    scope: str
    ref: str
    stale: bool = False


class Packed(_Packed):
    """A fact in a context. `ref` is the name under which the text shows it."""

    vault = layer.PROJECT  # not a sixth item, since programs unpack the five

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"vault": self.vault}


def packed_from(vault: str, id: str, level: Level, scope: str, ref: str, stale: bool) -> Packed:
    packed = Packed(id, level, scope, ref, stale)
    packed.vault = vault
    return packed


class Context:
    """Text for a prompt, and what went into it."""

    def __init__(
        self,
        text: str,
        tokens: int,
        budget: int | None,
        omitted: int,
        facts: list[Packed],
        chunks: list[dict[str, Any]] | None = None,
        explain: dict[str, Any] | None = None,
    ) -> None:
        self.text = text
        self.tokens = tokens
        self.budget = budget
        self.omitted = omitted
        self.facts = facts
        self.chunks = chunks or []
        self.explain = explain

    def to_dict(self) -> dict[str, Any]:
        data = vars(self) | {"facts": [fact.to_dict() for fact in self.facts]}
        return {name: v for name, v in data.items() if name != "explain" or v is not None}

    def __repr__(self) -> str:
        return f"<Context of {len(self.facts)} facts in {self.tokens} tokens>"
