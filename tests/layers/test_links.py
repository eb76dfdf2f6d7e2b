"""`link`, `pull` and `unlink`, against real remotes on disk."""

import functools
import http.server
import os
import shutil
import subprocess
import threading
import tomllib

import pytest
from faults import is_killed_at
from layered import Org, found, home, keyed, layers, nested, warnings
from support import Repo, ids

from mpfs import Vault

RULE = "Kilns cool for a day."


@pytest.fixture
def org(tmp_path):
    return Org.start(tmp_path / "org", cooling=RULE)


@pytest.fixture
def linked(repo, org):
    repo.mpfs("link", "org", org.url)
    repo.commit()


def test_a_link_changes_one_line_and_unlink_takes_it_back(repo, org):
    before = (repo.vault / "mpfs.toml").read_text()
    assert "1 fact" in repo.mpfs("link", "org", org.url).out
    assert repo.changes() == [" M .mpfs/mpfs.toml"]
    assert repo.git("diff", "--numstat").split()[:2] == ["1", "0"]
    assert found(repo, "kilns") == {("org", RULE)}
    repo.mpfs("unlink", "org")
    assert (repo.vault / "mpfs.toml").read_text() == before
    assert found(repo, "kilns") == set()
    assert not list(home().rglob("cooling.yaml"))


@pytest.mark.parametrize(
    "text",
    [
        "format = 1\r\n[memory]\r\ninject = true",
        'format = 1\n[links]\n# ours\nother = "../x"\n',
        'format = 1\n[links.other]\nsource = "../x"\n[memory]\ninject = true\n',
        "",
    ],
)
def test_any_settings_file_keeps_its_other_lines(repo, org, text):
    file = repo.fact("mpfs.toml", text)
    repo.mpfs("link", "org", org.url, "--branch", "main")
    assert tomllib.loads(file.read_text())["links"]["org"] == {"source": org.url, "branch": "main"}
    repo.mpfs("unlink", "org")
    assert file.read_bytes().decode() == text
    if "other" in text:
        repo.mpfs("unlink", "other")
        assert "../x" not in file.read_text()


def test_a_teammate_reads_nothing_until_they_agree(repo, org, linked, tmp_path):
    clone = repo.clone(tmp_path / "clone")
    copies = len(list(home().rglob("cooling.yaml")))
    assert "mpfs link org" in clone.mpfs("search", "kilns").err
    assert found(clone, "kilns") == set()
    assert clone.mpfs("pull", "--json").json[0]["state"] == "awaiting consent"
    assert "mpfs link org" in clone.mpfs("pull", "org", code=1).err
    assert "mpfs link org" in clone.mpfs("expand", "org:cooling", code=1).err
    assert "agent may not" in clone.mpfs("link", "org", "--agent", "bot", code=1).err
    assert len(list(home().rglob("cooling.yaml"))) == copies
    status = clone.mpfs("status").out
    assert "awaits your consent: mpfs link org" in status and "mpfs setup git" in status
    clone.mpfs("link", "org")
    assert found(clone, "kilns") == {("org", RULE)} and clone.changes() == []


def test_consent_is_for_the_source_that_was_agreed_to(repo, org, linked, tmp_path):
    other = Org.start(tmp_path / "other", cooling="Kilns never cool.")
    repo.settings(f'links.org = "{other.url}"')
    repo.mpfs("pull")
    assert found(repo, "kilns") == set()
    assert layers(repo)["org"]["state"] == "awaiting consent"
    assert "mpfs unlink org" in repo.mpfs("link", "org", org.url, code=1).err


def test_worktrees_and_inner_vaults_share_a_link(repo, linked, tmp_path):
    repo.git("worktree", "add", "-q", str(tmp_path / "tree"))
    assert found(Repo(tmp_path / "tree"), "kilns") == {("org", RULE)}
    assert found(nested(repo, "api"), "kilns") == {("org", RULE)}


def test_pull_tells_what_was_gained_changed_and_lost(repo, org, linked):
    org.publish(glaze="Glaze thinly.", clay="Wedge the clay.")
    assert found(repo, "glaze") == set()
    assert ids(repo.mpfs("pull", "--json").json[0]["gained"]) == ["clay", "glaze"]
    assert "has no change" in repo.mpfs("pull", "org").out
    org.publish(cooling=None, glaze="Glaze thickly.", wheel="Oil the wheel.")
    org.mpfs("forget", "clay")
    org.publish()
    with Vault.open(repo.vault) as running:
        assert ids(running.search("kilns")) == ["cooling"]
        out = repo.mpfs("pull").out
        assert ids(running.search("kilns clay wheel")) == ["wheel"]
    assert "gained 1, changed 1, lost 2" in out
    for line in (f"- {RULE}", "- Wedge the", "+ Oil the", "- Glaze thinly.", "+ Glaze thickly."):
        assert line in out
    assert repo.changes() == []


