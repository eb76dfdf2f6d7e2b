"""Which folder a hook's agent is in, and which vault answers it."""

import contextlib
import os
import re
from collections.abc import Iterable

from mpfs.errors import MpfsError, VaultError
from mpfs.servers.hooks import payload as payloads
from mpfs.servers.hooks.call import Call
from mpfs.servers.hooks.payload import Payload
from mpfs.store import gitrun, layout, mounts, paths
from mpfs.store.layout import Layout


def folders(call: Call, payload: Payload) -> list[str]:
    """The agent's working folder, then those that the client has open."""
    found = _existing([payload.get("cwd")], call) + _opened(call, payload)
    return found or [call.folder]


def vault(call: Call, payload: Payload) -> Layout:
    """The vault nearest to the agent, unless the agent has left the project's repository."""
    starts, opened = folders(call, payload), _opened(call, payload)
    near, of_project = _first(call, starts[:1]), _first(call, opened)
    if near and of_project and not any(paths.is_within(starts[0], top) for top in opened):
        is_worktree = near.git_dir is not None and near.git_dir == of_project.git_dir
        return near if is_worktree else of_project
    if near and of_project and _is_a_dependency(near, of_project):
        return of_project
    return near or of_project or layout.find(call.vault, starts[0], or_personal=True)


def nearest(call: Call, data: bytes) -> Layout | None:
    """The vault whose `status` should tell of a fault, even if the call's input or vault is bad."""
    payload: Payload = {}
    with contextlib.suppress(MpfsError):
        payload = payloads.parse(data)
    with contextlib.suppress(MpfsError):
        return vault(call, payload)
    with contextlib.suppress(MpfsError):
        return layout.find(None, folders(call, payload)[0])
    return None


def in_project(top: str, named: Iterable[str]) -> list[str]:
    """Those of the paths that are below `top`, as paths from there."""
    real = (path for path in map(os.path.realpath, named) if path != top)
    below = (path for path in real if paths.is_within(path, top))
    return [os.path.relpath(path, top).replace(os.sep, "/") for path in below]


def _opened(call: Call, payload: Payload) -> list[str]:
    roots = payload.get("workspace_roots")
    return _existing([call.project, *(roots if isinstance(roots, list) else ())], call)


def _existing(named: list[object], call: Call) -> list[str]:
    texts = [each for each in named if each and isinstance(each, str)]
    if os.name == "nt":  # Cursor writes /c:/project
        texts = [re.sub(r"^/(?=\w:)", "", each) for each in texts]
    whole = (os.path.join(call.folder, each) for each in texts)
    return [os.path.realpath(each) for each in whole if os.path.isdir(each)]


def _first(call: Call, starts: list[str]) -> Layout | None:
    """A relative `--vault` is looked for upward too: no shell variable names the project's top."""
    for start in starts:
        while True:
            with contextlib.suppress(VaultError):
                return _of_the_project(layout.find(call.vault, start), call)
            is_top = os.path.lexists(f"{start}/.git") or start == os.path.dirname(start)
            if is_top or not call.vault:
                break
            start = os.path.dirname(start)
    return None


def _of_the_project(found: Layout, call: Call) -> Layout:
    """The vault above, if the agent has only stepped into a dependency that brings its own."""
    while not call.vault and mounts.is_foreign(found):
        above = os.path.dirname(os.path.dirname(found.root))
        if os.path.realpath(call.project or os.sep) == os.path.dirname(found.root):
            break  # the user started the client there
        found = layout.find(None, above)
    return found


def _is_a_dependency(near: Layout, project: Layout) -> bool:
    """Whether `near` is in another repository's clone that the project's git ignores."""
    if not (near.repository and project.repository) or near.git_dir == project.git_dir:
        return False
    return bool(gitrun.ignored(project.repository, [near.repository]))
