"""The findings about two facts: that they say the same, or that they cannot both hold."""

import shlex
from collections.abc import Iterator

from mpfs.claims import compare
from mpfs.claims.compare import Text
from mpfs.features import contradictions
from mpfs.features.check.findings import Finding
from mpfs.features.distinct import is_settled
from mpfs.features.facts import live_rows
from mpfs.index.catalog import Row
from mpfs.model import outline
from mpfs.model.display import clip, one_line
from mpfs.runtime.request import Request

_QUOTED = 200


def findings(request: Request) -> Iterator[Finding]:
    for first, second in duplicates(request):
        message = (
            f"says much the same as {first.path}; merge them and delete one, "
            f"or run `{_command(first, second)}`"
        )
        yield Finding(second.path, None, "duplicate", message)
    for pair in contradictions.in_vault(request):
        older = f"the older {pair.older.ref}" if pair.is_dated else pair.older.ref
        message = (
            f"{pair.newer.ref} says {_quoted(pair.newer_says)}, but {older} says "
            f"{_quoted(pair.older_says)}; update or delete the wrong one, or if both hold, run "
            f"`{_command(pair.older, pair.newer)}`"
        )
        yield Finding(pair.newer.path, None, "contradiction", message)


def duplicates(request: Request) -> list[tuple[Row, Row]]:
    """Pairs of live facts that say the same. A model helps if it is there; none is fetched.

    The answer is kept until a fact changes, since `status` asks for it each time.
    """
    from mpfs.embeddings.loader import Models

    catalog, rows = request.catalog, sorted(live_rows(request), key=lambda row: row.path)
    if len(rows) < 2:
        return []
    embedder = Models("never", _ignore, _ignore).embedder(request.settings.embedding_model)
    name = f"duplicates {request.audiences}"
    state = [embedder and embedder.id, hash(tuple(row.n for row in rows))]
    known, pairs = catalog.memo(name) or (None, [])
    if known != state:
        from mpfs.retrieval.duplicates import find

        pairs = find([outline.split(row.fields["content"])[1] for row in rows], embedder)
        catalog.keep(name, [state, pairs])
    found = ((rows[first], rows[second]) for first, second in pairs)
    return [pair for pair in found if _says_it_again(*pair) and not is_settled(request, *pair)]


def _says_it_again(one: Row, other: Row) -> bool:
    """False for one rule under two headings of a file, and for two items under one lead-in."""
    if not contradictions.can_meet(one, other):
        return False
    (trail, body), (trail_too, body_too) = (
        outline.split(r.fields["content"]) for r in (one, other)
    )
    is_one_file = one.fields.get("source") == other.fields.get("source")
    if is_one_file and trail and trail_too and trail != trail_too:
        return False
    ours, theirs = body.split("\n"), body_too.split("\n")
    lines = enumerate(zip(ours, theirs, strict=False))
    lead = next((number for number, (a, b) in lines if a != b), 0)
    if not lead:
        return True
    return compare.relation(*(Text("\n".join(each[lead:])) for each in (ours, theirs))) == "same"


def _command(one: Row, other: Row) -> str:
    return shlex.join(["mpfs", "facts", "distinct", one.ref, other.ref])


def _quoted(sentence: str) -> str:
    return f'"{clip(one_line(sentence), _QUOTED)}"'


def _ignore(message: str) -> None:
    """Drops the news that there is no model, which a check does well without."""
