"""Linking an organisation's vault, pulling it, and taking it away again."""

import contextlib
import os
from typing import Any

from mpfs.errors import FileError, MpfsError, NotFoundError, RefusedError, UsageError, VaultError
from mpfs.git import compare, states
from mpfs.git.compare import Side
from mpfs.layers import overview, remote
from mpfs.lookup.rows import everywhere
from mpfs.model.fact import Place
from mpfs.runtime import arguments
from mpfs.runtime.layers import Declared
from mpfs.runtime.request import Request
from mpfs.search.context_vectors import open_view
from mpfs.store import consent, layout, links, paths, secrets, settings
from mpfs.store.consent import Consent
from mpfs.store.layout import Layout
from mpfs.store.links import Link
from mpfs.text.display import clip


def link(
    request: Request, name: object, source: object, branch: object, subfolder: object
) -> dict[str, Any]:
    _check_is_user(request, "link")
    request.layout.require_vault()
    name = arguments.text("name", name)
    declared = request.layers.declared.get(name)
    if source is None:
        if branch or subfolder:
            raise UsageError("a branch or a subfolder goes with a source; give that too")
        declared = _declared(request, name)
        wanted = _link_of(declared)
    else:
        wanted = _new_link(request, name, source, branch, subfolder)
        if declared and (known := _link_of(declared)) != wanted:
            raise RefusedError(f"{name} links {known.shown}; run `mpfs unlink {name}` first")
    recorder = declared.layout if declared else request.layout
    place, location = consent.folder(recorder, name), _location(recorder, wanted.source)
    try:
        if root := _readable_in_place(request, location, wanted):
            consent.write(place, Consent(wanted, recorder.root, root))
        else:
            old = consent.read(place)
            kept = old if old and old.link == wanted else Consent(wanted, recorder.root, "")
            _pull(request, place, kept._replace(location=location))
        if not declared:
            links.record(recorder, name, wanted)
    except MpfsError as error:
        if not declared:
            consent.withdraw(place)
        raise VaultError(f"cannot link {clip(wanted.shown, 200)}: {error}") from None
    _index(request)
    entry = request.recovering(lambda: overview.describe(request, name))
    return entry | {"recorded": not declared}


def unlink(request: Request, name: object) -> dict[str, Any]:
    _check_is_user(request, "unlink")
    declared = _declared(request, arguments.text("name", name))
    links.record(declared.layout, declared.name, None)
    with contextlib.suppress(ValueError):  # a name that is no link's is no folder's either
        links.check_name(declared.name)
        consent.withdraw(consent.folder(declared.layout, declared.name))
    request.forget_layers()
    request.recovering(request.refresh_layers)
    return {"name": declared.name, "settings": declared.layout.locate(layout.SETTINGS_NAME)}


def pull(request: Request, name: object, of_all: object) -> list[dict[str, Any]]:
    """A link that fails has an `error`, and the others are pulled all the same."""
    named = None if name is None else arguments.text("name", name)
    if arguments.flag("all", of_all):
        results = [
            _pulled(request, place, agreed)
            for place, agreed in consent.everywhere()
            if named in (None, agreed.link.name) and _is_still_declared(agreed)
        ]
    else:
        request.layout.require_vault()
        wanted = [_declared(request, named)] if named else [*request.layers.declared.values()]
        results = [_pull_declared(request, each, is_named=bool(named)) for each in wanted]
    _index(request)
    return results


def _check_is_user(request: Request, action: str) -> None:
    if not request.caller.is_owner:
        raise RefusedError(f"an agent may not {action} a vault; run it yourself, with no agent set")


def _declared(request: Request, name: str) -> Declared:
    declared = request.layers.declared
    if name not in declared:
        advice = (
            f"the links are {', '.join(declared)}" if declared else "run `mpfs link NAME SOURCE`"
        )
        raise NotFoundError(f"no link is named {clip(name, 40)!r}; {advice}")
    return declared[name]


def _link_of(declared: Declared) -> Link:
    try:
        return links.from_setting(declared.name, declared.value)
    except ValueError as error:
        path = declared.layout.locate(layout.SETTINGS_NAME)
        raise FileError(f"links.{declared.name[:40]}: {error}", path, kind="settings") from None


def _new_link(
    request: Request, name: str, source: object, branch: object, subfolder: object
) -> Link:
    """A relative folder is recorded from the project's top, so it holds in a teammate's clone."""
    source = os.fspath(source) if isinstance(source, os.PathLike) else source
    try:
        new = links.checked(name, source, branch or "", subfolder or "")
    except ValueError as error:
        raise UsageError(str(error)) from None
    if secrets.find(new.source):
        raise UsageError("the source holds a credential; leave that to git's credential helper")
    if _is_url(new.source) or os.path.isabs(os.path.expanduser(new.source)):
        return new
    relative = os.path.relpath(new.source, _top(request.layout)).replace(os.sep, "/")
    return new._replace(source=relative if relative.startswith(".") else f"./{relative}")


def _is_url(source: str) -> bool:
    """As git tells them: a colon before any slash."""
    return ":" in source.partition("/")[0] and not os.path.splitdrive(source)[0]


def _top(recorder: Layout) -> str:
    """The project's top in the main worktree, as all worktrees share a consent."""
    main = recorder.base("private")
    return os.path.normpath(os.path.join(main, os.path.relpath(recorder.project, recorder.root)))


def _location(recorder: Layout, source: str) -> str:
    if _is_url(source):
        return source
    return os.path.realpath(os.path.join(_top(recorder), os.path.expanduser(source)))


