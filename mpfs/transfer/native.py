"""Exporting the shared facts as each client's own rule files, for those who have no mpfs.

Facts for the whole project or a whole folder go into a block of the guide there. Those for other
globs get a file of their own, which the top guide names for the clients that know no globs.
"""

import bisect
import contextlib
import json
import os
import posixpath
import re
from collections import defaultdict
from typing import Any

from mpfs import limits
from mpfs.errors import FileError, UsageError, VaultError
from mpfs.index.catalog import Row
from mpfs.model.fact import build_fact
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.store import disk, gitrun, names, paths, stamp, textfile
from mpfs.text import globs, wording
from mpfs.text.budget import first_few
from mpfs.text.display import count, printable
from mpfs.transfer import clients, export
from mpfs.transfer.clients import CLIENTS, ClientFiles, RuleFolder
from mpfs.transfer.formats import agents_md, rule_files, sources
from mpfs.transfer.formats.rule_files import FRONT_MATTER
from mpfs.transfer.holdings import Holdings

Globs = tuple[str, ...]

_USUAL = ("claude-code", "codex")
# Those that read few files choose first, so that the others can share them.
_ORDER = ("codex", "vscode", "cursor", "claude-code", "gemini", "copilot")
_NO_CLIENTS_OWN = RuleFolder(".agents/rules", ".md", "paths")
_SPARE_BYTES = 1024  # of a cap, for markers, and for the line that names what did not fit


def export_rules(request: Request, named: object, check: object) -> dict[str, Any]:
    project, is_check = request.layout.project, arguments.flag("check", check)
    given = named if isinstance(named, list | tuple) else [named] if named else []
    chosen = {arguments.choice("clients", name, *CLIENTS) for name in given}
    top = os.path.realpath(f"{project}/.mpfs")
    if os.path.isdir(top) and top != os.path.realpath(request.layout.root):
        raise UsageError(
            "the rule files belong to the vault at the top of the project, and this one would "
            "replace its rules; export from there, or use --format agents-md with -o FILE"
        )
    export.refresh_whole(request)
    files = sources.files_of(project)
    earlier = _exported(project, files)
    chosen = chosen or set().union(*earlier.values()) or _set_up(project, files) or set(_USUAL)
    shared, unreviewed = export.reviewed_rows(request)
    rows = [row for row in shared if row.fields.get("always") or not stamp.is_optional(row.fields)]
    plan = _Plan(project, [name for name in _ORDER if name in chosen], rows, files)
    blocks = dict.fromkeys(earlier, "") | plan.blocks()
    edits = {name: _edit(project, name, blocks[name], plan.fronts.get(name)) for name in blocks}
    ignored = _ignored(project, list(edits))
    if is_check:  # a fresh clone has none of these
        edits = {it: edits[it] for it in edits if it not in ignored or edits[it][0] != "created"}
    elif first := sorted(ignored - earlier.keys()):
        request.warn(
            f"git ignores {first_few(first, 3)}, which other clones will lack; add with "
            "`git add -f`, or have each teammate export"
        )
    for name, (action, data) in edits.items():  # only now that none can be refused
        if action == "removed" and not is_check:
            _remove(f"{project}/{name}")
        elif action != "unchanged" and not is_check:
            disk.replace(f"{project}/{name}", data)
    for warning in plan.warnings:
        request.warn(warning)
    return {
        "clients": sorted(chosen),
        "files": [{"path": name, "action": edits[name][0]} for name in sorted(edits)],
        "facts": len(rows),
        "omitted": sorted({row.ref for row in shared} - {row.ref for row in rows}),
        "unreviewed": unreviewed,
        "overflow": sorted(row.ref for row in plan.overflow),
        "changed": any(action != "unchanged" for action, _ in edits.values()),
    }


