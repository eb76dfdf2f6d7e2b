"""Which nodes of each tree-sitter grammar are definitions, and what they are called."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

Namer = Callable[["Node"], list[str]]


class Language(NamedTuple):
    """Sets of node types, and the grammar as `module:function`."""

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
NAMES = list(dict.fromkeys(language.name for language in _BY_ENDING.values()))


def of(path: str) -> Language | None:
    _, dot, ending = path.rpartition(".")
    return _BY_ENDING.get(ending.lower()) if dot else None


def are_akin(path: str, other: str) -> bool:
    """Whether a definition can move between two files. JavaScript and TypeScript are akin."""
    one, two = of(path), of(other)
    return one is not None and two is not None and one.definitions is two.definitions
