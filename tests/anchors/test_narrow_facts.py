"""Facts about a definition or lines, through every door."""

import hashlib
import shutil
import subprocess
import sys

import pytest
from support import Repo, hook, ids, mcp_client

from mpfs import UsageError, Vault
from mpfs.anchors.changes import changed_lines, made_stale
from mpfs.lookup.refs import resolve_ref
from mpfs.lookup.rows import everywhere
from mpfs.runtime.connection import connect
from mpfs.runtime.options import COMMAND

pytestmark = pytest.mark.usefixtures("never_behind")

POOL = """\
POOL_SIZE = 10
API_TOKEN = env("TOKEN")


class Pool:
    def connect(self):
        retries = 3
        return dial(self.host, retries)

    def close(self):
        self.socket.close()
"""
APP = '[web]\nport = 8080\n\n[db]\nhosts = [\n  "a",\n]\ntimeout = 30\n'
CONNECT = "src/pool.py::Pool.connect"
RETRIES = f"{CONNECT} changed:\n- retries = 3\n+ retries = 5"


@pytest.fixture
def facts(repo, vault):
    add_facts(repo, vault)


def add_facts(repo, vault):
    repo.write("src/pool.py", POOL)
    repo.write("app.toml", APP)
    vault.remember("Connecting is tried 3 times.", key="retry", about=CONNECT, scope="shared")
    vault.remember("The web port is 8080.", key="port", about="app.toml:2", scope="shared")
    repo.commit()


def edit(repo, path, old, new):
    text = (repo.path / path).read_text()
    assert old in text
    repo.write(path, text.replace(old, new))


def stale(repo):
    return sorted(ids(repo.mpfs("facts", "list", "--stale", "--json").json))


def run(repo, feature, *arguments):
    connection = connect(COMMAND, str(repo.vault), None, print)
    try:
        return connection.run(feature, *arguments)
    finally:
        connection.workspace.close()


def lines_of(repo, ref):
    return run(repo, lambda request: changed_lines(request, resolve_ref(request, ref)))


@pytest.mark.parametrize("has_git", [True, False])
def test_stale_only_when_its_part_changes_or_goes(repo, facts, has_git):
    if not has_git:
        shutil.rmtree(repo.path / ".git")
    edit(repo, "src/pool.py", "POOL_SIZE = 10", "import os\nPOOL_SIZE = 20")
    edit(repo, "app.toml", "[web]", "# Servers\n[web]")
    assert stale(repo) == []
    edit(repo, "src/pool.py", "retries = 3", "retries = 5")
    edit(repo, "app.toml", "8080", "9090")
    assert stale(repo) == ["port", "retry"]
    assert repo.mpfs("facts", "verify", "retry", "--json").json["version"] == 1
    assert repo.mpfs("facts", "verify", "port", "--json").json["about"] == ["app.toml:3"]
    assert repo.mpfs("check", "--stale", "--fix", "--json").json == []
    edit(repo, "src/pool.py", "def connect", "def open")
    edit(repo, "app.toml", "port = 9090\n", "")
    found = repo.mpfs("check", "--stale", "--json", code=1).json
    assert [each["code"] for each in found] == ["orphaned", "orphaned"]
    assert "is gone" in repo.mpfs("facts", "verify", "retry", code=1).err


def test_confirming_a_fresh_fact_leaves_its_anchor_alone(repo, vault, facts):
    edit(repo, "src/pool.py", "POOL_SIZE", "SIZE")
    edit(repo, "app.toml", "[web]", "# Servers\n[web]")
    repo.commit()
    vault.verify("retry")
    vault.verify("port")
    assert repo.changes() == []


def test_old_line_numbers_given_again_mean_the_same_lines(repo, vault, facts):
    edit(repo, "app.toml", "[web]\nport = 8080", "# Servers\n[web]\nport = 9090")
    fact = vault.remember("The web port is 9090.", key="port", about="app.toml:2")
    assert (fact.about, fact.stale) == (["app.toml:3"], False)
    assert vault.update("port", about="app.toml:2").about == ["app.toml:2"]


def test_a_fact_whose_part_is_gone_can_be_reworded_and_stays_stale(repo, vault, facts):
    edit(repo, "src/pool.py", "def connect", "def open")
    assert vault.update("retry", content="Opening is tried 3 times.").orphaned
    assert vault.update("retry", about=[CONNECT, "app.toml"]).stale
    with pytest.raises(UsageError, match=r"it has .*Pool\.open"):
        vault.update("retry", about=CONNECT)


