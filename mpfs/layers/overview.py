"""The layers, as `status` lists them."""

import contextlib
from typing import Any

from mpfs.errors import VaultError
from mpfs.lookup.rows import everywhere
from mpfs.merge import driver
from mpfs.runtime.request import Request
from mpfs.store import consent, links
from mpfs.store.layout import Layout
from mpfs.text import dates

_UNKNOWN = ("path", "source", "branch", "subfolder", "commit", "pulled", "age_days", "problem")


def layers(request: Request) -> list[dict[str, Any]]:
    """Each vault that is read, in the order in which they win a key, and then those that are not.

    `state` is `ready`, `awaiting consent` or `broken`. `pulled` is None for one read in place.
    """
    only = everywhere(request, with_overridden=True)
    stack = request.layers
    joined: list[tuple[str, str, Layout, tuple[str, ...]]] = [
        (each.mount.name, each.mount.kind, each.mount.layout, request.audiences_in(each))
        for each in stack.joined
    ]
    if not request.layout.is_placeholder:
        joined.insert(0, (request.source.name, "nearest", request.layout, request.audiences))
    listed = []
    for name, kind, layout, seen in joined:
        numbers = set(request.visible.numbers(only._replace(audiences=seen)))
        counts = {"facts": len(numbers), "overridden": len(numbers & request.overridden.keys())}
        listed.append(_entry(request, name, kind, "ready") | counts | _on_disk(layout))
    listed += [_entry(request, name, "linked", "awaiting consent") for name in stack.waiting]
    for fault in stack.faults:
        listed.append(_entry(request, fault.name, fault.kind, "broken") | {"problem": fault.reason})
    return listed


def describe(request: Request, name: str) -> dict[str, Any]:
    return next(entry for entry in layers(request) if entry["name"] == name)


def _entry(request: Request, name: str, kind: str, state: str) -> dict[str, Any]:
    entry = {"name": name, "kind": kind, "state": state, "facts": 0, "overridden": 0}
    entry |= {**dict.fromkeys(_UNKNOWN), "lacks_merge_driver": False}
    return entry | _of_link(request, name) if kind == "linked" else entry


def _of_link(request: Request, name: str) -> dict[str, Any]:
    try:
        declared = request.layers.declared[name]
        link = links.from_setting(name, declared.value)
    except (KeyError, ValueError):
        return {}
    said: dict[str, Any] = {field: value or None for field, value in link._asdict().items()}
    agreed = consent.read(consent.folder(declared.layout, name))
    if agreed and agreed.link == link and agreed.copy:
        age = round(max(request.now() - agreed.pulled, 0) / dates.DAY, 2)
        pulled = dates.from_timestamp(agreed.pulled)
        said |= {"commit": agreed.commit, "pulled": pulled, "age_days": age}
    return said


def _on_disk(layout: Layout) -> dict[str, Any]:
    is_lacking = False
    with contextlib.suppress(VaultError):  # it is in no repository
        is_lacking = bool(driver.configure(layout, dry_run=True))
    return {"path": layout.root, "lacks_merge_driver": is_lacking}
