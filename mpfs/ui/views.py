"""The views. None of them changes anything."""

import math
from typing import Any

from starlette.datastructures import QueryParams
from starlette.responses import Response

from mpfs.errors import MpfsError
from mpfs.model.fact import Place
from mpfs.store import names
from mpfs.ui.browse import STATES, browse
from mpfs.ui.page import WebPage

_PAGE = 50
_OUTDATED = ("stale", "orphaned", "names-missing", "applies-to-nothing", "source-differs")
_PAIRED = ("duplicate", "contradiction")


def facts(page: WebPage, given: QueryParams) -> Response:
    return page.render("facts", given, **_browsed(page, given))


def results(page: WebPage, given: QueryParams) -> Response:
    """The part of `facts` that changes as one types."""
    return page.render("results", given, **_browsed(page, given))


def _browsed(page: WebPage, given: QueryParams) -> dict[str, Any]:
    found = browse(page, given)
    last, asked = max(math.ceil(len(found.facts) / _PAGE), 1), given.get("page", "")[:9]
    number = min(max(int(asked), 1), last) if asked.isdecimal() else 1
    return {
        "rows": found.facts[(number - 1) * _PAGE : number * _PAGE],
        "total": len(found.facts),
        "every": stamp([it.ref for it in found.facts]),
        "counts": found.counts,
        "chosen": found.chosen,
        "number": number,
        "last": last,
        "states": STATES,
        "skipped": page.skipped(),
        "is_empty": found.is_vault_empty,
    }


def fact(page: WebPage, given: QueryParams) -> Response:
    found = page.vault.inspect(given.get("ref", ""))
    return page.render("fact", given, fact=found, is_linked=page.is_linked(found))


def use(page: WebPage, given: QueryParams) -> Response:
    """The part of `fact` that needs the whole report, and so comes after the rest."""
    latest = page.vault.given(ref=given.get("ref", ""))
    found, ref = page.vault.report(), latest["fact"]["ref"]
    counts = next((it for it in found["facts"] if it["ref"] == ref), None)
    return page.render("use", given, counts=counts, latest=latest, is_loaded=ref in found["loaded"])


def gone(page: WebPage, given: QueryParams) -> Response:
    """The part of `fact` that says which commits removed its names."""
    own = (it for it in page.removed_names() if it.row.path == given.get("path"))
    return page.render("gone", given, found=[it for it in own if it.name.field == "content"])


def review(page: WebPage, given: QueryParams) -> Response:
    waiting = [item | {"stamp": stamp(item)} for item in page.vault.unreviewed()]
    return page.render("review", given, waiting=waiting)


def findings(page: WebPage, given: QueryParams) -> Response:
    """The part of `review` that checks the whole vault, and so comes after the rest."""
    checked = [it for it in page.checker.check(stale=True) if it["code"] not in _PAIRED]
    own = {it.path: it for it in page.listed() if it.vault == page.name}
    found = [
        it | {"fact": own.get(it["path"]), "is_fact": bool(Place.of(it["path"]))} for it in checked
    ]
    unsynced = [it for it in checked if it["code"] == "source-changed"]
    return page.render(
        "findings",
        given,
        unsynced=unsynced,
        outdated=[it for it in found if it["code"] in _OUTDATED],
        pairs=page.checker.similar_pairs(),
        problems=[it for it in found if it["code"] not in (*_OUTDATED, "source-changed")],
    )


def said(page: WebPage, given: QueryParams) -> Response:
    """Only the message about a change, for a view that stays as it is."""
    return page.render("toast", given)


def stamp(shown: object) -> str:
    """A digest that a form carries, to tell later whether it showed what is there now."""
    return names.digest(ascii(shown), 20)


def report(page: WebPage, given: QueryParams) -> Response:
    return page.render("report", given, report=page.vault.report(), texts=_texts(page))


def conversation(page: WebPage, given: QueryParams) -> Response:
    return page.render(
        "conversation",
        given,
        record=page.vault.given(given.get("session")),
        sessions=page.vault.report()["sessions"],
        texts=_texts(page),
    )


def _texts(page: WebPage) -> dict[str, str]:
    return {it.ref: it.content for it in page.listed()}


def try_form(page: WebPage, given: QueryParams) -> Response:
    return page.render("try", given)


def tried(page: WebPage, given: QueryParams) -> Response:
    """What the box for checks shows beneath itself."""
    text, path = given.get("text") or None, given.get("path") or None
    try:
        trial = page.vault.try_checks(given.get("checks", ""), text=text, path=path)
    except MpfsError as error:
        return page.render("trial", given, 400, error=str(error))
    return page.render("trial", given, trial=trial)


def nowhere(page: WebPage, given: QueryParams) -> Response:
    return page.failure("There is no view at this address.", 404)
