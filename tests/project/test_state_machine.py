"""The whole against a model: a dictionary of facts, and one of the agent's writes that wait.

From those two alone the model says what is listed and found, which checks are broken, which fixes
an error brings, what awaits review, and what the rule files hold.
"""

import itertools
import json
import os
import re
from collections import Counter
from typing import NamedTuple
from unittest import mock

import pytest
from agent import Agent
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)
from support import Repo

from mpfs import Vault
from mpfs.errors import RefusedError

WORDS = ("kiln", "glaze", "wheel", "porcelain")
FOLDERS = {"shared": "shared", "protected": "protected", "private": "private/default"}
COMMITTED = {"src/old.py": "print(1)\n", "web/app.ts": "", "AGENTS.md": "# Ours\r\n\r\nBe kind."}
UNCOMMITTED = {"src/old.py": "print(1)\nprint(2)\n", "src/gen/new.py": "a = 1\nprint(a)\n"}
# Each check, and where the uncommitted code or a push breaks it.
CHECKS = {
    "print": ({"forbid": r"print\(", "in": ["*.py"]}, ["src/old.py", "src/gen/new.py"]),
    "number": ({"forbid": r"\d", "in": ["src/**", "!src/gen/**"], "level": "tell"}, ["src/old.py"]),
    "header": ({"require": "Licence", "in": ["src/**"]}, ["src/gen/new.py"]),
    "docs": ({"when": ["src/old.py"], "change": ["docs/**"]}, ["src/old.py"]),
    "push": ({"command": "git push", "level": "block"}, ["git push"]),
}
# Each error as it is pasted, and as it comes again.
ERRORS = {
    "KeyError: 'OVEN_URL'": "  File \"/srv/a.py\", line 9\n\x1b[31mKeyError: 'OVEN_URL'\x1b[0m",
    "KeyError: 'FLUE_URL'": "12:01 worker: KeyError: 'FLUE_URL'",
}
GUIDES = ("AGENTS.md", "CLAUDE.md", "web/AGENTS.md")
BLOCK = re.compile(r"<!-- mpfs:begin.*?<!-- mpfs:end -->", re.DOTALL)
STEPS = Counter()

texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3, unique=True).map(" ".join)
parts = {
    "text": texts,
    "checks": st.frozensets(st.sampled_from(list(CHECKS)), max_size=2),
    "errors": st.frozensets(st.sampled_from(list(ERRORS))),
    "globs": st.sampled_from(((), ("web/**",), ("*.sql", "!old/"))),
}
names = st.sampled_from(("a", "b", "ops/a", "c"))
scopes = st.sampled_from(("shared", "shared", "private", "protected"))
picks, flags = st.integers(0, 5), st.booleans()
decisions = st.sampled_from(("reject", "private", "edit", "keep"))
toggles = st.sampled_from([*CHECKS, *ERRORS])


class Fact(NamedTuple):
    text: str
    checks: frozenset
    errors: frozenset
    globs: tuple
    is_live: bool = True

    def fields(self):
        return {
            "content": self.text,
            "checks": [CHECKS[name][0] for name in sorted(self.checks)],
            "on_error": sorted(self.errors),
            "applies_to": list(self.globs),
        }

    def toggled(self, name):
        part = "checks" if name in CHECKS else "errors"
        return self._replace(**{part: getattr(self, part) ^ {name}})


class Write(NamedTuple):
    """Where an agent found a fact, and what it was then."""

    origin: str
    before: Fact | None


facts = st.builds(Fact, **parts, is_live=st.just(True))


def path_of(scope, name):
    return f"{FOLDERS[scope]}/{name}.yaml"


def split(path):
    scope = path.partition("/")[0]
    return scope, path.removeprefix(f"{FOLDERS[scope]}/").removesuffix(".yaml")


def ref_of(path):
    return ":".join(split(path))


def is_teams(path, fact=True):
    return bool(fact) and not path.startswith("private/")


def answers(vault):
    listed = {f.path: (f.content, f.status == "active") for f in vault.list_facts(status="all")}
    matches = {w: {hit.fact.path for hit in vault.search(w, mode="text", limit=50)} for w in WORDS}
    breaches = {(each["ref"], each["path"]) for each in vault.lint()}
    return listed, matches, breaches


