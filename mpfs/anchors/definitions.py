"""The definitions in a source file, by their dotted names, and what counts as one in each language.

tree-sitter is loaded on first use.
"""

import bisect
import functools
import importlib
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from mpfs.anchors import pieces
from mpfs.errors import VaultError

if TYPE_CHECKING:
    import tree_sitter
    from tree_sitter import Node

_PROSE = {
    "comments": ("comment", "line_comment", "block_comment"),
    "strings": (
        *("string_content", "string_fragment", "multiline_string_fragment", "jsx_text"),
        *("interpreted_string_literal_content", "raw_string_literal_content"),
    ),
    "multiline": ("string", "template_string", "string_literal", "raw_string_literal"),
}
_MEMBERS = ("assignment", "enum_assignment", "property_identifier", "enum_variant", "enum_constant")
_DEEPEST = 12  # names in one dotted name
Namer = Callable[["Node"], list[str]]


class Language(NamedTuple):
    """Which types of node are definitions. `grammar` is `module:function`."""

    name: str
    grammar: str
    definitions: dict[str, Namer]
    variables: set[str]  # definitions that do not count inside a function
    functions: set[str]
    wrappers: set[str]  # parents that belong to the one definition they hold, such as `export`
    prefixes: set[str]  # earlier siblings that belong to it, such as `#[test]`


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def _field(name: str) -> Namer:
    def names(node: "Node") -> list[str]:
        children = node.children_by_field_name(name)
        return [_text(child).strip("'\"") for child in children if child.is_named]

    return names


_name = _field("name")


def _named(types: str) -> dict[str, Namer]:
    return dict.fromkeys(types.split(), _name)


def _bound(target: "Node | None") -> list[str]:
    """The names that an assignment's target binds: `a`, `a, b` or `{a, b: c}`."""
    names, pending = [], [target]
    while pending:
        node = pending.pop()
        if node and node.type in ("identifier", "shorthand_property_identifier_pattern"):
            names.append(_text(node))
        elif node and "pattern" in node.type:
            pending += reversed(node.named_children)
    return names


def _type_name(node: "Node | None") -> list[str]:
    """`Pool` for `*Pool[T]` or `&db::Pool<T>`."""
    while node and node.type not in ("type_identifier", "identifier") and node.named_children:
        inner = node.child_by_field_name("type") or node.child_by_field_name("name")
        node = inner or node.named_children[0]
    return [_text(node)] if node else []


def _python_target(node: "Node") -> list[str]:
    return _bound(node.child_by_field_name("left"))


def _script_assignment(node: "Node") -> list[str]:
    """`exports.open = …` defines `open`, and `Pool.prototype.open = …` defines `Pool.open`."""
    target = _field("left")(node)[0].removeprefix("module.")
    name = target.removeprefix("exports.").replace(".prototype.", ".")
    is_path = name.replace("$", "_").replace(".", "_").isidentifier()
    return [name] if is_path and not name.startswith("this.") else []


def _script_default(node: "Node") -> list[str]:
    return ["default"] if node.child_by_field_name("value") else []


def _script_member(node: "Node") -> list[str]:
    """An enum's member that has no value."""
    return [_text(node)] if node.parent and node.parent.type == "enum_body" else []


def _go_method(node: "Node") -> list[str]:
    return [".".join(_type_name(node.child_by_field_name("receiver")) + _name(node))]


def _java_field(node: "Node") -> list[str]:
    return [name for each in node.children_by_field_name("declarator") for name in _name(each)]


