"""Running git. Nothing here takes git's optional locks, so a read never gets in a user's way."""

import os

from mpfs.errors import VaultError


def run(
    folder: str, *arguments: str, stdin: bytes = b"", env: dict[str, str] | None = None
) -> bytes:
    """Git's output. Raises VaultError, with git's own words, if it fails or is not installed."""
    import subprocess

    # A git hook exports these for its own repository, which need not be the one in `folder`.
    ambient = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
    environment = {name: value for name, value in os.environ.items() if name not in ambient}
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1", **(env or {})}
    try:
        done = subprocess.run(
            ["git", "-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit", *arguments],
            cwd=folder,
            input=stdin,
            capture_output=True,
            env=environment,
            check=False,
        )
    except OSError as error:
        raise VaultError(f"cannot run git ({error.strerror}); install it and try again") from None
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise VaultError(f"git {arguments[0]} failed: {complaint}")
    return done.stdout


def attempt(folder: str, *arguments: str, stdin: bytes = b"") -> bytes | None:
    """As `run`, but None if git fails."""
    try:
        return run(folder, *arguments, stdin=stdin)
    except VaultError:
        return None


def listed(top: str, paths: list[str], *options: str) -> list[str]:
    """What `git ls-files` names; nothing if it fails."""
    output = attempt(top, "ls-files", "-z", *options, "--", *paths) or b""
    return list(dict.fromkeys(os.fsdecode(output).split("\0")[:-1]))


def ignored(top: str, names: list[str]) -> set[str]:
    """Those of these files, by their paths from `top`, that git ignores and does not track."""
    which = ("--exclude-standard", "--others", "--ignored")
    groups = (names[start : start + 200] for start in range(0, len(names), 200))
    return {name for group in groups for name in listed(top, group, *which)}


def user_email(folder: str) -> str | None:
    return (attempt(folder, "config", "user.email") or b"").decode(errors="replace").strip() or None
