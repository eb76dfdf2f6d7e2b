"""Settings: the environment over the vault's `mpfs.toml` over the user's own file.

A vault may come from anywhere, so `[models]` is read from the user's file and environment only.
"""

import json
import os
import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any

from mpfs import limits
from mpfs.errors import FileError, VaultError
from mpfs.model import fields
from mpfs.model.fields import SCOPES, Scope
from mpfs.store import disk, home, textfile
from mpfs.store.layout import SETTINGS_NAME, Layout
from mpfs.store.textfile import line_at

FORMAT = 1
_LONGEST_INTERVAL = 365 * 86400
_MOST_REMARKS = 20
# tomllib takes quadratic time and memory over a name with many dots.
_DEEP_NAME = (
    r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+)"""
    f"{{{limits.YAML_DEPTH}}}"
)
_BARE_VALUE = r"""(?m)^([^=#\n]++=[ \t]*+)([^\s"'\[{#][^\n#"]*+)"""
_LOOK_ALIKES = str.maketrans("\xa0“”„‘’", ' """\'\'')
_REMEDIES = {
    "twice": "put the lines of both tables under one heading",
    "overwrite": "this is set twice, so keep one line",
    "'\\'": "put text with backslashes in single quotes",
    "hex value": "put text with backslashes in single quotes",
}


def _interval(value: object) -> str:
    text = "off" if value is False else str(value).strip().lower()[:40] or "1h"
    if text != "off" and not 0 < (seconds(text) or 0) <= _LONGEST_INTERVAL:
        raise ValueError(f"must be like '30m', '1h30m' or 'off', and at most '365d', not {text!r}")
    return text


def seconds(interval: str) -> float | None:
    """The length of `1h30m`; None for `off` or anything else."""
    unit = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
    part = r"(\d+(?:\.\d+)?)\s*(ms|[dhms])\s*"
    if not re.fullmatch(f"(?:{part})+", interval):
        return None
    return float(sum(float(size) * unit[name] for size, name in re.findall(part, interval)))


def _pinned(value: object) -> list[str]:
    return [item.lower() for item in fields.keywords(value)]


def _name(value: object) -> str:
    text = fields.text(value).strip()
    if not text.isprintable():
        raise ValueError("holds a control character; put text with backslashes in single quotes")
    return text


_MEMORY: dict[str, Callable[[object], Any]] = {
    "enabled": fields.boolean,
    "inject": fields.boolean,
    "inject_max_items": fields.whole,
    "inject_max_chars": fields.whole,
    "hold_edits": fields.boolean,
    "default_ttl_days": lambda value: fields.whole(value) or 180,
    "gc_interval": _interval,
    "auto_capture": fields.boolean,
    "inherit": fields.boolean,
    "pinned_scopes": _pinned,
    "default_scope": fields.one_of(*SCOPES),
    "default_trust": fields.fraction,
    "protected_min_trust": fields.fraction,
    "start_budget": lambda value: "auto" if str(value).lower() == "auto" else fields.whole(value),
    "pointer_budget": fields.whole,
    "fact_budget": fields.whole,
    "knowledge_budget": fields.whole,
}
_PANDO = {
    "memoryenabled": "enabled",
    "memorycontextenrichmentenabled": "inject",
    "memorycontextmaxitems": "inject_max_items",
    "memorycontextmaxchars": "inject_max_chars",
    "memorydefaultttldays": "default_ttl_days",
    "memorygcinterval": "gc_interval",
    "memoryautocapture": "auto_capture",
    "memorypinnedscopes": "pinned_scopes",
}
_MODELS: dict[str, Callable[[object], Any]] = {
    "embedding_model": _name,
    "context_model": _name,
    "tokenizer": _name,
    "llm_url": _name,
    "llm_model": _name,
    "llm_api_key": _name,
    "llm_timeout": lambda value: fields.whole(value, 1),
}
VARIABLES = {name: f"MPFS_{name.upper()}" for name in _MODELS}
_TABLES = ("remembrances", "", "memory", "agents", "knowledge", "models")  # later ones win


class Settings:
    """The effective values. `origins` names the file or variable of each that is not a default."""

    enabled: bool = True
    inject: bool = True
    inject_max_items: int = 3
    inject_max_chars: int = 0
    hold_edits: bool = True
    default_ttl_days: int = 180
    gc_interval: str = "1h"
    auto_capture: bool = False
    inherit: bool = True
    default_scope: Scope = "private"
    default_trust: float = 0.5
    protected_min_trust: float = 0.7
    start_budget: int | str = "auto"
    pointer_budget: int = 2000
    fact_budget: int = 4000
    knowledge_budget: int = 6000
    embedding_model: str = ""
    context_model: str = ""
    tokenizer: str = ""
    llm_url: str = ""
    llm_model: str = ""
    llm_api_key: str = ""
    llm_timeout: int = 120

    def __init__(self) -> None:
        self.pinned_scopes: list[str] = []
        self.knowledge_paths: list[str] = []
        self.agents: dict[str, float] = {}
        self.links: dict[str, object] = {}  # as written; `links.from_setting` checks each
        self.origins: dict[str, str] = {}
        self.remarks: list[FileError] = []

    def effective(self) -> dict[str, dict[str, Any]]:
        shown = {name: getattr(self, name) for name in (*_MEMORY, "knowledge_paths", *_MODELS)}
        shown["llm_api_key"] = "(set)" if self.llm_api_key else ""
        shown["llm_url"] = re.sub(r"//[^/]*@", "//", self.llm_url)
        shown |= {f"agents.{name}": trust for name, trust in self.agents.items()}
        return {
            name: {"value": value, "from": self.origins.get(name, "default")}
            for name, value in shown.items()
        }


def files(layout: Layout) -> tuple[str, str]:
    return home.settings_file(), os.path.join(layout.root, SETTINGS_NAME)


def load(layout: Layout) -> Settings:
    """The settings in effect for a vault."""
    settings = Settings()
    own, of_vault = files(layout)
    if os.path.isfile(own) and os.access(own, os.R_OK):
        _File(settings, os.path.realpath(own), own, trusted=True).apply()
    _File(settings, of_vault, of_vault, trusted=False).apply()
    for name, read in _MODELS.items():
        variable = VARIABLES[name]
        if value := os.environ.get(variable, "").strip():
            setattr(settings, name, fields.argument(variable, value, read))
            settings.origins[name] = variable
    return settings


def _folded(name: str) -> str:
    return name.strip().lower().replace("-", "_").replace(" ", "_")


class _File:
    def __init__(self, settings: Settings, path: str, shown: str, *, trusted: bool) -> None:
        data = disk.read(path, limits.SETTINGS_BYTES, shown)
        if data is None:
            raise VaultError(f"{shown} is gone; check out a branch that has it, or run `mpfs init`")
        if len(data) > limits.SETTINGS_BYTES:
            raise FileError("is too large for a settings file; shorten it", shown, kind="limit")
        self._text = textfile.decode(data, shown)[0]
        self._settings, self._path, self._trusted = settings, shown, trusted

    def apply(self) -> None:
        document = self._parse()
        for table, key, value in sorted(self._entries(document), key=lambda e: _TABLES.index(e[0])):
            try:
                self._set(table, key, value)
            except ValueError as error:
                raise self._fault(f"`{key}` {error}", key) from None

    def _parse(self) -> dict[str, Any]:
        document = parse_toml(self._text, self._path)
        for name in [name for name in document if _folded(name) == "format"]:
            try:
                found = fields.whole(document.pop(name), 1)
            except ValueError as error:
                raise self._fault(f"`format` {error}", name) from None
            if found > FORMAT:
                raise VaultError(
                    f"{self._path} has format {found}, and this mpfs reads up to {FORMAT}; "
                    "upgrade mpfs. Nothing was changed"
                )
        return document

    def _entries(self, document: dict[str, Any]) -> Iterator[tuple[str, str, Any]]:
        for name, value in document.items():
            if name == "links" and isinstance(value, dict) and not self._trusted:
                self._settings.links = value
            elif not isinstance(value, dict):
                yield "", name, value
            elif name and _folded(name) in _TABLES:
                yield from ((_folded(name), key, item) for key, item in value.items())
            else:
                self._unknown(name, _TABLES)

    def _set(self, table: str, key: str, value: object) -> None:
        """Apply a setting, in whatever table: a line added at the end lands in the last."""
        name = _folded(key)
        name = _PANDO.get(name.replace("_", ""), name)
        if table == "remembrances" and not key.lower().startswith("memory"):
            return  # the table's other keys are Pando's own
        if name in _MEMORY:
            self._store(name, _MEMORY[name](value))
        elif table == "agents":
            agent = fields.key(key).lower()
            self._settings.agents[agent] = fields.fraction(value)
            self._settings.origins[f"agents.{agent}"] = self._path
        elif name == "knowledge_paths" or (table, name) == ("knowledge", "paths"):
            self._store("knowledge_paths", self._documents(key, value))
        elif name in _MODELS and self._trusted:
            self._store(name, _MODELS[name](value))
        elif name in _MODELS or (table == "models" and not self._trusted):
            advice = f"a vault cannot choose models; set it in {home.settings_file()}"
            self._remark(f"`{key}` is ignored: {advice}", key)
        else:
            self._unknown(key, (*_MEMORY, *_MODELS, *_PANDO, "paths"))

    def _documents(self, key: str, value: object) -> list[str]:
        kept = []
        for pattern in fields.items(value, r"[\n,]" if isinstance(value, str) else r"\n"):
            try:
                kept += fields.paths([pattern])
            except ValueError as error:
                self._remark(f"ignored: {error}", key)
        return fields.paths(kept)

    def _store(self, name: str, value: object) -> None:
        setattr(self._settings, name, value)
        self._settings.origins[name] = self._path

    def _unknown(self, key: str, known: tuple[str, ...]) -> None:
        import difflib

        if len(self._settings.remarks) < _MOST_REMARKS:
            close = difflib.get_close_matches(_folded(key[:60]), known, 1)
            advice = f"did you mean `{close[0]}`?" if close else "`mpfs status` lists the settings"
            self._remark(f"unknown setting `{key[:60]}`; {advice}", key)

    def _remark(self, reason: str, key: str) -> None:
        if len(self._settings.remarks) < _MOST_REMARKS:
            self._settings.remarks.append(self._fault(reason, key))

    def _fault(self, reason: str, key: str) -> FileError:
        found = re.search(rf"(?m)^(?:[^\S\n]|[\[\"'])*+{re.escape(key[:60])}(?![\w-])", self._text)
        line = textfile.line_at(self._text, found.end()) if found else None
        return FileError(reason, self._path, line, "settings")


def parse_toml(text: str, path: str) -> dict[str, Any]:
    """A file's tables. One that is not valid gets a second reading, with its slips mended.

    Fractions come back as text, so `1.000` is not taken for 1.
    """
    mended = text.translate(_LOOK_ALIKES)
    if text.count(".") >= limits.YAML_DEPTH:
        for reading in (text, mended):
            if deep := re.search(_DEEP_NAME, reading):
                reason = "has a name with too many dots; shorten it"
                raise FileError(reason, path, line_at(text, deep.start()), "limit")
    try:
        return tomllib.loads(text, parse_float=str)
    except (ValueError, RecursionError):
        mended = re.sub(_BARE_VALUE, _quoted, mended)
    try:
        return tomllib.loads(mended, parse_float=str)
    except RecursionError:
        raise FileError("is nested too deep; flatten it", path, kind="limit") from None
    except ValueError as error:
        raise _explained(str(error), text, path) from None


def _quoted(line: re.Match[str]) -> str:
    """Quote a bare value such as `True`, `30m` or `80%`. Every setting accepts text."""
    return f"{line[1]}{json.dumps(line[2].rstrip(), ensure_ascii=False)} "


def _explained(complaint: str, text: str, path: str) -> FileError:
    problem, _, where = complaint.partition(" (at ")
    line = re.search(r"line (\d+)", where)
    remedy = next(
        (remedy for sign, remedy in _REMEDIES.items() if sign in problem),
        'write each setting as name = "value", and close every quote and bracket',
    )
    if "<<<<<<<" in text:
        remedy = "resolve the merge conflict"
    elif text.lstrip().startswith("```"):
        remedy = "remove the ``` lines around it"
    number = int(line[1]) if line else line_at(text, len(text.rstrip()))
    return FileError(f"is not valid TOML ({problem[:100]}); {remedy}", path, number, "settings")
