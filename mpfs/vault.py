"""`Vault`: every operation of the Python API. Each is carried out in its feature's package.

Each method imports its own feature, so that a command loads no other.
"""

import contextlib
import os
import time
from collections.abc import Callable, Iterable, Mapping
from types import ModuleType
from typing import Any, BinaryIO, Self

from mpfs.errors import VaultError
from mpfs.model.fact import Fact
from mpfs.model.fields import SCOPES
from mpfs.model.results import Context, Hit
from mpfs.runtime import arguments
from mpfs.runtime.arguments import Words
from mpfs.runtime.connection import Connection
from mpfs.runtime.options import PYTHON
from mpfs.store import layout

File = str | os.PathLike[str]
Checks = str | list[dict[str, Any]] | None


class Vault:
    """A folder of facts, as one agent may see it. It is safe to share between threads."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._run = connection, connection.run

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str] | None = None,
        *,
        agent: str | None = None,
        clock: Callable[[], float] = time.time,
    ) -> Self:
        """Open the vault at `path`, else at `MPFS_VAULT`, else the nearest one upward.

        With no `agent` and no `MPFS_AGENT`, the caller is the vault's owner. `clock` gives the
        time in seconds since 1970. Warnings go to the logger `mpfs`. Where there is no vault,
        the personal one can still be read, and written with `personal=True`.
        """
        return cls(Connection.open(layout.find(path, or_personal=True), PYTHON, agent, clock=clock))

    @classmethod
    def init(
        cls,
        path: str | os.PathLike[str] = layout.DEFAULT_NAME,
        *,
        default_scope: str = "private",
        agent: str | None = None,
        personal: bool = False,
    ) -> Self:
        """Create a vault and open it. The files of one that exists are left as they are.

        `personal` creates the user's own, which has its own place and is read in every project.
        """
        from mpfs.merge import driver
        from mpfs.state import folder
        from mpfs.store import scaffold

        scope = arguments.choice("default_scope", default_scope, *SCOPES)
        if arguments.flag("personal", personal):
            path, scope = os.path.realpath(layout.personal_root()), "shared"
        created = scaffold.create(os.fspath(path), scope)
        with contextlib.suppress(VaultError):  # a vault needs no git
            driver.configure(created)
        folder.claim(created)
        return cls(Connection.open(created, PYTHON, agent))

    @property
    def path(self) -> str:
        """The vault's folder."""
        return self._connection.layout.root

    def close(self) -> None:
        """Release the index and stop watching. Everything is on disk already."""
        self._connection.workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def remember(
        self,
        content: str,
        *,
        key: str | None = None,
        scope: str | None = None,
        namespace: str | None = None,
        summary: str | None = None,
        pointer: str | None = None,
        keywords: Words = None,
        confidence: float | None = None,
        importance: float | None = None,
        ttl_days: int | None = None,
        expires: str | None = None,
        pinned: bool | None = None,
        about: Words = None,
        always: bool | None = None,
        applies_to: Words = None,
        before: Words = None,
        hold: bool | None = None,
        checks: Checks = None,
        on_error: Words = None,
        source: str | None = None,
        replaces: Words = None,
        allow_secret: bool = False,
        personal: bool = False,
    ) -> Fact:
        """Store a fact, and return it with `action` set to what happened.

        A known key is `updated` where it is. Known content is `confirmed`: its confidence grows.
        A deleted or expired fact is `restored`. Anything else is `added`.
        `personal` stores it in the user's own vault, for every project.
        `similar` lists the facts on the same subject. Those that `replaces` names are deleted in
        the same transaction, and with no `scope` a new fact takes theirs.
        `checks` is a list, or YAML or JSON text. Their examples must hold, and `trial` says what
        they make of recent commits.
        """
        from mpfs.facts import write
        from mpfs.layers import route

        return self._run(route.remember, write.remember, **_given(locals()))

    def update(
        self,
        ref: str,
        *,
        content: str | None = None,
        key: str | None = None,
        summary: str | None = None,
        pointer: str | None = None,
        keywords: Words = None,
        confidence: float | None = None,
        importance: float | None = None,
        ttl_days: int | None = None,
        expires: str | None = None,
        pinned: bool | None = None,
        about: Words = None,
        always: bool | None = None,
        applies_to: Words = None,
        before: Words = None,
        hold: bool | None = None,
        checks: Checks = None,
        on_error: Words = None,
        source: str | None = None,
        add_keywords: Words = None,
        remove_keywords: Words = None,
        replaces: Words = None,
        allow_secret: bool = False,
    ) -> Fact:
        """Change the given fields of a fact. An empty string removes a field.

        `keywords` replaces them all, where `add_keywords` and `remove_keywords` leave the others.
        """
        from mpfs.facts import write
        from mpfs.layers import route

        given = _given(locals())
        return self._run(route.run, write.update, given.pop("ref"), **given)

    def forget(self, key: str) -> Fact:
        """Delete a fact softly: its file stays, marked `superseded`. `key` is any REF."""
        from mpfs.facts import write
        from mpfs.layers import route

        return self._run(route.run, write.forget, key)

    def restore(self, ref: str) -> Fact:
        """Bring back a deleted or expired fact."""
        from mpfs.facts import write
        from mpfs.layers import route

        return self._run(route.run, write.restore, ref)

    def verify(self, ref: str) -> Fact:
        """Confirm that a fact still holds for its code as that is now."""
        from mpfs.facts import write
        from mpfs.layers import route

        return self._run(route.run, write.verify, ref)

    def distinct(self, a: str, b: str, *, undo: bool = False) -> dict[str, Any]:
        """Record that two facts both hold, so that they are no contradiction and no duplicates.

        It lasts until either is reworded, or `undo`. Returns both `refs`, the record's `path`, and
        the `action`: `recorded`, `removed` or `unchanged`.
        """
        from mpfs.contradictions.distinct import distinct

        return self._run(distinct, a, b, undo=undo)

    def narrow(self, refs: Words = None, *, dry_run: bool = False) -> list[dict[str, Any]]:
        """Anchor facts that are about whole files to the definitions or lines that they name.

        With no `refs`, every fact. Each one that changes is listed with its `ref`, its `content`,
        its anchors `from` and `to`, and whether it is `stale` now. Nothing is verified by this.
        """
        from mpfs.facts.narrow import narrow

        return self._run(narrow, refs, dry_run=dry_run)

    def move(self, ref: str, id: str) -> Fact:
        """Give a fact another id within its scope. Its history moves with it."""
        from mpfs.facts import move
        from mpfs.layers import route

        return self._run(route.run, move.move, ref, id)

    def promote(
        self,
        ref: str,
        scope: str,
        *,
        replace: bool = False,
        confirm: bool = False,
        allow_secret: bool = False,
    ) -> Fact:
        """Move a fact to another scope. Private history stays private.

        `replace` overwrites a fact of that id there. `confirm` is needed to make a committed fact
        private, which takes it away from the team. `scope` may be `personal`, and a ref such as
        `personal:editor` moves that fact into the project.
        """
        from mpfs.layers import carry

        return self._run(carry.promote, **_given(locals()))

    def bulk(self, action: str, refs: list[str], **arguments: Any) -> list[Fact]:
        """Change several facts in one transaction: all of them, or none if any is refused.

        `action` is `delete`, `restore`, `verify`, `update` or `promote`, and `arguments` are
        those of its method, as in `bulk("update", refs, always=True)`.
        """
        from mpfs.layers import carry

        return self._run(carry.change_all, action, refs, **arguments)

    def purge(self, ref: str, *, confirm: bool = False) -> Fact:
        """Remove a fact's file, its history and its safety copy. This cannot be undone."""
        from mpfs.facts import move
        from mpfs.layers import route

        return self._run(route.run, move.purge, ref, confirm=confirm)

    def read_file(self, ref: str) -> dict[str, str]:
        """The `path` and `text` of a fact's file, even one that is broken or has a conflict."""
        from mpfs.layers import route
        from mpfs.review import edit

        return self._run(route.run, edit.read_file, ref)

    def edit(
        self, ref: str, text: str, *, original: str | None = None, allow_secret: bool = False
    ) -> Fact:
        """Save `text` as a fact's file, record the fact as it was, and raise its version.

        `original` is what `read_file` gave. Changes made to the file since then are merged in.
        Editing a file that has a conflict resolves it.
        """
        from mpfs.layers import route
        from mpfs.review import edit

        return self._run(
            route.run, edit.edit, ref, text, original=original, allow_secret=allow_secret
        )

    def search(
        self,
        query: str = "",
        *,
        limit: int = 10,
        mode: str = "hybrid",
        scope: str | None = None,
        namespace: str | None = None,
        keywords: Words = None,
        since: str | None = None,
        until: str | None = None,
        files: Words = None,
        knowledge: bool = False,
        at: str | None = None,
        explain: bool = False,
    ) -> list[Hit]:
        """The facts that best match `query`. This changes nothing, not even usage.

        `mode` is `hybrid`, `text` or `vector`. Facts about `files` come first. `knowledge` adds
        chunks of the repository's documents. `at` answers as of a git revision.
        """
        from mpfs.search import find

        return self._run(find.search, **_given(locals()))

    def recall(
        self,
        query: str,
        *,
        scope: str | None = None,
        namespace: str | None = None,
        limit: int = 5,
        explain: bool = False,
    ) -> list[Hit]:
        """Search as an agent should: recency, use, importance and confidence count too.

        Each fact returned gets a hit and a longer life, in local state only.
        """
        from mpfs.search import find

        return self._run(find.recall, **_given(locals()))

    def expand(self, refs: str | list[str], *, session: str | None = None) -> list[Fact]:
        """The facts, or document chunks, that `refs` name, in full. A topic names all of its facts.

        This counts as a use: it extends their TTL, and raises them again in `session`, or else
        in the session that this agent used last.
        """
        from mpfs.lookup.refs import expand

        return self._run(expand, refs, session=session)

    def list_facts(
        self,
        *,
        scope: str | None = None,
        namespace: str | None = None,
        keywords: Words = None,
        since: str | None = None,
        until: str | None = None,
        status: str = "active",
        unused_days: int | None = None,
        expiring_days: int | None = None,
        stale: bool = False,
        orphaned: bool = False,
        source: str | None = None,
        about: Words = None,
        limit: int | None = None,
        all_vaults: bool = False,
    ) -> list[Fact]:
        """Facts in the order of their ids.

        `status` is `active`, `expired`, `deleted` or `all`. `unused_days` keeps facts that have
        not been changed or used on this machine for that long, and `expiring_days` those that
        will expire within that time. `source` and `about` each take a path, a folder or a glob.
        `all_vaults` adds the facts of every layer.
        """
        from mpfs.lookup import listing

        return self._run(listing.list_facts, **_given(locals()))

    def inspect(self, ref: str) -> Fact:
        """A fact of any status, with `history` and `changes`. This does not count as a use.

        `history` lists what happened to it, oldest first, from its records and from git.
        `changes` lists the files that it is about and that have changed since it was verified.
        """
        from mpfs.layers import route
        from mpfs.review import timeline

        return self._run(route.inspect, timeline.inspect, ref)

    def context(
        self,
        query: str = "",
        *,
        budget: int | None = None,
        session: str | None = None,
        files: Words = None,
        window: int | None = None,
        used: int | None = None,
        at: str | None = None,
        explain: bool = False,
    ) -> Context:
        """Every visible fact as a pointer, and the most relevant in full, within `budget` tokens.

        In a `session`, facts that were raised step down as they go unused, and faster as the
        model's `window` fills: `used` is how many of its tokens are taken.
        """
        from mpfs.delivery import context

        return self._run(context.context, **_given(locals()))

    def inject(
        self,
        query: str = "",
        *,
        session: str | None = None,
        files: Words = None,
        command: str | None = None,
        error: str | None = None,
        start: bool = False,
        explain: bool = False,
    ) -> Context:
        """The `<memories>` block for a prompt, `files` or a shell `command`; empty if none apply.

        `error` is a failed command's output, for the facts that have its fix.
        `start` asks instead for what a conversation begins with. In a `session`, a fact is given
        once, and again only if it has changed. `explain` says why each fact was given.
        """
        from mpfs.delivery.inject import inject

        return self._run(inject, query, session, files, command, error, start, explain)

    def given(self, session: str | None = None, *, ref: str | None = None) -> dict[str, Any]:
        """What a conversation, or else the latest, was given at each of its `moments`, and why.

        With a `ref`, `fact` says when that fact was given, or why it was not.
        """
        from mpfs.delivery.record import given

        return self._run(given, session, ref)

    def reset_session(self, session: str) -> None:
        """Forget what a session has been given, as when its conversation was compacted."""
        from mpfs.delivery import context

        self._run(context.reset_session, session)

    def compact(self, ref: str, *, level: int | None = None) -> Fact:
        """Hold a fact at a level in prompts: 0 full, 1 summary, 2 pointer; by default one lower."""
        from mpfs.delivery import context

        return self._run(context.compact, ref, level=level)

    def reset_compaction(self, ref: str | None = None, *, all: bool = False) -> list[Fact]:
        """Let one fact, or `all`, be shown in full again. Returns the facts that were reset."""
        from mpfs.delivery import context

        return self._run(context.reset_compaction, ref, all=all)

    def import_files(
        self,
        files: File | Iterable[File | BinaryIO],
        *,
        sync: bool = False,
        scope: str | None = None,
        dry_run: bool = False,
        allow_secret: bool = False,
    ) -> dict[str, Any]:
        """Import files, folders of notes or open binary streams. Each one's format is detected.

        The result lists refs under `added`, `updated` and `unchanged`. Under `skipped` (rightly
        left out) and `failed` (bad records) it lists `file`, `line` and `reason`. A bad record
        never stops the others. `scope` overrides the records' own. `inferred` has the `always`,
        `applies_to` and `before` that each rule was given.

        With `sync`, a file's facts are made to match it, and those whose rules it has lost are
        listed under `deleted`. An empty list of `files` then means all that were imported.
        """
        from mpfs.transfer import imports

        return imports.import_files(self._connection, files, scope, dry_run, allow_secret, sync)

    def import_facts(
        self,
        records: Iterable[Mapping[str, Any]],
        *,
        scope: str | None = None,
        dry_run: bool = False,
        allow_secret: bool = False,
    ) -> dict[str, Any]:
        """As `import_files`, for records like those of `export`. Only `content` is required.

        In the result, `line` is a record's position, from 1.
        """
        from mpfs.transfer import imports

        return imports.import_facts(self._connection, records, scope, dry_run, allow_secret)

    def export(
        self, *, scope: str | None = None, namespace: str | None = None, history: bool = False
    ) -> list[dict[str, Any]]:
        """Every fact that the caller may see, deleted ones too, as `import_facts` takes them."""
        from mpfs.transfer import export

        self._connection.layout.require_vault()
        return self._run(export.export, scope=scope, namespace=namespace, history=history)

    def export_agents_md(
        self, path: File | None = None, *, budget: int = 2000, check: bool = False
    ) -> dict[str, Any]:
        """Keep the most important shared facts in a marked block of `path`, or of `AGENTS.md`.

        Returns `path`, `facts`, `omitted` and `changed`. With `check`, nothing is written and
        `changed` says whether the block is out of date.
        """
        from mpfs.transfer import export

        self._connection.layout.require_vault()
        return self._run(export.export_agents_md, path, budget=budget, check=check)

    def export_rules(self, clients: Words = None, *, check: bool = False) -> dict[str, Any]:
        """Write the shared facts as these clients' own rule files, and take out any others'.

        Without `clients`, they are those of the last export, else those that are set up, else
        Claude Code and Codex. Returns `clients`, `files` (each a `path` and an `action`), `facts`,
        `changed`, and refs: `omitted` as they come only on request, `overflow` beyond a client's
        cap, and `unreviewed` for agents' writes that were left out. With `check`, nothing is
        written.
        """
        from mpfs.transfer import native

        self._connection.layout.require_vault()
        return self._run(native.export_rules, clients, check)

    def extract(
        self,
        messages: str | list[Any] | dict[str, Any],
        *,
        source: str = "conversation",
        dry_run: bool = False,
    ) -> list[dict[str, Any]]:
        """Learn private facts from a conversation, with the model in the user's settings.

        `messages` is a transcript's text, or OpenAI or Anthropic messages. Each candidate comes
        back with its `outcome`: `new`, `known`, `changed`, `proposed` or `dropped`. Turns that
        were read before are passed over.
        """
        from mpfs.capture import operations as capture

        return capture.extract(self._connection, messages, source, dry_run)

    def extract_queued(self) -> list[dict[str, Any]]:
        """As `extract`, for the turns that automatic capture has queued."""
        from mpfs.capture import operations as capture

        return capture.extract_queued(self._connection)

    def unreviewed(self) -> list[dict[str, Any]]:
        """Agents' writes to the team's facts, then captured facts, each oldest first.

        Those that have `weakened` a committed check or hold come before all others.
        """
        from mpfs.capture import operations as capture

        return self._run(capture.unreviewed)

    def review(self, ref: str, decision: str, *, content: str | None = None) -> Fact:
        """Settle one of `unreviewed`: `keep`, `share`, make `private` or `reject` it.

        `keep` leaves a captured fact private, and an agent's write as it is. `content` rewords it
        first. Sharing a proposal changes the committed fact. What is rejected is undone, and not
        captured again. Only a person settles an agent's write.
        """
        from mpfs.capture import operations as capture

        return self._run(capture.review, ref, decision, content=content)

    def check(self, *, fix: bool = False, stale: bool = False) -> list[dict[str, Any]]:
        """What is wrong in the caller's files: `path`, `line`, `code`, `message` and `severity`.

        `stale` adds facts whose code has changed or gone. `fix` first records hand edits and
        follows renamed code, and lists what it did with the severity `fixed`.
        """
        from mpfs.review import check as checking

        self._connection.layout.require_vault()
        return self._run(checking.check, fix=fix, stale=stale)

    def lint(
        self, revisions: str | None = None, *, staged: bool = False, history: int | None = None
    ) -> list[dict[str, Any]]:
        """The breaches of the facts' checks: `ref`, `path`, `line`, `level`, `text` and `rule`.

        It judges the working tree against HEAD, or what is `staged`, or `revisions` such as
        `main...HEAD` as one change. With `history`, it judges each of that many commits, and a
        breach also has its `commit`, `date` and `subject`.
        """
        from mpfs.checks import lint

        return self._run(lint.lint, revisions, staged, history).breaches

    def try_checks(
        self, checks: Checks, *, text: str | None = None, path: str | None = None
    ) -> dict[str, Any]:
        """Try checks without storing them: as `trial` after a write, and on `text` if it is given.

        `breaches` has the `line` and `text` of each in that text, taken as a command and as a new
        file at `path`, or else as one that the checks cover.
        """
        from mpfs.checks import trial

        return self._run(trial.unsaved, checks, text, path)

    def checks_prompt(self, *, after: str | None = None) -> str:
        """The text that has an agent write checks for the next rules that have none.

        `after` is the ref of the last rule of the batch before.
        """
        from mpfs.checks import prompt

        return self._run(prompt.text, after)

    def diff(self, revisions: str | None = None) -> dict[str, Any]:
        """Compare committed facts: `A..B`, `A...B`, or one revision with the working tree.

        Returns the commits `from` and `to`, and the facts `gained`, `changed`, `lost` and
        `touched`, which are those about code that changed. The default is HEAD.
        `contradictions` and `similar` list the pairs of `facts` that it brings, and `distinct`
        those that it settles.
        """
        from mpfs.review import diff

        self._connection.layout.require_vault()
        return self._run(diff.diff, revisions)

    def setup_git(self, *, dry_run: bool = False, remove: bool = False) -> dict[str, Any]:
        """Have git merge facts field by field in this clone. `changes` lists what that took.

        `remove` undoes it for this clone, and leaves the team's `.gitattributes` as it is.
        """
        from mpfs.merge import resolve

        self._connection.layout.require_vault()
        return self._run(resolve.setup_git, dry_run=dry_run, remove=remove)

    def conflicts(self, ref: str | None = None) -> list[dict[str, Any]]:
        """The facts that a merge left undecided, or the one that `ref` names.

        `ours` and `theirs` are the file as `resolve` would leave it for that side, or None where
        that side removed it. `fields` names what differs between them.
        """
        from mpfs.merge import resolve

        self._connection.layout.require_vault()
        return self._run(resolve.list_conflicts, ref)

    def resolve(self, ref: str, take: str) -> list[Fact]:
        """Settle a conflict with `ours`, `theirs`, or `both` as two facts; or else use `edit`.

        The side that loses goes into the fact's history, and git is told that the file is merged.
        """
        from mpfs.merge import resolve

        self._connection.layout.require_vault()
        return self._run(resolve.resolve, ref, take)

    def link(
        self,
        name: str,
        source: str | os.PathLike[str] | None = None,
        *,
        branch: str | None = None,
        subfolder: str | None = None,
    ) -> dict[str, Any]:
        """Read another vault beside this one: a folder, in place, or whatever git can clone.

        With no `source`, agree to the link of that name in `mpfs.toml`. Returns its entry among
        the `layers` of `status`. Only the vault's owner may link and unlink.
        """
        from mpfs.layers import links

        return self._run(links.link, name, source, branch, subfolder)

    def pull(self, name: str | None = None, *, all: bool = False) -> list[dict[str, Any]]:
        """Update one link or each, here or in `all` of this user's projects.

        Each result has `name`, `state`, the commits `from` and `to`, and the facts `gained`,
        `changed` and `lost`. One that failed has an `error`, and its old copy stays in use.
        """
        from mpfs.layers import links

        return self._run(links.pull, name, all)

    def unlink(self, name: str) -> dict[str, Any]:
        """Take a link out of `mpfs.toml`, and remove its copy. Its source is left alone."""
        from mpfs.layers import links

        return self._run(links.unlink, name)

    def status(self) -> dict[str, Any]:
        """Counts of the caller's facts, what needs attention, the models and the settings."""
        from mpfs.review import status

        return self._run(status.status)

    def report(self) -> dict[str, Any]:
        """How memory is used on this machine. Nothing is sent anywhere.

        `facts` says how often each `ref` was `given`, `breached`, `mended` and `overridden`, and
        `answered` an error. `by_moment` and `by_folder` share out the `chars_per_conversation` of
        the latest `sessions`. A fact that was not given may be `loaded` by clients themselves,
        `not_yet_due` or `never_given`. Each of the `findings` has a `message` and `advice`.
        """
        from mpfs.review import report

        return self._run(report.report)

    def similar_pairs(self) -> list[dict[str, Any]]:
        """Pairs of `facts` that clash, repeat or are close, each with its `differing` words."""
        from mpfs.review import pairs

        return self._run(pairs.similar_pairs)

    def gc(self, *, dry_run: bool = False) -> dict[str, Any]:
        """Mark the caller's expired private facts, and drop old sessions and safety copies.

        Committed facts are never touched. Returns `expired` (ids), `sessions` and `dry_run`.
        """
        from mpfs.review import maintenance

        return self._run(maintenance.gc, dry_run=dry_run)

    def reindex(self) -> dict[str, Any]:
        """Build every index again from the files, and fetch models that are missing.

        Usage is kept. Returns `facts`, `chunks`, `skipped`, `model` and `context_model`.
        """
        from mpfs.review import maintenance

        return self._run(maintenance.reindex)

    def restore_missing(self) -> list[Fact]:
        """Bring back, from their safety copies, facts that have gone and that git does not have."""
        from mpfs.facts import recovery

        return self._run(recovery.restore_missing)


def _given(names: dict[str, Any]) -> dict[str, Any]:
    """A method's arguments, from its `locals()`, which also hold the features that it imports."""
    return {name: it for name, it in names.items() if not isinstance(it, Vault | ModuleType)}
