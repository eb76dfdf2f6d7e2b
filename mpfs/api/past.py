"""A vault that reads one commit's facts, for the caller of the present one."""

from typing import TYPE_CHECKING

from mpfs.api.prompting import Prompting
from mpfs.api.reading import is_document
from mpfs.git import export, objects
from mpfs.git.snapshot import Snapshot
from mpfs.index.anchors import Drift
from mpfs.index.catalog import Row
from mpfs.model.fact import Seen
from mpfs.store.layout import SETTINGS_NAME

if TYPE_CHECKING:
    from mpfs.api.revisions import Revisions


class Past(Prompting):
    """Facts, documents, code and the date are the commit's. Trust and settings are today's."""

    def __init__(self, present: "Revisions", name: str) -> None:
        layout = present._layout
        commit = objects.resolve(objects.top_of(layout), name)
        self._present, self._hidden = present, present._withheld()
        self._snapshot = snapshot = Snapshot(layout, commit.id)
        if layout.prefix + SETTINGS_NAME not in snapshot.tree:
            present._notify(f"{name} has no vault at {layout.prefix or './'}")
        patterns = present._settings.knowledge_paths
        found = (path for pattern in patterns for path in snapshot.documents(pattern))
        super().__init__(
            export.export(layout, snapshot, [p for p in found if is_document(p, patterns)]),
            agent=present._agent,
            door=present._door,
            clock=lambda: commit.time,
            notify=lambda message: present._notify(f"at {commit.id[:7]}: {message}"),
            progress=present._progress,
        )
        self._is_vault_owner, self._models = present._is_vault_owner, present._models
        self._usage.db._folders = iter(())  # with no folder, usage stays in memory

    def close(self) -> None:
        self._index.close()
        self._usage.db.close()

    @property
    def _project(self) -> Snapshot:
        return self._snapshot

    def _read_settings(self) -> None:
        self._settings = self._present._settings

    def _saw(self, facts: list[Seen]) -> None:
        """Old facts need no clock and no safety copy."""

    def _drift(self, row: Row) -> Drift | None:
        return self._snapshot.drift(row.fields) if "about" in row.fields else None

    def _expired(self) -> list[Row]:
        """A fact that has since been hidden from the caller is left out as an expired one is."""
        return [*super()._expired(), *self._index.catalog.rows_among("id", self._hidden)]
