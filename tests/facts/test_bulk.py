"""Changing many facts at once, choosing them, and listing them on a terminal."""

import os
import subprocess

import pytest
from support import ids, sidecar

from mpfs import NotFoundError, RefusedError, UsageError
from mpfs.text.display import columns

pytestmark = pytest.mark.usefixtures("never_behind")


def refs(repo, *filters):
    return repo.mpfs("facts", "list", "--refs", *filters).out


@pytest.fixture
def three(repo, vault):
    for name in ("src/a.py", "src/b.py", "web/c.ts"):
        repo.write(name, "def one():\n    return 1\n")
    vault.remember("Fact a", key="a", about="src/a.py::one", source="docs/rules.md")
    vault.remember("Fact b", key="b", about="src/b.py", source="docs/more.md", keywords="Ops db")
    vault.remember("Fact c", key="c", about="web", source="a call, on Monday")


def test_a_list_pipes_into_each_command(repo, vault, three):
    def change(command, *options, only=()):
        done = repo.mpfs("facts", command, "-", *options, "--json", stdin=refs(repo, *only))
        return [(fact["id"], fact["action"]) for fact in done.json]

    assert change("promote", "--scope", "shared") == [(key, "promoted") for key in "abc"]
    assert change("update", "--always", only=["--about", "src"]) == [(k, "updated") for k in "ab"]
    assert [fact.always for fact in vault.list_facts()] == [True, True, False]
    repo.write("src/a.py", "def one():\n    return 2\n")
    assert change("verify", only=["--stale"]) == [("a", "verified")]
    assert change("verify", only=["--stale"]) == []
    assert change("delete", "--confirm", only=["--source", "docs"]) == [
        (k, "deleted") for k in "ab"
    ]
    assert refs(repo) == "shared:c\n"
    assert change("restore", only=["--status", "deleted"]) == [(key, "restored") for key in "ab"]
    assert repo.mpfs("facts", "update", "a", "--no-always", "--json").json["always"] is False


def test_filters(repo, vault, three, monkeypatch):
    (repo.path / "src/b.py").unlink()
    for given, expected in [
        ({"source": "docs/rules.md"}, "a"),
        ({"source": "./docs/"}, "ab"),
        ({"source": "docs/m*.md"}, "b"),
        ({"source": "a call, on Monday"}, "c"),
        ({"source": "docs/rule"}, ""),
        ({"about": "src/a.py"}, "a"),
        ({"about": "src/a.py::one"}, "a"),
        ({"about": "src/a.py::on"}, ""),
        ({"about": ["web/new.ts", "src/*.py"]}, "abc"),
        ({"orphaned": True}, "b"),
    ]:
        assert "".join(ids(vault.list_facts(**given))) == expected, given
    monkeypatch.chdir(repo.path / "src")
    assert ids(vault.list_facts(about="a.py")) == ["a"]
    for empty in ("--source", "--about"):  # an unset shell variable must not select everything
        assert "is empty" in repo.mpfs("facts", "list", empty, "", code=2).err


def test_one_bad_ref_or_refusal_changes_nothing(repo, vault, three):
    vault.remember("Use postgres://app:x9Tq2LmV7pR4@db.example.com/app", key="secret")
    before = [fact.to_dict() for fact in vault.list_facts()]
    with pytest.raises(NotFoundError, match=r"(?s)nothing was changed.*'x1'.*'x2'"):
        vault.bulk("delete", ["a", "x1", "b", "x2"])
    with pytest.raises(RefusedError, match=r"nothing was changed: secret: .*--allow-secret"):
        vault.bulk("promote", ["a", "secret", "b"], scope="shared")
    for action, given, advice in [
        ("update", {"content": "Same"}, "one at a time"),
        ("update", {"status": "expired"}, "no field 'status'"),
        ("promote", {}, "scope"),
        ("delete", {"always": True}, "always"),
        ("purge", {}, "must be one of"),
    ]:
        with pytest.raises(UsageError, match=advice):
            vault.bulk(action, ["a", "b"], **given)
    assert "--confirm" in repo.mpfs("facts", "delete", "a", "b", code=1).err
    assert [fact.to_dict() for fact in vault.list_facts()] == before
    assert repo.git("status", "--porcelain", ".mpfs") == ""


def test_a_fact_named_twice_changes_once(repo, three):
    sent = {"action": "update", "refs": ["a", "private:a", "b"], "importance": 1}
    (answer,) = sidecar(repo, [("bulk", sent)])
    assert [(fact["id"], fact["version"]) for fact in answer["result"]] == [("a", 2), ("b", 2)]


def test_the_command_line_shows_a_clash_and_replaces(repo, vault):
    repo.mpfs("remember", "Staging runs Postgres 16.", "--key", "a")
    said = repo.mpfs("remember", "Staging runs Postgres 17.", "--key", "b").err
    assert "mpfs forget private:a" in said and "distinct private:a private:b" in said
    repo.mpfs("facts", "update", "a", "b", "--always", "--replaces", "a", code=2)
    done = repo.mpfs("facts", "update", "b", "--always", "--replaces", "a", "--json")
    assert done.json["replaced"] == ["private:a"] and ids(vault.list_facts()) == ["b"]


def test_one_keyword_comes_and_goes(repo, vault, three):
    repo.mpfs("facts", "update", "a", "b", "--add-keyword", "ops", "--remove-keyword", "DB")
    assert [fact.keywords for fact in vault.list_facts()] == [["ops"], ["Ops"], []]
    assert vault.update("b", add_keywords="OPS").action == "unchanged"
    vault.update("a", remove_keywords="ops")
    assert "keywords" not in (repo.vault / "private/default/a.yaml").read_text()


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("width", [40, 80])
def test_a_list_fits_the_terminal(repo, vault, width):
    import pty
    import termios

    deep = "adding-a-new-provider/provider-implementation/streaming"
    vault.remember("Register the stream function in the map. " * 3, namespace=deep, always=True)
    vault.remember("数据库每晚备份，保留三十天，" * 8, namespace="数据库")
    vault.remember("Ship it 🎉 " * 20, key="ship")
    for text in ("Push to main.", "Rewrite tags."):
        vault.remember(f"Never do this › Git ›\n{text}", namespace="git")
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, width))
    subprocess.run(["mpfs", "facts", "list"], stdout=theirs, env=os.environ | {"NO_COLOR": "1"})
    lines = os.read(ours, 10_000).decode().splitlines()
    os.close(ours)
    os.close(theirs)
    title, *rules, gap = lines[1:5]
    assert (title, gap) == ("Never do this › Git", "") and "Push to main." in rules[0]
    del lines[1:5]
    assert len(lines) == 3 and all(width - 12 < columns(line) <= width for line in lines)
    assert len({columns(line.partition("private")[0]) for line in lines}) == 1
    assert "[always]" in lines[0]
    assert width == 40 or vault.expand(lines[0].split()[0])[0].namespace == deep
    assert "Ship it 🎉 Ship it" in repo.mpfs("facts", "list").out
