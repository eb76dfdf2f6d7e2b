"""Agents, scopes, vaults, branches, `git clean` and links in any order, against two properties.

No text that was only ever hidden from a caller comes out of any operation, and nothing that was
acknowledged is beyond recovery short of `purge`. Each text has a mark of its own, and the model
learns who could see it from the files, never from mpfs.
"""

import contextlib
import itertools
import json
import os
import re
from collections import Counter
from pathlib import Path
from unittest import mock

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)
from support import Clock, Repo

from mpfs import MpfsError, Vault
from mpfs.runtime.caller import Notices
from mpfs.runtime.connection import Connection
from mpfs.runtime.options import PYTHON
from mpfs.servers.hooks import link
from mpfs.servers.hooks.call import Call
from mpfs.servers.hooks.listener import Listener
from mpfs.store.layout import Layout

OPEN = ("shared/", "personal/shared/", "org/shared/")
SEES = {
    None: (*OPEN, "protected/", "personal/protected/", "org/protected/", "private/default/"),
    "default": (*OPEN, "private/default/"),
    "guest": (*OPEN, "private/guest/"),
    "reviewer": (*OPEN, "protected/", "private/reviewer/"),  # trusted in the project alone
}
HOOKS = {
    "SessionStart": {"source": "startup"},
    "UserPromptSubmit": {"prompt": "When do we fire the kiln?"},
    "PreToolUse": {"tool_name": "Bash", "tool_input": {"command": "git push"}},
    "PostToolUse": {"tool_name": "Read", "tool_input": {"file_path": "src/a.py"}},
}
callers = st.sampled_from(list(SEES))
scopes = st.sampled_from(("shared", "protected", "private"))
names = st.sampled_from(("a", "b", "ops/a", "ops/c"))
picks = st.integers(0, 7)
due = st.fixed_dictionaries(
    {},
    optional={
        "always": st.just(True),
        "applies_to": st.sampled_from((["*.py"], ["src/**", "!src/gen"])),
        "before": st.just(["git push"]),
    },
)
STEPS = Counter()


def marks(text):
    return set(re.findall(r"mark\d+x", text))


def marks_in(files):
    return marks(" ".join(file.read_text() for file in files))