def test_pull_shows_an_agent_nothing_that_is_protected(repo, org, linked):
    org.fact("protected/door.yaml", "content: The door code is in the safe.\n")
    org.mpfs("facts", "promote", "cooling", "--scope", "protected")
    org.publish()
    out = repo.mpfs("pull", "--agent", "bot").out
    assert "safe" not in out and "Kilns" not in out
    assert found(repo, "door kilns", "--agent", "bot") == set()
    assert len(found(repo, "door kilns")) == 2


def test_a_pull_follows_a_rewritten_branch_in_every_project(repo, org, linked, tmp_path):
    second = Repo.create(tmp_path / "second")
    second.mpfs("link", "org", org.url)
    org.fact("shared/cooling.yaml", keyed("cooling", "Kilns cool overnight."))
    org.git("commit", "-qa", "--amend", "-m", "Again")
    org.git("push", "-qf", org.url, "HEAD")
    assert len(repo.mpfs("pull", "--all", "--json").json) == 2
    assert found(second, "kilns") == found(repo, "kilns") == {("org", "Kilns cool overnight.")}


@pytest.mark.parametrize("fault", ["gone", "no vault", "bad settings", "newer format"])
def test_a_failed_pull_leaves_the_old_copy_in_use(repo, org, linked, tmp_path, fault):
    other = Org.start(tmp_path / "other")
    repo.mpfs("link", "other", other.url)
    other.publish(glaze="Glaze thinly.")
    if fault == "no vault":
        (org.vault / "mpfs.toml").unlink()
    else:
        org.fact("mpfs.toml", "format = 9\n" if fault == "newer format" else "[[[")
    org.publish(cooling="Kilns need no cooling.")
    if fault == "gone":
        shutil.rmtree(org.remote)
    (said,) = warnings(repo.mpfs("pull", code=1))
    assert "cannot pull org" in said and "stays in use" in said and "copy-" not in said
    assert found(repo, "kilns glaze") == {("org", RULE), ("other", "Glaze thinly.")}


def test_a_pull_that_is_killed_at_any_step_leaves_one_whole_copy(repo, org, linked):
    org.publish(cooling="Kilns cool overnight.", stacking="Kilns are stacked loosely.")
    old, new = (
        {("org", RULE)},
        {("org", "Kilns cool overnight."), ("org", "Kilns are stacked loosely.")},
    )
    seen, step = [], 1
    while is_killed_at(step, lambda: repo.mpfs("pull")):
        seen.append(found(repo, "kilns"))
        assert seen[-1] in (old, new)
        step += 2
    assert old in seen and found(repo, "kilns") == new


def test_no_clone_is_left_where_read_only_files_cannot_be_deleted(repo, org, monkeypatch):
    def as_on_windows(path, real=os.unlink, **how):
        if not os.lstat(path, **how).st_mode & 0o200:
            refused.append(path)
            raise PermissionError(path)
        real(path, **how)

    refused = []
    monkeypatch.setattr(os, "unlink", as_on_windows)
    repo.mpfs("link", "org", org.url)
    repo.mpfs("pull")
    assert refused and not list(home().rglob("clone-*"))


def test_only_link_and_pull_need_the_remote(repo, org, linked):
    shutil.rmtree(org.remote)
    shutil.rmtree(home() / "cache")
    assert found(repo, "kilns") == {("org", RULE)}
    assert layers(repo)["org"]["state"] == "ready"


def test_status_gives_a_copys_age(repo, org, vault, clock):
    vault.link("org", org.url)
    clock.advance(12)
    assert vault.status()["layers"][1]["age_days"] == 12
    vault.pull()
    assert vault.status()["layers"][1]["age_days"] == 0


def test_a_branch_a_tag_a_subfolder_and_a_bundle(repo, org, tmp_path):
    org.git("checkout", "-qb", "next")
    nested(org, "teams/web").mpfs("remember", "Kilns fire in cones.")
    org.publish()
    org.git("tag", "v1", "main")
    org.git("bundle", "create", "-q", str(tmp_path / "org.bundle"), "--all")
    repo.mpfs("link", "web", org.remote, "--branch", "next", "--subfolder", "teams/web")
    repo.mpfs("link", "old", tmp_path / "org.bundle", "--branch", "v1")
    assert found(repo, "kilns") == {("web", "Kilns fire in cones."), ("old", RULE)}


def test_a_plain_web_server_is_a_remote(repo, org, monkeypatch):
    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *message):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    subprocess.run(["git", "update-server-info"], cwd=org.remote, check=True)
    handler = functools.partial(Quiet, directory=org.remote)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            repo.mpfs("link", "org", f"http://127.0.0.1:{server.server_port}/")
        finally:
            server.shutdown()
    assert found(repo, "kilns") == {("org", RULE)}


