"""What breaks a check, as `mpfs lint` judges it in real repositories."""

import os
import subprocess

import pytest
from layered import Org, nested
from rules import BAD, ENV, GOOD, RULE, places, rule

from mpfs import limits

FILLER = "".join(f"export const n{number} = {number}\n" for number in range(30))


@pytest.fixture
def ruled(repo):
    rule(repo, ENV)
    repo.write("app/old.ts", f"{FILLER}{BAD}")
    repo.commit()
    return repo


def test_an_added_line_is_a_breach_and_old_code_is_not(ruled):
    assert places(ruled, code=0) == []
    ruled.write("app/old.ts", f"{GOOD}{FILLER}{BAD}")
    ruled.write("app/env.ts", BAD)
    ruled.write("tools/a.ts", BAD)
    assert places(ruled, code=0) == []
    ruled.write("app/deep/new.ts", f"{GOOD}{BAD}")
    ruled.write("app/old.ts", f"{GOOD}{BAD}{FILLER}{BAD}")
    assert places(ruled, code=1) == [("app/deep/new.ts", 2), ("app/old.ts", 2)]
    out = ruled.mpfs("lint", code=1).out
    assert RULE in out and "app/old.ts:2: const url = process.env.DB_URL" in out


@pytest.mark.parametrize(
    "files",
    [
        {"app/old.ts": f"{BAD}{FILLER}"},
        {"app/old.ts": f"{FILLER}if (a) {{\n    {BAD}}}\n"},
        {"app/old.ts": FILLER, "app/other.ts": f"// settings\n{BAD}"},
        {"app/old.ts": None, "app/renamed.ts": f"{FILLER}{BAD}// more\n"},
        {"app/old.ts": f"{FILLER}{BAD}".replace("\n", "\r\n")},
        {"app/old.ts": f"\ufeff{FILLER}{BAD}".rstrip()},
    ],
)
def test_moved_code_is_no_breach(ruled, files):
    for path, text in files.items():
        ruled.write(path, text) if text else (ruled.path / path).unlink()
    assert places(ruled) == []
    ruled.git("add", "-A")
    assert places(ruled, "--staged") == []
    ruled.commit()
    assert places(ruled, "HEAD~...HEAD") == places(ruled, "--history", "1") == []


def test_a_line_that_leaves_the_file_where_it_was_allowed_is_a_breach(ruled):
    ruled.write("app/env.ts", f"{FILLER}let a = process.env.A\n")
    ruled.commit()
    ruled.write("app/env.ts", FILLER)
    ruled.write("app/a.ts", "let a = process.env.A\n")
    assert places(ruled) == [("app/a.ts", 1)]


@pytest.mark.parametrize(
    ("text", "is_waived"),
    [
        (f"// mpfs: allow env\n{BAD}", True),
        (f"{BAD.strip()} /* mpfs: allow shared:env*/\n", True),
        (f"// mpfs: allow other, env because it boots\n{BAD}", True),
        (f"// mpfs: allow envelope\n{BAD}", False),
        (f"// mpfs: allow env\n\n{BAD}", False),
    ],
)
def test_a_comment_waives_its_own_rule_on_its_line_or_the_next(ruled, text, is_waived):
    ruled.write("app/a.ts", text)
    assert bool(places(ruled)) != is_waived


def test_a_match_over_several_lines_counts_if_any_is_new(repo):
    rule(repo, {"forbid": r"except:\s+pass", "in": "*.py"})
    repo.write("a.py", "try:\n    a()\nexcept:\n    log()\n")
    repo.write("b.py", "try:\n    b()\nexcept:\n    pass\n")
    repo.commit()
    repo.write("a.py", "try:\n    a()\nexcept:\n    pass\n")
    repo.write("b.py", "try:\n    b()\nexcept:\n\n    pass\n")
    assert places(repo) == [("a.py", 4)]


