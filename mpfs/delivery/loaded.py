"""Which facts a client has read by itself, in its rule files."""

from collections.abc import Iterable

from mpfs.index.catalog import Row
from mpfs.runtime.request import Request
from mpfs.transfer.holdings import Holdings


class Loaded:
    """`names` are the files that the client has loaded, as `clients.loaded_by` gives them."""

    def __init__(self, request: Request, names: Iterable[str]) -> None:
        self._files = Holdings(request.layout.project, names)

    def has(self, row: Row) -> bool:
        if row.is_chunk:
            return False
        is_here = not row.is_outside or row.fields.get("source", "").startswith("~/")
        if is_here and self._files.in_source(row.fields):
            return True
        return self._files.in_export(row.fields, row.place.namespace)
