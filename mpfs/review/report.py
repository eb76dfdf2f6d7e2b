"""What memory is worth on this machine: how facts are used, what they cost, and what to tend."""

import itertools
import posixpath
from collections import Counter
from collections.abc import Iterator
from typing import Any

from mpfs.delivery.conversation import Conversation
from mpfs.delivery.fixes import fingerprint_of
from mpfs.delivery.loaded import Loaded
from mpfs.index.catalog import Row
from mpfs.lookup.rows import everywhere, live_rows
from mpfs.model.schema import DELIVERY
from mpfs.runtime.request import Request
from mpfs.store import stamp
from mpfs.text import dates
from mpfs.text.budget import first_few
from mpfs.text.dates import DAY
from mpfs.text.display import count
from mpfs.text.error_text import KnownError

EVENTS = ("given", "breached", "mended", "overridden", "answered")
_MOST_CONVERSATIONS = 100
_ENOUGH_CONVERSATIONS = 5  # before a fact that none of them got says anything
_ENOUGH_DAYS = 14  # likewise, from the first of them to the last
_ENOUGH_OVERRIDES = 3
_MOST_NAMED = 3


def report(request: Request) -> dict[str, Any]:
    rows = [*request.reading(everywhere(request).audiences).visible.active()]
    rows = [row for row in live_rows(request, rows) if row.n not in request.overridden]
    tallies, uses = request.usage.tallies(), request.usage.of()
    facts: list[dict[str, Any]] = [
        {"ref": row.ref} | {event: tallies.get((row.path, event), 0) for event in EVENTS}
        for row in rows
    ]
    names = request.usage.conversations(request.agent)
    conversations = [Conversation(request, name) for name in names[:_MOST_CONVERSATIONS]]
    oldest = [Conversation(request, name) for name in names[_MOST_CONVERSATIONS:][-1:]]
    loaded = Loaded(request, {name for each in conversations for name in each.loaded})
    unused: dict[str, list[str]] = {"loaded": [], "not_yet_due": [], "never_given": []}
    for row, fact in zip(rows, facts, strict=True):
        if fact["given"]:
            continue
        if loaded.has(row):
            unused["loaded"].append(row.ref)
        elif not (row.path in uses and uses[row.path].hits):
            unused["not_yet_due" if _has_trigger(row) else "never_given"].append(row.ref)
    found = {
        "facts": sorted(facts, key=lambda fact: (-fact["breached"], -fact["given"], fact["ref"])),
        **_cost(conversations, {row.path: row for row in rows}),
        **{name: sorted(refs) for name, refs in unused.items()},
        "mostly_overridden": [fact["ref"] for fact in facts if _is_mostly_overridden(fact)],
        "recurring_errors": _recurring(request, rows),
    }
    return found | {"findings": list(_findings(found, _days([*conversations, *oldest])))}


def _has_trigger(row: Row) -> bool:
    """Whether a fact says when it is due. That its time has not come says nothing against it."""
    return any(map(row.fields.get, (*DELIVERY, "about"))) or stamp.is_optional(row.fields)


def _days(conversations: list[Conversation]) -> int:
    """How many days the record touches, from its first moment to its last."""
    times = [entry["at"] for each in conversations for entry in each.log]
    return int((max(times) - min(times)) // DAY) + 1 if times else 0


def _cost(conversations: list[Conversation], rows: dict[str, Row]) -> dict[str, Any]:
    """The text of the latest conversations. A hook's is shared among its facts by their lengths."""
    by_moment: Counter[str] = Counter()
    by_folder: Counter[str] = Counter()
    sessions = []
    for name, log in ((each.name, each.log) for each in conversations):
        for entry in log:
            by_moment[entry["moment"]] += (chars := entry.get("chars", 0))
            given = [rows[path] for path, *_ in entry["facts"] if path in rows]
            whole = sum(len(row.fields["content"]) for row in given)
            for row in given:
                by_folder[_folder(row)] += chars * len(row.fields["content"]) // whole
        if log:
            sessions.append(
                {
                    "name": name,
                    "at": dates.from_timestamp(log[0]["at"]),
                    "prompt": next((it["detail"] for it in log if it["moment"] == "prompt"), ""),
                    "chars": sum(entry.get("chars", 0) for entry in log),
                    "refusals": sum(entry["moment"] == "hold" for entry in log),
                }
            )

    def means(totals: Counter[str]) -> dict[str, int]:
        return {name: chars // len(sessions) for name, chars in totals.most_common() if chars}

    return {
        "conversations": len(sessions),
        "chars_per_conversation": by_moment.total() // max(len(sessions), 1),
        "by_moment": means(by_moment),
        "by_folder": means(by_folder),
        "sessions": sessions,
    }


def _folder(row: Row) -> str:
    """The top folder of a fact in its vault, after that vault's name if it is another's."""
    folder = row.place.namespace.partition("/")[0] or "."
    return posixpath.join(f"{row.layer}:", folder) if row.layer else folder


def _is_mostly_overridden(fact: dict[str, Any]) -> bool:
    overridden: int = fact["overridden"]
    return overridden >= _ENOUGH_OVERRIDES and 2 * overridden > fact["breached"]


def _recurring(request: Request, rows: list[Row]) -> list[dict[str, Any]]:
    """The failures that several conversations met, and that no fact has been written for since."""
    pasted = ((it, row.fields["content"]) for row in rows for it in row.fields.get("on_error", ()))
    known = (error for error in itertools.starmap(KnownError, pasted) if not error.is_too_general)
    covered = {fingerprint_of(error.main_line) for error in known}
    return [
        {"command": job, "conversations": number, "session": last, "at": dates.from_timestamp(at)}
        for mark, number, job, last, at in request.usage.recurring_failures()
        if mark not in covered
    ]


def _findings(found: dict[str, Any], days: int) -> Iterator[dict[str, str]]:
    if refs := found["mostly_overridden"]:
        yield {
            "code": "mostly-overridden",
            "message": f"Agents mostly override the checks of {first_few(refs, _MOST_NAMED)}.",
            "advice": "Narrow them with `mpfs facts edit REF`, or make them `level: block`.",
        }
    if errors := found["recurring_errors"]:
        commands = first_few([*dict.fromkeys(f"`{it['command']}`" for it in errors)], _MOST_NAMED)
        yield {
            "code": "recurring-error",
            "message": f"{count(len(errors), 'error')} came again with no fix, under {commands}.",
            "advice": f"Run `{errors[0]['command']}`, or see its output in your client's "
            f"conversation {errors[0]['session']} of {errors[0]['at'][:10]}. "
            "Store the fix with `mpfs remember FIX --on-error TEXT`.",
        }
    if found["conversations"] < _ENOUGH_CONVERSATIONS or days < _ENOUGH_DAYS:
        record = f"{count(found['conversations'], 'conversation')} in {count(days, 'day')}"
        yield {
            "code": "short-record",
            "message": f"The record is short, so it cannot say which facts are idle: {record}.",
            "advice": f"Look again after {_ENOUGH_CONVERSATIONS} conversations "
            f"and {_ENOUGH_DAYS} days of use.",
        }
    elif refs := found["never_given"]:
        named = first_few(refs, _MOST_NAMED)
        yield {
            "code": "never-given",
            "message": f"mpfs has given no agent here {count(len(refs), 'fact')}: {named}.",
            "advice": "`mpfs given --fact REF` says why; say when it is due, or delete it.",
        }