_PYTHON = Language(
    "Python",
    "tree_sitter_python:language",
    _named("function_definition class_definition")
    | dict.fromkeys(("assignment", "augmented_assignment"), _python_target)
    | {"type_alias_statement": lambda node: _type_name(node.child_by_field_name("left"))},
    variables={"assignment", "augmented_assignment"},
    functions={"function_definition"},
    wrappers={"decorated_definition", "assignment"},
    prefixes=set(),
)
_JAVASCRIPT = Language(
    "JavaScript",
    "tree_sitter_javascript:language",
    _named(
        "function_declaration generator_function_declaration function_signature class_declaration "
        "abstract_class_declaration method_definition method_signature abstract_method_signature "
        "public_field_definition property_signature interface_declaration type_alias_declaration "
        "enum_declaration enum_assignment internal_module"
    )
    | {
        "variable_declarator": lambda node: _bound(node.child_by_field_name("name")),
        "field_definition": _field("property"),
        "pair": _field("key"),
        "assignment_expression": _script_assignment,
        "export_statement": _script_default,
        "property_identifier": _script_member,
    },
    variables={"variable_declarator", "pair", "assignment_expression", "property_signature"},
    functions={
        *("function_declaration", "generator_function_declaration", "function_signature"),
        *("method_definition", "method_signature", "abstract_method_signature"),
        *("arrow_function", "function_expression", "generator_function", "function_type"),
    },
    wrappers={
        *("export_statement", "ambient_declaration", "assignment_expression"),
        *("lexical_declaration", "variable_declaration"),
    },
    prefixes={"decorator"},
)
_TYPESCRIPT = _JAVASCRIPT._replace(
    name="TypeScript", grammar="tree_sitter_typescript:language_typescript"
)
_TSX = _TYPESCRIPT._replace(grammar="tree_sitter_typescript:language_tsx")
_GO = Language(
    "Go",
    "tree_sitter_go:language",
    _named("function_declaration type_spec type_alias const_spec var_spec")
    | _named("field_declaration method_elem")
    | {"method_declaration": _go_method},
    variables={"const_spec", "var_spec", "field_declaration"},
    functions={"function_declaration", "method_declaration", "func_literal"},
    wrappers=set(),
    prefixes=set(),
)
_RUST = Language(
    "Rust",
    "tree_sitter_rust:language",
    _named(
        "function_item function_signature_item struct_item enum_item union_item trait_item "
        "type_item associated_type const_item static_item mod_item macro_definition "
        "field_declaration enum_variant"
    )
    | {"impl_item": lambda node: _type_name(node.child_by_field_name("type"))},
    variables=set(),
    functions={"function_item"},
    wrappers=set(),
    prefixes={"attribute_item"},
)
_JAVA = Language(
    "Java",
    "tree_sitter_java:language",
    _named(
        "class_declaration interface_declaration enum_declaration record_declaration "
        "annotation_type_declaration annotation_type_element_declaration method_declaration "
        "constructor_declaration compact_constructor_declaration enum_constant"
    )
    | dict.fromkeys(("field_declaration", "constant_declaration"), _java_field),
    variables=set(),
    functions={"method_declaration", "constructor_declaration"},
    wrappers=set(),
    prefixes=set(),
)
_BY_ENDING = {
    **dict.fromkeys(("py", "pyi", "pyw"), _PYTHON),
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), _JAVASCRIPT),
    **dict.fromkeys(("ts", "mts", "cts"), _TYPESCRIPT),
    "tsx": _TSX,
    "go": _GO,
    "rs": _RUST,
    "java": _JAVA,
}
LANGUAGES = list(dict.fromkeys(language.name for language in _BY_ENDING.values()))


def _language(path: str) -> Language | None:
    _, dot, ending = path.rpartition(".")
    return _BY_ENDING.get(ending.lower()) if dot else None


def are_akin(path: str, other: str) -> bool:
    """Whether a definition can move between two files. JavaScript and TypeScript are akin."""
    one, two = _language(path), _language(other)
    return one is not None and two is not None and one.definitions is two.definitions


class Span(NamedTuple):
    """A definition's byte offsets. Go aligns neighbours, so spaces matter only after `padded`."""

    start: int
    end: int
    padded: int = 0


class Definition(NamedTuple):
    name: str
    span: Span
    node: "Node"


