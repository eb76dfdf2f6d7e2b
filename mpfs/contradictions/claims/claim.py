"""What a fact is read into: claims, and their words."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mpfs.contradictions.claims.amounts import Amount
from mpfs.contradictions.claims.families import Family


@dataclass(slots=True, eq=False)
class Word:
    term: str
    shape: str = ""
    """`name` if it has a capital, `code` if it is a path or an identifier, else empty."""
    families: tuple[Family, ...] = ()
    amount: Amount | None = None
    role: str = "rest"
    """`subject`, `condition` or `rest`."""
    link: str = ""
    """The preposition that its phrase opens with."""
    is_verb: bool = False
    phrase: int = 0
    """Equal for words that stand together, as "read timeout" does."""


@dataclass(slots=True, eq=False)
class Claim:
    sentence: str
    words: list[Word] = field(default_factory=list)
    terms: set[str] = field(default_factory=set)
    topics: set[str] = field(default_factory=set)
    """Its terms but for amounts, and the families of its words: what a rival claim would share."""
    said: set[str] = field(default_factory=set)
    """Every word in lower case, and its term: light words and filler too."""
    has_verb: bool = False
    has_amount: bool = False
    is_the: bool = False
    """Whether it says that its subject "is the" something, which no other then is."""
    verb: str = ""
    """The term of the first verb that is no auxiliary, even if it is a light one."""
    opens: bool = True
    """Whether it is the first clause of its sentence."""
    is_item: bool = False
    """Whether it follows a colon, as one of a list."""
    is_denial: bool = False
    lacks: set[str] = field(default_factory=set)
    """The terms after "without"."""
    frame: "Claim | None" = None
    """For "..., not npm": the claim that this is the other side of."""
    is_aside: bool = False
    """A reason, a consequence or a piece of history, which is not what the fact lays down."""

    @property
    def subject(self) -> list[Word]:
        return [word for word in self.words if word.role == "subject"]


class Reading(NamedTuple):
    claims: list[Claim]
    terms: set[str]
    """Of all its claims and its label."""
    label: list[Word]