class Whole(RuleBasedStateMachine):
    def __init__(self, folder):
        super().__init__()
        self.repo = Repo.create(folder)
        self.repo.settings("[agents]\ndefault = 0.9")
        for files in (COMMITTED, UNCOMMITTED):
            self.repo.commit()
            for path, text in files.items():
                self.repo.write(path, text)
        self.vault = Vault.open(self.repo.vault)
        self.agent = Vault.open(self.repo.vault, agent="default")
        self.facts, self.waiting, self.head, self.commits = {}, {}, {}, []
        self.numbers = itertools.count()

    # The model

    @property
    def live(self):
        return {path: fact for path, fact in self.facts.items() if fact.is_live}

    def some(self, pick, paths=None):
        """The path that `pick` chooses, if there is any."""
        paths = sorted(self.facts if paths is None else paths)
        return [paths[pick % len(paths)]] if paths else []

    def changed(self, old, new, fact, by_agent=False):
        """The fact at `old` is now this one at `new`, or gone if it is None."""
        write = self.waiting.pop(old, Write(old, self.facts.get(old)))
        self.facts.pop(old, None)
        self.facts |= {new: fact} if fact else {}
        concerns_team = is_teams(*write) or is_teams(new, fact and fact.is_live)
        if by_agent and concerns_team and (new, fact) != write and not self.is_committed(new):
            self.waiting[new] = write

    def is_committed(self, path):
        """Git is asked, as the model knows nothing of versions."""
        is_alike = path in self.head and self.head[path] == self.facts.get(path)
        return is_alike and not self.repo.git("status", "--porcelain", f".mpfs/{path}")

    def broken(self):
        return {
            (ref_of(path), where)
            for path, fact in self.live.items()
            for name in fact.checks
            for where in CHECKS[name][1]
        }

    def reviewed(self):
        """The texts of the live shared facts, as a person last saw them."""
        seen = [item for item in self.facts.items() if item[0] not in self.waiting]
        return {
            fact.text
            for path, fact in (*seen, *self.waiting.values())
            if fact and fact.is_live and path.startswith("shared/")
        }

    def placed(self, old, new, fact, by_agent=False):
        """As `changed`. A path that an agent's write has left still counts as its old fact's."""
        for path, write in list(self.waiting.items()):
            if write.origin == new != path != old:
                self.waiting[new] = self.waiting.pop(path)
                if is_teams(path, path in self.live):
                    self.waiting[path] = Write(path, None)
        if old != new and (new in self.facts or new in self.waiting):
            self.changed(old, old, None, by_agent)
            old = new
        self.changed(old, new, fact, by_agent)

    # Writes, by a person or an agent

    def by(self, is_agent):
        return self.agent if is_agent else self.vault

    def worded(self, fact, is_agent):
        """An agent says something new, as a fact that is only stated again awaits no review."""
        return fact._replace(text=f"{fact.text} take {next(self.numbers)}") if is_agent else fact

    @initialize(committed=facts, new=facts)
    def start(self, committed, new):
        self.remember("shared", "a", committed, False, False)
        self.commit()
        self.remember("shared", "b", new, True, False)
        self.export(None)

    @rule(scope=scopes, name=names, fact=facts, is_agent=flags, is_elsewhere=flags)
    def remember(self, scope, name, fact, is_agent, is_elsewhere):
        path, fact = path_of(scope, name), self.worded(fact, is_agent)
        if path_of(scope, f"ops/{name}") not in self.facts:
            folder, _, key = name.rpartition("/")
            with Vault.open(self.repo.vault, agent="default" if is_agent else None) as other:
                vault = other if is_elsewhere else self.by(is_agent)
                vault.remember(**fact.fields(), key=key, namespace=folder, scope=scope)
            if path in self.facts:  # an empty value removes nothing here
                fact = Fact(*(new or old for new, old in zip(fact, self.facts[path], strict=True)))
            self.placed(path, path, fact, is_agent)

    @rule(pick=picks, name=toggles, is_agent=flags)
    def update(self, pick, name, is_agent):
        for path in self.some(pick, self.live):
            self.toggle(path, name, is_agent)

    def toggle(self, path, name, is_agent=False):
        fact, field = self.facts[path].toggled(name), "checks" if name in CHECKS else "on_error"
        self.by(is_agent).update(path, **{field: fact.fields()[field]})
        self.changed(path, path, fact, is_agent)

    @rule(pick=picks, is_agent=flags)
    def forget_or_restore(self, pick, is_agent):
        for path in self.some(pick):
            fact, vault = self.facts[path], self.by(is_agent)
            (vault.forget if fact.is_live else vault.restore)(path)
            self.changed(path, path, fact._replace(is_live=not fact.is_live), is_agent)

    @rule(pick=picks, is_agent=flags)
    def move(self, pick, is_agent):
        for path in self.some(pick):
            scope, name = split(path)
            name = name.removeprefix("ops/") if "/" in name else f"ops/{name}"
            if (new := path_of(scope, name)) not in self.facts:
                self.by(is_agent).move(path, name)
                self.placed(path, new, self.facts[path], is_agent)

    @rule(pick=picks, scope=scopes, is_agent=flags)
    def change_scope(self, pick, scope, is_agent):
        for path in self.some(pick):
            if (new := path_of(scope, split(path)[1])) != path:
                self.by(is_agent).promote(path, scope, replace=True, confirm=True)
                self.placed(path, new, self.facts[path], is_agent)

    @rule(pick=picks, how=st.sampled_from(("by hand", "person", "agent")))
    def remove(self, pick, how):
        for path in self.some(pick):
            if how == "by hand":
                (self.repo.vault / path).unlink()
            else:
                self.by(how == "agent").purge(path, confirm=True)
            self.changed(path, path, None, how == "agent")
            if write := self.waiting.pop(path, None):  # only git still has a purged fact
                before = self.head.get(write.origin)
                self.waiting |= {path: write._replace(before=before)} if before else {}

    @rule(scope=scopes, name=names, fact=facts)
    def edit_by_hand(self, scope, name, fact):
        path = path_of(scope, name)
        if path in self.facts or path not in (write.origin for write in self.waiting.values()):
            fields = {"key": name[-1]} | fact.fields()
            self.repo.fact(path, "".join(f"{k}: {json.dumps(v)}\n" for k, v in fields.items() if v))
            self.changed(path, path, fact)

    @rule(chore=st.sampled_from((Vault.reindex, Vault.gc, Vault.close)))
    def look_after(self, chore):
        chore(self.vault)

    # Git

    def commit(self):
        self.repo.git("add", "-A", ":!src")
        self.repo.git("commit", "-q", "--allow-empty", "-m", f"Change {next(self.numbers)}")
        self.head = {path: fact for path, fact in self.facts.items() if is_teams(path)}
        self.commits.append((self.repo.git("rev-parse", "HEAD").strip(), self.head))
        self.waiting = {}
        return self.commits[-1]

    def check_out(self, commit, head):
        assert self.vault.unreviewed() == []
        self.repo.git("checkout", "-q", commit)
        self.facts = {path: fact for path, fact in self.facts.items() if not is_teams(path)} | head
        self.head = head

    @rule(pick=picks)
    def commit_and_check_out(self, pick):
        self.commit()
        self.check_out(*self.commits[-1 - pick % len(self.commits)])

    @rule(pick=picks, ours=toggles, theirs=toggles, is_agent=flags)
    def change_on_two_branches_and_merge(self, pick, ours, theirs, is_agent):
        for path in self.some(pick, filter(is_teams, self.live)):
            base = self.commit()
            self.toggle(path, theirs, is_agent)
            other, _ = self.commit()
            self.check_out(*base)
            self.toggle(path, ours)
            self.commit()
            self.repo.git("merge", "--no-edit", other)
            if ours != theirs:
                self.facts[path] = self.head[path] = self.facts[path].toggled(theirs)
                self.commits[-1] = self.repo.git("rev-parse", "HEAD").strip(), self.head
            STEPS["merge"] += 1

    # Review

    @rule(pick=picks, decision=decisions, how=st.sampled_from(("update", "forget", "move", "hide")))
    def review_a_write_at_once(self, pick, decision, how):
        {
            "update": lambda: self.update(pick, "print", True),
            "forget": lambda: self.forget_or_restore(pick, True),
            "move": lambda: self.move(pick, True),
            "hide": lambda: self.change_scope(pick, "private", True),
        }[how]()
        self.the_agents_writes_wait()
        self.review(pick, decision)

    @rule(pick=picks, decision=decisions)
    def review(self, pick, decision):
        for path in self.some(pick, self.waiting):
            content = f"glaze take {next(self.numbers)}" if decision == "edit" else None
            asked = self.shown(path), "keep" if content else decision
            if (after := self.outcome(path, decision, content)) is None:
                with pytest.raises(RefusedError):
                    self.vault.review(*asked, content=content)
            else:
                self.vault.review(*asked, content=content)
                self.changed(path, path, None)
                for each, fact in after.items():
                    self.placed(each, each, fact)
            STEPS[f"{decision} refused" if after is None else decision] += 1

    def shown(self, path):
        """A fact that has left the team goes by its old name."""
        return ref_of(path if is_teams(path, self.facts.get(path)) else self.waiting[path].origin)

    def outcome(self, path, decision, content):
        """The facts that a decision leaves of a write; None if it is refused."""
        (origin, before), now = self.waiting[path], self.facts.get(path)
        if decision == "reject":
            return {origin: before} if before else {path: now._replace(is_live=False)}
        if decision == "keep" or (decision == "private" and now and not is_teams(path)):
            return {path: now} if now else {}
        if not is_teams(path, now and now.is_live):
            return None
        if decision == "edit":
            return {path: now._replace(text=content)}
        own = path_of("private", split(path)[1])
        if own in self.facts or is_teams(origin, before and before.is_live):
            return None
        return {own: now} | ({origin: before} if is_teams(origin, before) else {})

    # Rule files

    def rule_files(self):
        found = (f for f in self.repo.path.rglob("*.md*") if f.is_file())
        return {f.relative_to(self.repo.path).as_posix(): f.read_bytes().decode() for f in found}

    @rule(guide=st.sampled_from(GUIDES), is_above=flags)
    def write_in_a_guide(self, guide, is_above):
        old, line = self.rule_files().get(guide, ""), f"Note {next(self.numbers)}.  \n"
        self.repo.write(guide, line + old if is_above else f"{old}\n{line}")
        self.export(None)

    @rule(clients=st.sampled_from((None, ["codex"], ["claude-code", "cursor"], ["vscode"])))
    def export(self, clients):
        before = self.rule_files()
        is_outdated = self.vault.export_rules(clients, check=True)["changed"]
        assert self.rule_files() == before
        self.vault.export_rules(clients)
        after = self.rule_files()
        assert is_outdated == (after != before)
        assert not self.vault.export_rules(check=True)["changed"]
        assert not self.vault.export_rules()["changed"] and self.rule_files() == after
        blocks = "\n".join(block for text in after.values() for block in BLOCK.findall(text))
        assert set(re.findall(r"(?m)^- (.*?)\r?$", blocks)) == self.reviewed()
        for guide in GUIDES:
            was, now = (BLOCK.sub("", it.get(guide, "")).rstrip("\r\n") for it in (before, after))
            assert now == was
        STEPS["export"] += 1

    # What holds after every step

    @invariant()
    def facts_and_breaches_are_the_models(self):
        listed = {path: (fact.text, fact.is_live) for path, fact in self.facts.items()}
        matches = {w: {p for p, fact in self.live.items() if w in fact.text} for w in WORDS}
        breaches = {(ref, where) for ref, where in self.broken() if where != "git push"}
        assert answers(self.vault) == (listed, matches, breaches)
        STEPS["step"] += 1

    @invariant()
    def an_error_brings_its_fixes_every_time(self):
        for pasted, again in ERRORS.items():
            fixes = {ref_of(path) for path, fact in self.live.items() if pasted in fact.errors}
            given = self.vault.inject(error=again, session="one", explain=True).explain["given"]
            refs = {each["ref"] for each in given if "on_error" in each["why"]}
            assert refs <= fixes and len(refs) == min(len(fixes), 3)

    @invariant()
    def the_agents_writes_wait(self):
        assert sorted(it["ref"] for it in self.vault.unreviewed()) == sorted(
            map(self.shown, self.waiting)
        )

    @invariant()
    def a_push_is_refused_only_while_a_live_fact_forbids_it(self):
        said = Agent(self.repo).fire(
            "PreToolUse", tool_name="Bash", tool_input={"command": "git push origin"}
        )
        assert (said.decision == "deny") == any(where == "git push" for _, where in self.broken())

    def teardown(self):
        with (
            self.vault,
            self.agent,
            mock.patch.dict(os.environ, MPFS_HOME=f"{self.repo.path}-home"),
            Vault.open(self.repo.vault) as rebuilt,
        ):
            assert answers(rebuilt) == answers(self.vault)