def test_an_anchor_typed_in_an_editor(repo, vault, facts):
    path, text = "shared/retry.yaml", (repo.vault / "shared/retry.yaml").read_text()
    fact = vault.edit(path, text.replace("Pool.connect", "close", 1), original=text)
    assert fact.about == list(fact.verified) == ["src/pool.py::Pool.close"]


def test_narrow_anchors_survive_export_and_import(repo, vault, facts, tmp_path):
    exported = repo.mpfs("export").out
    shutil.rmtree(repo.vault / "shared")
    repo.mpfs("import", repo.write("all.jsonl", exported))
    assert stale(repo) == []
    edit(repo, "src/pool.py", "retries = 3", "retries = 5")
    assert stale(repo) == ["retry"]


def test_a_refused_anchor_writes_nothing(repo, vault, facts):
    repo.write("logo.png", b"\0\1")
    (repo.path / "link.py").symlink_to("src/pool.py")
    before = repo.changes()
    for anchor, said in {
        "src/pool.py::conect": "it has Pool.connect",
        "src/poll.py::connect": "no file src/poll.py",
        "src/pool.py::": "names no part",
        "src/pool.py:connect": "names no part",
        "app.toml:5-": "names no part",
        "src/*.py::connect": "no file",
        "src::connect": "not a text file",
        "logo.png:1": "not a text file",
        "link.py::connect": "not a text file",
        "../pool.py::connect": "outside the repository",
    }.items():
        with pytest.raises(UsageError, match=said):
            vault.remember("x", about=anchor, scope="shared")
    assert repo.changes() == before


def test_a_path_may_be_relative_to_the_current_folder(repo, vault, facts, monkeypatch):
    monkeypatch.chdir(repo.path / "src")
    given = ["pool.py::connect", "../app.toml#L4-L5", f"{repo.path}/src/pool.py:1"]
    assert vault.remember("x", about=given).about == [CONNECT, "app.toml:4-5", "src/pool.py:1"]


def test_a_file_whose_name_looks_narrow_is_a_file(repo, vault):
    repo.write("notes:12", "a\n")
    assert not vault.remember("x", key="k", about="notes:12").stale
    repo.write("notes:12", "b\n")
    assert stale(repo) == ["k"]


def test_the_name_of_a_credential_is_not_taken_for_one(repo, vault, facts):
    assert not vault.remember("x", about="src/pool.py::API_TOKEN", scope="shared").stale
    assert repo.mpfs("check", "--json").json == []


def test_a_part_beside_its_folder(repo, vault, facts):
    assert not vault.remember("x", about=["src", CONNECT]).stale


def test_a_file_that_does_not_parse(repo, vault, facts):
    repo.write("src/pool.py", "def first[T = int](x: T): ...\n" + POOL)
    assert stale(repo) == [] and not vault.verify("retry").stale
    edit(repo, "src/pool.py", "retries = 3", "retries = 5")
    assert lines_of(repo, "retry") == RETRIES
    assert not vault.verify("retry").stale
    edit(repo, "src/pool.py", "connect", "open")
    assert vault.inspect("retry").orphaned
    for data in (b"\0\xff", b"\xff\xfe(", b""):
        repo.write("src/pool.py", data)
        assert vault.inspect("retry").stale and lines_of(repo, "retry")


def test_an_enum_member_recorded_by_1_1_holds_and_gains_its_place_when_verified(repo, vault):
    repo.write("a.ts", "enum Mode {\n  Fast,\n  Slow,\n}\n")
    record = f"def {hashlib.sha256(b'Slow').hexdigest()[:16]} {'0' * 16}"
    anchor = "a.ts::Mode.Slow"
    repo.fact("shared/a.yaml", f"content: A\nabout: {anchor}\nverified:\n  {anchor}: {record}\n")
    assert stale(repo) == []
    vault.verify("a")
    edit(repo, "a.ts", "Fast,", "Fast,\n  Medium,")
    assert lines_of(repo, "a") == f"{anchor} changed:\n+ Medium"
    assert not vault.verify("a").stale


def test_hand_written_anchors(repo, vault, facts):
    repo.fact("shared/a.yaml", "content: A\nabout: src/pool.py::close\n")
    repo.fact("shared/b.yaml", "content: B\nabout: src/pool.py::nothing\n")
    repo.fact("shared/c.yaml", "content: C\nabout: app.toml:2\nverified: {'app.toml:2': lines ?}\n")
    assert stale(repo) == ["b", "c"]
    unverified = [each["path"] for each in vault.check() if each["code"] == "unverified"]
    assert unverified == ["shared/a.yaml", "shared/b.yaml"]
    assert vault.verify("a").about == ["src/pool.py::Pool.close"]
    assert [each["path"] for each in vault.check()] == ["shared/b.yaml"]
    assert not vault.verify("c").stale


