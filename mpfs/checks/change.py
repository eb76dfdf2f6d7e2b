"""One file's change, as checks see it, and the pairing of a removed file with its new name."""

import functools
from collections.abc import Sequence

from mpfs import limits
from mpfs.text import changed_lines

_MOST_COMPARED = 40_000  # pairs of a created and a removed file


class FileChange:
    """`before` and `after` are None where there is no file. `source` is the path that it had."""

    def __init__(
        self,
        path: str,
        before: str | None,
        after: str | None,
        source: str = "",
        *,
        is_text: bool = True,
    ) -> None:
        self.path, self.source, self.before, self.after = path, source or path, before, after
        self.is_text = is_text
        """If not, it is binary, too large or was not read, and each side that exists is empty."""
        self.is_created = before is None and after is not None
        self.is_same_text = is_text and before == after
        self._around: dict[int, str] = {}
        self._without: dict[tuple[str, ...], str] = {}

    @classmethod
    def of_bytes(
        cls, path: str, before: bytes | None, after: bytes | None, source: str = ""
    ) -> "FileChange":
        """Pass `UNREAD` for a side that exists but is not at hand."""
        if any(side is not None and not is_checkable(side) for side in (before, after)):
            old, new = (None if side is None else "" for side in (before, after))
            return cls(path, old, new, source, is_text=False)
        return cls(path, text_of(before), text_of(after), source)

    @functools.cached_property
    def lines(self) -> list[str]:
        return (self.after or "").split("\n")

    @functools.cached_property
    def added(self) -> list[int]:
        """The places in `lines` of those that the change adds."""
        old = self.before.split("\n") if self.before else []
        places = changed_lines.added(old, self.lines)
        is_end = places and places[-1] == len(self.lines) - 1 and not self.lines[-1]
        return places[:-1] if is_end else places

    @functools.cached_property
    def added_text(self) -> str:
        return self.around_added(0) if self.after else ""

    @functools.cached_property
    def old_lines(self) -> set[str]:
        """Those from before the change, without their spacing."""
        return set(unspaced(self.before or "").split("\n"))

    def around_added(self, reach: int | None) -> str:
        """The added lines and those within `reach` of them; with None, the whole text."""
        if reach is None or self.is_created:
            return self.after or ""
        if reach not in self._around:
            kept: list[str] = []
            end = 0
            for place in self.added:
                kept += self.lines[max(place - reach, end) : place + reach + 1]
                end = place + reach + 1
            self._around[reach] = "\n".join(kept) + "\n"
        return self._around[reach]

    def without(self, parts: Sequence[str]) -> str:
        """The text after the change, with its `comments` or `strings` turned into spaces."""
        if not (parts and self.after):
            return self.after or ""
        if (key := tuple(parts)) not in self._without:
            from mpfs.anchors import definitions

            self._without[key] = definitions.blanked(self.path, self.after, parts)
        return self._without[key]


UNREAD = b"\0"


def is_checkable(data: bytes) -> bool:
    return len(data) <= limits.CHECKED_BYTES and b"\0" not in data


def text_of(data: bytes | None) -> str | None:
    text = None if data is None else data.decode("utf-8-sig", "replace")
    return text.replace("\r\n", "\n") if text and "\r" in text else text  # which is far quicker


def unspaced(text: str) -> str:
    return text.encode(errors="replace").translate(None, b" \t").decode()


def with_renames(changes: list[FileChange]) -> list[FileChange]:
    """A created file that has most of a removed one's lines, joined with it, as git would."""
    removed = {it: _lines(it.before) for it in changes if it.after is None and it.before}
    created = [it for it in changes if it.is_created and it.after] if removed else []
    by_text = {it.before: it for it in removed}
    joined: dict[FileChange, FileChange | None] = {}
    for change in created:
        source = by_text.get(change.after)
        if source not in removed and len(created) * len(removed) <= _MOST_COMPARED:
            lines = _lines(change.after)
            shared = {
                it: len(lines & old) / max(len(lines), len(old)) for it, old in removed.items()
            }
            source = max(
                (it for it in shared if shared[it] >= 0.5), key=shared.__getitem__, default=None
            )
        if source in removed:
            del removed[source]
            joined[source] = None
            joined[change] = FileChange(change.path, source.before, change.after, source.path)
    return [kept for change in changes if (kept := joined.get(change, change))]


def _lines(text: str | None) -> set[str]:
    return set((text or "").strip("\n").split("\n"))
