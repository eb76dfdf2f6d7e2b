"""`facts edit`, with a real child process as the editor."""

import os
import shlex
import sys
from pathlib import Path

import pytest

from mpfs.cli import common
from mpfs.model.fact import Place
from mpfs.store import history
from mpfs.store.layout import Layout

PATH = "shared/port.yaml"
TEXT = "# yaml-language-server: $schema=../fact.schema.json\ncontent: Use port 80.  # why\n"
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
SCRIPT = """\
import pathlib, re, sys
folder, draft = pathlib.Path(__file__).parent, pathlib.Path(sys.argv[1])
turn = len(list(folder.glob("seen-*")))
(folder / f"seen-{turn}").write_text(draft.read_text())
def put(old, new, file=draft):
    file = pathlib.Path(file)
    file.write_text(re.sub(old, new, file.read_text(), count=1))
exec(%r[turn])
"""


@pytest.fixture
def editor(tmp_path, monkeypatch):
    """Give it Python for each time it opens: `put(old, new)` changes the draft."""

    def install(*turns):
        script = tmp_path / "my editor.py"
        script.write_text(SCRIPT % (turns,))
        monkeypatch.setenv("VISUAL", shlex.join([sys.executable, "-S", str(script)]))
        monkeypatch.setenv("EDITOR", "false")

    return install


def recorded(repo):
    records = history.read(Layout.at(str(repo.vault)), Place.of(PATH))
    return [record["fact"]["content"] for record in records]


def drafts():
    return list(Path(os.environ["MPFS_HOME"], "data/drafts").glob("*"))


def edit(repo, *more, **how):
    return repo.mpfs("facts", "edit", "port", *more, **how)


def test_it_saves_records_and_raises_the_version(repo, editor, tmp_path):
    file = repo.fact(PATH, TEXT.replace("\n", "\r\n").encode("utf-16"))
    editor("put('80', '90') or put('why', 'because')")
    assert edit(repo, "--json").json["action"] == "updated"
    expected = TEXT.replace("80", "90").replace("why", "because") + "version: 2\n"
    assert file.read_bytes() == expected.replace("\n", "\r\n").encode("utf-16")
    assert recorded(repo) == ["Use port 80."] and drafts() == []
    assert (repo.vault / "fact.schema.json").as_uri() in (tmp_path / "seen-0").read_text()


def test_no_change_and_a_new_comment_make_no_version(repo, editor):
    file = repo.fact(PATH, TEXT)
    editor("pass", "put('why', 'because')")
    assert "Unchanged" in edit(repo).out
    edit(repo)
    assert file.read_text() == TEXT.replace("why", "because") and recorded(repo) == []


def test_an_error_offers_to_reopen_what_was_typed(repo, editor, monkeypatch):
    repo.fact(PATH, TEXT)
    editor("put('Use', 'Rule: use')", "put('Rule: use', 'Always use')")
    monkeypatch.setattr(common, "is_interactive", lambda: True)
    assert "port.yaml:2: is not valid YAML" in edit(repo, stdin="y\n").err
    assert repo.mpfs("expand", "port", "--json").json[0]["content"] == "Always use port 80."


@pytest.mark.parametrize(
    ("turn", "answer", "code"),
    [
        ("put('Use', 'Typed: use')", None, 1),
        ("put('Use', 'Typed: use')", "n\n", 1),
        ("put('Use', 'Typed: use')", "", 130),
        ("put('Use', 'Typed'); sys.exit(3)", None, 1),
        ("put('content: Use', 'key: taken\\ncontent: Typed')", None, 1),
        ("draft.write_bytes(b'content: Typed \\xff')", None, 1),
    ],
)
def test_typed_text_is_kept_when_it_is_not_saved(repo, editor, monkeypatch, turn, answer, code):
    file = repo.fact(PATH, TEXT)
    repo.fact("shared/taken.yaml", "key: taken\ncontent: x\n")
    editor(turn)
    monkeypatch.setattr(common, "is_interactive", lambda: answer is not None)
    said = edit(repo, stdin=answer or "", code=code).err
    (draft,) = drafts()
    assert str(draft) in said and b"Typed" in draft.read_bytes() and file.read_text() == TEXT


def test_a_refused_credential_can_be_saved_from_the_draft(repo, editor):
    file = repo.fact(PATH, TEXT)
    editor(f"put('port 80', '{TOKEN}')")
    assert "credential" in edit(repo, code=1).err
    edit(repo, "--from", *drafts(), "--allow-secret")
    assert file.read_text().startswith(TEXT.replace("port 80", TOKEN))


