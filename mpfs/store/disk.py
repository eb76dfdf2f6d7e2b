"""File primitives: bounded reads that follow no link, synced writes, and change stamps."""

import contextlib
import errno
import os
import stat
import sys
import time
import zlib
from collections.abc import Iterator

from mpfs.errors import FileError, StorageError

_BINARY = getattr(os, "O_BINARY", 0)
_READ = os.O_RDONLY | _BINARY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
_RENAME_RETRIES = 50 if os.name == "nt" else 0
STAMP_RANGE = 1 << 61


def read(path: str, limit: int, shown: str = "") -> bytes | None:
    """A file's bytes, or None if it is absent. A link is refused.

    At most `limit + 1` bytes come, so a caller can tell a file that is too big.
    """
    try:
        if not hasattr(os, "O_NOFOLLOW") and os.path.islink(path):
            raise OSError
        descriptor = os.open(path, _READ)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise FileError("is not a regular file; remove or rename it", shown or path)
            data = os.read(descriptor, min(status.st_size, limit) + 1)
            while len(data) != status.st_size and len(data) <= limit:
                if not (more := os.read(descriptor, limit + 1 - len(data))):
                    break
                data += more
            return data
        finally:
            os.close(descriptor)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        if os.path.islink(path):
            raise link_error(shown or path) from None
        reason = f"cannot be read ({error.strerror}); check its permissions"
        raise FileError(reason, shown or path, kind="unreadable") from None


def link_error(path: str) -> FileError:
    reason = "is a symbolic link, which mpfs does not follow; put the real thing in its place"
    return FileError(reason, path, kind="symlink")


def write_new(path: str, data: bytes, *, sync: bool = True) -> None:
    """Write a file that must not exist yet."""
    with _opened(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY) as descriptor:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
        if sync:
            os.fsync(descriptor)


def replace(path: str | os.PathLike[str], data: bytes) -> None:
    """Write one file atomically, outside a vault's scopes. Facts go through `Transaction`."""
    folder = os.path.dirname(os.path.abspath(path))
    temporary = os.path.join(folder, f".mpfs-{os.urandom(6).hex()}.tmp")
    try:
        os.makedirs(folder, exist_ok=True)
        write_new(temporary, data)
        keep_mode(os.fspath(path), temporary)
        flush_drive(folder)
        rename(temporary, os.fspath(path))
        sync_folder(folder)
        flush_drive(folder)
    except OSError as error:
        raise storage_error(error, os.fspath(path)) from None
    finally:
        with contextlib.suppress(OSError):
            os.unlink(temporary)


def rename(source: str, target: str) -> None:
    """Replace `target`. Windows refuses for as long as any program is reading it."""
    for _ in range(_RENAME_RETRIES):
        with contextlib.suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(0.02)
    return os.replace(source, target)


def remove_tree(path: str) -> None:
    """Remove a file or a folder, read-only or not, as far as possible. Links are not followed."""
    with contextlib.suppress(OSError):
        mode = os.lstat(path).st_mode
        if stat.S_ISDIR(mode):
            if mode & stat.S_IRWXU != stat.S_IRWXU:
                os.chmod(path, mode | stat.S_IRWXU)
            for name in os.listdir(path):
                remove_tree(f"{path}/{name}")
            os.rmdir(path)
            return
        try:
            os.unlink(path)
        except PermissionError:  # Windows keeps a read-only file, such as each of git's objects
            if stat.S_ISREG(mode):
                os.chmod(path, mode | stat.S_IWUSR)
                os.unlink(path)


def keep_mode(old: str, new: str) -> None:
    with contextlib.suppress(OSError):
        os.chmod(new, stat.S_IMODE(os.stat(old).st_mode))


def sync_file(path: str) -> None:
    with _opened(path, os.O_RDWR | _BINARY) as descriptor:
        os.fsync(descriptor)


def sync_folder(path: str) -> None:
    """Makes a rename durable. Windows and some network disks cannot, and need not."""
    with contextlib.suppress(OSError), _opened(path, os.O_RDONLY) as descriptor:
        os.fsync(descriptor)


def flush_drive(folder: str) -> None:
    """Makes what was synced durable on macOS, whose `fsync` leaves it in the drive's cache.

    One call empties the whole cache and is slow, so it follows a group of syncs and not each.
    """
    if sys.platform == "darwin":
        import fcntl

        # Network disks refuse.
        with contextlib.suppress(OSError), _opened(folder, os.O_RDONLY) as descriptor:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


@contextlib.contextmanager
def _opened(path: str, flags: int) -> Iterator[int]:
    descriptor = os.open(path, flags, 0o666)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def names_in(folder: str | os.PathLike[str]) -> list[str]:
    """What a folder holds; nothing if it cannot be listed."""
    try:
        return os.listdir(folder) if os.access(folder, os.F_OK) else []  # cheaper than an error
    except OSError:
        return []


def is_text(path: str) -> bool:
    """Whether a path is UTF-8. Any other can be neither an id nor a row of the catalog."""
    return not any("\ud800" <= char <= "\udfff" for char in path)


def storage_error(error: OSError, path: str) -> StorageError:
    full = error.errno in (errno.ENOSPC, errno.EFBIG, getattr(errno, "EDQUOT", 0))
    remedy = "free some space" if full else "make it writable"
    return StorageError(f"cannot write {path}: {error.strerror or error}; {remedy} and try again")


def stamp(path: str, status: os.stat_result) -> int:
    """A number that changes whenever the file does, even in an edit that keeps size and mtime."""
    name = zlib.crc32(path.encode("utf-8", "surrogateescape"))
    return hash((name, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))


def settled_stamp(path: str, status: os.stat_result) -> int:
    """The stamp to remember: a wrong one for a file that could change again within this tick."""
    newest = max(status.st_ctime_ns, status.st_mtime_ns if os.name == "nt" else 0)
    tick = 20_000_000 if newest % 1_000_000_000 else 2_100_000_000
    # Always higher, so that two wrong stamps cannot cancel out in a sum.
    return stamp(path, status) + (abs(time.time_ns() - newest) < tick)
