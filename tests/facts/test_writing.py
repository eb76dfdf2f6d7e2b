"""The rules of writing."""

import re

import pytest
from support import ids

from mpfs import AmbiguousError, NotFoundError, RefusedError, UsageError
from mpfs.model.fact import Place
from mpfs.store import history, layout

TOKEN = "ghp_" + "R4nd0mLy9eN3r4t3dT0k3nV4lu3AbCdEf012"


def past(repo, fact):
    records = history.read(layout.find(repo.vault), Place.of(fact.path))
    return [(record["action"], record["fact"]["content"]) for record in records]


def test_a_new_file_holds_no_defaults_or_derived_values(repo, vault):
    fact = vault.remember("Staging runs Postgres 16.", key="db.staging", scope="shared")
    assert (repo.vault / "shared/db.staging.yaml").read_text() == (
        "# yaml-language-server: $schema=../fact.schema.json\n"
        "key: db.staging\n"
        "content: Staging runs Postgres 16.\n"
        "author: dev@example.com\n"
        "created: 2027-03-01T00:00:00Z\n"
    )
    assert (fact.pointer, fact.confidence, fact.action) == ("DB: staging", 0.8, "added")
    assert repo.changes() == ["?? .mpfs/shared/db.staging.yaml"]


def test_private_is_the_default_and_git_never_sees_it(repo):
    out = repo.mpfs("remember", "I like tabs", "--key", "tabs").out
    assert ".mpfs/private/default/tabs.yaml" in out
    assert repo.changes() == []
    repo.mpfs(*out.partition("To share it: mpfs ")[2].split())
    assert repo.changes() == ["?? .mpfs/shared/tabs.yaml"]


def test_a_pointer_names_the_file_and_its_namespace(vault):
    fact = vault.remember("Releases go through ArgoCD.", pointer="DEPLOY: argo-pipeline")
    assert (fact.namespace, fact.id[:-4]) == ("deploy", "deploy/argo-pipeline-")
    other = vault.remember("Something else.", pointer="DEPLOY: argo-pipeline")
    assert other.id != fact.id


def test_the_same_content_confirms_and_new_content_is_a_version(repo, vault):
    vault.remember("CI uses Python 3.11", key="ci", scope="shared", summary="Python 3.11")
    again = vault.remember("CI uses Python 3.11", key="ci")
    assert (again.action, again.version, again.confidence) == ("confirmed", 1, 0.85)
    changed = vault.remember("CI uses Python 3.12", key="ci")
    assert (changed.scope, changed.version, changed.summary) == ("shared", 2, "CI uses Python 3.12")
    assert past(repo, changed)[-1] == ("update", "CI uses Python 3.11")
    assert len(vault.list_facts()) == 1


def test_confidence_saturates_and_then_nothing_is_written(repo, vault):
    grown = [vault.remember("Builds  are cached.", scope="shared").confidence for _ in range(20)]
    assert grown == sorted(grown) and grown[-1] == 0.99
    repo.commit()
    assert vault.remember("Builds are cached").action == "confirmed"
    assert repo.changes() == []


def test_different_keys_are_different_facts(vault):
    keys = ["Foo", "foo", "a.b", "a/b", "con", "k" * 300]
    assert [vault.remember("Same text", key=key).action for key in keys] == ["added"] * 6
    assert [fact.key for fact in vault.expand(keys)] == keys


def test_a_key_does_not_take_over_a_file_that_has_its_name(repo, vault):
    repo.fact("shared/db.yaml", "content: written by hand\n")
    assert vault.remember("By key", key="db", scope="shared").id.startswith("db--")
    assert (repo.vault / "shared/db.yaml").read_text() == "content: written by hand\n"


def test_one_key_in_two_scopes_needs_a_scope(vault):
    vault.remember("mine", key="k")
    vault.remember("ours", key="k", scope="shared")
    with pytest.raises(AmbiguousError, match="private:k, shared:k"):
        vault.remember("which?", key="k")
    assert sorted(fact.scope for fact in vault.list_facts()) == ["private", "shared"]


