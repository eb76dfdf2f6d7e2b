"""The findings about two facts: that they say the same, or that they cannot both hold."""

import shlex
from collections.abc import Iterator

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

        pairs = find([_own_text(row) for row in rows], embedder)
        catalog.keep(name, [state, pairs])
    found = ((rows[first], rows[second]) for first, second in pairs)
    return [pair for pair in found if _are_in_one_place(*pair) and not is_settled(request, *pair)]


def _own_text(row: Row) -> str:
    """A rule without its headings and its list's lead-in, which its siblings share."""
    body = outline.split(row.fields["content"])[1]
    _, colon, item = body.partition(":\n")
    return item if colon and outline.STAMP in row.fields and item.count("\n- ") == 0 else body


def _are_in_one_place(one: Row, other: Row) -> bool:
    """False for one rule under two headings of a file, such as "Python" and "Go"."""
    is_one_file = one.fields.get("source") == other.fields.get("source")
    ours, theirs = (row.fields["content"].removesuffix(_own_text(row)) for row in (one, other))
    return contradictions.can_meet(one, other) and not (
        is_one_file and ours and theirs and ours != theirs
    )


def _command(one: Row, other: Row) -> str:
    return shlex.join(["mpfs", "facts", "distinct", one.ref, other.ref])


def _quoted(sentence: str) -> str:
    return f'"{clip(one_line(sentence), _QUOTED)}"'


def _ignore(message: str) -> None:
    """Drops the news that there is no model, which a check does well without."""
