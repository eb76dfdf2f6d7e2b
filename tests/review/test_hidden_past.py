"""No door to the past shows text that is hidden from the caller."""

import json

import pytest

from mpfs import MpfsError, Vault

OPEN, SECRET = "The kiln fires at noon.", "The kiln code is marzipan."


def as_guest(repo, *commands):
    results = [repo.mpfs(*command.split(), "--agent", "guest", code=None) for command in commands]
    return "".join(result.out + result.err for result in results)


def history_doors(ref):
    return [f"facts inspect {ref}", f"facts inspect {ref} --json", "export --history"]


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_fact_promoted_to_shared_shows_its_present_values_only(repo, vault, is_committed):
    for text in (SECRET, OPEN):
        vault.remember(text, key="kiln", scope="protected")
        if is_committed:
            repo.commit()
    vault.promote("kiln", "shared")
    for ref in ("kiln", "kiln", "ovens/kiln"):
        vault.move("kiln", ref)
        shown = as_guest(repo, *history_doors(ref), "diff")
        assert OPEN in shown and SECRET not in shown
        assert not any(SECRET in f.read_text() for f in repo.vault.glob("shared/**/*.yaml"))
        actions = [event["action"] for event in vault.inspect(ref).history]
        assert actions[:3] == ["create", "update", "promote"]
        assert SECRET in json.dumps(vault.export(history=True))
        if is_committed:
            repo.commit()


def test_history_that_the_last_release_took_along_to_shared_is_hidden(repo):
    repo.fact("shared/kiln.yaml", f"content: {OPEN}\nversion: 2\n")
    for second, (action, text) in enumerate((("update", SECRET), ("promote", OPEN))):
        record = f"action: {action}\nat: 2027-03-01T00:00:0{second}Z\nfact:\n  content: {text}\n"
        repo.fact(f"shared/.history/kiln/20270301T00000{second}Z-a.yaml", record)
    assert SECRET not in as_guest(repo, *history_doors("kiln"))
    assert SECRET in repo.mpfs("facts", "inspect", "kiln").out


def test_a_state_that_a_scope_line_hid_is_not_exported(repo, vault):
    repo.fact("shared/kiln.yaml", f"content: {SECRET}\nscope: protected\n")
    vault.update("kiln", content=OPEN)
    vault.promote("kiln", "shared")
    shown = as_guest(repo, *history_doors("kiln"))
    assert OPEN in shown and SECRET not in shown


def test_the_owners_demotion_gives_the_default_agent_no_protected_history(repo, vault):
    for text in (SECRET, OPEN):
        vault.remember(text, key="kiln", scope="protected")
    vault.promote("kiln", "private", confirm=True)
    with Vault.open(agent="default") as agent:
        assert SECRET not in json.dumps([agent.inspect("kiln").history, agent.export(history=True)])
    assert SECRET in json.dumps(vault.inspect("kiln").history)


def by_commands(repo, vault):
    vault.promote("kiln", "protected")
    vault.move("kiln", "ovens/big")
    vault.update("ovens/big", content="Reworded.")


def by_hand(repo, vault):
    repo.git("mv", ".mpfs/shared/kiln.yaml", ".mpfs/protected/kiln.yaml")
    repo.commit()
    repo.git("rm", "-q", ".mpfs/protected/kiln.yaml")
    repo.fact("protected/big.yaml", "content: Reworded.\n")


def and_the_key_is_used_again(repo, vault):
    vault.promote("kiln", "protected")
    vault.remember(OPEN, key="kiln", scope="shared")


def and_then_broken(repo, vault):
    vault.promote("kiln", "protected")
    repo.fact("protected/kiln.yaml", "content: a: b\n")


def and_then_purged(repo, vault):
    vault.promote("kiln", "protected")
    repo.commit()
    vault.purge("kiln", confirm=True)


@pytest.mark.parametrize(
    "hide", [by_commands, by_hand, and_the_key_is_used_again, and_then_broken, and_then_purged]
)
def test_a_fact_that_has_become_protected_is_hidden_in_old_commits(repo, vault, hide):
    vault.remember(SECRET, key="kiln", scope="shared")
    vault.remember("The kiln is blue.", key="colour", scope="shared")
    repo.commit()
    repo.git("tag", "first")
    hide(repo, vault)
    doors = [
        "search kiln --at first",
        "context kiln --at first",
        "diff first",
        "diff first~1..first",
    ]
    for _ in ("uncommitted", "committed"):
        for door in doors:
            assert "marzipan" not in as_guest(repo, door, "facts inspect shared:kiln"), door
        assert "blue" in as_guest(repo, doors[0])
        repo.commit()
    assert "marzipan" in repo.mpfs(*doors[0].split()).out


def test_a_fact_that_is_shared_again_has_its_shared_past(repo, vault):
    vault.remember(OPEN, key="kiln", scope="protected")
    repo.commit()
    vault.promote("kiln", "shared")
    repo.commit()
    vault.update("kiln", content="The kiln is cold.")
    vault.move("kiln", "ovens/kiln")
    repo.commit()
    assert OPEN in as_guest(repo, "search kiln --at HEAD~1")
    assert f"- {OPEN}" in as_guest(repo, "diff HEAD~1..HEAD")


def branch(repo, ours, theirs):
    repo.commit()
    repo.git("checkout", "-qb", "other")
    theirs()
    repo.commit()
    repo.git("checkout", "-q", "main")
    ours()
    repo.commit()