@pytest.mark.parametrize(
    ("path", "text", "skip", "lines"),
    [
        ("a.ts", '// é env.A\nlet s = "env.B"\nlet t = `${env.C}`\n', ["comments", "strings"], [3]),
        ("a.py", '# env.A\ns = "env.B"\nt = f"{env.C}"\n', "comments", [2, 3]),
        ("a.go", 'package a\n/* env.A */\nvar s = `env.B`\nvar t = "env.C"\n', "strings", [2]),
        (
            "a.rs",
            '/// env.A\nconst S: &str = "env.B";\nfn f() { env.C }\n',
            "comments, strings",
            [3],
        ),
        ("A.java", '// env.A\nclass A { String s = "env.B"; }\n', ["comments", "strings"], []),
        ("a.rb", "# env.A\n", "comments", [1]),
    ],
)
def test_comments_and_strings_can_be_left_out(repo, path, text, skip, lines):
    rule(repo, {"forbid": r"env\.\w", "in": "**", "skip": skip})
    repo.write(path, text)
    assert [line for _, line in places(repo)] == lines


def test_require_new_and_unless(repo):
    rule(repo, {"require": "^// SPDX", "in": "*.go", "unless": "Code generated"})
    rule(repo, {"forbid": "init", "in": "*.go", "new": True}, key="init", content="No init.")
    repo.write("old.go", FILLER)
    repo.write("moves.go", FILLER.upper())
    repo.commit()
    repo.write("old.go", f"{FILLER}init\n")
    (repo.path / "moves.go").rename(repo.path / "moved.go")
    repo.write("gen.go", "// Code generated\n")
    repo.write("good.go", "\n// SPDX\n")
    repo.write("bad.go", "package a\ninit\n")
    assert places(repo) == [("bad.go", 1), ("bad.go", 2)]


def test_when_one_thing_changes_another_must(repo):
    rule(repo, {"when": "src/**", "adds": "^export ", "change": ["docs/", "CHANGELOG.md"]})
    repo.write("src/a.ts", "let a\n")
    assert places(repo) == []
    repo.write("src/a.ts", "let a\nexport let b\n")
    assert places(repo) == [("src/a.ts", 2)]
    repo.write("docs/a.png", b"\0\1")
    assert places(repo) == []


def test_a_tell_is_listed_and_fails_nothing(repo):
    rule(repo, ENV | {"level": "tell"})
    repo.write("app/a.ts", BAD)
    assert places(repo, code=0) == [("app/a.ts", 1)]
    assert repo.mpfs("lint", "--format", "github").out.startswith("::warning ")


def test_the_index_a_range_and_history_are_each_judged_apart(ruled):
    ruled.git("switch", "-qc", "work")
    ruled.write("app/a.ts", BAD)
    ruled.commit("One")
    ruled.write("app/a.ts", GOOD)
    ruled.write("app/b.ts", "let b = process.env.B\n")
    ruled.commit("Two")
    ruled.write("app/c.ts", "let c = process.env.C\n")
    ruled.git("add", "app/c.ts")
    ruled.write("app/c.ts", GOOD)
    assert places(ruled, code=0) == []
    assert places(ruled, "--staged", code=1) == [("app/c.ts", 1)]
    assert places(ruled, "main...HEAD", code=1) == [("app/b.ts", 1)]
    ruled.write("app/a.ts", "let again = process.env.A\n")
    assert places(ruled, "main") == [("app/a.ts", 1), ("app/b.ts", 1)]
    found = ruled.mpfs("lint", "--history", "2", "--json").json
    assert [(it["commit"], it["path"]) for it in found] == list(
        zip(ruled.git("rev-list", "-2", "HEAD").split(), ["app/b.ts", "app/a.ts"], strict=True)
    )
    out = ruled.mpfs("lint", "--history", "200").out
    assert "broken in 3 commits" in out and "3 of the last 4 commits broke 1 of the 1 rule" in out


