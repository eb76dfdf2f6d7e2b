"""Linking an organisation's vault, pulling it, and taking it away again."""

import contextlib
import os
import posixpath
import time
from typing import Any

from mpfs import limits
from mpfs.errors import FileError, MpfsError, NotFoundError, RefusedError, UsageError, VaultError
from mpfs.git import compare, objects, states
from mpfs.git.compare import Side
from mpfs.layers import overview
from mpfs.lookup.rows import everywhere
from mpfs.model.fact import Place
from mpfs.runtime import arguments
from mpfs.runtime.layers import Declared
from mpfs.runtime.request import Request
from mpfs.search.context_vectors import open_view
from mpfs.store import consent, disk, gitrun, layout, links, paths, secrets, settings
from mpfs.store.consent import Consent
from mpfs.store.layout import DEFAULT_NAME, SETTINGS_NAME, Layout
from mpfs.store.links import Link
from mpfs.text.display import clip

Copy = tuple[str, dict[str, bytes]]  # its folder and its files
_IN_USE_FOR = 3600.0  # seconds in which another process may still read a copy, or be making one


def link(
    request: Request, name: object, source: object, branch: object, subfolder: object
) -> dict[str, Any]:
    """Record a link, or agree to a recorded one, and make its first copy if it needs one."""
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
    """Update the linked vaults. A link that fails has an `error`, and stops no other."""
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
    """A checked link. A relative folder is taken from the project's top, to hold in any clone."""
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
    """Whether git takes this for a URL: it has a colon before any slash."""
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
    """Fetch a new copy, which is whole before the one step that puts it in use."""
    old_root = consent.root_of(place, agreed)
    commit, files = _fetch(place, agreed.location, agreed.link)
    old = _files_of(old_root) if agreed.copy else {}
    copy = agreed.copy if old == files else _write_copy(place, files, old_root, old)
    new = agreed._replace(copy=copy, commit=commit, pulled=request.now())
    sections = _between(request, (old_root, old), (consent.root_of(place, new), files))
    consent.write(place, new)
    _tidy(place, (agreed.copy, copy))
    return new, sections


def _index(request: Request) -> None:
    """Index the layers now, so that no prompt waits. A broken index causes no second pull."""
    request.forget_layers()

    def work() -> None:
        with open_view(request, everywhere(request)):
            pass

    request.recovering(work)


def _between(request: Request, old: Copy, new: Copy) -> dict[str, list[dict[str, Any]]]:
    """What the caller gained and lost between two copies. A newly hidden fact is not even lost."""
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


def _fetch(place: str, location: str, link: Link) -> tuple[str, dict[str, bytes]]:
    """The tip of the link's branch, and its settings and facts by their paths in the vault.

    It is cloned anew each time, so nothing is left to repair or unlock. Nothing is checked out, so
    no hook, filter or link of the remote has any effect.
    """
    clone = os.path.join(place, f"clone-{os.urandom(6).hex()}")
    try:
        os.makedirs(place, 0o700, exist_ok=True)
    except OSError as error:
        raise disk.storage_error(error, place) from None
    try:
        _clone(place, location, link.branch, clone)
        head = objects.find(clone, "HEAD")
        if head is None:
            raise VaultError("it has no commit on its default branch; push one, or give a branch")
        blobs = _vault_files(objects.tree(clone, head.id), link.subfolder)
        texts = objects.read(clone, blobs.values(), limits.HISTORY_BYTES)
        return head.id, {path: texts[b] for path, b in blobs.items() if b in texts}
    finally:
        disk.remove_tree(clone)


def _files_of(root: str) -> dict[str, bytes]:
    """The files of a copy."""
    files = {}
    for folder, _, names in os.walk(root):
        for file in (os.path.join(folder, name) for name in names):
            path = os.path.relpath(file, root).replace(os.sep, "/")
            files[path] = disk.read(file, limits.HISTORY_BYTES) or b""
    return files


def _write_copy(place: str, files: dict[str, bytes], old_root: str, old: dict[str, bytes]) -> str:
    """Write a new copy and return its name. It is refused if its settings cannot be read."""
    name = f"copy-{os.urandom(6).hex()}"
    root = os.path.join(place, name)
    try:
        for path, data in files.items():
            file = f"{root}/{path}"
            os.makedirs(os.path.dirname(file), exist_ok=True)
            if old.get(path) == data:  # a hard link spares a synced write
                with contextlib.suppress(OSError):
                    os.link(f"{old_root}/{path}", file)
            if not os.path.lexists(file):  # on some disks, a name in another case is the same
                disk.write_new(file, data)
        for folder, _, _ in os.walk(root):
            disk.sync_folder(folder)
        settings.load(Layout.apart(root))
    except BaseException as error:
        disk.remove_tree(root)
        if isinstance(error, OSError):
            raise disk.storage_error(error, f"in {place}") from None
        if isinstance(error, MpfsError):
            raise VaultError(str(error).replace(root + os.sep, "its ")) from None
        raise
    return name


def _tidy(place: str, kept: tuple[str, ...]) -> None:
    """Remove older copies, and what an interrupted pull left."""
    for name in disk.names_in(place):
        if name.startswith(("copy-", "clone-")) and name not in kept:
            try:
                age = time.time() - os.lstat(f"{place}/{name}").st_mtime
            except OSError:
                continue
            if age > _IN_USE_FOR:
                disk.remove_tree(f"{place}/{name}")


def _clone(place: str, location: str, branch: str, target: str) -> None:
    how = ["--quiet", "--no-checkout", "--no-local", "--single-branch", "--template="]
    how += [f"--branch={branch}"] if branch else []
    how += ["--config=protocol.ext.allow=never"]
    try:
        gitrun.run(place, "clone", *how, "--depth=1", "--", location, target)
    except VaultError as error:
        if "shallow" not in str(error):  # a plain web server cannot send one commit alone
            raise
        gitrun.run(place, "clone", *how, "--", location, target)


def _vault_files(tree: dict[str, objects.TreeEntry], subfolder: str) -> dict[str, str]:
    files = {path: entry.blob for path, entry in tree.items() if objects.is_file(entry.mode)}
    tried = [posixpath.join(subfolder, name, "") for name in ("", DEFAULT_NAME)]
    prefix = next((each for each in tried if each + SETTINGS_NAME in files), None)
    if prefix is None:
        others = sorted(posixpath.dirname(p) for p in files if p.endswith(f"/{SETTINGS_NAME}"))
        advice = f"try the subfolder {others[0]}" if others else "run `mpfs init` there, and push"
        raise VaultError(f"it has no vault in {subfolder or 'its top folder'}; {advice}")
    return {
        path[len(prefix) :]: blob
        for path, blob in files.items()
        if path == prefix + SETTINGS_NAME
        or (
            (states.place_of(prefix, path) or states.record_of(prefix, path))
            and paths.is_plain(path)
        )
    }