def test_the_users_own_git_settings_apply(repo, org):
    repo.git("config", "--global", f"url.{org.url}.insteadOf", "company:memory")
    repo.mpfs("link", "org", "company:memory")
    assert found(repo, "kilns") == {("org", RULE)}


def test_a_folder_is_read_in_place_but_never_its_private_facts(repo, org):
    org.mpfs("remember", "Kilns bore me.", "--scope", "private")
    inner = Repo(repo.path / "src")
    inner.path.mkdir()
    inner.mpfs("link", "org", "../../org")
    assert 'source = "../org"' in (repo.vault / "mpfs.toml").read_text()
    org.fact("shared/cooling.yaml", keyed("cooling", "Kilns cool overnight."))
    assert found(repo, "kilns") == {("org", "Kilns cool overnight.")}
    org.path.rename(org.path.with_name("moved"))
    repo.mpfs("remember", "Kilns are hot.")
    result = repo.mpfs("search", "kilns")
    assert "Kilns are hot." in result.out and "overnight" not in result.out
    assert len(warnings(result)) == 1 and "org is left out" in result.err
    assert layers(repo)["org"]["state"] == "broken"


def test_a_remote_brings_only_plain_committed_facts(repo, org, tmp_path):
    outside = tmp_path / "outside.yaml"
    outside.write_text("content: Kilns outside.\n")
    (org.vault / "shared/out.yaml").symlink_to(outside)
    org.fact("private/default/own.yaml", "content: Kilns in private.\n")
    org.fact("shared/marked.yaml", "content: Kilns marked private.\nscope: private\n")
    org.fact("shared/broken.yaml", "content: [kilns\n")
    org.settings(f'links.more = "{Org.start(tmp_path / "more", a="Kilns of a link.").url}"')
    org.git("add", "-f", ".mpfs/private/default/own.yaml")
    org.publish()
    repo.mpfs("link", "org", org.url)
    assert found(repo, "kilns") == {("org", RULE)}
    (said,) = warnings(repo.mpfs("search", "kilns"))
    assert "shared/broken.yaml" in said and "vault org" in said
    assert repo.mpfs("check", "--strict").code == 0


@pytest.mark.parametrize(
    "command",
    [
        "forget org:cooling",
        "forget cooling",
        "facts update org:cooling --content other",
        "facts move org:cooling other",
        "facts purge org:cooling --confirm",
        "facts promote org:cooling --scope private --confirm",
    ],
)
def test_a_linked_vault_is_read_only(repo, org, command):
    repo.mpfs("link", "org", org.path)
    assert "read-only" in repo.mpfs(*command.split(), code=1).err
    assert org.changes() == [] and found(repo, "kilns") == {("org", RULE)}


@pytest.mark.parametrize(
    "link",
    [
        {"source": "--upload-pack=touch MARK"},
        {"source": "ext::sh -c touch% MARK"},
        {"source": "ssh://-oProxyCommand=touch MARK/x"},
        {"source": "me@-oProxyCommand=touch MARK:x"},
        {"source": "$(touch MARK)"},
        {"source": "URL", "branch": "--upload-pack=touch MARK"},
        {"source": "URL", "subfolder": "../.."},
        {"source": "URL", "branch": "missing"},
        {"source": "URL", "subfolder": "missing"},
        {"source": "file://me:hunter2hunter2@/nowhere"},
        {"source": "two\nlines"},
        {"source": "."},
    ],
)
def test_a_bad_source_is_text_and_changes_nothing(repo, org, tmp_path, link):
    mark = tmp_path / "ran"
    link = {n: v.replace("MARK", str(mark)).replace("URL", org.url) for n, v in link.items()}
    options = [f"--{name}={value}" for name, value in link.items() if name != "source"]
    assert repo.mpfs("link", *options, "--", "org", link["source"], code=None).code in (1, 2)
    assert repo.changes() == [] and not list(home().rglob("link.json"))
    repo.settings("[links.org]\n" + keyed("", "", **link).split("\n", 2)[2].replace(": ", " = "))
    repo.mpfs("link", "org", code=1)
    assert found(repo, "kilns") == set() and not mark.exists()
    repo.mpfs("unlink", "org")


@pytest.mark.parametrize("name", ["personal", "project", "shared", "../up", "a:b", ""])
def test_a_name_cannot_be_a_path_or_mean_something_else(repo, org, name):
    repo.mpfs("link", name, org.url, code=2)
    repo.settings(f'[links]\n"{name}" = "{org.url}"')
    assert len(warnings(repo.mpfs("search", "kilns"))) == 1
    assert not (home() / "data/links").exists()
