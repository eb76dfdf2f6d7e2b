"""The checks that hold for a file or a command, from every vault that the caller may see."""

import functools
import json
import posixpath
import zlib
from typing import NamedTuple

from mpfs import limits
from mpfs.index import lookup
from mpfs.index.catalog import Row
from mpfs.lookup.rows import everywhere
from mpfs.model import checks
from mpfs.model.checks import Spec
from mpfs.runtime.request import Request
from mpfs.store import mounts, paths
from mpfs.store.layout import DEFAULT_NAME, vault_in
from mpfs.text import globs


class Check:
    """One check, whichever fact has it. A server reads each only once."""

    def __init__(self, spec: Spec) -> None:
        self.spec, self.kind, self.level = spec, checks.kind(spec), checks.level(spec)
        self.files = checks.files(spec)
        self.reads_text = bool(spec.keys() & {"forbid", "require", "unless", "when"})
        self.mark = zlib.crc32(json.dumps(spec).encode())

    @functools.cached_property
    def fault(self) -> str | None:
        return checks.fault(self.spec)


class Rule(NamedTuple):
    """A check with its fact. That of a vault below the top holds only in that vault's `folder`."""

    check: Check
    ref: str
    path: str  # of the fact's row
    folder: str = ""

    def covers(self, path: str) -> bool:
        return path.startswith(self.folder) and bool(globs.matching(self.check.files, path))


class Rulebook:
    """Asks each set of vaults once. With `fixed`, it holds those rules and reads no vault."""

    def __init__(self, request: Request, fixed: list[Rule] | None = None) -> None:
        self._request, self._fixed = request, fixed
        self._folder = folder_of(request.layout.prefix)
        self.rows: dict[str, Row] = {}
        """The fact of each rule that has been handed out, by its path."""
        self._of_vaults: dict[tuple[str, ...], list[Rule]] = {}
        self._vaults_over: dict[str, tuple[str, ...]] = {}
        self._of_file: dict[str, list[Rule]] = {}
        self._globs: dict[tuple[str, ...], list[tuple[str]]] = {}
        self._of_alike: dict[object, list[Rule]] = {}

    def has_any(self) -> bool:
        """Whether there is a check in the vaults that always join, or that files have brought."""
        return bool(self._near("")) or any(self._of_vaults.values())

    def of_kind(self, kind: str) -> list[Rule]:
        """Those of the vaults that always join, or that files have brought."""
        return self._sound([rule for rule in self._all() if rule.check.kind == kind])

    def for_file(self, path: str) -> list[Rule]:
        """Those that a change to this file could break. A vault's own files quote breaches.

        Files that match the same globs share one list, as many rules share a few globs.
        """
        if path not in self._of_file:
            rules, vaults = self._near(path), self._vaults_above(posixpath.dirname(path))
            if vaults not in self._globs:
                self._globs[vaults] = _globs_of(rules)
            matched = (it for it in self._globs[vaults] if globs.matching(it, path))
            alike = (vaults, path.startswith(self._folder), *matched)
            if alike not in self._of_alike:
                self._of_alike[alike] = self._sound([it for it in rules if it.covers(path)])
            covering = self._of_alike[alike]
            is_exempt = covering and paths.is_of_a_vault(self._request.layout.project, path)
            self._of_file[path] = [] if is_exempt else covering
        return self._of_file[path]

    def met(self) -> list[Rule]:
        """Every sound rule of the vaults that have been asked so far."""
        return self._sound(self._all())

    def _all(self) -> list[Rule]:
        general = self._near("")
        return list(
            dict.fromkeys([*general, *(it for each in self._of_vaults.values() for it in each)])
        )

    def _near(self, path: str) -> list[Rule]:
        """A vault that covers one file must not override a key for the others of a change."""
        if self._fixed is not None:
            return self._fixed
        vaults = self._vaults_above(posixpath.dirname(path))
        if vaults not in self._of_vaults:
            self._of_vaults[vaults] = self._read([path] if vaults else [])
        return self._of_vaults[vaults]

    def _vaults_above(self, folder: str) -> tuple[str, ...]:
        if folder not in self._vaults_over:
            around = mounts.around(self._request.layout, folder)[:-1] if folder else []
            self._vaults_over[folder] = tuple(filter(vault_in, around))
        return self._vaults_over[folder]

    def _read(self, files: list[str]) -> list[Rule]:
        self._request.refresh()
        request = Request(self._request.workspace, self._request.source, self._request.caller)
        request.is_fresh = True
        rules = []
        for row in lookup.having("checks", request.catalog, everywhere(request, files=files)):
            self.rows[row.path] = row
            rules += rules_of(row.ref, row.path, row.fields["checks"], _folder(request, row))
        if len(rules) > limits.CHECKS:
            request.warn_once(
                f"only the first {limits.CHECKS:,} of {len(rules):,} checks are applied; "
                "remove some, or join several with |"
            )
        return rules[: limits.CHECKS]

    def _sound(self, rules: list[Rule]) -> list[Rule]:
        for rule in rules:
            if rule.check.fault:
                self._request.warn_once(f"a check of {rule.ref} is left out: it {rule.check.fault}")
        return [rule for rule in rules if not rule.check.fault]


def rules_of(ref: str, path: str, specs: list[Spec], folder: str = "") -> list[Rule]:
    return [Rule(_check(json.dumps(spec)), ref, path, folder) for spec in specs]


def folder_of(vault: str) -> str:
    """The folder, ending in a slash, to which the vault at this path is confined."""
    folder, name = posixpath.split(vault.rstrip("/"))
    return f"{folder}/" if folder and name == DEFAULT_NAME else ""


def _globs_of(rules: list[Rule]) -> list[tuple[str]]:
    """Each glob that bears on whether one of these rules covers a file, without its `!`."""
    written = (glob.removeprefix("!") for rule in rules for glob in rule.check.files)
    return [(glob,) for glob in dict.fromkeys(written)]


def _folder(request: Request, row: Row) -> str:
    return "" if row.is_outside else folder_of(row.layer or request.layout.prefix)


@functools.lru_cache(maxsize=2 * limits.CHECKS)
def _check(spec: str) -> Check:
    return Check(json.loads(spec))