def test_scope_may_be_a_namespace_and_a_typo_never_publishes(repo, vault):
    repo.settings("[memory]\ndefault_scope = 'shared'")
    assert vault.remember("Dark theme", scope="user/").path.startswith("private/default/user/")
    assert vault.remember("Light", scope="shared", namespace="user").scope == "shared"
    assert vault.remember("Other", scope="ops/").path.startswith("shared/ops/")
    with pytest.raises(UsageError, match="not 'privat'"):
        vault.remember("Oops", scope="privat")
    assert ids(vault.recall("theme", scope="ops/")) == []


def test_forgetting_is_soft_and_can_be_repeated_and_undone(repo, vault):
    vault.remember("Deploy on Tuesdays", key="day")
    assert [vault.forget("day").version for _ in range(2)] == [2, 2]
    assert vault.search("Tuesdays") == []
    assert ids(vault.list_facts(status="deleted")) == ["day"]
    with pytest.raises(NotFoundError, match="restore"):
        vault.expand("day")
    assert vault.restore("day").status == "active"
    vault.forget("day")
    assert vault.remember("Deploy on Tuesdays").action == "restored"
    assert ids(vault.search("Tuesdays")) == ["day"]


def test_update_keeps_the_name_and_can_remove_a_field(vault):
    fact = vault.remember("Old words here", keywords="a b")
    changed = vault.update(fact.id, content="Quite different", keywords="")
    assert (changed.id, changed.keywords, changed.version) == (fact.id, [], 2)
    assert vault.update(fact.id, content="Quite different").action == "unchanged"


def test_move_takes_history_and_usage_along(repo, vault):
    vault.remember("one", key="a", scope="shared")
    vault.remember("two", key="a")
    vault.recall("two")
    moved = vault.move("a", "deep/er/b")
    assert (moved.hits, [action for action, _ in past(repo, moved)]) == (1, ["update", "move"])
    assert "$schema=../../../fact.schema.json" in (repo.vault / moved.path).read_text()
    assert not (repo.vault / "shared/.history/a").exists()
    assert vault.remember("three", key="a").id == "deep/er/b"


@pytest.mark.parametrize("name", ["../out", "/abs", "con", "a:b", ".hidden", "a//b", "B"])
def test_move_refuses_names_that_some_system_cannot_hold(vault, name):
    vault.remember("one", key="a")
    vault.remember("two", key="b")
    with pytest.raises((UsageError, RefusedError)):
        vault.move("a", name)
    assert ids(vault.list_facts()) == ["a", "b"]


def test_promotion_publishes_the_present_only(repo, vault):
    vault.remember("an embarrassing draft", key="k")
    vault.remember("the final word", key="k")
    vault.promote("k", "shared")
    assert repo.changes() == ["?? .mpfs/shared/k.yaml"]
    assert "embarrassing" not in (repo.vault / "shared/k.yaml").read_text()


def test_promotion_needs_replace_and_demotion_needs_confirm(repo, vault):
    vault.remember("ours", key="k", scope="shared")
    vault.remember("mine", key="k", scope="private")
    with pytest.raises(RefusedError, match="--replace"):
        vault.promote("k", "shared")
    replaced = vault.promote("k", "shared", replace=True)
    assert (replaced.content, replaced.version) == ("mine", 2)
    assert past(repo, replaced) == [("replace", "ours")]
    assert "--confirm" in repo.mpfs("facts", "promote", "k", "--scope", "private", code=1).err
    assert (
        "git history" in repo.mpfs("facts", "promote", "k", "--scope", "private", "--confirm").err
    )
    assert repo.changes() == []


def test_purge_leaves_the_text_nowhere(repo, vault, tmp_path):
    vault.remember("Zanzibar One", key="k")
    vault.remember("Zanzibar Two", key="k")
    vault.promote("k", "shared")
    vault.search("Zanzibar")
    assert "--confirm" in repo.mpfs("facts", "purge", "k", code=1).err
    assert "git history" in repo.mpfs("facts", "purge", "k", "--confirm").err
    assert [f for f in tmp_path.rglob("*") if f.is_file() and b"Zanzibar" in f.read_bytes()] == []