class Definitions:
    """One file's definitions. Those that share a name, such as overloads, count as one."""

    def __init__(self, language: Language, text: str) -> None:
        self._source = source = text.encode()
        self._language = language
        root = _parse(language, source)
        self._at_once = found = self._collect(root)
        self.fault = 0  # the line of the first syntax error, or of what the grammar takes for one
        if root.has_error:
            self.fault = source.count(b"\n", 0, pieces.faults_in(root)[0][0]) + 1
            found = self._in_pieces(root)
        self._found: dict[str, list[Definition]] = {}
        for each in found:
            self._found.setdefault(each.name, []).append(each)

    @property
    def names(self) -> list[str]:
        return list(self._found)

    def matching(self, name: str) -> list[str]:
        """The definition of exactly that name, or else all whose names end in it."""
        if name in self._found:
            return [name]
        return [known for known in self._found if known.endswith(f".{name}")]

    def text(self, name: str) -> str:
        """Its source, without its own indentation or spaces at the ends of lines."""
        return self._text(self._found[name])

    def text_at_once(self, name: str) -> str:
        """Its text by one parse of the whole file, faults and all, which is how 1.1 read it."""
        return self._text([each for each in self._at_once if each.name == name])

    def counted(self, name: str) -> tuple[str, list[str]] | None:
        """An enum member's implicit value, as in `5+2`, and the members that it follows from.

        They start at the nearest with a value of its own. None for any other definition.
        """
        if not _is_counted(self._found[name][0].node):
            return None
        owner, start = name.rpartition(".")[0], ""
        earlier: list[str] = []
        for other in self.names[: self.names.index(name)]:
            member, (outer, _, own) = self._found[other][0].node, other.rpartition(".")
            if outer == owner and member.type in _MEMBERS and not re.fullmatch("_.+_", own):
                if value := _own_value(member):
                    start, earlier = value, []
                earlier.append(self.text(other))
        return f"{start}+{len(earlier)}", earlier

    def around(self, offset: int) -> str | None:
        """The smallest definition that holds the byte at `offset`."""
        holding = [
            (span.end - span.start, name)
            for found in self._found.values()
            for name, span, _ in found
            if span.start <= offset < span.end
        ]
        return min(holding)[1] if holding else None

    def _text(self, found: list[Definition]) -> str:
        return "\n".join(line for each in found for line in self._lines(each.span))

    def _lines(self, span: Span) -> Iterator[str]:
        start, end, padded = span
        lead = self._source[self._source.rfind(b"\n", 0, start) + 1 : start]
        indent = lead[: len(lead) - len(lead.lstrip())]
        source = self._source[start:end]
        if padded:
            source = re.sub(rb"  +", b" ", self._source[start:padded]) + self._source[padded:end]
        for line in source.split(b"\n"):
            yield line.removeprefix(indent).rstrip().decode(errors="replace")

    def _collect(self, root: "Node") -> list[Definition]:
        language, found = self._language, []
        pending: list[tuple[Node, str, bool]] = [(root, "", False)]
        while pending:
            node, owner, is_local = pending.pop()
            if node.type in language.definitions and owner.count(".") < _DEEPEST:
                names = self._names(node, is_local)
                if names and node.type != "impl_item":  # which only lends its type's name
                    found += [Definition(owner + name, self._span(node), node) for name in names]
                value = node.child_by_field_name("right")
                is_chain = value is not None and value.type == node.type
                owner += f"{names[0]}." if len(names) == 1 and not is_chain else ""
            is_local = is_local or node.type in language.functions
            pending += [(child, owner, is_local) for child in reversed(node.named_children)]
        return found

    def _names(self, node: "Node", is_local: bool) -> list[str]:
        language = self._language
        if is_local and node.type in language.variables:
            value = node.child_by_field_name("value") or node.child_by_field_name("right")
            if not value or value.type not in language.functions:
                return []
        return [n for n in language.definitions[node.type](node) if re.fullmatch(r"[\w$#.-]+", n)]

    def _in_pieces(self, root: "Node") -> list[Definition]:
        """The definitions of a file with faults. What no piece shows is taken from the whole."""
        sound = [each.node for each in self._at_once if not each.node.has_error]
        sound += _captured(self._language, root, ("comments", "multiline"))
        lines = pieces.lines_of(self._source, [node.byte_range for node in sound])
        parse = functools.partial(_parse, self._language, self._source)
        found = []
        for piece in pieces.read(parse, [], [], lines):
            mine = sorted(piece.own + piece.kept)
            opening = None
            for name, span, node in self._collect(piece.root):
                at = bisect.bisect(mine, node.start_byte, key=lambda line: line.start)
                if at and node.start_byte < mine[at - 1].end:
                    opening = opening or span
                    if span == opening and piece.own and span.start < piece.own[0].end:
                        span = span._replace(end=_end_of(piece, span))
                    found.append(Definition(name, span, node))
        names, starts = {each.name for each in found}, {each.span.start for each in found}
        found += [
            it for it in self._at_once if it.name not in names and it.span.start not in starts
        ]
        return sorted(found, key=lambda each: each.node.start_byte)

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