def test_every_clone_agrees_and_needs_no_parser_until_a_file_changes(repo, facts, tmp_path):
    clone = repo.clone(tmp_path / "clone", "--depth", "1", "-c", "core.autocrlf=true")
    script = (
        "import sys, mpfs; hits = mpfs.Vault.open().search('connecting');"
        "print(hits[0].fact.stale, 'tree_sitter' in sys.modules)"
    )

    def search():
        return subprocess.check_output([sys.executable, "-c", script], cwd=clone.path).split()

    assert search() == [b"False", b"False"]
    clone.write("src/pool.py", ("import os\n" + POOL).replace("\n", "\r\n"))
    assert [search(), search()] == [[b"False", b"True"], [b"False", b"False"]]


def test_facts_about_a_part_lead_for_its_file(vault, facts):
    vault.remember("Whole", key="whole", about="src/pool.py")
    assert ids(vault.search(files="src/pool.py")) == ["retry", "whole"]
    assert ids(vault.search(files="app.toml")) == ["port"]


def test_at_a_commit(repo, vault, facts):
    for old, new in (("POOL_SIZE = 10", "POOL_SIZE = 20"), ("retries = 3", "retries = 5")):
        edit(repo, "src/pool.py", old, new)
        repo.commit()
    found = [vault.search("connecting", at=at)[0].fact.stale for at in ("HEAD~2", "HEAD~1", "HEAD")]
    assert found == [False, False, True]


def test_changed_lines_come_from_git_in_another_clone(repo, vault, facts, tmp_path):
    edit(repo, "src/pool.py", "self.host", "self.name")
    edit(repo, "src/pool.py", "POOL_SIZE = 10", "POOL_SIZE = 11")
    vault.verify("retry")  # against a version of the file that is never committed
    edit(repo, "src/pool.py", "POOL_SIZE = 11", "POOL_SIZE = 12")
    repo.commit()
    edit(repo, "src/pool.py", "retries = 3", "retries = 5")
    repo.commit()
    assert lines_of(repo.clone(tmp_path / "full"), "retry") == RETRIES
    shallow = lines_of(repo.clone(tmp_path / "shallow", "--depth", "1"), "retry")
    assert shallow.startswith(f"{CONNECT} changed, and now reads:\n  def connect(self):\n")
    assert lines_of(repo, "port") == ""


def test_changed_lines_are_few_and_those_that_the_fact_speaks_of(repo, vault):
    repo.write("a.py", "".join(f"value_{n} = 1\n" for n in range(40)) + "timeout = 30\n")
    repo.commit()
    vault.remember("The timeout is 30 seconds.", key="k", about="a.py")
    repo.write("a.py", "".join(f"value_{n} = 2\n" for n in range(40)) + "timeout = 60\n")
    lines = lines_of(repo, "k").split("\n")
    assert (len(lines), lines[-3:]) == (10, ["- timeout = 30", "+ timeout = 60", "…"])


def test_changed_lines_show_no_ignored_file_and_no_credential(repo, vault):
    repo.write(".gitignore", ".env\n")
    for name in (".env", "ci.env"):
        repo.write(name, "KEY=none\n")
        vault.remember(name, key=name[:2].strip("."), about=f"{name}:1")
        repo.write(name, "KEY=ghp_" + "aB3xQ9zK1m" * 4 + "\n")
    assert lines_of(repo, "e") == ".env:1 changed"
    assert lines_of(repo, "ci") == "ci.env:1 changed:\n- KEY=none\n+ KEY=<redacted>"


def test_the_facts_that_an_edit_made_stale(repo, vault, facts):
    vault.remember("Ten", key="size", about="src/pool.py::POOL_SIZE")
    vault.remember("Closes", key="close", about="src/pool.py::close")
    edit(repo, "src/pool.py", "POOL_SIZE = 10", "POOL_SIZE = 20")
    repo.commit()
    edit(repo, "src/pool.py", "retries = 3", "retries = 5")
    edit(repo, "app.toml", "8080", "9090")
    stale = run(repo, lambda it: made_stale(it, ["src/pool.py"], everywhere(it)))
    assert [row.place.id for row in stale] == ["retry"]


