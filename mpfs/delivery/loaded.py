"""Which imported rules a client has read by itself, in the files that they came from."""

from collections.abc import Iterable

from mpfs.index.catalog import Row
from mpfs.runtime.request import Request
from mpfs.store import stamp
from mpfs.text import outline, wording
from mpfs.transfer.formats import rule_files

_STILL_THERE = 0.7  # of a rule's words


class Loaded:
    """`names` are the files that the client has loaded, as `loaded_by` gives them."""

    def __init__(self, request: Request, names: Iterable[str]) -> None:
        self._top, self._names = request.layout.project, set(names)
        self._file_words: dict[str, set[str]] = {}

    def has(self, row: Row) -> bool:
        is_read = row.fields.get("source") in self._names and not row.is_outside
        return is_read and _is_as_imported(row) and self._is_in_its_file(row)

    def _is_in_its_file(self, row: Row) -> bool:
        """A file may have been cut down since the import. A rule that was reworded still counts."""
        source = row.fields["source"]
        if source not in self._file_words:
            self._file_words[source] = set(wording.words(rule_files.text_of(source, self._top)))
        said = set(wording.words(outline.split(row.fields["content"])[1]))
        return len(said & self._file_words[source]) >= _STILL_THERE * len(said)


def _is_as_imported(row: Row) -> bool:
    """Whether an import wrote this text, in this release or one before stamps."""
    if outline.STAMP in row.fields:
        return not stamp.is_edited(row.fields)
    return "seq" in row.fields and "version" not in row.fields