class Team(RuleBasedStateMachine):
    def __init__(self, folder):
        super().__init__()
        self.closing = contextlib.ExitStack()
        self.closing.enter_context(mock.patch.dict(os.environ, MPFS_HOME=f"{folder}/home"))
        self.repo, self.clock, self.said = Repo.create(folder / "repo"), Clock(), []
        self.numbers = itertools.count()
        self.known = {who: set() for who in SEES}
        self.acknowledged, self.last, self.family = set(), {}, {}
        org = Repo.create(folder / "org")
        for scope in ("shared", "protected", "private/default", "private/guest"):
            org.fact(f"{scope}/org.yaml", f"content: {self.text()}\nalways: true\n")
        with Vault.init(personal=True) as personal:
            self.roots = {"": self.repo.vault, "personal/": Path(personal.path), "org/": org.vault}
        self.repo.settings("[agents]\nreviewer = 0.9")
        layout, notices = Layout.at(str(self.repo.vault)), Notices(self.said.append)
        opened = {who: Connection.open(layout, PYTHON, who, notices, self.clock) for who in SEES}
        self.vaults = {who: self.closing.enter_context(Vault(opened[who])) for who in SEES}
        self.closing.enter_context(Listener(layout.project, lambda: [opened[None]]))
        self.vaults[None].link("org", org.path)
        self.repo.commit()
        self.repo.git("branch", "other")
        self.branches, self.commits = ["main", "other"], ["HEAD"]

    def text(self):
        return f"Fire the kiln at mark{next(self.numbers)}x."

    def files(self):
        """The facts of all vaults by path, but for those that git has not finished merging."""
        listed = self.repo.git("diff", "--name-only", "--diff-filter=U") if self.is_merging else ""
        found = {
            layer + file.relative_to(root).as_posix(): file
            for layer, root in self.roots.items()
            for file in sorted(root.rglob("*.yaml"))
        }
        return {p: f for p, f in found.items() if "/." not in p and f".mpfs/{p}" not in listed}

    @property
    def is_merging(self):
        return (self.repo.path / ".git/MERGE_HEAD").exists()

    def look(self):
        """Note who can see what, and which texts have been versions of one fact."""
        for path, file in self.files().items():
            present = marks_in([file])
            for who, folders in SEES.items():
                self.known[who] |= present if path.startswith(folders) else set()
            self.join(present | self.last.get(path, set()))
            self.last[path] = present

    def join(self, related):
        family = related.union(*(self.family.get(mark, ()) for mark in related))
        self.family |= dict.fromkeys(family, family)

    def do(self, who, operation, *arguments, **options):
        """The result, or None for a refusal. All that the caller is told is checked."""
        self.said.clear()
        try:
            result = getattr(self.vaults[who], operation)(*arguments, **options)
            told = repr([vars(each) if hasattr(each, "ref") else each for each in unpacked(result)])
        except MpfsError as error:
            result, told = None, str(error).replace(repr(arguments[0]) if arguments else "", "")
        STEPS[operation] += result is not None
        self.hear(who, told, (operation, arguments))
        return result

    def hear(self, who, told, question):
        if not marks(told + repr(self.said)) <= self.known[who]:
            self.look()
        assert marks(told + repr(self.said)) <= self.known[who], (who, question)

    def some(self, who, pick):
        """A fact of the caller's, or now and then one that it must not reach."""
        own = (path for path in self.files() if not path.startswith(("personal/", "org/")))
        paths = [path for path in own if pick == 7 or path.startswith(SEES[who])]
        return [paths[pick % len(paths)]] if paths else []

    def write(self, who, operation, *arguments, **options):
        text = self.text()
        self.known[who] |= marks(text)
        if self.do(who, operation, *arguments, content=text, **options):
            self.acknowledged |= marks(text)

    @initialize(seconds=st.sampled_from((1, 0)))
    def start(self, seconds):
        self.seconds = seconds
        for scope, key in (("shared", "a"), ("protected", "b"), ("private", "a")):
            self.write(None, "remember", key=key, scope=scope, keywords="clay fire heat")

    @rule(who=callers, scope=scopes, name=names, due=due)
    def remember(self, who, scope, name, due):
        folder, _, key = name.rpartition("/")
        options = due | {"hold": "before" in due}
        self.write(who, "remember", key=key, namespace=folder, scope=scope, **options)

    @rule(who=callers, pick=picks, due=due)
    def update(self, who, pick, due):
        for path in self.some(who, pick):
            self.write(who, "update", path, **due)

    @rule(who=callers, pick=picks, operation=st.sampled_from(("forget", "restore")))
    def forget_or_restore(self, who, pick, operation):
        for path in self.some(who, pick):
            self.do(who, operation, path)

    @rule(who=callers, pick=picks, name=names)
    def move(self, who, pick, name):
        for path in self.some(who, pick):
            self.left(path, self.do(who, "move", path, name))

    @rule(who=callers, pick=picks, scope=scopes)
    def promote(self, who, pick, scope):
        for path in self.some(who, pick):
            self.left(path, self.do(who, "promote", path, scope, replace=True, confirm=True))

    @rule(who=callers, pick=picks)
    def take_to_the_personal_vault(self, who, pick):
        for path in self.some(who, pick):
            if self.do(who, "promote", path, "personal", replace=True, confirm=True):
                del self.last[path]

    @rule(who=callers, name=names, scope=scopes, is_brought=st.booleans())
    def use_the_personal_vault(self, who, name, scope, is_brought):
        folder, _, key = name.rpartition("/")
        self.write(who, "remember", key=key, namespace=folder, personal=True)
        self.look()
        if is_brought:
            self.do(who, "promote", f"personal:{name}", scope, replace=True)

    @rule(who=st.sampled_from(("default", "guest", "reviewer")), event=st.sampled_from(list(HOOKS)))
    def hook(self, who, event):
        """Through the socket of a server that the vault's owner runs."""
        payload = HOOKS[event] | {"session_id": "one", "cwd": str(self.repo.path)}
        call = Call(event, str(self.repo.vault), who, None)
        answer = link.ask(call, json.dumps(payload | {"hook_event_name": event}).encode())
        STEPS["hook with a fact"] += bool(marks(repr(answer)))
        self.hear(who, repr(answer), event)

    def left(self, path, fact):
        if fact and fact.path != path:
            del self.last[path]

    @rule(who=callers, pick=picks)
    def purge(self, who, pick):
        for path in self.some(who, pick):
            if fact := self.do(who, "purge", path, confirm=True):
                (mark,) = marks(fact.content)
                # With a clock that stands still, all that has had one name may pass for one fact.
                self.acknowledged -= self.family[mark] if self.seconds else set(self.family)
                del self.last[path]

    @rule(then=st.sampled_from(("nothing", "restore_missing", "gc", "reindex")), who=callers)
    def clean(self, then, who):
        self.repo.git("clean", "-xdfq")
        if then != "nothing":
            self.do(who, then)

    @rule()
    def commit(self):
        self.repo.commit()
        self.commits.append(self.repo.git("rev-parse", "HEAD").strip())

    @rule()
    def switch(self):
        self.commit()
        self.branches.reverse()
        self.repo.git("checkout", "-q", self.branches[0])

    @rule(pick=picks, sides=st.tuples(*[st.sampled_from(("move", "promote", "update"))] * 2),
          scope=scopes, name=names, take=st.sampled_from(("ours", "theirs", "both")))  # fmt: skip
    def change_one_fact_on_both_branches(self, pick, sides, scope, name, take):
        self.merge(take)
        self.repo.git("branch", "-f", self.branches[1])
        for path in self.some(None, pick):
            for operation in sides:
                self.switch()
                self.look()
                target = {"move": [name], "promote": [scope]}.get(operation)
                options = {"replace": True, "confirm": True} if operation == "promote" else {}
                fact = target and self.do(None, operation, path, *target, **options)
                self.look()
                if operation != "move":
                    self.write(None, "update", fact.path if fact else path)
                self.look()
            self.merge(take)

    @rule(take=st.sampled_from(("ours", "theirs", "both")))
    def merge(self, take):
        self.commit()
        self.repo.git("merge", "--no-edit", self.branches[1], check=False)
        if self.is_merging:
            STEPS["stopped merge"] += 1
            self.ask("guest", 0)
            for conflict in self.do(None, "conflicts"):
                self.join(marks(repr(conflict)))
                self.do(None, "resolve", conflict["path"], take)
            self.commit()

    @rule(who=callers, hidden=st.sampled_from(("protected", "private/reviewer", "private/default")))
    def follow_a_link(self, who, hidden):
        """A folder that has been indexed gives way to a link into a hidden one."""
        folder, aside = self.repo.vault / "shared/ops", self.repo.path.parent / "aside"
        if had_folder := folder.exists():
            folder.rename(aside)
        folder.symlink_to(f"../{hidden}")
        try:
            for operation, *arguments in (("expand", "ops/a"), ("export",), ("search", "kiln")):
                self.do(who, operation, *arguments)
            assert not self.do(
                who, "remember", "Through.", key="a", namespace="ops", scope="shared"
            )
        finally:
            folder.unlink()
        if had_folder:
            aside.rename(folder)

    @rule(who=callers, pick=picks)
    def ask(self, who, pick):
        commit = self.commits[-1 - pick % len(self.commits)]
        for path in (path for path in self.last if (self.repo.vault / path).exists()):
            for operation in ("inspect", "read_file") if path.startswith(SEES[who]) else ["expand"]:
                self.do(who, operation, path)
        self.do(who, "search", "kiln", at=commit, limit=50)
        self.do(who, "diff", commit)
        self.do(who, "diff", f"{self.branches[1]}..{commit}")
        self.do(who, "context", "kiln")
        self.do(who, "search", "kiln", limit=50)
        for ref in ("org:protected:org", "org:private:org", "personal:a", "personal:b"):
            self.do(who, "inspect", ref)
        self.do(who, "inject", start=True)
        self.do(who, "inject", "kiln", files=["src/a.py"], command="git push", session="one")
        for operation in ("given", "conflicts", "check", "status"):
            self.do(who, operation)

    @invariant()
    def history_shows_nothing_hidden(self):
        STEPS["step"] += 1
        self.clock.now += self.seconds
        self.look()
        for who in ("guest", "default"):
            self.do(who, "export", history=True)

    def teardown(self):
        try:
            self.ask("guest", 1)
            self.hook("guest", "SessionStart")
            for who in SEES:
                self.do(who, "restore_missing")
            kept = marks_in(file for root in self.roots.values() for file in root.rglob("*.yaml"))
            assert self.acknowledged - kept <= marks(self.repo.git("log", "--all", "-m", "-p"))
        finally:
            self.closing.close()


def unpacked(result):
    listed = result if isinstance(result, list) else [result]
    return [getattr(each, "fact", None) or getattr(each, "text", each) for each in listed]


def test_nothing_hidden_comes_out_and_nothing_acknowledged_is_lost(tmp_path):
    folders = (tmp_path / str(number) for number in itertools.count())
    examples = int(os.environ.get("EXAMPLES", settings().max_examples // 15))
    few = settings(max_examples=examples, stateful_step_count=20, phases=[Phase.generate])
    run_state_machine_as_test(lambda: Team(next(folders)), settings=few)
    print(dict(STEPS))
    assert STEPS["inspect"] and STEPS["hook with a fact"]
