"""A fact, and where it lives."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mpfs.model import layer
from mpfs.model.fields import READERS, SCOPES, Fields, Scope
from mpfs.text import labels

EXTENSIONS = (".yaml", ".yml")
_OCCASIONAL = (
    "action",
    "overridden_by",
    "by_agent",
    "missing_names",
    "suggested_about",
    "similar",
    "similar_facts",
    "replaced",
    "trial",
    "history",
    "changes",
)


class Place(NamedTuple):
    """What a fact's path says: `private/reviewer/deploy/argo.yaml` is scope, owner and id."""

    scope: Scope
    owner: str
    id: str
    extension: str = ".yaml"

    @classmethod
    def of(cls, path: str) -> "Place | None":
        """The place of a path relative to the vault, or None if no fact can have that path."""
        scope, _, rest = path.partition("/")
        owner = ""
        if scope == "private":
            owner, _, rest = rest.partition("/")
        name, dot, extension = rest.rpartition(".")
        if scope not in SCOPES or (dot + extension).lower() not in EXTENSIONS:
            return None
        if "/." in path or "//" in path or "\\" in path or "\0" in path:
            return None
        return cls(scope, owner, name, dot + extension)

    @property
    def folder(self) -> str:
        return f"private/{self.owner}" if self.scope == "private" else self.scope

    @property
    def path(self) -> str:
        return f"{self.folder}/{self.id}{self.extension}"

    @property
    def history(self) -> str:
        return f"{self.folder}/.history/{self.id}"

    @property
    def namespace(self) -> str:
        return self.id.rpartition("/")[0]

    @property
    def committed(self) -> bool:
        return self.scope != "private"

    def scope_with(self, fields: Fields) -> Scope:
        """The folder decides, unless a `scope:` line in the file is stricter."""
        stated: Scope = fields.get("scope", self.scope)
        return min(self.scope, stated, key=SCOPES.index)

    def audience(self, fields: Fields) -> str:
        """The folder whose readers may see the fact. `private/` is the vault's owner alone."""
        scope = self.scope_with(fields)
        return f"private/{self.owner}" if scope == "private" else scope


class Seen(NamedTuple):
    """A valid fact whose bytes are new to the index."""

    place: Place
    data: bytes
    fields: Fields


@dataclass(kw_only=True, repr=False)
class Fact:
    """One fact, with defaults and derived values filled in. Changing it changes no file."""

    id: str
    path: str
    scope: Scope
    namespace: str
    key: str | None = None
    pointer: str
    summary: str
    content: str
    keywords: list[str] = field(default_factory=list)
    about: list[str] = field(default_factory=list)
    always: bool = False
    applies_to: list[str] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    hold: bool = False
    checks: list[dict[str, Any]] = field(default_factory=list)
    on_error: list[str] = field(default_factory=list)
    confidence: float = 0.8
    importance: float = 0.5
    status: str = "active"
    version: int = 1
    ttl_days: int | None = None
    expires: str | None = None
    pinned: bool = False
    author: str | None = None
    source: str | None = None
    created: str | None = None
    seq: int | None = None
    verified: dict[str, str] = field(default_factory=dict)
    updated: str | None = None
    hits: int = 0
    last_recalled: str | None = None
    compaction_level: int = 0
    stale: bool = False
    orphaned: bool = False
    # `project`, `personal`, a link's name, or the folder of another vault of the repository.
    vault: str = layer.PROJECT
    # Set by a search: the ref of the nearer vault's fact that agents are given in this one's place.
    overridden_by: str | None = None
    # The agent that wrote or changed this fact of the team's, until it is reviewed or committed.
    by_agent: str | None = None
    # The paths and identifiers in its text that the repository had lost when last searched.
    missing_names: list[str] | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    # Set by a write: what it did, and paths that the text names but `about` does not.
    action: str | None = None
    suggested_about: list[str] | None = None
    # Also by a write: the refs of facts on the same subject; each one's `ref`, `content` and
    # `relation` (`contradicts`, `same` or `related`); and the refs of the facts that it retired.
    similar: list[str] | None = None
    similar_facts: list[dict[str, str]] | None = None
    replaced: list[str] | None = None
    # By a write of `checks`: how many `commits` were replayed and `flagged`, some of their `lines`,
    # and `warnings`.
    trial: dict[str, Any] | None = None
    # Set by `inspect`: the timeline, and how the code has changed since it was verified.
    history: list[dict[str, Any]] | None = None
    changes: list[dict[str, Any]] | None = None

    @property
    def ref(self) -> str:
        """A name that means this fact alone."""
        return layer.ref(self.vault, self.scope, self.id)

    def to_dict(self) -> dict[str, Any]:
        data = {n: v for n, v in vars(self).items() if v is not None or n not in _OCCASIONAL}
        data["ref"] = self.ref
        return data | {name: v for name, v in data.pop("extra").items() if name not in data}

    def __repr__(self) -> str:
        return f"<Fact {self.ref} {self.summary!r}>"


class Chunk(Fact):
    """A passage of one of the repository's documents, shown like a fact that cannot be changed.

    Its `id` is `README.md#L10-L24`, and its `path` is relative to the repository.
    """

    def __init__(self, path: str, start_line: int, end_line: int, heading: str, text: str) -> None:
        super().__init__(
            id=f"{path}#L{start_line}-L{end_line}",
            path=path,
            scope="shared",
            namespace="",
            pointer=heading or path,
            summary=labels.summary(text),
            content=text,
        )
        self.kind = "chunk"
        self.start_line = start_line
        self.end_line = end_line

    @property
    def ref(self) -> str:
        return self.id


def pointer_of(place: Place, fields: Fields) -> str:
    given: str | None = fields.get("pointer")
    return given or labels.pointer(fields["content"], fields.get("key"), place.namespace)


def build_fact(place: Place, fields: Fields, updated: str | None = None, pointer: str = "") -> Fact:
    known = {name: value for name, value in fields.items() if name in READERS}
    known["scope"] = place.scope_with(fields)
    known["pointer"] = pointer or pointer_of(place, fields)
    known["summary"] = fields.get("summary") or labels.summary(fields["content"])
    return Fact(
        id=place.id,
        path=place.path,
        namespace=place.namespace,
        updated=updated or fields.get("created"),
        extra={name: value for name, value in fields.items() if name not in READERS},
        **known,
    )