@pytest.mark.parametrize("command", ["merge", "rebase", "cherry-pick"])
@pytest.mark.parametrize(("take", "home"), [("ours", "ovens/kiln"), ("theirs", "kiln")])
def test_moved_on_one_branch_and_protected_on_the_other(repo, vault, command, take, home):
    def protect():
        vault.promote("kiln", "protected")
        vault.update("kiln", content=SECRET)

    vault.remember("The kiln is new.", key="kiln", scope="shared", keywords="clay fire heat")
    vault.update("kiln", content=OPEN)
    sides = [lambda: vault.move("kiln", "ovens/kiln"), protect]
    branch(repo, *(sides[::-1] if command == "rebase" else sides))
    vault.search("kiln")
    assert "rename/rename" in repo.git(command, "other", check=False)
    assert "marzipan" in (repo.vault / "shared/ovens/kiln.yaml").read_text()

    doors = ["expand ovens/kiln", "search kiln", "context kiln", "export --history", "diff"]
    doors += [
        "resolve",
        "resolve --ours",
        "remember new --key kiln --namespace ovens --scope shared",
    ]
    assert "marzipan" not in as_guest(repo, *doors, *history_doors("ovens/kiln"))
    assert vault.search("kiln") == []
    with Vault.open(agent="guest") as guest, pytest.raises(MpfsError, match="not settled"):
        guest.read_file("ovens/kiln")
    for caller in ([], ["--agent", "guest"]):
        assert "not settled" in repo.mpfs("check", *caller, code=1).out
        repo.mpfs("resolve", *caller, code=1)
    assert "puts it in protected/ovens/kiln.yaml" in repo.mpfs("resolve", code=1).out

    repo.mpfs("resolve", f"--{take}")
    assert [(f.ref, f.content) for f in vault.list_facts()] == [(f"protected:{home}", SECRET)]
    assert "The kiln is new." in json.dumps(vault.inspect(home).history)
    assert not list(repo.vault.glob("shared/**/*.yaml"))
    assert all(line[1] == " " for line in repo.changes()) and vault.check() == []
    repo.git("-c", "core.editor=true", command, "--continue")


def test_a_new_protected_fact_does_not_follow_its_folder_to_shared(repo, vault):
    vault.remember(OPEN, key="kiln", namespace="ops", scope="protected")
    branch(
        repo,
        lambda: vault.promote("kiln", "shared"),
        lambda: vault.remember(SECRET, key="code", namespace="ops", scope="protected"),
    )
    assert "file location" in repo.git("merge", "other", check=False)
    assert "marzipan" not in as_guest(repo, "search kiln", "resolve", "resolve --ours")
    repo.mpfs("resolve", "--ours")
    assert [fact.ref for fact in vault.list_facts()] == ["protected:ops/code", "shared:ops/kiln"]
    repo.git("commit", "--no-edit")


def test_git_add_settles_a_place_too(repo, vault):
    vault.remember(OPEN, key="kiln", scope="shared")
    branch(repo, lambda: vault.move("kiln", "a"), lambda: vault.move("kiln", "b"))
    repo.git("merge", "other", check=False)
    assert vault.list_facts() == []
    repo.git("add", "-A")
    assert [fact.id for fact in vault.list_facts()] == ["a", "b"]


def test_a_conflict_with_a_protected_side_is_not_shown_in_a_shared_file(repo, vault):
    def publish():
        vault.promote("kiln", "shared")
        vault.update("kiln", content="The kiln is cold.")

    vault.remember(OPEN, key="kiln", scope="protected", keywords="clay fire heat")
    branch(repo, publish, lambda: vault.update("kiln", content=SECRET))
    repo.git("merge", "other", check=False)
    assert "marzipan" in (repo.vault / "shared/kiln.yaml").read_text()
    assert "marzipan" not in as_guest(repo, "resolve", "search kiln", "check", "resolve --theirs")
    assert "marzipan" in repo.mpfs("resolve", code=1).out
    repo.mpfs("resolve", "--ours")
    assert "marzipan" not in as_guest(repo, *history_doors("kiln"))
    assert "marzipan" in repo.mpfs("facts", "inspect", "kiln").out


@pytest.mark.parametrize(("scope", "imported_as"), [("protected", "shared"), ("shared", None)])
def test_a_backup_brings_no_protected_history_into_the_open(repo, vault, scope, imported_as):
    for text in (SECRET, OPEN):
        vault.remember(text, key="kiln", scope="protected")
    vault.promote("kiln", scope)
    backup = vault.export(history=True)
    vault.purge("kiln", confirm=True)
    vault.import_facts(backup, scope=imported_as)
    shown = as_guest(repo, *history_doors("kiln"))
    assert OPEN in shown and SECRET not in shown


@pytest.mark.parametrize("about", ["api", "api/.mpfs/protected/a.yaml"])
def test_another_vaults_facts_are_neither_code_nor_documents(repo, vault, about):
    Vault.init(repo.path / "api/.mpfs").close()
    repo.settings('[knowledge]\npaths = ["api/.mpfs/protected/a.yaml"]')
    repo.write("api/.mpfs/protected/a.yaml", f"content: {SECRET}\n")
    vault.remember(OPEN, key="kiln", scope="shared", about=about)
    repo.commit()
    repo.write("api/.mpfs/protected/a.yaml", f"content: {SECRET} Or nougat.\n")
    doors = ["facts inspect kiln", "inject kiln", "context kiln", "context kiln --at HEAD", "diff"]
    shown = as_guest(repo, *doors)
    assert OPEN in shown and "marzipan" not in shown