def test_credentials_are_not_committed_unless_allowed(repo, vault):
    with pytest.raises(RefusedError, match="--allow-secret"):
        vault.remember(f"Use {TOKEN}", scope="shared")
    vault.remember(f"Use {TOKEN}", key="k")
    with pytest.raises(RefusedError, match="credential"):
        vault.promote("k", "shared")
    assert repo.changes() == []
    vault.promote("k", "shared", allow_secret=True)
    vault.update("k", importance=0.9)
    assert "allow-secret" in (repo.vault / "shared/k.yaml").read_text()
    cleaned = vault.update("k", content="The token is in the vault")
    assert "allow-secret" not in (repo.vault / "shared/k.yaml").read_text()
    assert len(past(repo, cleaned)) == 2 and TOKEN not in str(past(repo, cleaned))


def test_git_clean_loses_no_private_fact(repo, vault):
    vault.remember("one", key="a")
    vault.remember("two", key="a")
    repo.fact("private/default/hand.yaml", "content: by hand # with a comment\n")
    vault.search("hand")
    repo.git("clean", "-fdxq")
    missing = vault.status()["health"]["missing"]
    assert missing == {"count": 2, "command": "mpfs facts restore --missing"}
    restored = vault.restore_missing()
    assert sorted(fact.content for fact in restored) == ["by hand", "two"]
    assert past(repo, vault.expand("a")[0]) == [("update", "one")]
    assert repo.changes() == []


def test_a_moved_file_is_not_missing_and_copies_go_after_thirty_days(repo, vault, clock):
    for key in "ab":
        vault.remember(f"fact {key}", key=key)
    (repo.vault / "private/default/a.yaml").rename(repo.vault / "shared/c.yaml")
    (repo.vault / "private/default/b.yaml").unlink()
    assert vault.status()["health"]["missing"]["count"] == 1
    clock.advance(31)
    vault.gc()
    assert vault.restore_missing() == []


def test_every_kind_of_ref(repo, vault):
    fact = vault.remember("x", key="Canary", namespace="deploy", pointer="OPS: slow roll")
    file = repo.vault / fact.path
    refs = [fact.id, "Canary", "OPS: slow roll", "slow-roll", fact.path, str(file), "deploy/c"]
    refs += [f"private:{fact.id}", f".mpfs/{fact.path}", f"[{fact.ref}]"]
    assert ids(vault.expand(refs)) == [fact.id] * len(refs)
    with pytest.raises(NotFoundError, match="did you mean Canary"):
        vault.expand("Canery")
    with pytest.raises(NotFoundError):
        vault.expand(f"shared:{fact.id}")


@pytest.mark.parametrize(
    ("other", "name"),
    [
        ({"key": "db.backups"}, "db"),
        ({"key": "infra.db"}, "db"),
        ({"key": "DB"}, "db"),
        ({"key": "c++"}, "c"),
        ({"namespace": "db"}, "db"),
        ({"key": "api.v10"}, "api.v1"),
        ({"key": "api-v1"}, "api.v1"),
    ],
)
def test_purging_twice_destroys_no_other_fact(vault, other, name):
    kept = vault.remember("The survivor stays", **other)
    vault.remember("The target goes", key=name)
    vault.purge(name, confirm=True)
    with pytest.raises(NotFoundError, match=rf"did you mean (private:)?{re.escape(kept.id)}\?"):
        vault.purge(name, confirm=True)
    assert ids(vault.list_facts()) == [kept.id]


