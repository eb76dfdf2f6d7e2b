"""The facts that a name may mean when it is neither an id nor a key."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from mpfs.index.catalog import Row
from mpfs.model import labels
from mpfs.retrieval.pointers import topic_of
from mpfs.runtime.request import Request

Match = Literal["loose", "whole", "exact"]
"""How much of its name picks a fact that a person named.

`loose` is for reads, and takes the start of an id. `whole` takes a label or a file's name, as a
list prints it. `exact` takes only an id, a key or a pointer with its topic: once the fact `db` is
purged, `db` must not come to mean `infra.db`.
"""

_LONGEST_FORMER = 300


class Group(NamedTuple):
    """Facts that fit a name equally. `accepts` says whether the name is enough to pick one."""

    rows: list[Row]
    accepts: Callable[[Row], bool] = lambda row: True


def by_label(request: Request, name: str, match: Match) -> Iterator[Group]:
    """Groups of facts, from the surest kind of match to the loosest."""
    listed = request.visible.pointers()
    topic, label = labels.split_pointer(name)
    handle = labels.handle(name)
    labelled = [
        (n, topic_of(known_id, pointer), labels.split_pointer(pointer)[1])
        for n, known_id, pointer in listed
        if handle and labels.handle(pointer) == handle
    ]
    under = [(n, said) for n, its_topic, said in labelled if topic.upper() in ("", its_topic)]
    is_partial = match == "exact" and not topic
    for numbers, is_unsure in (
        ([n for n, _, pointer in listed if pointer == name and topic], False),
        ([n for n, said in under if label in (said, handle)], is_partial),
        ([n for n, _ in under], match != "loose"),
        ([n for n, _, pointer in listed if pointer == name], is_partial),
        ([n for n, known_id, _ in listed if known_id.rpartition("/")[2] == name], is_partial),
    ):
        rows = request.catalog.rows_among("n", numbers)
        yield Group(rows, _is_generated) if is_unsure else Group(rows)


def by_start(request: Request, name: str, match: Match) -> Group:
    """A write takes only the start of a generated name, and never a folder alone."""
    numbers = [n for n, known_id, _ in request.visible.pointers() if known_id.startswith(name)]
    rows = request.catalog.rows_among("n", numbers)
    if match == "loose":
        return Group(rows)
    return Group(rows, lambda row: _is_generated(row) and len(name) > row.place.id.rfind("/") + 1)


def by_former_pointer(request: Request, name: str, match: Match) -> Group:
    """The facts whose pointer or label was `name` in release 1.0."""
    from mpfs.model import former

    topic, handle = labels.split_pointer(name)[0].upper(), former.handle(name)
    if not handle or len(name) > _LONGEST_FORMER:
        return Group([])
    word = former.handle(name.rpartition(": ")[2]).partition("-")[0]
    same, alike = [], []
    for row in request.visible.all():
        content, key = row.fields["content"], row.fields.get("key")
        may_fit = key or word == "fact" or word in f"{row.path} {content[:600]}".lower()
        if "pointer" not in row.fields and (may_fit or not content.isascii()):
            pointer = former.pointer(content, key, row.place.namespace)
            if pointer == name:
                same.append(row)
            elif former.handle(pointer) == handle and topic in ("", topic_of("", pointer)):
                alike.append(row)
    rows = same or alike
    return Group(rows) if match == "loose" or topic else Group(rows, _is_generated)


def under_topic(request: Request, name: str) -> list[Row]:
    """The facts of a topic and its subtopics, those from one file in the file's order."""
    wanted = name.upper().rstrip("/") + "/"
    numbers = [
        n
        for n, known_id, pointer in request.visible.pointers()
        if f"{topic_of(known_id, pointer)}/".startswith(wanted)
        or known_id.upper().startswith(wanted)
    ]
    rows = request.catalog.rows_among("n", numbers)
    return sorted(rows, key=lambda r: (r.fields.get("source", ""), r.fields.get("seq", 0), r.path))


def _is_generated(row: Row) -> bool:
    """Whether mpfs made the fact's name up, from a label and a digest."""
    has_digest = re.search(r".-(?:[a-z2-7]{4})+$", row.place.id) is not None
    return has_digest and "key" not in row.fields and "created" in row.fields
