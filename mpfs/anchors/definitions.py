"""The definitions in a source file, by their dotted names. The parser is loaded on first use."""

import functools
import importlib
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from mpfs.anchors import languages
from mpfs.anchors.languages import Language
from mpfs.errors import VaultError

if TYPE_CHECKING:
    from tree_sitter import Node

_DEEPEST = 12  # names in one dotted name


class Span(NamedTuple):
    """Byte offsets. Go aligns neighbours, so `padded` ends where spaces begin to matter."""

    start: int
    end: int
    padded: int = 0


class Definitions:
    """Those that share a name, such as overloads or a getter and its setter, count as one."""

    def __init__(self, language: Language, text: str) -> None:
        self._source = text.encode()
        self._language = language
        self._spans: dict[str, list[Span]] = {}
        self._faults: list[int] = []
        self._collect(_parse(language, self._source))

    @property
    def names(self) -> list[str]:
        return list(self._spans)

    @property
    def faults(self) -> list[int]:
        """The line of each syntax error."""
        return [self._line(offset) for offset in sorted(self._faults)]

    def matching(self, name: str) -> list[str]:
        """The definition of exactly that name, or else all whose names end in it."""
        if name in self._spans:
            return [name]
        return [known for known in self._spans if known.endswith(f".{name}")]

    def is_whole(self, name: str) -> bool:
        """Whether it exists and has no syntax error."""
        spans = self._spans.get(name, [])
        has_fault = any(span.start <= at <= span.end for span in spans for at in self._faults)
        return bool(spans) and not has_fault

    def text(self, name: str) -> str:
        """Its source, without its own indentation or spaces at the ends of lines."""
        return "\n".join(line for span in self._spans[name] for line in self._lines(span))

    def line(self, name: str) -> int:
        return self._line(self._spans[name][0].start)

    def around(self, offset: int) -> str | None:
        """The smallest definition that holds the byte at `offset`."""
        holding = [
            (span.end - span.start, name)
            for name, spans in self._spans.items()
            for span in spans
            if span.start <= offset < span.end
        ]
        return min(holding)[1] if holding else None

    def _lines(self, span: Span) -> Iterator[str]:
        start, end, padded = span
        lead = self._source[self._source.rfind(b"\n", 0, start) + 1 : start]
        indent = lead[: len(lead) - len(lead.lstrip())]
        source = self._source[start:end]
        if padded:
            source = re.sub(rb"  +", b" ", self._source[start:padded]) + self._source[padded:end]
        for line in source.split(b"\n"):
            yield line.removeprefix(indent).rstrip().decode(errors="replace")

    def _line(self, offset: int) -> int:
        return self._source.count(b"\n", 0, offset) + 1

    def _collect(self, root: "Node") -> None:
        language = self._language
        pending: list[tuple[Node, str, bool]] = [(root, "", False)]
        while pending:
            node, owner, is_local = pending.pop()
            kind = node.type
            if node.has_error or (language.name == "Python" and kind in ("module", "block")):
                self._faults += self._faults_of(node)
            if kind in language.definitions and owner.count(".") < _DEEPEST:
                owner = self._define(node, owner, is_local)
            is_local = is_local or kind in language.functions
            pending += [(child, owner, is_local) for child in reversed(node.named_children)]

    def _define(self, node: "Node", owner: str, is_local: bool) -> str:
        """Record what `node` defines. Returns the prefix for the names inside it."""
        language = self._language
        if is_local and node.type in language.variables:
            value = node.child_by_field_name("value") or node.child_by_field_name("right")
            if not value or value.type not in language.functions:
                return owner
        names = [n for n in language.definitions[node.type](node) if re.fullmatch(r"[\w$#.-]+", n)]
        if names and node.type != "impl_item":  # which only lends its type's name
            span = self._span(node)
            for name in names:
                self._spans.setdefault(owner + name, []).append(span)
        value = node.child_by_field_name("right")
        is_chain = value is not None and value.type == node.type
        return f"{owner}{names[0]}." if len(names) == 1 and not is_chain else owner

    def _span(self, node: "Node") -> Span:
        if self._language.name == "Go" and node.type not in self._language.functions:
            return _go_span(node)
        while (parent := node.parent) and parent.type in self._language.wrappers:
            if sum(child.type == node.type for child in parent.named_children) > 1:
                break
            node = parent
        first, earlier = node, node.prev_named_sibling
        while earlier and (earlier.is_extra or earlier.type in self._language.prefixes):
            first = first if earlier.is_extra else earlier
            earlier = earlier.prev_named_sibling
        last = node  # a Python block takes in the comments that follow it
        while code := [child for child in last.children if "comment" not in child.type]:
            last = code[-1]
        return Span(first.start_byte, last.end_byte)

    def _faults_of(self, node: "Node") -> list[int]:
        """Python's grammar accepts any indentation, so that is checked here."""
        found = [node.start_byte] if node.is_error else []
        found += [child.start_byte for child in node.children if child.is_missing]
        if not found and node.has_error and not any(child.has_error for child in node.children):
            found.append(node.start_byte)  # a missing token that the grammar hides
        if self._language.name == "Python" and node.type in ("module", "block"):
            starts = [child.start_byte for child in node.named_children if not child.is_extra]
            leads = [self._source[self._source.rfind(b"\n", 0, at) + 1 : at] for at in starts]
            indents = [len(lead.lstrip(b"\f")) if not lead.strip() else None for lead in leads]
            usual = 0 if node.type == "module" else next(iter(indents), None)
            found += [at for at, n in zip(starts, indents, strict=True) if n not in (usual, None)]
            if node.type == "block" and not starts:
                found.append(node.start_byte)
        return found


def _go_span(node: "Node") -> Span:
    """A constant that counts with `iota` takes its value from all that precede it."""
    value = node.child_by_field_name("value")
    is_counted = value is None or re.search(rb"\biota\b", value.text or b"")
    if node.type == "const_spec" and is_counted and node.parent:
        return Span(node.parent.start_byte, node.end_byte)
    last = [child for child in node.named_children if not child.is_extra][-1]
    return Span(node.start_byte, node.end_byte, last.start_byte)


@functools.lru_cache(maxsize=8)
def of(path: str, text: str) -> Definitions | None:
    """None for a language that has no parser here."""
    language = languages.of(path)
    return Definitions(language, text) if language else None


def _parse(language: Language, source: bytes) -> "Node":
    module, _, function = language.grammar.partition(":")
    try:
        import tree_sitter

        grammar = tree_sitter.Language(getattr(importlib.import_module(module), function)())
    except (ImportError, ValueError) as error:
        raise VaultError(f"cannot read {language.name} ({error}); install mpfs again") from None
    return tree_sitter.Parser(grammar).parse(source).root_node
