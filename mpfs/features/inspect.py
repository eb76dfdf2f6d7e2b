"""A fact with its timeline."""

from mpfs.features.facts import facts_of
from mpfs.features.refs import resolve_ref
from mpfs.model.fact import Fact
from mpfs.runtime.request import Request
from mpfs.runtime.revision import sight


def inspect(request: Request, ref: str) -> Fact:
    from mpfs.git.timeline import Timeline

    row = resolve_ref(request, ref, match="loose")
    (fact,) = facts_of(request, [row])
    timeline = Timeline(request.layout, row.place, row.fields, sight(request))
    fact.history = timeline.events(request.copies.recorded(row.path).get(row.path), request.owner)
    fact.changes = []
    if fact.stale:
        from mpfs.git.code import Code

        fact.changes = Code(request.layout, request.project).with_diffs(row.fields)
    return fact