def _end_of(piece: pieces.Reading, span: Span) -> int:
    """Where the definition that opens a piece ends, with what was left out of it or misread."""
    if any(end >= span.start for _, end in pieces.faults_in(piece.root)):
        return max(line.end for line in piece.own + piece.kept + piece.left_out)
    return max([span.end, *(line.end for line in piece.left_out)])


def _is_counted(node: "Node") -> bool:
    """Whether it is an enum's member whose value is its place. Go's `iota` is in `_go_span`."""
    if node.type == "assignment":
        block = node.parent and node.parent.parent
        bases = _field("superclasses")(block.parent) if block and block.parent else []
        is_auto = re.fullmatch(r"(\w+\.)?auto\(\)", "".join(_field("right")(node)))
        return bool(is_auto) and "StrEnum" not in "".join(bases)
    has_more = any(map(node.child_by_field_name, ("value", "body", "arguments")))
    return node.type in ("property_identifier", "enum_variant", "enum_constant") and not has_more


def _own_value(member: "Node") -> str:
    """The value that an enum's member states, from which later ones count."""
    return "" if _is_counted(member) else "".join(_field("right")(member) + _field("value")(member))


def _go_span(node: "Node") -> Span:
    """A Go definition's span. A constant that counts with `iota` includes all before it."""
    value = node.child_by_field_name("value")
    is_counted = value is None or re.search(rb"\biota\b", value.text or b"")
    if node.type == "const_spec" and is_counted and node.parent:
        return Span(node.parent.start_byte, node.end_byte)
    last = [child for child in node.named_children if not child.is_extra][-1]
    return Span(node.start_byte, node.end_byte, last.start_byte)


@functools.lru_cache(maxsize=8)
def of(path: str, text: str) -> Definitions | None:
    """The definitions in a file, or None for a language that has no parser here."""
    language = _language(path)
    return Definitions(language, text) if language else None


def blanked(path: str, text: str, parts: Sequence[str]) -> str:
    """`text` with spaces for its `comments`, or for what its `strings` say. Every line stays.

    Code inside a string, as in `${a}`, stays too. So does all of a language with no parser here.
    """
    if (language := _language(path)) is None:
        return text
    source = bytearray(text.encode())
    for node in _captured(language, _parse(language, bytes(source)), parts):
        span = slice(node.start_byte, node.end_byte)
        source[span] = re.sub(rb"[^\n]", b" ", source[span])
    return source.decode(errors="replace")


def _captured(language: Language, root: "Node", parts: Sequence[str]) -> list["Node"]:
    import tree_sitter

    grammar = _grammar(language.name, language.grammar)
    kinds = [
        kind for part in parts for kind in _PROSE[part] if grammar.id_for_node_kind(kind, True)
    ]
    query = tree_sitter.Query(grammar, f"[{' '.join(f'({kind})' for kind in kinds)}] @prose")
    return tree_sitter.QueryCursor(query).captures(root).get("prose", [])


def _parse(language: Language, source: bytes, lines: list[pieces.CodeLine] | None = None) -> "Node":
    """The tree of `source`, or of only those of its lines. Offsets are into all of it."""
    grammar = _grammar(language.name, language.grammar)
    import tree_sitter

    parser = tree_sitter.Parser(grammar)
    if lines is not None:
        spans = sorted((line.start - line.indent, line.after) for line in lines) or [(0, 0)]
        parser.included_ranges = [tree_sitter.Range((0, 0), (0, 0), *span) for span in spans]
    return parser.parse(source).root_node


@functools.cache
def _grammar(name: str, place: str) -> "tree_sitter.Language":
    module, _, function = place.partition(":")
    try:
        import tree_sitter

        return tree_sitter.Language(getattr(importlib.import_module(module), function)())
    except (ImportError, ValueError) as error:
        raise VaultError(f"cannot read {name} ({error}); install mpfs again") from None