def _readable_in_place(request: Request, location: str, wanted: Link) -> str | None:
    """The vault of a folder. None for what git is to clone: a URL, a bare repository, a branch."""
    if _is_url(location):
        return None
    if not os.path.exists(location):
        raise VaultError(f"there is no folder {location}; check the path, or give a git URL")
    is_bare = all(os.path.exists(f"{location}/{name}") for name in ("HEAD", "objects"))
    if wanted.branch or is_bare or not os.path.isdir(location):
        return None
    folder = os.path.realpath(os.path.join(location, wanted.subfolder))
    if not paths.is_within(folder, location):
        raise VaultError("the subfolder is a link out of the source; name the folder that you mean")
    if (root := layout.vault_in(folder)) is None:
        raise VaultError(f"it has no vault; run `mpfs init` in {folder}, or give a subfolder")
    root = os.path.realpath(root)
    others = (e.mount.layout.root for e in request.layers.joined if e.mount.name != wanted.name)
    if root in (request.layout.root, *others):
        raise VaultError("that vault is read here already")
    settings.load(Layout.apart(root))
    return root


def _is_still_declared(agreed: Consent) -> bool:
    try:
        value = settings.load(Layout.apart(agreed.vault)).links.get(agreed.link.name, "")
        return links.from_setting(agreed.link.name, value) == agreed.link
    except (MpfsError, ValueError):
        return False


def _pull_declared(request: Request, declared: Declared, *, is_named: bool) -> dict[str, Any]:
    name = declared.name
    try:
        wanted = _link_of(declared)
    except FileError as error:
        return _result(Link(name, ""), declared.layout.root, "failed", str(error))
    place = consent.folder(declared.layout, name)
    agreed = consent.read(place)
    if agreed and agreed.link == wanted:
        return _pulled(request, place, agreed)
    if is_named:
        raise RefusedError(f"{name} awaits your consent; run `mpfs link {name}` to read it")
    return _result(wanted, declared.layout.root, "awaiting consent")


def _pulled(request: Request, place: str, agreed: Consent) -> dict[str, Any]:
    start = {"from": agreed.commit or None}
    try:
        if not agreed.copy:
            consent.mount(place, agreed)
            return _result(agreed.link, agreed.vault, "in place")
        new, sections = _pull(request, place, agreed)
    except MpfsError as error:
        return _result(agreed.link, agreed.vault, "failed", str(error)) | start
    return _result(agreed.link, agreed.vault, "pulled") | start | {"to": new.commit} | sections


def _result(link: Link, vault: str, state: str, error: str | None = None) -> dict[str, Any]:
    said = {"name": link.name, "source": link.source, "linked_by": vault, "state": state}
    return {
        **said,
        "error": error,
        "from": None,
        "to": None,
        "gained": [],
        "changed": [],
        "lost": [],
    }


def _pull(request: Request, place: str, agreed: Consent) -> tuple[Consent, dict[str, Any]]:
    """The new copy is whole before the one step that puts it in use."""
    old_root = consent.root_of(place, agreed)
    commit, files = remote.fetch(place, agreed.location, agreed.link)
    old = remote.stored(old_root) if agreed.copy else {}
    copy = agreed.copy if old == files else remote.store(place, files, old_root, old)
    new = agreed._replace(copy=copy, commit=commit, pulled=request.now())
    sections = between(request, (old_root, old), (consent.root_of(place, new), files))
    consent.write(place, new)
    remote.tidy(place, (agreed.copy, copy))
    return new, sections


def _index(request: Request) -> None:
    """Now, so that no prompt waits for it. A broken index must not cause a second pull."""
    request.forget_layers()

    def work() -> None:
        with open_view(request, everywhere(request)):
            pass

    request.recovering(work)


# JOINED What the caller's memory gained and lost between two copies of a linked vault.

Copy = tuple[str, dict[str, bytes]]  # its folder and its files


def between(request: Request, old: Copy, new: Copy) -> dict[str, list[dict[str, Any]]]:
    """The sections of a `diff`. A fact that is now hidden from the caller is not even lost."""
    could_see, can_see = _audiences(request, old[0]), _audiences(request, new[0])
    differing = {
        path
        for path in old[1].keys() | new[1].keys()
        if old[1].get(path) != new[1].get(path) or could_see != can_see
    }
    before, after = (_sides(files, differing) for _, files in (old, new))
    broken = {place for path in differing & new[1].keys() if (place := Place.of(path))}
    gone = {place.id: place for place in before if place not in after}  # or in another scope
    pairs: list[tuple[Side | None, Side | None]] = [
        (before.pop(place if place in before else gone.get(place.id, place), None), side)
        for place, side in after.items()
    ]
    sections: dict[str, list[dict[str, Any]]] = {"gained": [], "changed": [], "lost": []}
    for was, now in (*pairs, *((side, None) for side in before.values())):
        if now is None or _is_for(now, can_see):
            shown = was if was and _is_for(was, can_see) and _is_for(was, could_see) else None
            for section, entry in compare.entries(shown, now, broken):
                sections[section].append(entry)
    return {name: sorted(found, key=lambda entry: entry["id"]) for name, found in sections.items()}


def _audiences(request: Request, root: str) -> tuple[str, ...]:
    try:
        return request.audiences_under(settings.load(Layout.apart(root))) if root else ()
    except MpfsError:
        return ()


def _sides(files: dict[str, bytes], paths: set[str]) -> dict[Place, Side]:
    return {
        place: Side(place, fields)
        for path in sorted(paths & files.keys())
        if (place := Place.of(path)) and (fields := states.parse(files[path]))
    }


def _is_for(side: Side, audiences: tuple[str, ...]) -> bool:
    audience = side.place.audience(side.fields)
    return audience in audiences and not audience.startswith("private")
