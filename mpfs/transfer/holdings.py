"""Whether some rule files say a fact: in the text that it was imported from, or in an export."""

import functools
from collections.abc import Iterable

from mpfs.model.fields import Fields
from mpfs.store import stamp
from mpfs.text import outline, wording
from mpfs.transfer import clients
from mpfs.transfer.clients import Portion
from mpfs.transfer.formats import agents_md, rule_files

_STILL_THERE = 0.7  # of a rule's words


class Holdings:
    """`names` are files as `clients.loaded_by` gives them. Each is read when first needed."""

    def __init__(self, project: str, names: Iterable[str]) -> None:
        self._project, self._texts = project, dict[Portion, str]()
        self._parts: dict[str, list[Portion]] = {}
        for part in map(Portion.of, names):
            self._parts.setdefault(part.name, []).append(part)

    def in_source(self, fields: Fields) -> bool:
        """Whether a fact's own file still says it. A rule that was reworded there counts."""
        parts = self._parts.get(fields.get("source", ""))
        if not (parts and _is_as_imported(fields)):
            return False
        body = outline.split(fields["content"])[1]
        for part in parts:
            if part.size is None:
                said, there = _words(body), _own_words(self._text(part))
                if len(said & there) >= _STILL_THERE * len(said):
                    return True
            elif agents_md.says(self._text(part), body):  # its words may all occur before the cut
                return True
        return False

    def in_export(self, fields: Fields, namespace: str) -> bool:
        """Whether a block has a fact's present text, for the files to which it now applies."""
        is_confined = bool(self._blocks) and stamp.is_confined(fields)
        return any(
            agents_md.says(block, agents_md.placed(fields, namespace, folder=folder))
            for block, folder, is_scoped in self._blocks
            if is_confined or not is_scoped
        )

    @functools.cached_property
    def _blocks(self) -> list[tuple[str, str, bool]]:
        parts = (it for each in self._parts.values() for it in each if not it.is_overridden)
        return [
            (block, rule_files.folder_of(part.name), clients.is_scoped(part.name, self._text(part)))
            for part in parts
            if (block := agents_md.apart(self._text(part))[1])
        ]

    def _text(self, part: Portion) -> str:
        if part not in self._texts:
            text = rule_files.text_of(part.name, self._project)
            if part.size is not None:
                text = text.encode()[: part.size].decode(errors="ignore").rpartition("\n")[0]
            self._texts[part] = text
        return self._texts[part]


@functools.lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    return frozenset(wording.words(text))


def _own_words(text: str) -> frozenset[str]:
    return _words(agents_md.apart(text)[0])


def _is_as_imported(fields: Fields) -> bool:
    """Whether an import wrote this text, in this release or one before stamps."""
    if outline.STAMP in fields:
        return not stamp.is_edited(fields)
    return "seq" in fields and "version" not in fields
