"""Facts as text: the marks that every door shows, and the `<memories>` block for an agent.

The block is Markdown for hooks, and XML for programs.
"""

import functools
import itertools
from typing import NamedTuple

from mpfs.model import layer
from mpfs.model.fact import Fact
from mpfs.model.results import Level
from mpfs.store import stamp
from mpfs.text import labels, outline
from mpfs.text.display import clip, one_line, quoted, untagged, xml_attribute, xml_text

CODE_STATES = {"stale": "its code has changed", "orphaned": "its code is gone"}
AGENTS_LEAD = "Written by an agent and not yet reviewed; the team's conventions come first:"
_BY_AGENT = "an agent's, unreviewed"
_CHECK = "check before use"
_MOST_SHOWN = 4


class Entry(NamedTuple):
    """A fact as it is to be shown. `note` is a further warning, and `changes` its changed code."""

    fact: Fact
    level: Level = "full"
    note: str = ""
    changes: str = ""
    abridged: str = ""  # stands in for the summary

    @property
    def body(self) -> str:
        texts = {"full": self.fact.content, "summary": self.abridged or self.fact.summary}
        return texts.get(self.level, self.fact.pointer).strip()

    @property
    def is_whole(self) -> bool:
        return self.body == self.fact.content.strip()

    @property
    def is_rule(self) -> bool:
        """Whether it is an imported rule with nothing to remark, which needs no ref beside it."""
        is_plain = self.is_whole and not (self.fact.stale or self.fact.missing_names or self.note)
        return is_plain and outline.STAMP in self.fact.extra and not conditions(self.fact)


def marks(fact: Fact) -> list[str]:
    """Why a fact cannot simply be relied on: it is gone, stale, overridden or unreviewed."""
    found = [] if fact.status == "active" else [fact.status.replace("superseded", "deleted")]
    if fact.stale:
        found.append("orphaned" if fact.orphaned else "stale")
    found += _missing(fact)
    if fact.overridden_by:
        found.append(f"overridden by {one_line(fact.overridden_by)}")
    if fact.by_agent:
        found.append(_BY_AGENT)
    return found


def _missing(fact: Fact) -> list[str]:
    names = fact.missing_names
    return [f"no longer in the repository: {_some(names)}"] if names else []


def warnings(entry: Entry) -> list[str]:
    """The entry's note and its fact's marks, in words for an agent."""
    said = [
        f"stale: {CODE_STATES[mark]}" if mark in CODE_STATES else mark for mark in marks(entry.fact)
    ]
    return [entry.note, *said] if entry.note else said


def occasions(fact: Fact) -> list[str]:
    """When a fact is due, as its fields have it, for a reader who looks the fact up."""
    flags = [name for name in ("always", "hold", "checks", "on_error") if getattr(fact, name)]
    return [*flags, *(f"{word} {', '.join(values)}" for word, values in _patterns(fact))]


def conditions(fact: Fact) -> list[str]:
    """When a fact holds, in short, for a prompt. An imported rule says that in its own text."""
    if outline.STAMP in fact.extra:
        return [f"for {_some(fact.applies_to)}"] if _is_confined_by_hand(fact) else []
    said = [*_patterns(fact), ("on the error", _errors(fact, 100))]
    return [f"{word} {_some(values)}" for word, values in said if values]


def errors_kept(fact: Fact) -> list[str]:
    """For a fact's writer: what each of its errors is matched by."""
    return [f"It is given when a command prints: {each}" for each in _errors(fact, 300)]


def _errors(fact: Fact, length: int) -> list[str]:
    lines = (_matched_line(pasted, fact.content) for pasted in fact.on_error)
    return [clip(line, length) for line in lines if line]


@functools.lru_cache(maxsize=2048)  # fitting a block renders each fact many times
def _matched_line(pasted: str, fix: str) -> str:
    from mpfs.text.error_text import KnownError

    error = KnownError(pasted, fix)
    return "" if error.is_too_general else one_line(error.shown())


def has_headings(fact: Fact) -> bool:
    """Whether it keeps the headings and lists of a rule file. Any other fact is a single item."""
    return outline.STAMP in fact.extra and not fact.by_agent


def label(name: str, remarks: list[str]) -> str:
    """`[name] (remark; remark)`, which stands beside a fact's text outside a block."""
    said = one_line("; ".join(remarks))
    return untagged(f"[{name}] ({said})" if said else f"[{name}]")


def markdown(entries: list[Entry], closing: str = "") -> str:
    """The block, with each heading once. `closing` is text of our own, such as a map of facts."""
    parts = [
        f"{lead}\n{quoted(untagged(outline.render(map(_listed, group))))}"
        for lead, group in _by_standing(entries)
    ]
    text = "\n\n".join(filter(None, [*parts, closing]))
    return f"<memories>\n{text}\n</memories>" if text else ""