def test_a_git_hook_judges_what_commit_a_is_about_to_commit(ruled):
    hook = ruled.write(".git/hooks/pre-commit", "#!/bin/sh\nexec mpfs lint --staged\n")
    hook.chmod(0o755)
    ruled.write("app/old.ts", f"{FILLER}{BAD}let a = process.env.A\n")
    done = subprocess.run(["git", "commit", "-am", "x"], cwd=ruled.path, capture_output=True)
    assert done.returncode == 1 and b"app/old.ts:32" in done.stderr


def test_a_merge_brings_no_breach_of_ones_own_and_is_one_commit_in_history(ruled):
    ruled.git("switch", "-qc", "theirs")
    ruled.write("app/a.ts", "let a = process.env.A\n")
    ruled.commit()
    ruled.git("switch", "-q", "main")
    ruled.commit()
    ruled.git("merge", "-q", "--no-commit", "theirs")
    assert places(ruled, "--staged") == places(ruled) == []
    ruled.commit()
    assert places(ruled, "--history", "1") == [("app/a.ts", 1)]


def test_annotations_keep_a_rules_text_as_text(repo):
    rule(repo, ENV, content="100% sure.\n::error::forged")
    repo.write("app/a,b.ts", BAD)
    first, _ = repo.mpfs("lint", "--format", "github", code=1).out.splitlines()
    assert first == (
        "::error file=app/a%2Cb.ts,line=1,title=shared%3Aenv::100%25 sure. ::error::forged"
        "%0Aconst url = process.env.DB_URL"
    )