def test_a_change_made_meanwhile_is_merged_in(repo, editor):
    file = repo.fact(PATH, TEXT)
    editor(f"put('port 80', 'port 90'); put(r'\\Z', 'keywords: new\\n', {str(file)!r})")
    fact = edit(repo, "--json").json
    assert (fact["content"], fact["keywords"]) == ("Use port 90.", ["new"])


def test_a_clash_with_a_change_made_meanwhile_reopens_with_both(
    repo, editor, monkeypatch, tmp_path
):
    file = repo.fact(PATH, TEXT)
    editor(
        f"put('port 80', 'port 90'); put('port 80', 'port 70', {str(file)!r})",
        "draft.write_text('content: Use port 60.')",
    )
    monkeypatch.setattr(common, "is_interactive", lambda: True)
    assert "changed while you edited" in edit(repo, stdin="\n").err
    assert all(port in (tmp_path / "seen-1").read_text() for port in ("port 90", "port 70"))
    assert "port 60" in file.read_text() and recorded(repo) == ["Use port 70."]


def test_a_file_removed_meanwhile_costs_no_text(repo, editor):
    file = repo.fact(PATH, TEXT)
    editor(f"put('port 80', 'port 90'); pathlib.Path({str(file)!r}).unlink()")
    edit(repo, code=1)
    assert "port 90" in drafts()[0].read_text()


def test_a_broken_file_can_be_mended(repo, editor):
    file = repo.fact(PATH, b"content: rule: caf\xe9\n")
    editor("put('rule: ', '')")
    edit(repo)
    assert file.read_text() == "content: café\nversion: 2\n"
    assert recorded(repo) == ["content: rule: café\n"]


def test_a_summary_goes_only_if_the_edit_outdates_it(repo, vault):
    repo.fact(PATH, "summary: Port 80\ncontent: Use port 80.\n")
    text = vault.read_file("port")["text"]
    assert vault.edit("port", text.replace("Use", "Prefer")).summary == "Port 80"
    assert vault.edit("port", text.replace("80.", "90.")).summary == "Use port 90."


def test_new_anchors_are_verified_and_a_misspelt_field_is_named(repo, editor):
    repo.write("app.py", "PORT = 80\n")
    repo.fact(PATH, TEXT)
    editor("put(r'\\Z', 'about: app.py\\nkeywrds: a\\n')")
    result = edit(repo, "--json")
    assert list(result.json["verified"]) == ["app.py"] and "`keywords`" in result.err


def test_with_no_editor_and_no_terminal(repo, monkeypatch):
    repo.fact(PATH, TEXT)
    for name in ("VISUAL", "EDITOR"):
        monkeypatch.delenv(name, raising=False)
    assert "set VISUAL or EDITOR" in edit(repo, code=2).err


@pytest.mark.parametrize("form", ["'{}'", "|\n  {}", "\n  - 'KeyError: KILN_URL'\n  - '{}'"])
def test_a_home_folder_in_an_error_is_not_saved(repo, tmp_path, form):
    file, draft = repo.fact(PATH, TEXT), tmp_path / "draft.yaml"
    typed = f"{TEXT}on_error: {form.format('EACCES: permission denied, open /home/ann/.npmrc')}\n"
    draft.write_text(typed)
    assert "home folder" in edit(repo, "--from", draft, code=1).err and file.read_text() == TEXT
    draft.write_text(typed.replace("/home/ann", "~"))
    edit(repo, "--from", draft)
    assert "~/.npmrc" in file.read_text()


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("checks: [{command: npm rebuild, bad: ls}]", "lets its `bad` example pass"),
        ("checks: [{command: 'npm ('}]", "has a `command` that"),
        ("checks: 7", "must be a list of checks"),
        ("on_error: Error", "`on_error`"),
    ],
)
def test_what_a_write_refuses_is_refused_unless_it_was_there(repo, editor, line, said):
    file = repo.fact(PATH, TEXT)
    editor(f"put(r'\\Z', {line!r})", "put('80', '90')")
    error = edit(repo, code=1).err
    assert said in error and "port.yaml:3" in error
    assert file.read_text() == TEXT and line in drafts()[0].read_text()
    repo.fact(PATH, f"{TEXT}{line}\n")
    edit(repo)
    assert "port 90" in file.read_text()
