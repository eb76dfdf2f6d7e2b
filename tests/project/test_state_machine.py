"""The whole against a model: a dictionary from a fact's path to its text and whether it is live."""

import itertools
import os
from unittest import mock

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from support import Repo

from mpfs import Vault

WORDS = ("kiln", "glaze", "wheel", "porcelain")
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3, unique=True).map(" ".join)
keys, scopes = st.sampled_from("abc"), st.sampled_from(("shared", "private"))
picks = st.integers(0, 5)


def path_of(scope, key):
    return f"{'shared' if scope == 'shared' else 'private/default'}/{key}.yaml"


def answers(vault):
    facts = {f.path: (f.content, f.status == "active") for f in vault.list_facts(status="all")}
    matches = {w: {hit.fact.path for hit in vault.search(w, mode="text")} for w in WORDS}
    return facts, matches


class Whole(RuleBasedStateMachine):
    def __init__(self, folder):
        super().__init__()
        self.repo = Repo.create(folder)
        self.vault = Vault.open(self.repo.vault)
        self.facts, self.commits = {}, []

    def some(self, pick):
        """The fact that `pick` chooses, if there is any."""
        return [sorted(self.facts)[pick % len(self.facts)]] if self.facts else []

    @rule(scope=scopes, key=keys, text=texts, is_elsewhere=st.booleans())
    def remember(self, scope, key, text, is_elsewhere):
        with Vault.open(self.repo.vault) as other:
            (other if is_elsewhere else self.vault).remember(text, key=key, scope=scope)
        self.facts[path_of(scope, key)] = text, True

    @rule(pick=picks, is_live=st.booleans())
    def forget_or_restore(self, pick, is_live):
        for path in self.some(pick):
            (self.vault.restore if is_live else self.vault.forget)(path)
            self.facts[path] = self.facts[path][0], is_live

    @rule(pick=picks)
    def change_scope(self, pick):
        for path in self.some(pick):
            scope = "private" if path.startswith("shared") else "shared"
            self.vault.promote(path, scope, replace=True, confirm=True)
            self.facts[path_of(scope, path[-6])] = self.facts.pop(path)

    @rule(pick=picks, is_by_hand=st.booleans())
    def remove(self, pick, is_by_hand):
        for path in self.some(pick):
            if is_by_hand:
                (self.repo.vault / path).unlink()
            else:
                self.vault.purge(path, confirm=True)
            del self.facts[path]

    @rule(scope=scopes, key=keys, text=texts)
    def edit_by_hand(self, scope, key, text):
        self.repo.fact(path_of(scope, key), f"key: {key}\ncontent: {text}\n")
        self.facts[path_of(scope, key)] = text, True

    @rule(pick=picks)
    def commit_and_check_out(self, pick):
        self.repo.commit()
        shared = {path: self.facts.pop(path) for path in [*self.facts] if path[0] == "s"}
        self.commits.append((self.repo.git("rev-parse", "HEAD").strip(), shared))
        commit, shared = self.commits[pick % len(self.commits)]
        self.repo.git("checkout", "-q", commit)
        self.facts |= shared

    @rule(chore=st.sampled_from((Vault.reindex, Vault.gc, Vault.close)))
    def look_after(self, chore):
        chore(self.vault)

    @invariant()
    def agrees_with_the_model(self):
        live = {path: text.split() for path, (text, is_live) in self.facts.items() if is_live}
        matches = {word: {path for path in live if word in live[path]} for word in WORDS}
        assert answers(self.vault) == (self.facts, matches)

    def teardown(self):
        with (
            self.vault,
            mock.patch.dict(os.environ, MPFS_HOME=f"{self.repo.path}-home"),
            Vault.open(self.repo.vault) as rebuilt,
        ):
            assert answers(rebuilt) == answers(self.vault)


def test_the_index_always_agrees_with_a_dictionary_and_a_rebuild(tmp_path, caplog):
    folders = (tmp_path / str(number) for number in itertools.count())
    few = settings(max_examples=settings().max_examples // 10, stateful_step_count=30)
    run_state_machine_as_test(lambda: Whole(next(folders)), settings=few)
    assert "building it again" not in caplog.text