class _Plan:
    """Which facts go into which file. A client gets none that it has from another file."""

    def __init__(
        self, project: str, chosen: list[str], rows: list[Row], files: list[str] | None
    ) -> None:
        self._project, self._chosen = project, chosen
        self._clients = [clients.client_in(name, project) for name in chosen]
        self._rows: dict[str, list[Row]] = defaultdict(list)
        self._notes: dict[str, list[str]] = defaultdict(list)
        self._folders: dict[str, str] = {}  # by guide
        self.fronts: dict[str, str] = {}  # by file of our own
        self.overflow: list[Row] = []
        self.warnings: list[str] = []
        by_globs: dict[Globs, list[Row]] = {(): []}
        for row in rows:
            is_placed = stamp.is_confined(row.fields) and not row.fields.get("always")
            by_globs.setdefault(tuple(row.fields["applies_to"]) if is_placed else (), []).append(
                row
            )
        known = None if files is None else set(rule_files.folders_above(files))
        folders = {each: self._folder(each, known) for each in by_globs}
        # A guide's room depends on the files that it names, and on the guides above it.
        for each in sorted(by_globs, key=lambda it: (folders[it] is not None, folders[it], it)):
            if (folder := folders[each]) is None:
                self._by_globs(self._clients, each, by_globs[each], "")
            else:
                self._in_folder(folder, each, by_globs[each])

    def blocks(self) -> dict[str, str]:
        filled = (
            name for name in {*self._rows, *self._notes} if self._rows[name] or self._notes[name]
        )
        return {name: self._block(name, self._rows[name]) for name in sorted(filled)}

    def _folder(self, listed: Globs, known: set[str] | None) -> str | None:
        """The folder that these globs stand for as a whole, if every clone has it and no link."""
        if not listed:
            return ""
        folder = agents_md.whole_folder(listed)
        is_there = folder in known if known else os.path.isdir(f"{self._project}/{folder}")
        is_plain = rule_files.real_name(folder, self._project) == folder
        is_own = rule_files.folder_of(f"{folder}/AGENTS.md") == folder
        is_own = is_own and not sources.is_others_code(f"{folder}/")
        is_fit = is_own and not paths.is_of_a_vault(self._project, f"{folder}/")
        return folder if folder and is_there and is_plain and is_fit else None

    def _in_folder(self, folder: str, listed: Globs, rows: list[Row]) -> None:
        with_guides = [each for each in self._clients if each.guides or not folder]
        left: list[Row] = []
        for client in with_guides:
            lacking = self._lacking(client, rows, folder, self._guides(client, folder))
            lacking = [row for row in lacking if row not in left] if left else lacking
            guide = self._guide(client, folder)
            if lacking and client.hops and self._includes_all(client, folder, rows, lacking):
                self._notes[guide].insert(0, "@AGENTS.md")
                continue
            if client.most_bytes:
                lacking, left = self._fit(client, guide, folder, lacking)
            self._rows[guide] += lacking
        self._by_globs(
            [each for each in self._clients if each not in with_guides], listed, rows, ""
        )
        self._by_globs(with_guides, listed, left, folder)

    def _by_globs(
        self, readers: list[ClientFiles], listed: Globs, rows: list[Row], folder: str
    ) -> None:
        """Give `rows` a file in each reader's rule folder, or name one in its guide in `folder`."""
        words = "-".join(wording.runs(printable(" ".join(listed)).lower()))[:32].strip("-") or "all"
        stem = f"mpfs-{words}-{names.digest(json.dumps(listed), 5)}"
        written: list[str] = []
        for client in sorted(readers, key=lambda each: not each.rules):
            rules = client.rules or _NO_CLIENTS_OWN
            name = self._real(f"{rules.path}/{stem}{rules.ending}")
            if not (lacking := self._lacking(client, rows, folder, [name] if client.rules else [])):
                continue
            if not client.rules:
                same = [it for it in written if self._rows[it] == lacking]
                ignored = _ignored(self._project, same)  # other clones could not follow the note
                name = next((it for it in same if it not in ignored), name)
                work = "work on " + ", ".join(f"`{it}`" for it in listed) if listed else "start"
                note = f"Before you {work}, read `{name}`, unless you have its rules."
                if not any(note in self._notes[it] for it in self._guides(client, folder)):
                    self._notes[self._guide(client, folder)].append(note)
            self._rows[name] += [row for row in lacking if row not in self._rows[name]]
            self.fronts.setdefault(name, _front(rules, listed))
            written.append(name)

    def _lacking(
        self, client: ClientFiles, rows: list[Row], folder: str, ours: list[str]
    ) -> list[Row]:
        """The rows that are neither in `ours` nor in a file of the team's that the client loads."""
        homes = {rule_files.folder_of(row.fields.get("source", "")) for row in rows}
        reach = clients.in_reach(client, self._project, [folder, *homes]) if rows else ()
        kept = Holdings(self._project, [it for it in reach if not rule_files.is_personal(it)])
        planned = {row.n for name in ours for row in self._rows[name]}
        return [row for row in rows if row.n not in planned and not kept.in_source(row.fields)]

    def _guide(self, client: ClientFiles, folder: str) -> str:
        guide = self._real(posixpath.join(folder, (client.guides or client.at_top)[0]))
        self._folders[guide] = folder
        return guide

    def _guides(self, client: ClientFiles, folder: str) -> list[str]:
        """The files that a client reads in a folder, with those it is sent to, written or not."""
        own = [*client.guides, *(() if folder else client.at_top)]
        found = [posixpath.join(folder, name) for name in own if not rule_files.is_personal(name)]
        for name in found[:] if client.hops else ():
            text = "\n".join([rule_files.own_text(name, self._project), *self._notes[name]])
            given = (each.given for each in rule_files.includes(text, name, self._project))
            found += [posixpath.normpath(posixpath.join(name, "..", it)) for it in given]
        return [rule_files.real_name(name, self._project) for name in found]

    def _includes_all(
        self, client: ClientFiles, folder: str, rows: list[Row], lacking: list[Row]
    ) -> bool:
        """Whether the folder's AGENTS.md has just what a client lacks, and can be included."""
        name = rule_files.real_name(posixpath.join(folder, "AGENTS.md"), self._project)
        kept, planned = Holdings(self._project, [name]), {row.n for row in self._rows[name]}
        held = [row for row in rows if row.n in planned or kept.in_source(row.fields)]
        return held == lacking and name not in self._guides(client, folder)

    def _fit(
        self, client: ClientFiles, guide: str, folder: str, rows: list[Row]
    ) -> tuple[list[Row], list[Row]]:
        """The most important rows that the client's cap leaves room for, and the others."""
        chain = [self._guide(client, it) for it in rule_files.folders_above([f"{folder}/_"])]
        used = sum(_bytes(rule_files.own_text(name, self._project).strip()) for name in set(chain))
        used += sum(_bytes(self._block(it, self._rows[it])) for it in set(chain) - {guide})
        room = client.most_bytes - _SPARE_BYTES - used
        best = sorted(rows, key=lambda row: agents_md.importance(build_fact(row.place, row.fields)))
        sizes = range(1, len(best) + 1)
        size = bisect.bisect(sizes, room, key=lambda n: _bytes(self._block(guide, best[:n])))
        if left := best[size:]:
            self.overflow += left
            self.warnings.append(
                f"{count(len(left), 'fact')} did not fit in {guide}, as {client.title} reads only "
                f"{client.most_bytes // 1024} KiB from the top down; it names a file with the rest"
            )
        return best[:size], left

    def _block(self, name: str, rows: list[Row]) -> str:
        if not (rows or self._notes[name]):
            return ""
        facts = [build_fact(row.place, row.fields) for row in rows]
        folder = self._folders.get(name, "")
        return agents_md.rules_block(facts, folder, self._notes[name], sorted(self._chosen))

    def _real(self, name: str) -> str:
        """The file to write for this name. A link that leads out of the project is an error."""
        paths.resolve(f"{self._project}/{name}", self._project, is_quoted=True)
        return rule_files.real_name(name, self._project)