def test_a_walk_that_meets_each_part_of_the_model(tmp_path):
    """The quick profile is too short to come to them all by chance."""
    whole, oven = Whole(tmp_path / "repo"), "KeyError: 'OVEN_URL'"
    fact = Fact("kiln", frozenset({"print", "push"}), frozenset({oven}), ("web/**",))
    plain = Fact("wheel", frozenset(), frozenset(), ())
    for step, *arguments in (
        (whole.start, fact, plain),
        (whole.review, 0, "edit"),
        (whole.change_on_two_branches_and_merge, 0, "print", "header", True),
        (whole.move, 0, True),
        (whole.review, 0, "private"),
        (whole.remember, "shared", "c", plain, True, True),
        (whole.review, 0, "private"),
        (whole.forget_or_restore, 2, True),
        (whole.write_in_a_guide, "AGENTS.md", False),
        (whole.review, 0, "reject"),
    ):
        step(*arguments)
        whole.facts_and_breaches_are_the_models()
        whole.an_error_brings_its_fixes_every_time()
        whole.the_agents_writes_wait()
        whole.a_push_is_refused_only_while_a_live_fact_forbids_it()
    whole.teardown()


def test_the_whole_always_agrees_with_the_model_and_a_rebuild(tmp_path, caplog):
    folders = (tmp_path / str(number) for number in itertools.count())
    size = settings().max_examples
    few = settings(
        max_examples=int(os.environ.get("EXAMPLES", max(size // 40, 3))),
        stateful_step_count=min(size // 10, 30),
        phases=[Phase.generate],
    )
    run_state_machine_as_test(lambda: Whole(next(folders)), settings=few)
    print(dict(STEPS))
    assert "building it again" not in caplog.text
