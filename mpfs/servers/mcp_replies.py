"""Facts, outcomes and errors as compact text that tells a model what it can do next."""

import json
from collections.abc import Iterator
from typing import Any

from mpfs.contradictions import similar
from mpfs.errors import MpfsError
from mpfs.model.fact import Fact
from mpfs.model.schema import DELIVERY
from mpfs.text.display import clip, count, one_line, untagged

REPLY_CHARS = 60_000  # clients cut a result at about 25,000 tokens
_HISTORY = 10
_NEAREST = 3
_INSPECTED = (
    "key", "pointer", "keywords", "about", *DELIVERY, "confidence",
    "importance", "version", "source", "ttl_days", "expires", "pinned",
)  # fmt: skip
_REMEDIES = {
    "confirm": "set confirm=true",
    "replace": "set replace=true to overwrite it",
    "allow_secret": "say where it is kept instead, or keep the fact private",
    "restore": "facts(action=restore) brings it back",
}


def explained(error: MpfsError) -> str:
    """The error for a model, which can act only on tools and their arguments."""
    remedy = _REMEDIES.get(error.remedy or "")
    return f"{error.problem}; {remedy}" if remedy else str(error)


def entry(fact: Fact, most: int | None = None, note: str = "") -> str:
    """A fact behind its ref: in full, or its summary if it has over `most` characters."""
    is_cut = most is not None and len(fact.content) > most
    remarks = [*_remarks(fact), note, "summary; expand for all" if is_cut and most else ""]
    remark = f" ({said})" if (said := one_line("; ".join(filter(None, remarks)))) else ""
    text = one_line(fact.summary) if is_cut else fact.content.strip()
    return untagged(f"[{one_line(fact.ref)}]{remark} {text}")


def _remarks(fact: Fact) -> Iterator[str]:
    if fact.status != "active":
        yield fact.status.replace("superseded", "deleted")
    if fact.stale:
        yield f"stale: its code {'is gone' if fact.orphaned else 'has changed'}"
    if fact.overridden_by:
        yield f"overridden by {fact.overridden_by}"
    if fact.always:
        yield "always"
    if fact.applies_to:
        yield clip(f"for {', '.join(fact.applies_to)}", 200)
    if fact.before:
        yield clip(f"before {', '.join(fact.before)}", 200)


def within_limit(parts: list[str], joint: str, advice: str) -> str:
    """As many of `parts` as a client takes, and at least one."""
    size = 0
    for number, part in enumerate(parts):
        size += len(part) + len(joint)
        if number and size > REPLY_CHARS:
            left = count(len(parts) - number, "more fact")
            return joint.join([*parts[:number], f"({left}; {advice})"])
    return joint.join(parts)


def listing(facts: list[Fact], limit: int) -> str:
    advice = "narrow by namespace, or recall"
    lines = [entry(fact, 0) for fact in facts[:limit]]
    if len(facts) > limit:
        lines.append(f"({count(len(facts) - limit, 'more fact')}; {advice})")
    return within_limit(lines, "\n", advice) or "No facts."


def outcome(fact: Fact) -> str:
    version = f", version {fact.version}" if fact.version > 1 else ""
    return untagged(f"{(fact.action or 'saved').capitalize()} [{one_line(fact.ref)}]{version}.")


def saved(fact: Fact, file: str) -> str:
    """What a write did, the `file` that it is in, and what may be worth doing next."""
    return untagged("\n".join([f"{outcome(fact)} File: {one_line(file)}", *_advice(fact)]))


def _advice(fact: Fact) -> Iterator[str]:
    if fact.scope == "private" and fact.action == "added":
        yield "It is private; facts(action=promote, scope=shared) shares it with the team."
    if fact.action == "updated" and fact.status != "active":
        yield "It stays out of results until facts(action=restore)."
    if fact.suggested_about:
        when = "only when the part that it names" if fact.about else "when its code"
        yield f"To be told {when} changes, update it with about={json.dumps(fact.suggested_about)}."
    both_hold = "call facts(action=distinct, refs=[{ref}, {own}])"
    yield from similar.advice(fact, "call forget(key={ref})", both_hold)


def no_good_match(nearest: list[Fact]) -> str:
    """The nearest are only named, in case the question used other words for one of them."""
    if not nearest:
        return "No fact matches."
    named = "; ".join(one_line(fact.pointer) for fact in nearest[:_NEAREST])
    return untagged(f"Nothing in memory matches well. The nearest, which expand reads: {named}")


def story(fact: Fact) -> str:
    """A fact with its fields, its latest history, and how its code has changed."""
    data = fact.to_dict()
    lines = [entry(fact), "; ".join(f"{name}: {data[name]}" for name in _INSPECTED if data[name])]
    for title, events in (("History", (fact.history or [])[-_HISTORY:]), ("Code", fact.changes)):
        if events:
            lines += [f"{title}:", *map(_event, events)]
    return untagged(within_limit(lines, "\n", "see `mpfs facts inspect`"))


def _event(event: dict[str, Any]) -> str:
    said = {name: value for name, value in event.items() if value}
    return clip(json.dumps(said, ensure_ascii=False), 1500)
