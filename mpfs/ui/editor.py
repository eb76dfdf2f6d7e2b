"""Editing a fact, as a form or as its file. A save is refused if the file has changed meanwhile."""

import functools
from typing import Any

from starlette.datastructures import QueryParams
from starlette.responses import Response

from mpfs.checks import trial
from mpfs.errors import MpfsError, RefusedError
from mpfs.git import states
from mpfs.model.fact import Fact
from mpfs.text.display import restored
from mpfs.ui.markup import checks_as_yaml, url
from mpfs.ui.page import WebPage
from mpfs.ui.views import stamp

_FLAGS = ("always", "hold")
_LISTS = ("applies_to", "before", "about", "keywords")
_CHANGED = "nothing was saved, as the file has changed since you opened it"


def form(page: WebPage, given: QueryParams) -> Response:
    """The form for the fact `ref`, or with none, for a new one."""
    if not (ref := given.get("ref")):
        return page.render("edit", given, values={})
    file = page.vault.read_file(ref)
    return page.render("edit", given, values=_values(page.vault.inspect(ref)), stamp=stamp(file))


def save(page: WebPage, given: QueryParams) -> Response:
    """Store a new fact, or the fields that differ from the fact's own."""
    ref, typed = given.get("ref"), _typed(given, {})
    try:
        if not ref:
            stated = {name: it for name, it in typed.items() if it or name == "content"}
            fact = page.vault.remember(scope=given.get("scope") or None, **stated)
            return _saved(page, given, fact)
        file = _unchanged(page.vault.read_file(ref), given)
        fact = page.vault.inspect(ref)
        old = _values(fact)
        changes = {name: it for name, it in _typed(given, old).items() if it != old[name]}
        return _saved(page, given, page.vault.update(ref, **changes) if changes else fact, file)
    except MpfsError as error:
        return _refused(page, "edit", given, error, values=typed)


def file_form(page: WebPage, given: QueryParams) -> Response:
    file = page.vault.read_file(given.get("ref", ""))
    return page.render("file", given, text=file["text"], stamp=stamp(file))


def save_file(page: WebPage, given: QueryParams) -> Response:
    ref, text = given.get("ref", ""), given.get("text", "")
    try:
        file = _unchanged(page.vault.read_file(ref), given)
        fact = page.vault.edit(ref, restored(text, file["text"]), original=file["text"])
        return _saved(page, given, fact, file)
    except MpfsError as error:
        return _refused(page, "file", given, error, text=text)


class _OutdatedError(RefusedError):
    def __init__(self, file: dict[str, str]) -> None:
        super().__init__(_CHANGED)
        self.file = file


def _unchanged(file: dict[str, str], given: QueryParams) -> dict[str, str]:
    if stamp(file) != given.get("stamp"):
        raise _OutdatedError(file)
    return file


def _saved(
    page: WebPage, given: QueryParams, fact: Fact, before: dict[str, str] | None = None
) -> Response:
    """Go to the fact, or `back` to the view that asked for the edit."""
    view = given.get("back") or url("/fact", ref=fact.ref)
    if fact.action in (None, "unchanged"):
        return page.done(view, "Nothing needed changing.")
    said = "Saved." if before else f"{str(fact.action).capitalize()} {fact.ref}."
    if fact.similar:
        said += f" It is similar to {', '.join(fact.similar)}."
    if fact.trial:
        said = "\n".join([said, *trial.summary(fact.trial)])
    if before and not states.parse(before["text"].encode()):  # a broken file cannot be saved again
        return page.done(view, said)
    if before:
        return page.done(view, said, [page.putting_back(fact.ref, before["text"])])
    is_new = fact.action in ("added", "restored")
    return page.done(view, said, [functools.partial(page.vault.forget, fact.ref)] if is_new else [])


def _refused(
    page: WebPage, template: str, given: QueryParams, error: MpfsError, **typed: Any
) -> Response:
    """The form again, with what was typed. Beside a file that has changed, it may be sent again."""
    current = error.file if isinstance(error, _OutdatedError) else None
    return page.render(
        template,
        given,
        409 if current else 400,
        error=str(error),
        current=current,
        stamp=stamp(current) if current else given.get("stamp"),
        **typed,
    )


def _values(fact: Fact) -> dict[str, Any]:
    own = {name: getattr(fact, name) for name in (*_FLAGS, *_LISTS)}
    return own | {"content": fact.content.strip(), "checks": checks_as_yaml(fact.checks)}


def _typed(given: QueryParams, old: dict[str, Any]) -> dict[str, Any]:
    """The form's values. It showed those in `old` with marks for what is invisible."""
    typed: dict[str, Any] = {name: name in given for name in _FLAGS}
    for name in _LISTS:
        lines = restored(given.get(name, ""), "\n".join(old.get(name, ()))).split("\n")
        typed[name] = [*filter(None, map(str.strip, lines))]
    for name in ("content", "checks") if "checks" in given else ("content",):
        typed[name] = restored(given.get(name, ""), old.get(name, "")).strip()
    return typed
