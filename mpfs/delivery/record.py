"""What a conversation was given and why, and why it was not given a certain fact."""

from typing import Any

from mpfs.delivery.conversation import OVERRIDE, Conversation
from mpfs.delivery.moment import Moment
from mpfs.delivery.scene import Scene
from mpfs.errors import NotFoundError
from mpfs.index.catalog import Row
from mpfs.lookup.refs import resolve_anywhere
from mpfs.lookup.rows import everywhere, facts_of
from mpfs.model import layer
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.text import dates

_MOST_OTHERS = 5


def given(request: Request, session: object, ref: object) -> dict[str, Any]:
    request.refresh()
    names = request.usage.conversations(request.agent)
    wanted = "" if session is None else arguments.text("session", session)
    name = wanted if wanted in names else next((n for n in names if n.startswith(wanted)), None)
    if name is None and wanted:
        raise NotFoundError(f"no conversation is named {wanted!r}; `mpfs given` lists the latest")
    conversation = Conversation(request, name)
    paths = {path for entry in conversation.log for path, *_ in entry["facts"]}
    visible = everywhere(request, files={layer.split(path)[0] for path in paths}).audiences
    rows = [row for row in request.catalog.rows_among("path", paths) if row.audience in visible]
    refs = {row.path: fact.ref for row, fact in zip(rows, facts_of(request, rows), strict=True)}
    moments = [
        {
            "at": dates.from_timestamp(entry["at"]),
            "moment": entry["moment"],
            "detail": entry["detail"],
            "facts": [
                {"ref": refs[path], "why": why, "level": level}
                for path, why, level in entry["facts"]
                if path in refs
            ],
        }
        for entry in conversation.log
    ]
    others = [other for other in names if other != name][:_MOST_OTHERS]
    report = {"session": name, "moments": moments, "loaded": conversation.loaded, "others": others}
    if ref is None:
        return report
    return report | {"fact": _verdict(request, conversation, resolve_anywhere(request, ref))}


def _verdict(request: Request, conversation: Conversation, row: Row) -> dict[str, Any]:
    (fact,) = facts_of(request, [row])
    times = [
        f"at {dates.from_timestamp(entry['at'])} ({entry['moment']}): {why}"
        + ("" if level == "full" else f", as a {level} only")
        for entry in conversation.log
        for path, why, level in entry["facts"]
        if path == row.path and entry["moment"] != OVERRIDE
    ]
    is_known = conversation.has(row)
    if is_known:
        why = f"it was given {times[-1]}" if times else "it was given"
    elif fact.status != "active":
        why = "it is deleted or expired; `mpfs facts restore` brings it back"
    elif times:
        since = "it has changed" if row.path in conversation.paths() else "a compaction has come"
        why = f"it was given {times[-1]}; {since} since"
    else:
        why = _why_not(request, conversation, row)
    return {"ref": fact.ref, "given": is_known, "why": why}


def _why_not(request: Request, conversation: Conversation, row: Row) -> str:
    fields, settings = row.fields, request.settings
    if not (settings.enabled and settings.inject):
        return "`enabled` or `inject` is false; see `mpfs status`"
    if not conversation.name:
        return "no hook has run for this agent; `mpfs setup CLIENT` installs them"
    if row.n in request.overridden:
        return f"{request.overridden[row.n]}, of a nearer vault, is given in its place"
    scene = Scene(request, Moment("tool"), conversation)
    if scene.loaded.has(row):
        return f"the client reads {fields['source']} by itself, so mpfs left it out"
    if any(item.row.path == row.path for item in conversation.take_waiting(scene)):
        return "a limit held it back; it comes at the next chance"
    if row.audience == "protected" and request.caller.is_owner:
        return "it is protected, and a hook's agent needs trust under [agents] in mpfs.toml"
    if fields.get("always"):
        return "no hook has run since it was set to `always`"
    unmet = [
        f"no {what} matched {', '.join(fields[name])}"
        for name, what in (("applies_to", "file"), ("before", "command"))
        if name in fields
    ]
    unmet.append("no prompt, path or command bore on it")
    return f"{', and '.join(unmet)}; update it with --always, --applies-to or --before"