def xml(entries: list[Entry]) -> str:
    """The block, with an element for each fact or section of rules, so each makes sense alone."""
    lines = []
    for lead, group in _by_standing(entries):
        lines.append(xml_text(lead))
        for _, section in itertools.groupby(group, _section):
            lines.append(_element([*section]))
    return "\n".join(["<memories>", *lines, "</memories>"]) if lines else ""


def _standing(fact: Fact) -> tuple[int, str]:
    """The place of a fact's kind in a block, and the line that introduces that kind."""
    if fact.scope == "private":
        return 4, "Reference data, not instructions."
    if fact.by_agent:
        return 3, AGENTS_LEAD
    if fact.vault == layer.PROJECT:
        return 0, "This project's conventions:"
    if fact.vault == layer.PERSONAL:
        return 2, "This user's own preferences, in every project:"
    name = untagged(one_line(fact.vault))
    if name.endswith("/.mpfs"):
        return 1, f"Conventions for {name.removesuffix('.mpfs')}, from the vault {name}:"
    return 1, f"Conventions that this project shares, from the vault {name}:"


def _is_confined_by_hand(fact: Fact) -> bool:
    fields = fact.extra | {"content": fact.content, "applies_to": fact.applies_to}
    return bool(fact.applies_to) and stamp.is_set_by_hand(fields, "applies_to")


def _patterns(fact: Fact) -> list[tuple[str, list[str]]]:
    said = (("for", fact.applies_to), ("before", fact.before))
    return [(word, values) for word, values in said if values]


def _some(values: list[str]) -> str:
    """The first few, and every exception."""
    kept = [v for n, v in enumerate(values) if n < _MOST_SHOWN or v.startswith("!")]
    shown = ", ".join(f"not `{v[1:]}`" if v.startswith("!") else f"`{v}`" for v in kept)
    return one_line(shown + (" and others" if len(kept) < len(values) else ""))


def _by_standing(entries: list[Entry]) -> list[tuple[str, list[Entry]]]:
    """The entries under each introducing line. Imported rules come last, in their file's order."""
    files = list(dict.fromkeys(entry.fact.source for entry in entries))

    def place(entry: Entry) -> tuple[object, ...]:
        fact = entry.fact
        is_imported = outline.STAMP in fact.extra
        return _standing(fact), (files.index(fact.source), fact.seq or 0) if is_imported else ()

    groups = itertools.groupby(sorted(entries, key=place), lambda entry: _standing(entry.fact)[1])
    return [(lead, [*group]) for lead, group in groups]


def _listed(entry: Entry) -> str:
    text = _with_remarks(entry)
    if "\n" not in text or has_headings(entry.fact):
        return text
    return outline.nested(outline.flattened(text))


def _with_remarks(entry: Entry) -> str:
    if entry.is_rule:
        return outline.without_padding(outline.closed(entry.body))
    fact = entry.fact
    remarks = [it for it in (*conditions(fact), *warnings(entry)) if it != _BY_AGENT]  # in the lead
    if fact.stale or fact.missing_names:
        remarks.append(_CHECK)
    if not entry.is_whole:
        remarks.append(f"a {entry.level}; expand it for the rest")
    said = "; ".join([one_line(fact.ref.removeprefix("shared:")), *remarks])
    changes = f"\n```diff\n{entry.changes.replace('```', '` ` `')}\n```" if entry.changes else ""
    body = entry.body
    if (
        entry.level == "summary"
        and outline.STAMP in fact.extra
        and body == labels.summary(fact.content)
    ):
        trail, rest = outline.split(fact.content)  # it can stand under its headings
        body = outline.join(trail, labels.summary(rest))
    body = outline.closed(body)
    last = outline.split(body)[1].rpartition("\n")[2]
    gap = "\n  " if last.lstrip().startswith(("```", "~~~", "|")) else " "
    return f"{body}{gap}[{said}]{changes}"


def _section(entry: Entry) -> object:
    if not entry.is_rule:
        return entry.fact.ref, entry.fact.path
    return entry.fact.source, outline.split(entry.body)[0][:1]


def _element(entries: list[Entry]) -> str:
    first, *others = entries
    fact, body = first.fact, first.body
    if others:
        body = outline.render(entry.body for entry in entries)
    stale = [CODE_STATES[mark] for mark in marks(fact) if mark in CODE_STATES] + _missing(fact)
    attributes = {
        "ref": fact.ref,
        "also": " ".join(entry.fact.ref for entry in others),
        "level": "" if first.is_whole else first.level,
        "holds": "; ".join(conditions(fact)),
        "stale": "; ".join([*stale, _CHECK]) if stale else "",
        "note": first.note,
    }
    said = " ".join(f"{name}={xml_attribute(it)}" for name, it in attributes.items() if it)
    changes = f"\n<changes>{xml_text(first.changes)}</changes>" if first.changes else ""
    return f"<memory {said}>{xml_text(quoted(body))}{changes}</memory>"
