"""`inject`: delivery for a program or a person, with no client in between."""

import sys
from typing import Any

from mpfs.delivery.moment import Item, Moment
from mpfs.delivery.turn import deliver
from mpfs.embeddings import tokens
from mpfs.errors import UsageError
from mpfs.lookup.rows import facts_of
from mpfs.model.results import Context, packed_from
from mpfs.runtime import arguments
from mpfs.runtime.arguments import Words
from mpfs.runtime.request import Request
from mpfs.text.error_text import cut_output


def inject(
    request: Request,
    query: object,
    session: str | None,
    files: Words,
    command: object,
    error: object,
    start: object,
    explain: object,
) -> Context:
    prompt, line = arguments.query(query), arguments.query(command)
    output = (
        ""
        if error is None
        else arguments.query(cut_output(error) if isinstance(error, str) else error)
    )
    paths = arguments.project_paths("files", files, request.layout.project, strict=False)
    if not arguments.flag("start", start):
        moment = Moment("prompt" if prompt.strip() else "tool", session, "", prompt, paths, line)
        moment = moment._replace(max_chars=sys.maxsize, as_xml=True)
        moment = moment._replace(output=output, has_failed=bool(output))
    elif prompt or line or files or output:
        raise UsageError("start takes no query, file, command or error; ask for those afterwards")
    else:
        moment = Moment("start", session, "startup")
    delivery = deliver(request, moment)
    shown = [(entry.fact, entry.level) for _, entry in delivery.given]
    packed = [
        packed_from(fact.vault, fact.id, level, fact.scope, fact.ref, fact.stale)
        for fact, level in shown
    ]
    text = delivery.text
    counter = request.models.counter(request.settings.tokenizer) if text else tokens.ESTIMATE
    context = Context(text, counter.count(text), None, len(delivery.held_back), packed)
    if arguments.flag("explain", explain):
        context.explain = {
            "given": _reasons(request, [item for item, _ in delivery.given]),
            "held_back": _reasons(request, [*delivery.held_back]),
        }
    return context


def _reasons(request: Request, items: list[Item]) -> list[dict[str, Any]]:
    facts = facts_of(request, [item.row for item in items])
    return [{"ref": fact.ref, "why": item.why} for item, fact in zip(items, facts, strict=True)]
