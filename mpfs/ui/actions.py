"""What the buttons do. Each goes back to its view with a message, and if it can, an undo."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from starlette.datastructures import QueryParams
from starlette.responses import Response

from mpfs.errors import MpfsError, RefusedError, UsageError
from mpfs.text.display import count, restored
from mpfs.ui.browse import browse
from mpfs.ui.page import Step, WebPage
from mpfs.ui.views import stamp

# By button: what is said afterwards, and the action and arguments of `Vault.bulk`.
_CHANGES: dict[str, tuple[str, str, dict[str, Any]]] = {
    "delete": ("Deleted {}.", "delete", {}),
    "restore": ("Restored {}.", "restore", {}),
    "verify": ("Verified {}.", "verify", {}),
    "always": ("{} will always be given.", "update", {"always": True}),
    "when-due": ("{} will be given only when due.", "update", {"always": False}),
    "tag": ("Added the keyword to {}.", "update", {}),
    "shared": ("Shared {}.", "promote", {"scope": "shared"}),
    "protected": ("Made {} protected.", "promote", {"scope": "protected"}),
    "private": ("Made {} private.", "promote", {"scope": "private", "confirm": True}),
}


class Done(NamedTuple):
    text: str
    undo: Sequence[Step] = ()
    undo_label: str = "Undo"


def _button(
    work: Callable[[WebPage, QueryParams], Done],
) -> Callable[[WebPage, QueryParams], Response]:
    def handler(page: WebPage, given: QueryParams) -> Response:
        back = given.get("back", "/")
        try:
            return page.done(back, *work(page, given))
        except MpfsError as error:
            return page.done(back, str(error), is_error=True)

    return handler


@_button
def change(page: WebPage, given: QueryParams) -> Done:
    """Change the ticked facts, or `every` one that the view's search and filters give."""
    if (button := given.get("action", "")) not in _CHANGES:
        raise UsageError(f"action must be one of {', '.join(_CHANGES)}")
    refs, known = given.getlist("ref"), {it.ref: it for it in page.listed()}
    if every := given.get("every"):
        refs = [it.ref for it in browse(page, given).facts]
        if every != stamp(refs):
            raise RefusedError("the list has changed since it was shown; look at it again")
    refs = list(dict.fromkeys(refs))
    if not refs or not known.keys() >= set(refs):
        raise UsageError("nothing was changed; select facts that are still there")
    said, action, arguments = _CHANGES[button]
    if button == "tag":
        if not (keyword := given.get("keyword", "").strip()):
            raise UsageError("nothing was changed; type the keyword to add")
        arguments = {"add_keywords": keyword}
    elif button == "verify":
        refs = [ref for ref in refs if known[ref].stale or known[ref].missing_names]
    changed, steps = page.bulk(action, [known[ref] for ref in refs], arguments)
    if not changed:
        return Done("Nothing needed changing.")
    return Done(said.format(count(changed, "fact")), steps)


@_button
def decide(page: WebPage, given: QueryParams) -> Done:
    """Settle an item of the queue, unless it is no longer what the reviewer was shown."""
    item = next((it for it in page.vault.unreviewed() if stamp(it) == given.get("stamp")), None)
    if item is None:
        raise RefusedError("this has changed since it was shown; look at it again")
    decision = given.get("decision", "")
    content = restored(given.get("content", ""), item["content"]).strip()
    is_reworded = content and content != item["content"].strip() and decision != "reject"
    is_in_place = item["kind"] not in ("deleted", "withdrawn", "moved", "proposal")
    file = page.vault.read_file(item["ref"]) if decision == "reject" and is_in_place else None
    fact = page.vault.review(item["ref"], decision, content=content if is_reworded else None)
    said = f"{(fact.action or 'kept').capitalize()} {fact.ref}."
    if not file or fact.ref != item["ref"]:
        return Done(said)
    # It cannot go back into the queue, so the button says what it does instead.
    return Done(said, [page.putting_back(fact.ref, file["text"])], "Keep it after all")


@_button
def distinct(page: WebPage, given: QueryParams) -> Done:
    record = functools.partial(page.vault.distinct, given.get("a", ""), given.get("b", ""))
    record()
    return Done("Recorded that both hold.", [functools.partial(record, undo=True)])


@_button
def undo(page: WebPage, given: QueryParams) -> Done:
    message = page.messages.get(given.get("id", ""))
    if not (message and message.undo):
        raise RefusedError("that can no longer be undone here; each fact's history has its past")
    while message.undo:
        message.undo[-1]()
        message.undo.pop()
    return Done("Undone." if message.undo_label == "Undo" else "Kept.")