def _bytes(text: str) -> int:
    """The size in a checkout with CRLF line ends, so that every clone comes to the same."""
    return len(text.replace("\r", "").encode()) + text.count("\n")


def _front(rules: RuleFolder, listed: Globs) -> str:
    """The front matter that brings a file in. Exceptions stand only in its heading."""
    wanted = (it for glob in listed if glob[0] != "!" for it in globs.expanded(glob))
    spelled = list(dict.fromkeys(it for glob in wanted for it in _from_top(glob)))
    if rules is clients.CURSOR_RULES:  # it takes no quotes
        lines = f"globs: {','.join(spelled)}\nalwaysApply: false" if listed else "alwaysApply: true"
    elif rules is clients.INSTRUCTIONS:
        lines = f"applyTo: {json.dumps(','.join(spelled) or '**', ensure_ascii=False)}"
    else:
        lines = "paths:" + "".join(f"\n  - {json.dumps(it, ensure_ascii=False)}" for it in spelled)
    return "" if lines == "paths:" else f"---\n{printable(lines)}\n---\n"


def _from_top(glob: str) -> list[str]:
    """A glob as clients read it: from the top, and matching files, never a folder above them."""
    whole = glob.strip("/") if "/" in glob.rstrip("/") or glob == "**" else f"**/{glob.strip('/')}"
    if glob.endswith("/"):
        return [f"{whole}/**"]
    return [whole] if re.search(r"\*\*$|[^/]\.[^/]*$", whole) else [whole, f"{whole}/**"]


