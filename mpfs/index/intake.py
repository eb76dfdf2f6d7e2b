"""Listing a vault's files, and reading each into the catalog's form.

A bad file becomes a problem, never an exception. Every command scans, so that is kept tight.
"""

import contextlib
import hashlib
import json
import os
import stat
from typing import NamedTuple

from mpfs import limits
from mpfs.errors import FileError
from mpfs.index.catalog import DOCUMENTS, Doc, File
from mpfs.model import layer
from mpfs.model.fact import EXTENSIONS, Place, Seen, pointer_of
from mpfs.model.fields import SCOPES, Fields, value_of
from mpfs.store import disk, history, names, paths
from mpfs.store.layout import Layout
from mpfs.text import dates
from mpfs.text.outline import STAMP

_BY_DESCRIPTOR = os.scandir in os.supports_fd


class Problem(NamedTuple):
    """Something wrong with a file. It is shown only to `audience`."""

    path: str
    audience: str
    line: int | None
    code: str
    message: str
    skipped: bool


def scan(layout: Layout, scopes: tuple[str, ...] = SCOPES) -> dict[str, int]:
    """The stamp of every file in the scopes that is not hidden. Links are listed, never followed.

    A folder that cannot be read is listed too, with a closing slash.
    """
    found: dict[str, int] = {}
    for scope in scopes:
        if os.path.islink(layout.locate(scope)):
            found[scope] = disk.stamp(scope, os.lstat(layout.locate(scope)))
            continue
        folders: list[str] = [scope]
        while folders:
            folder = folders.pop()
            try:
                _list(layout, folder, found, folders)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                with contextlib.suppress(OSError):
                    found[f"{folder}/"] = disk.stamp(f"{folder}/", os.lstat(layout.locate(folder)))
    return found


def why_unreadable(location: str) -> str | None:
    """What stops the files of a folder from being listed, if anything does."""
    try:
        os.stat(f"{location}/.")  # with no right to enter, it can be listed and no more
        with os.scandir(location) as entries:
            next(entries, None)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return error.strerror or "no access"
    return None


def _list(layout: Layout, folder: str, found: dict[str, int], folders: list[str]) -> None:
    location = f"{layout.locate(folder)}/."  # which takes the right to enter it
    # Looking names up from an open folder spares the kernel each path: an eighth of a scan.
    handle = os.open(location, os.O_RDONLY | os.O_DIRECTORY) if _BY_DESCRIPTOR else None
    try:
        for entry in os.scandir(location if handle is None else handle):
            if entry.name[0] == ".":
                continue
            path = f"{folder}/{entry.name}"
            if not path.isascii() and not disk.is_text(path):
                continue
            if entry.is_dir(follow_symlinks=False):
                folders.append(path)
                continue
            try:
                # Windows leaves the inode out of a listing, and it is part of the stamp.
                status = (
                    entry.stat(follow_symlinks=False) if _BY_DESCRIPTOR else os.lstat(entry.path)
                )
            except OSError:
                continue
            found[path] = disk.stamp(path, status)
    finally:
        if handle is not None:
            os.close(handle)


class Intake:
    """Reads one batch of a vault's files, or with a layer's `prefix`, of that layer's."""

    def __init__(self, layout: Layout, prefix: str = "") -> None:
        self._layout, self._prefix = layout, prefix
        self._open: dict[tuple[str, str], bool] = {}
        self.seen: list[Seen] = []
        """The valid facts whose bytes were new."""

    def read(self, path: str, known: tuple[int, bytes] | None) -> File | None:
        """The file as it is now, or None if it is gone. Document paths start with `@`."""
        path = path.removeprefix(self._prefix)
        is_document = path.startswith("@")
        base = self._layout.project if is_document else self._layout.base(path)
        name = path.removeprefix("@").removesuffix("/")
        if not self._is_open(base, name.rpartition("/")[0]):
            return None
        location = f"{base}/{name}"
        try:
            status = os.lstat(location)
        except OSError:
            return None
        is_folder = stat.S_ISDIR(status.st_mode)
        if is_folder != path.endswith("/"):
            return None
        stamp, digest = disk.settled_stamp(path, status), b""
        if is_folder:
            if (why := why_unreadable(location)) is None:
                return None
            reason = f"cannot be read ({why}), so its facts are left out; check its permissions"
            problem = Problem(path, _folder(path), None, "unreadable", reason, True)
            return self._file(path, stamp, digest, [], [problem])
        if known and known[0] == disk.stamp(path, status):
            return File(self._prefix + path, *known, None, None)
        place = None if is_document else Place.of(path)
        try:
            if not is_document and not _is_fact(path, place, location):
                return self._file(path, stamp, digest, [], [])
            limit = limits.DOCUMENT_BYTES if is_document else limits.FACT_BYTES
            if (data := disk.read(location, limit, path)) is None:
                return None
            digest = hashlib.blake2b(data, digest_size=12).digest()
            if known and known[1] == digest:
                return File(self._prefix + path, stamp, digest, None, None)
            if place is None:
                return File(path, stamp, digest, None, _chunks(path, data))
            is_outside = layer.is_outside(self._prefix)
            docs, problems = _fact(self._layout, place, data, self.seen, is_outside=is_outside)
        except FileError as error:
            problem = Problem(path, _folder(path), error.line, error.kind, error.reason, True)
            docs, problems = [], [] if is_document else [problem]
        return self._file(path, stamp, digest, docs, problems)

    def _is_open(self, base: str, folder: str) -> bool:
        """Whether a scan gets there. A file that is now behind a link is another file."""
        if folder and (base, folder) not in self._open:
            location = f"{base}/{folder}"
            self._open[base, folder] = (
                self._is_open(base, folder.rpartition("/")[0])
                and not paths.is_link(location)
                and not why_unreadable(location)
            )
        return not folder or self._open[base, folder]

    def _file(
        self, path: str, stamp: int, digest: bytes, docs: list[Doc], problems: list[Problem]
    ) -> File:
        if self._prefix:
            name, path = layer.split(self._prefix)[0], self._prefix + path
            docs = [d._replace(path=path, audience=layer.audience(name, d.audience)) for d in docs]
            problems = [
                p._replace(path=path, audience=layer.audience(name, p.audience)) for p in problems
            ]
        return File(path, stamp, digest, json.dumps(problems) if problems else None, docs)