def test_only_a_generated_id_may_be_cut_short_in_a_write(repo, vault):
    vault.remember("Version ten", key="api.v10")
    repo.fact("shared/db-pool.yaml", "content: Named by hand\n")
    made = vault.remember("Kilns fire daily")
    writes = [vault.forget, vault.restore, vault.verify, lambda ref: vault.move(ref, "x")]
    writes += [lambda ref: vault.update(ref, content="x"), lambda ref: vault.promote(ref, "shared")]
    for write in writes:
        for start, whole in (("api.v1", "private:api.v10"), ("db", "shared:db-pool")):
            with pytest.raises(NotFoundError, match=f"did you mean {whole}"):
                write(start)
    assert ids(vault.expand(["api.v1", "db-p"])) == ["api.v10", "db-pool"]
    assert vault.update("named hand", importance=1).id == "db-pool"
    assert vault.purge(made.id[:7], confirm=True).id == made.id


def test_reads_leave_git_status_clean(repo, model):
    repo.fact("shared/a.yml", "content:   Deploys happen on Tuesdays  # odd spacing\n")
    repo.commit()
    for command in ("search", "recall", "context", "inject"):
        assert "Tuesdays" in repo.mpfs(command, "When do deploys happen?").out
    for command in (["expand", "a"], ["facts", "compact", "a"], ["reindex"], ["gc"], ["status"]):
        repo.mpfs(*command)
    assert repo.changes() == []


def test_filters_apply_before_the_cut(repo, vault, clock):
    for number in range(150):
        repo.fact(f"shared/many/{number}.yaml", f"content: cache cache cache {number}\n")
    clock.advance(10)
    vault.remember("A long fact that says cache once", key="k", namespace="a/b", keywords="Ops")
    for only in ({"namespace": "a"}, {"keywords": "ops"}, {"scope": "private"}, {"since": "2d"}):
        assert ids(vault.search("cache", limit=1, **only)) == ["a/b/k"]
    assert ids(vault.list_facts(until="2027-03-11")) == ["a/b/k"]
    assert vault.list_facts(until="2027-03-10") == []


def test_a_new_indent_is_a_change(vault):
    vault.remember("if a:\nb()", key="code")
    assert vault.remember("if a:\n    b()", key="code").content == "if a:\n    b()"
    assert vault.remember("if  a:\n    b().", key="code").action == "confirmed"
    assert vault.import_facts([{"key": "code", "content": "if a:\n\tb()"}])["updated"]
    assert vault.expand("code")[0].content == "if a:\n\tb()"


@pytest.mark.parametrize("scope", ["private/", "Private/notes", "protected/"])
def test_a_scope_with_a_slash_after_it_never_publishes(repo, vault, scope):
    repo.settings('[memory]\ndefault_scope = "shared"')
    with pytest.raises(UsageError, match="with no slash"):
        vault.remember("A diary", scope=scope)
    assert vault.import_facts([{"content": "A diary", "scope": scope}])["failed"]
    assert not vault.list_facts()


def test_an_import_that_its_pointer_puts_under_user_is_private(repo):
    repo.settings('[memory]\ndefault_scope = "shared"')
    repo.mpfs("import", "-", stdin='{"content": "Likes tabs", "pointer": "USER: tabs"}')
    (fact,) = repo.mpfs("facts", "list", "--json").json
    assert (fact["scope"], fact["namespace"]) == ("private", "user")


def test_forget_does_not_choose_between_an_id_and_a_key(repo):
    repo.fact("shared/db.yaml", "content: By hand\n")
    repo.mpfs("remember", "By key", "--key", "db")
    assert "By key" in repo.mpfs("forget", "db", code=1).err
    assert repo.mpfs("forget", "shared:db", "--json").json["content"] == "By hand"
    assert repo.mpfs("forget", "private:db", "--json").json["content"] == "By key"


def test_an_update_says_that_a_deleted_fact_stays_deleted(repo):
    repo.fact("shared/a.yaml", "content: Old\nstatus: superseded\n")
    done = repo.mpfs("facts", "update", "a", "--content", "New")
    assert "mpfs facts restore shared:a" in done.out + done.err


def test_promotion_says_that_a_ttl_stops_counting(repo, vault):
    vault.remember("Only this week", key="k", ttl_days=7)
    assert "ignores ttl_days" in repo.mpfs("facts", "promote", "k", "--scope", "shared").err