def _exported(project: str, files: list[str] | None) -> dict[str, set[str]]:
    """Each file that an earlier export has a block in, and the clients that it was for."""
    guides = {it for name in CLIENTS for it in clients.client_in(name, project).guides}
    found = sources.rule_files_of(project, files)
    found += [it for it in files or () if posixpath.basename(it) in guides]
    found = [name for name in found if not sources.is_others_code(name)]
    said = {name: agents_md.clients_of(rule_files.text_of(name, project)) for name in found}
    return {rule_files.real_name(it, project): said[it] & CLIENTS.keys() for it in said if said[it]}


def _ignored(project: str, wanted: list[str]) -> set[str]:
    """Those of these files that git ignores and does not track, whether they exist or not."""
    if wanted:
        given = os.fsencode("".join(f"./{name}\0" for name in wanted))
        env = {"GIT_LITERAL_PATHSPECS": "0"}  # this command refuses them
        with contextlib.suppress(VaultError):  # git also fails when there are none
            found = gitrun.run(project, "check-ignore", "-z", "--stdin", stdin=given, env=env)
            return {name.removeprefix("./") for name in os.fsdecode(found).split("\0")[:-1]}
    return set()


def _set_up(project: str, files: list[str] | None) -> set[str]:
    """The clients that `mpfs setup` has connected, in files that every clone has."""
    found = {
        name
        for name, client in CLIENTS.items()
        if files is None or client.marker in files
        if "mpfs" in rule_files.text_of(client.marker, project)
    }
    return found - {"copilot"} if "vscode" in found else found  # they share Copilot's file


def _edit(project: str, name: str, block: str, front: str | None) -> tuple[str, bytes]:
    """What becomes of a file, and its new bytes. `front` is for a file of our own."""
    data = disk.read(f"{project}/{name}", limits.DOCUMENT_BYTES, name)
    if len(data or b"") > limits.DOCUMENT_BYTES:
        raise FileError("is too large for a rule file; shorten it", name)
    old, style = textfile.decode_exact(data or b"", name)
    if front is not None and old and not agents_md.clients_of(old):
        raise FileError("is in the way of an exported file; rename it", name)
    new = old
    if front is not None:
        new = front.replace("\n", style.newline) + re.sub(f"^{FRONT_MATTER}", "", old, count=1)
    new = agents_md.place(new, block, style.newline, name)
    if not block and rule_files.is_only_export(name, project):
        return "removed", b""
    action = "created" if data is None else "unchanged" if new == old else "updated"
    return action, style.encode_exact(new)


def _remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError as error:
        raise disk.storage_error(error, path) from None
