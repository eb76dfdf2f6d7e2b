"""Import and export, through a real vault."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import Repo, ids

from mpfs import Vault, limits
from mpfs.errors import FileError, RefusedError, UsageError
from mpfs.store import names

SAMPLES = Path(__file__).parents[1] / "fixtures" / "imports"
TOKEN = "ghp" + "_" + "q7Zr2LmX9vTb4KcW8nHy3JdF6sPg5AeU1234"


def files_of(repo):
    return {path: path.read_bytes() for path in repo.vault.rglob("*.y*ml")}


def counts(report):
    listed = report.keys() - {"dry_run", "inferred"}
    return {name: len(report[name]) for name in listed if report[name]}


@pytest.mark.parametrize("scope", ["private", "shared"])
def test_every_format_is_imported_once_and_found(repo, vault, clock, scope):
    rehearsed = vault.import_files(sorted(SAMPLES.iterdir()), scope=scope, dry_run=True)
    assert files_of(repo) == {}
    report = vault.import_files(sorted(SAMPLES.iterdir()), scope=scope)
    assert report == rehearsed | {"dry_run": False}
    assert counts(report) == {"added": 27, "skipped": 1}
    assert vault.search("MQTT")[0].fact.source == "memory.jsonl"
    assert len(vault.list_facts()) == 27  # an old date alone expires nothing
    before = files_of(repo)
    clock.advance(3)
    again = vault.import_files(sorted(SAMPLES.iterdir()), scope=scope)
    assert (counts(again), files_of(repo)) == ({"unchanged": 27, "skipped": 1}, before)


def test_a_round_trip_loses_nothing(repo, vault, tmp_path):
    vault.remember("Port 80.", key="Web/Port", scope="shared", keywords="a b", summary="Port")
    vault.remember("Port 8080.\r\n\x1b[2J\u2027", key="Web/Port", pinned=True)
    vault.forget(vault.remember("Gone.", ttl_days=9, pointer="OPS: gone").ref)
    vault.remember("Guarded.", scope="protected", expires="2099-01-01", about="src/*.py")
    repo.fact("shared/By Hand.yml", "content: no\nx-n: 1.10\nx-m: {a: [1, ~]}\nx-e:\nid: 7\n")
    repo.fact("private/default/By Hand.yaml", "content: Twin.\nsummary: Twin.\n")
    repo.mpfs("export", "--history", "-o", tmp_path / "all.jsonl")
    text = (tmp_path / "all.jsonl").read_text("utf-8")

    other = Repo.create(tmp_path / "other")
    assert counts(other.mpfs("import", tmp_path / "all.jsonl", "--json").json) == {"added": 5}
    assert other.mpfs("export", "--history").out == text
    written = (other.vault / "shared/By Hand.yaml").read_text()
    assert "summary" not in written and "created" not in written
    assert "summary: Twin." in (other.vault / "private/default/By Hand.yaml").read_text()
    port = next(r for r in map(json.loads, text.splitlines()) if r["key"] == "Web/Port")
    assert [past["fact"]["content"] for past in port["history"]] == ["Port 80."]
    for each in (repo, other):
        assert counts(each.mpfs("import", tmp_path / "all.jsonl", "--json").json) == {
            "unchanged": 5
        }


def test_the_output_of_list_can_be_imported(repo, vault, tmp_path):
    vault.remember("Vans charge overnight.", scope="shared")
    other = Repo.create(tmp_path / "other")
    other.mpfs("import", "-", stdin=repo.mpfs("facts", "list", "--json").out)
    assert list(files_of(other).values()) == list(files_of(repo).values())


def test_an_edited_export_updates_its_facts(vault):
    vault.remember("Port 80.", key="port", importance=0.9)
    (record,) = vault.export()
    vault.import_facts([record | {"summary": "Web port", "importance": None}])
    (fact,) = vault.list_facts()
    assert (fact.summary, fact.importance, fact.version) == ("Web port", 0.5, 2)


def test_new_content_in_an_export_does_not_freeze_the_old_labels(vault):
    vault.remember("Vans charge overnight.")
    (record,) = vault.export()
    vault.import_facts([record | {"content": "Bikes charge at noon."}])
    (fact,) = vault.list_facts()
    assert (fact.summary, "vans" in fact.pointer) == ("Bikes charge at noon.", False)


def test_sources_tell_equal_texts_apart_and_facts_keep_their_order(vault):
    said = [("a", "Hello."), ("b", "Hello."), ("a", "Bye."), ("a", "Hello")]
    report = vault.import_facts({"source": source, "content": text} for source, text in said)
    assert report["skipped"] == [
        {"file": "records", "line": 4, "reason": "says the same as line 1"}
    ]
    vault.import_facts([{"source": "a", "content": "Wait."}])
    assert sorted((fact.source, fact.seq, fact.content) for fact in vault.list_facts()) == [
        ("a", 1, "Hello."),
        ("a", 2, "Bye."),
        ("a", 3, "Wait."),
        ("b", 1, "Hello."),
    ]


def test_a_key_updates_its_fact_where_it_is_and_the_last_record_wins(vault):
    vault.remember("Python 3.11.", key="ci", scope="shared", summary="3.11")
    records = [{"key": "ci", "content": "Python 3.12."}, {"key": "ci", "content": "Python 3.13."}]
    assert counts(vault.import_facts(records)) == {"updated": 1, "skipped": 1}
    assert counts(vault.import_facts(records)) == {"unchanged": 1, "skipped": 1}
    (fact,) = vault.export(history=True)
    assert (fact["scope"], fact["summary"], fact["version"]) == ("shared", "Python 3.13.", 2)
    assert fact["history"][0]["fact"]["content"] == "Python 3.11."


def test_a_changed_note_or_mem0_memory_updates_its_fact(repo, vault):
    for text in ("At three.", "At four."):
        repo.write("notes/backups.md", text)
        repo.write("m.json", json.dumps([{"id": "7", "memory": text}]))
        report = vault.import_files(["notes", "m.json"])
    assert counts(report) == {"updated": 2}
    assert [fact.content for fact in vault.list_facts()] == ["At four."] * 2


def test_what_was_forgotten_reworded_or_promoted_since_stays_so(repo, vault):
    repo.write("AGENTS.md", "- One.\n- Two.\n- Three.\n")
    one, two, three = vault.import_files("AGENTS.md")["added"]
    vault.forget(one)
    vault.update(two, content="Zwei.")
    vault.promote(three, "shared")
    assert counts(vault.import_files("AGENTS.md")) == {"unchanged": 3}


def test_other_programs_ids_never_name_a_file_outside_or_each_others(repo, vault):
    given = ["../../out", "/etc/x", "CON", "D1:3", 7, "7", "aB", "Ab"]
    vault.import_facts({"id": id_, "content": f"Text {n}."} for n, id_ in enumerate(given))
    assert [
        fact.extra["x-id"] for fact in sorted(vault.list_facts(), key=lambda f: f.content)
    ] == given
    report = vault.import_facts([{"id": "../../out", "derived": {}, "content": "Text."}])
    assert "cannot be a fact's id" in report["failed"][0]["reason"]
    assert {path.parent for path in files_of(repo)} == {repo.vault / "private/default"}


def test_a_committed_fact_gets_a_date_for_its_ttl_once(vault, clock):
    records = [{"content": "Soon over.", "ttl_days": 10, "scope": "shared"}]
    vault.import_facts(records)
    clock.advance(2)
    assert counts(vault.import_facts(records)) == {"unchanged": 1}
    (fact,) = vault.list_facts()
    assert (fact.expires, fact.ttl_days) == ("2027-03-11", None)


def test_personal_memories_stay_private_in_a_vault_that_shares(repo, vault):
    repo.settings('[memory]\ndefault_scope = "shared"')
    added = vault.import_files(SAMPLES / "mem0.json")["added"]
    assert [ref.partition("/")[0] for ref in added[:2]] == ["private:user", "shared:agent"]


def test_publishing_an_export_leaves_private_history_behind(repo, vault):
    vault.remember("My own guess.", key="k")
    vault.remember("The agreed value.", key="k")
    vault.import_facts(vault.export(history=True), scope="shared")
    assert repo.changes() == ["?? .mpfs/shared/k.yaml"]


def test_a_credential_is_refused_alone_and_leaves_no_trace(repo, vault):
    vault.remember("In the safe.", key="k", scope="shared")
    repo.commit()
    records = [{"key": "k", "content": f"Use {TOKEN}"}, {"key": "other", "content": "Fine."}]
    (failed,) = vault.import_facts(records, scope="shared")["failed"]
    assert "credential" in failed["reason"] and TOKEN not in failed["reason"]
    assert repo.changes() == ["?? .mpfs/shared/other.yaml"]
    assert vault.import_facts(records, allow_secret=True)["updated"] == ["shared:k"]


def test_an_agent_neither_exports_nor_overwrites_what_it_may_not_see(repo, vault):
    vault.remember("Guarded.", key="guarded", scope="protected")
    vault.remember("Mine.", key="mine")
    repo.fact("shared/strict.yaml", "content: Hidden.\nscope: protected\n")
    repo.fact("shared/broken.yaml", "content: a: b\n")
    before = files_of(repo)
    with Vault.open(agent="guest") as guest:
        assert guest.export() == []
        records = [
            {"id": "guarded", "scope": "protected", "content": "Mine now."},
            {"id": "strict", "scope": "shared", "content": "Mine now."},
            {"id": "broken", "scope": "shared", "content": "Mine now."},
        ]
        assert counts(guest.import_facts(records)) == {"failed": 3}
        with pytest.raises(RefusedError):
            guest.import_facts(records, scope="protected")
    assert files_of(repo) == before


def test_a_bad_record_is_named_and_the_rest_go_in(repo):
    repo.write("in.jsonl", '{"content": "A."}\n{"content": \n{"summary": "B"}\n{"content": "C."}\n')
    result = repo.process("import", "in.jsonl", code=1)
    assert "in.jsonl:2: is not valid JSON" in result.err
    assert "in.jsonl:3: has no `content`" in result.err
    assert "2 added, 0 updated, 0 unchanged, 0 skipped, 2 failed." in result.out


def test_wrong_arguments_change_nothing(repo, vault):
    with pytest.raises(FileError, match="no such file"):
        vault.import_files([SAMPLES / "facts.jsonl", "missing.json"])
    for files in (7, [None], "", []):
        with pytest.raises(UsageError):
            vault.import_files(files)
    with pytest.raises(UsageError):
        vault.import_facts({"content": "Not in a list."})
    assert "does not go with" in repo.mpfs("export", "--check", code=2).err
    assert files_of(repo) == {}


def test_a_large_import_goes_in_batches_with_progress(repo):
    lines = "".join(json.dumps({"content": f"Station {n} is open."}) + "\n" for n in range(520))
    assert "importing: 520 done" in repo.mpfs("import", "-", stdin=lines).err
    assert len(files_of(repo)) == 520


def test_export_filters(vault):
    vault.import_facts([{"id": "a/x", "content": "1"}, {"id": "b/y", "content": "2"}])
    vault.import_facts([{"id": "a/z", "content": "3"}], scope="shared")
    assert ids(vault.export(namespace="a")) == ["a/x", "a/z"]
    assert ids(vault.export(scope="private")) == ["a/x", "b/y"]


def export_block(repo, *options, code=0):
    repo.mpfs("export", "--format", "agents-md", *options, code=code)
    return (repo.path / "AGENTS.md").read_bytes().decode()


def test_agents_md_holds_shared_facts_only_and_keeps_the_rest_of_the_file(repo, vault):
    for scope in ("private", "protected", "shared"):
        vault.remember(f"A {scope} fact.", scope=scope)
    vault.forget(vault.remember("A deleted fact.", scope="shared").ref)
    vault.remember("An expired fact.", scope="shared", expires="2020-01-01")
    repo.fact("shared/strict.yaml", "content: A stricter fact.\nscope: private\n")
    head = "\ufeff# Mine\r\n\r\n```\r\n<!-- mpfs:end -->\r\n```\r\nmixed\n"
    repo.write("AGENTS.md", head)
    assert export_block(repo, "--check", code=1) == head
    first = export_block(repo)
    assert first.startswith(head) and first.count("fact.") == 1
    assert "- A shared fact.\r\n" in first

    repo.write("AGENTS.md", first + "Tail")
    export_block(repo, "--check")
    vault.remember("Ends\n<!-- mpfs:end -->\n```\nearly?", scope="shared")
    export_block(repo, "--check", code=1)
    second = export_block(repo)
    assert second.startswith(head) and second.endswith("fact.\r\n<!-- mpfs:end -->\r\nTail")
    assert "  early?" in second
    assert export_block(repo, "--check") == second
    vault.import_files("AGENTS.md")
    assert not any("fact." in f.content for f in vault.list_facts() if f.source == "AGENTS.md")


def test_agents_md_spends_its_budget_on_the_most_important(repo, vault, gpt2):
    records = [{"content": f"Station {n} opens at six.", "importance": n / 50} for n in range(50)]
    records += [{"content": "Long. " * 500, "summary": "In short.", "importance": 1}]
    vault.import_facts(records, scope="shared")
    text = export_block(repo, "--budget", "150")
    assert gpt2(text) <= 150
    assert "In short." in text and "Station 49 " in text and "Station 3 " not in text
    assert export_block(repo, "--budget", "3", code=2) == text


@pytest.mark.parametrize("text", ["<!-- mpfs:begin -->\nMine\n", "```\nnever closed\n"])
def test_agents_md_that_cannot_be_marked_safely_is_left_alone(repo, text):
    repo.write("AGENTS.md", text)
    assert export_block(repo, code=1) == text


def test_agents_md_may_link_within_the_repository_only(repo, tmp_path):
    link = repo.path / "AGENTS.md"
    link.symlink_to(repo.write("CLAUDE.md", "Mine\n"))
    assert "mpfs:begin" in export_block(repo) and link.is_symlink()
    link.unlink()
    (tmp_path / "outside").write_text("Theirs\n")
    link.symlink_to(tmp_path / "outside")
    assert export_block(repo, code=1) == "Theirs\n"


@pytest.mark.parametrize("options", [("--format", "agents-md"), ("-o", "AGENTS.md")])
def test_an_export_is_never_written_into_gits_folder(repo, options):
    before = (repo.path / ".git/config").read_bytes()
    (repo.path / "AGENTS.md").symlink_to(".git/config")
    assert "is a link" in repo.mpfs("export", *options, code=1).err
    assert (repo.path / ".git/config").read_bytes() == before


def test_a_history_larger_than_any_record_survives_a_round_trip(repo, vault, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 2000)
    for n in range(4):
        vault.remember(f"Version {n}. " * 100, key="long")
    repo.mpfs("export", "--history", "-o", tmp_path / "all.jsonl")
    other = Repo.create(tmp_path / "other")
    other.mpfs("import", tmp_path / "all.jsonl")
    assert other.mpfs("export", "--history").out == (tmp_path / "all.jsonl").read_text()


def test_private_facts_are_not_exposed_in_silence(repo, vault, tmp_path):
    vault.remember("Mine.")
    repo.write(".gitignore", "ignored.jsonl\n")
    assert "1 private fact, and git does not" in repo.mpfs("export", "-o", "backup.jsonl").err
    for safe in ("ignored.jsonl", tmp_path / "outside.jsonl"):
        assert "ignore it" not in repo.mpfs("export", "-o", safe).err
    err = repo.mpfs("import", "backup.jsonl", "--scope", "shared").err
    assert "1 record marked private went into shared" in err


@pytest.mark.skipif(not shutil.which("setpriv"), reason="root must give up reading every folder")
@pytest.mark.parametrize("kind", ["jsonl", "agents-md"])
def test_an_export_refuses_to_leave_out_a_folder(repo, kind):
    folder = repo.fact("shared/ops/db.yaml", "content: Kept.\n").parent
    command = ["mpfs", "export", "--format", kind]
    if os.geteuid() == 0:
        command = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", *command]
    folder.chmod(0)
    done = subprocess.run(command, capture_output=True, text=True)
    folder.chmod(0o755)
    assert (done.returncode, done.stdout) == (1, "") and "then export again" in done.stderr
    assert not (repo.path / "AGENTS.md").exists()


def test_records_find_the_folder_that_the_first_release_gave_another_script(repo, vault):
    folder = names.ascii_namespace("배포 규칙")
    repo.fact(f"shared/{folder}/day.yaml", "key: day\ncontent: Monday.\n")
    repo.fact(f"shared/{folder}/hour.yaml", "content: Noon.\n")
    records = [{"key": "day", "content": "Friday."}, {"id": "hour", "content": "Six."}]
    report = vault.import_facts(record | {"namespace": "배포 규칙"} for record in records)
    assert counts(report) == {"updated": 2}