def _is_fact(path: str, place: Place | None, location: str) -> bool:
    if names.is_leftover(path):
        raise FileError("was left by a merge; delete it once that is done", path, kind="leftover")
    if place is None and os.path.islink(location):
        raise disk.link_error(path)
    if place is None and path.lower().endswith(EXTENSIONS):
        reason = "is in no agent's folder; move it to private/default/"
        if "\\" in path:
            reason = "has a backslash in its name; rename it"
        raise FileError(reason, path, kind="misplaced")
    return place is not None


def _folder(path: str) -> str:
    scope, *rest = path.split("/")
    if scope != SCOPES[0]:
        return scope
    return f"private/{rest[0] if len(rest) > 1 else ''}"


def _fact(
    layout: Layout, place: Place, data: bytes, seen: list[Seen], *, is_outside: bool
) -> tuple[list[Doc], list[Problem]]:
    from mpfs.store import factfile

    path = place.path
    file = factfile.parse(data, path)
    fields = file.fields
    audience = place.audience(fields)
    problems = [Problem(path, audience, *remark, False) for remark in factfile.remarks(file)]
    if fields.get("scope", place.scope) != place.scope:
        message = (
            f"says `scope: {fields['scope']}` but is in {place.scope}/, so it is treated as "
            f"{place.scope_with(fields)}; remove the line or move the file"
        )
        line = file.entries["scope"].line
        problems.append(Problem(path, audience, line, "scope", message, False))
    seen.append(Seen(place, data, fields))
    if is_outside:  # its anchors are in another repository
        fields = {name: v for name, v in fields.items() if name not in ("about", "verified")}
    updated = history.updated(layout, place)
    created = dates.timestamp(fields.get("created"))
    if created is None and STAMP in fields:  # a sync writes no date, so that branches merge
        with contextlib.suppress(OSError):
            created = os.stat(layout.locate(path)).st_mtime
    doc = Doc(
        audience=audience,
        status=fields.get("status", "active"),
        path=path,
        id=place.id,
        key=fields.get("key"),
        pointer=pointer_of(place, fields),
        same=names.text_hash(fields["content"]),
        keywords=f" {' '.join(fields.get('keywords', ())).lower()} ",
        source=fields.get("source"),
        created=0 if STAMP in fields else created,  # `seq` alone orders an imported file's facts
        seq=fields.get("seq"),
        changed=dates.timestamp(updated) or created,
        expires=dates.timestamp(fields.get("expires")),
        about="\n".join(fields.get("about", ())) or None,
        weight=_weight(fields),
        updated=updated,
        fields=json.dumps(fields),
    )
    return [doc], problems


def _weight(fields: Fields) -> float:
    """What a fact is worth when no query says: pinned first, then important, then certain."""
    importance, confidence = value_of(fields, "importance"), value_of(fields, "confidence")
    return float(fields.get("pinned", False) + importance + confidence / 10)


def _chunks(path: str, data: bytes) -> list[Doc]:
    from mpfs.index import chunks

    return [
        Doc(
            DOCUMENTS, "active", path, f"{path[1:]}#L{chunk['start_line']}-L{chunk['end_line']}",
            None, chunk["heading"], None, "", None, None, None, None, None, None, 0.0, None,
            json.dumps(chunk),
        )
        for chunk in chunks.split(data, path[1:])
    ]  # fmt: skip
