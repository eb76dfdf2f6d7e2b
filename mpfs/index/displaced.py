"""Keeping out of the catalog the files whose place a merge has left unsettled.

Settling one changes git's index and not the file, so the catalog notes which they are.
"""

import json

from mpfs.index.catalog import Catalog, DamagedError, File
from mpfs.index.intake import Problem
from mpfs.model import layer
from mpfs.model.fact import Place
from mpfs.store import unmerged
from mpfs.store.layout import Layout

CODE = "unmerged"


def follow(layout: Layout, catalog: Catalog, prefix: str) -> list[str]:
    """Ask git, if its index has changed in a merge. Returns the files that must be read again."""
    name, state = CODE + prefix, unmerged.state(layout)
    if state == catalog.marks().get(name, 0):
        return []
    with catalog.writing():
        now = {prefix + path for path in unmerged.displaced(layout) if Place.of(path)}
        changed = sorted(now ^ listed(catalog, prefix))
        known = catalog.known(changed)
        catalog.replace([], list(known), known)
        catalog.query("INSERT OR REPLACE INTO memos VALUES (?, ?)", (name, json.dumps([*now])))
        catalog.mark({name: state})
    return changed


def withhold(catalog: Catalog, files: dict[str, File | None], prefix: str) -> None:
    """Of the files just read, make problems of the displaced ones."""
    for path in listed(catalog, prefix) & files.keys():
        if file := files[path]:
            name, own = layer.split(path)
            audience = layer.audience(name, own.partition("/")[0])
            problem = Problem(path, audience, None, CODE, unmerged.DISPLACED, True)
            files[path] = file._replace(digest=b"", problems=json.dumps([problem]), docs=[])


def listed(catalog: Catalog, prefix: str) -> set[str]:
    try:
        return set(catalog.memo(CODE + prefix) or ())
    except (ValueError, TypeError):
        raise DamagedError from None