def test_the_hook_tells_an_agent_what_its_edit_made_stale(repo, facts):
    def after_edit():
        given = {"file_path": str(repo.path / "src/pool.py")}
        return hook(repo, "PostToolUse", tool_name="Edit", tool_input=given).out

    assert "stale" not in after_edit()
    edit(repo, "src/pool.py", "retries = 3", "retries = 5")
    told = after_edit()
    assert "- retries = 3" in told and "+ retries = 5" in told
    assert after_edit() == ""


@pytest.mark.parametrize("about", [CONNECT, "src/pool.py", "src"])
def test_a_sha256_repository_shows_the_diff(tmp_path, about):
    repo = Repo(tmp_path / "long")
    repo.write("src/pool.py", POOL)
    for number in range(55):
        repo.write(f"src/{number}.txt", str(number))
    repo.git("init", "-q", "--object-format=sha256")
    repo.mpfs("init")
    repo.mpfs("remember", "Tried 3 times.", "--key", "k", "--about", about, "--scope", "shared")
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    edit(clone, "src/pool.py", "retries = 3", "retries = 5")
    (change,) = clone.mpfs("facts", "inspect", "k", "--json").json["changes"]
    assert [line[1:].strip() for line in change["diff"].split("\n") if line[0] in "-+"] == [
        "retries = 3",
        "retries = 5",
    ]
    assert not clone.mpfs("search", "tried", "--at", "HEAD", "--json").json[0]["stale"]


def test_diff_shows_the_changed_lines_and_only_facts_whose_part_changed(repo, vault, facts):
    edit(repo, "src/pool.py", "retries = 3", "retries = 5")
    edit(repo, "app.toml", "timeout = 30", "timeout = 60")
    (uncommitted,) = vault.diff()["touched"]
    repo.commit()
    edit(repo, "src/pool.py", "retries = 5", "retries = 7")
    (entry,) = vault.diff("HEAD~1..HEAD")["touched"]
    assert entry == uncommitted
    assert (entry["files"], entry["changed_lines"]) == (["src/pool.py"], RETRIES)
    assert f"! {RETRIES}\n```" in repo.mpfs("diff", "HEAD~1..HEAD", "--format", "markdown").out


def test_diff_folds_bare_verifications(repo, vault, facts):
    edit(repo, "src/pool.py", "self.host", "self.name")
    edit(repo, "app.toml", "[web]\nport = 8080", "# Servers\n[web]\nport = 8080  # fixed")
    vault.verify("retry")
    vault.verify("port")
    assert repo.mpfs("diff").out == "Verified again (2): port, retry\n"
    assert repo.mpfs("diff", "--format", "markdown").out.endswith("(2):** `port`, `retry`\n")
    edit(repo, "src/pool.py", "retries = 3", "retries = 5")
    assert "retry  shared, stale" in repo.mpfs("diff").out


def test_diff_says_when_a_fact_is_given(repo):
    repo.fact("shared/a.yaml", "content: A\nalways: true\nbefore: [git push]\nhold: true\n")
    assert (
        "+ A\n      always: true\n      before: git push\n      hold: true" in repo.mpfs("diff").out
    )
    repo.commit()
    repo.fact("shared/a.yaml", "content: A\napplies_to: ['*.py']\nbefore: [git push]\nhold: true\n")
    out = repo.mpfs("diff").out
    assert "always: true → " in out and "applies_to: (none) → *.py" in out


def test_two_branches_that_verify_the_same_part_merge_fresh(repo, vault, facts):
    repo.mpfs("setup", "git")
    edit(repo, "src/pool.py", "self.host", "self.name")
    repo.commit()
    for branch, old, new in (("a", "POOL_SIZE", "SIZE"), ("b", "socket", "stream")):
        repo.git("checkout", "-qb", branch, "main")
        edit(repo, "src/pool.py", old, new)
        vault.verify("retry")
        repo.commit()
    repo.git("merge", "-q", "a", "-m", "Merge")
    assert stale(repo) == []


def test_two_branches_that_change_a_part_differently_merge_stale(repo, vault, facts):
    repo.mpfs("setup", "git")
    repo.commit()
    for branch, old, new in (("a", "connect(self)", "connect(self, tls)"), ("b", "host", "name")):
        repo.git("checkout", "-qb", branch, "main")
        edit(repo, "src/pool.py", old, new)
        vault.verify("retry")
        repo.commit()
    repo.git("merge", "-q", "a", "-m", "Merge")
    assert stale(repo) == ["retry"]