def test_binary_large_and_linked_files_are_not_read(ruled):
    ruled.write("app/binary.ts", b"\0" + BAD.encode())
    ruled.write("app/large.ts", BAD * (limits.CHECKED_BYTES // len(BAD) + 1))
    (ruled.path / "app/link.ts").symlink_to("old.ts")
    ruled.write("app/latin.ts", b"// caf\xe9\n" + BAD.encode())
    assert places(ruled) == [("app/latin.ts", 2)]
    ruled.commit()
    assert places(ruled, "--history", "1") == [("app/latin.ts", 2)]


def test_before_the_first_commit(repo):
    repo.git("update-ref", "-d", "HEAD")
    rule(repo, {"forbid": "process", "in": "**", "bad": "process"})
    repo.write("app/a.ts", BAD)
    assert places(repo, code=1) == [("app/a.ts", 1)]
    assert places(repo, "--staged") == places(repo, "--history", "5") == []


def test_shallow_and_partial_clones(ruled, tmp_path):
    ruled.write("app/a.ts", "let a = process.env.A\n")
    ruled.commit()
    ruled.write("app/a.ts", GOOD)
    ruled.write("app/b.ts", "let b = process.env.B\n")
    ruled.commit()
    shallow = ruled.clone(tmp_path / "shallow", "--depth", "2")
    assert places(shallow, "--history", "9") == [("app/b.ts", 1)]
    assert "fetch" in shallow.mpfs("lint", "HEAD~3...HEAD", code=2).err
    ruled.git("config", "uploadpack.allowFilter", "true")
    partial = ruled.clone(tmp_path / "partial", "--filter=blob:none")
    packs = sorted(os.listdir(partial.path / ".git/objects/pack"))
    result = partial.mpfs("lint", "--history", "9")
    assert "app/b.ts:1" in result.out and "partial clone" in result.err
    assert sorted(os.listdir(partial.path / ".git/objects/pack")) == packs


def test_a_regex_that_runs_away_is_reported_and_blocks_nothing(repo):
    rule(repo, {"forbid": r"^(a|aa|a\w)+$", "in": "*.txt"}, key="slow")
    rule(repo, ENV | {"level": "tell"})
    repo.write("a.txt", "a" * 80 + "!\n")
    repo.write("app/a.ts", BAD)
    result = repo.mpfs("lint")
    assert "shared:slow ran too long" in result.err and "app/a.ts:1" in result.out


def test_a_bad_check_leaves_the_others_working(repo):
    rule(repo, {"forbid": "(", "in": "**"}, ENV)
    repo.write("app/a.ts", BAD)
    result = repo.mpfs("lint", code=1)
    assert "no regular expression" in result.err and "app/a.ts:1" in result.out


def test_deleted_expired_and_unseen_facts_check_nothing(repo):
    rule(repo, ENV, key="a", status="superseded")
    rule(repo, ENV, key="b", expires="2001-01-01")
    rule(repo, ENV, key="c", scope="protected")
    repo.write("app/a.ts", BAD)
    assert places(repo, "--agent", "guest", code=0) == []
    assert [it["ref"] for it in repo.mpfs("lint", "--json", code=1).json] == ["protected:c"]


def test_linked_and_nested_vaults_count_each_in_its_own_place(repo, tmp_path):
    org = Org.start(tmp_path / "org")
    rule(org, {"forbid": "TODO", "in": "*.ts"}, key="todo")
    org.publish()
    repo.mpfs("link", "org", org.url)
    rule(nested(repo, "web"), {"forbid": "FIXME", "in": "*.ts"}, key="todo")
    for folder in ("api", "web"):
        repo.write(f"{folder}/a.ts", "// TODO\n// FIXME\n")
    found = [(it["ref"], it["path"]) for it in repo.mpfs("lint", "--json", code=1).json]
    assert found == [("org:todo", "api/a.ts"), ("web/.mpfs:todo", "web/a.ts")]
    repo.commit()
    assert "mpfs link org" in repo.clone(tmp_path / "ci").mpfs("lint").err


def test_it_needs_no_model(repo, monkeypatch):
    monkeypatch.delenv("MPFS_EMBEDDING_MODEL")
    monkeypatch.delenv("MPFS_CONTEXT_MODEL")
    rule(repo, ENV)
    repo.write("app/a.ts", BAD)
    assert "model" not in repo.mpfs("lint", code=1).err
    assert not os.path.exists(f"{os.environ['MPFS_HOME']}/cache/models")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--staged", "main"], "only one"),
        (["nowhere...HEAD"], "no commit"),
        (["--after", "a"], "--prompt"),
        ([".mpfs/shared"], "is a path, and lint takes commits"),
        (["--try", "{forbid: a, in: a}", "--staged"], "only one"),
        (["--try", ""], "checks is empty"),
    ],
)
def test_bad_arguments(ruled, options, said):
    assert said in ruled.mpfs("lint", *options, code=2).err


def test_a_when_is_waived_in_an_old_file_and_not_set_off_by_a_new_name_or_mode(repo):
    rule(repo, {"when": "src/", "change": "CHANGELOG.md"})
    for name in "abc":
        repo.write(f"src/{name}.ts", FILLER.replace("const", name))
    repo.commit()
    repo.write("src/a.ts", "// mpfs: allow env\n")
    repo.git("mv", "src/b.ts", "src/renamed.ts")
    (repo.path / "src/c.ts").chmod(0o755)
    assert places(repo) == []
    repo.commit()
    assert places(repo, "HEAD~...HEAD") == places(repo, "--history", "1") == []


def test_a_match_that_only_a_skipped_comment_hid_is_found(repo):
    rule(repo, {"forbid": "except: *$", "in": "*.py", "skip": "comments"})
    repo.write("a.py", "try:\n    pass\nexcept:  # anything\n    pass\n")
    assert places(repo) == [("a.py", 3)]


def test_a_long_match_is_shown_at_its_telling_line(repo):
    rule(repo, {"forbid": r"(?s)\A(?!.*checked).*?sql\.raw", "in": "*.ts"})
    repo.write("a.ts", "function f() {\n  return sql.raw(a)\n}\n")
    assert places(repo) == [("a.ts", 2)]