def fixed(repo, ref="retry"):
    repo.mpfs("check", "--fix")
    assert repo.mpfs("check", "--fix", "--json").json == []
    with Vault.open(repo.vault) as vault:
        fact = vault.inspect(ref)
    return fact.about, fact.stale


@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize(("retries", "is_stale"), [("3", False), ("5", True)])
def test_fix_follows_a_definition_to_another_file(repo, facts, is_committed, retries, is_stale):
    head, _, rest = POOL.partition("class")
    repo.write("src/pool.py", head + "from db.net import Pool\n")
    repo.write("db/net.py", "class" + rest.replace("3", retries))
    if is_committed:
        repo.commit()
    assert fixed(repo) == (["db/net.py::Pool.connect"], is_stale)
    assert ("+ retries = 5" in lines_of(repo, "retry")) == is_stale


def test_fix_follows_renamed_files_and_classes(repo, facts):
    repo.git("mv", "app.toml", "src/app.toml")
    edit(repo, "src/pool.py", "class Pool", "class Dialer")
    assert fixed(repo) == (["src/pool.py::Dialer.connect"], False)
    assert fixed(repo, "port") == (["src/app.toml:2"], False)


def test_fix_follows_no_namesake_and_does_not_guess(repo, facts):
    repo.write("old/copy.py", POOL)
    edit(repo, "src/pool.py", "POOL_SIZE", "SIZE")
    repo.commit()
    repo.write("src/pool.py", "SIZE = 10\n")
    repo.write("fake.py", "class Pool:\n    def connect(self, *how):\n        raise Offline\n")
    assert fixed(repo) == ([CONNECT], True)
    repo.write("one.py", POOL)
    repo.write("two.py", POOL)
    assert fixed(repo) == ([CONNECT], True)


@pytest.mark.parametrize(
    ("content", "about", "suggested"),
    [
        ("`connect` is tried again.", "src/pool.py", [CONNECT]),
        ("Pool gives up in connect().", "src/pool.py", [CONNECT]),
        ("pool.POOL_SIZE in src/pool.py is fixed.", None, ["src/pool.py::POOL_SIZE"]),
        ("At most 10 connections.", "src/pool.py", ["src/pool.py::POOL_SIZE"]),
        ("There are 3 retries.", "src/pool.py", [CONNECT]),
        ("Queries time out after 30s.", ["app.toml", "src"], ["app.toml:8", "src"]),
        ("Keep `hosts` sorted.", "app.toml", ["app.toml:5-7"]),
        ("Ask before you change `[web]`.", "app.toml", ["app.toml:1-2"]),
        ("We close 3 tickets a day.", "src/pool.py", None),
        ("`connect` is tried again.", CONNECT, None),
    ],
)
def test_a_write_suggests_the_narrow_anchor(vault, facts, content, about, suggested):
    assert vault.remember(content, about=about).suggested_about == suggested


def test_narrowing_clears_false_alarms_and_keeps_true_ones(repo, vault, facts):
    texts = {"a": "POOL_SIZE is 10.", "b": "`Pool.close` is final.", "c": "Keep it small."}
    for key, content in texts.items():
        vault.remember(content, key=key, about="src/pool.py", scope="shared")
    edit(repo, "src/pool.py", "POOL_SIZE = 10", "POOL_SIZE = 20")
    repo.commit()
    assert "Would narrow 2 facts" in repo.mpfs("facts", "narrow", "--dry-run").out
    assert (repo.changes(), stale(repo)) == ([], ["a", "b", "c"])
    assert [entry["to"] for entry in vault.narrow("b")] == [["src/pool.py::Pool.close"]]
    (entry,) = repo.mpfs("facts", "narrow", "--json").json
    assert (entry["ref"], entry["stale"], stale(repo)) == ("shared:a", True, ["a", "c"])
    assert list(vault.inspect("a").verified) == ["src/pool.py::POOL_SIZE"]
    assert vault.narrow() == []


def test_mcp_suggests_refuses_and_shows_the_changed_lines(repo, facts):
    with mcp_client(repo) as client:
        said = client.call("remember", content="POOL_SIZE is fixed.", about=["src/pool.py"])
        assert 'about=["src/pool.py::POOL_SIZE"]' in said
        refusal = client.call("remember", fails=True, content="x", about=["src/pool.py::conect"])
        assert "it has Pool.connect" in refusal
        edit(repo, "src/pool.py", "retries = 3", "retries = 5")
        shown = RETRIES.replace("\n", "\n  ")
        assert shown in client.call("recall", query="connecting")
        assert shown in client.call("expand", refs=["retry"])
