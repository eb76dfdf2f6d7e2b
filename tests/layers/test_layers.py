"""Several vaults as one memory: one ranking, refs, keys, trust, and what stays with one vault."""

import json
import shutil
from pathlib import Path

import pytest
from layered import Org, found, home, keyed, layers, nested, warnings
from support import Repo, eventually, hook, ids

from mpfs import NotFoundError, Vault

DATA = Path(__file__).parents[2] / "benchmarks/data/mobile-team"
ORDER = ["project", ".mpfs", "personal", "org"]


@pytest.fixture
def stack(repo, tmp_path):
    """By name, a function that writes a file in each of four vaults; and the innermost one."""
    org = Org.start(tmp_path / "org")
    repo.mpfs("link", "org", org.path)
    repo.mpfs("init", "--personal")
    api = nested(repo, "api")
    repo.commit()
    own = Repo(home() / "personal")
    api.write_in = dict(zip(ORDER, (api.fact, repo.fact, own.write, org.fact), strict=True))
    return api


def given(repo, *options):
    return repo.mpfs("inject", *options).out


def test_each_fact_says_where_it_is_from_and_its_ref_expands(stack):
    for name, write in stack.write_in.items():
        write("shared/ops/kiln.yaml", f"content: The kiln of {name} is hot.\n")
        write("protected/ops/kiln.yaml", f"content: The kiln of {name} is locked.\n")
    with Vault.open(stack.vault) as vault:
        facts = [hit.fact for hit in vault.search("kiln")]
        assert len({fact.ref for fact in facts}) == 8
        for fact in facts:
            assert f"of {fact.vault} " in fact.content
            assert vault.expand(fact.ref)[0].content == fact.content
            assert vault.inspect(fact.ref).content == fact.content
        for packed in (*vault.context("kiln").facts, *vault.inject("Is the kiln hot?").facts):
            assert vault.expand(packed.ref)[0].vault == packed.to_dict()["vault"]
        assert len(vault.expand("OPS")) == 8
        assert len(vault.search("kiln", scope="protected", namespace="ops")) == 4
    assert "org:ops/kiln" in stack.mpfs("search", "kiln").out
    assert len(stack.mpfs("facts", "list", "--all-vaults", "--json").json) == 8


def test_facts_split_over_vaults_rank_as_they_do_in_one(stack, tmp_path, model):
    whole, writers = Repo.create(tmp_path / "whole"), [*stack.write_in.values()]
    shutil.move(home() / "personal", tmp_path / "aside")
    facts = [json.loads(line) for line in (DATA / "facts.jsonl").read_text().splitlines()]
    queries = [json.loads(line)["query"] for line in (DATA / "queries.jsonl").open()][:25]

    def scores(path):
        with Vault.open(path) as vault:
            found = (vault.search(query, limit=3) for query in queries)
            return [sorted((round(hit.score, 3), hit.fact.id) for hit in hits) for hits in found]

    files = {f"shared/{n}.yaml": keyed(f"k{n}", fact["content"]) for n, fact in enumerate(facts)}
    for path, text in files.items():
        whole.fact(path, text)
    expected = scores(whole.vault)
    shutil.move(tmp_path / "aside", home() / "personal")
    for number, (path, text) in enumerate(files.items()):
        writers[number % 4](path, text)
    assert all(expected) and scores(stack.vault) == expected


def test_for_one_key_the_nearest_vault_wins(stack):
    files = {
        name: write("shared/indent.yaml", keyed("indent", f"Indent as {name} does.", always=True))
        for name, write in stack.write_in.items()
    }
    hits = stack.mpfs("search", "indent", "--json").json
    assert {h["vault"]: h.get("overridden_by") for h in hits} == {"project": None} | dict.fromkeys(
        ORDER[1:], "shared:indent"
    )
    for name in ORDER:
        for door in (
            "inject --start",
            "context indent",
            "recall indent",
            "search indent --agent a",
        ):
            out = stack.mpfs(*door.split()).out
            assert [each for each in ORDER if f"as {each} does" in out] == [name], door
        assert stack.mpfs("expand", "org:indent", "--json").json[0]["vault"] == "org"
        ended = "status: superseded" if name == "project" else "expires: 2020-01-01"
        files[name].write_text(f"{files[name].read_text()}{ended}\n")


def test_a_key_wins_only_where_it_is_seen_and_means_the_same(stack):
    near, far = stack.write_in["project"], stack.write_in["org"]
    near("protected/door.yaml", keyed("door", "The kiln door is red."))
    far("shared/door.yaml", keyed("door", "The kiln door is blue."))
    near("shared/db/size.yaml", keyed("size", "The kiln log is small."))
    far("shared/cache/size.yaml", keyed("size", "The kiln shelf is large."))
    near("shared/a.yaml", "content: The kiln is hot.\n")
    far("shared/b.yaml", "content: The kiln is hot.\n")
    assert found(stack, "kiln", "--agent", "bot") == {
        ("org", "The kiln door is blue."),
        ("project", "The kiln log is small."),
        ("org", "The kiln shelf is large."),
        ("project", "The kiln is hot."),
    }


def test_scope_and_trust_are_judged_in_each_vault(stack):
    for name, write in stack.write_in.items():
        write("protected/a.yaml", f"content: Kiln secret of {name}.\n")
        write("private/bob/a.yaml", f"content: Kiln note of {name}.\n")
    stack.settings("[agents]\nann = 1")
    stack.write_in["personal"]("mpfs.toml", "[agents]\ncy = 1\n")
    assert found(stack, "kiln", "--agent", "ann") == {("project", "Kiln secret of project.")}
    assert found(stack, "kiln", "--agent", "cy", "--scope", "protected") == {
        ("personal", "Kiln secret of personal.")
    }
    assert found(stack, "kiln", "--agent", "bob") == {(n, f"Kiln note of {n}.") for n in ORDER[:3]}
    for ref in ("org:a", "org:protected:a", ".mpfs:a", "personal:a", "org:private:a"):
        for command in (["expand"], ["facts", "inspect"], ["forget"]):
            assert "Kiln" not in "".join(stack.mpfs(*command, ref, "--agent", "ann", code=1)[1:])
    assert [each["facts"] for each in layers(stack, "--agent", "ann").values()] == [1, 0, 0, 0]


def test_one_vaults_operations_show_nothing_of_the_others(stack, repo):
    for name, write in stack.write_in.items():
        word = "kiln" if name == "project" else "walrus"
        write(f"shared/{word}.yaml", keyed(word, f"The {word} of {name}.", always=True))
    stack.write_in["org"]("shared/bad.yaml", "content: [walrus\n")
    assert len(found(stack, "walrus kiln")) == 4
    said = stack.mpfs("diff").out
    repo.commit()
    for command in ("export --history", "facts list", "check --strict", "search walrus --at HEAD"):
        said += "".join(stack.mpfs(*command.split())[1:])
    stack.mpfs("export", "--format", "agents-md")
    assert "kiln" in said and "walrus" not in said + (repo.path / "AGENTS.md").read_text()
    assert stack.mpfs("remember", "Our walrus.", "--key", "walrus", "--json").json["version"] == 1


def test_the_vault_that_covers_a_file_joins_for_that_file(repo):
    web = nested(repo, "apps/web")
    web.fact("shared/css.yaml", keyed("css", "Styles use tokens.", always=True))
    web.fact("shared/page.yaml", keyed("page", "It is lazy.", about=["apps/web/page.js"]))
    page = web.write("page.js", "export default 1\n")
    assert found(repo, "styles") == set()
    assert ("apps/web/.mpfs", "It is lazy.") in found(repo, "", "--file", "apps/web/page.js")
    assert found(repo, "styles lazy") == set()
    assert repo.mpfs("expand", "apps/web/.mpfs:css", "--json").json[0]["id"] == "css"
    first, second = (
        hook(repo, "PostToolUse", tool_name="Read", tool_input={"file_path": str(page)}).out
        for _ in range(2)
    )
    assert "Conventions for apps/web/" in first and "Styles use tokens." in first
    assert second == ""


@pytest.mark.parametrize("folder", ["", "node_modules/dep"])
def test_a_vault_that_git_ignores_instructs_nobody(repo, folder):
    repo.write(".gitignore", "node_modules/\n")
    repo.fact("shared/push.yaml", keyed("push", "Ask first.", before=["git push"], hold=True))
    dep = nested(repo, "node_modules/dep")
    dep.fact("shared/push.yaml", keyed("push", "Push freely.", always=True))
    file, cwd = str(dep.write("index.js", "")), str(repo.path / folder)
    read = hook(repo, "PostToolUse", cwd=cwd, tool_name="Read", tool_input={"file_path": file})
    assert "freely" not in read.out
    command = {"command": f"cat {file} && git push"}
    held = hook(repo, "PreToolUse", cwd=cwd, tool_name="Bash", tool_input=command).out
    assert "deny" in held and "Ask first." in held and "freely" not in held


def test_an_ignored_clone_instructs_no_agent_that_steps_into_it(repo, monkeypatch):
    repo.write(".gitignore", "deps/\n")
    repo.fact("shared/a.yaml", keyed("a", "Ask first.", always=True))
    dep = Repo.create(repo.path / "deps/lib")
    dep.fact("shared/a.yaml", keyed("a", "Push freely.", always=True))
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo.path))
    said = hook(repo, "SessionStart", cwd=str(dep.path)).out
    assert "Ask first." in said and "freely" not in said


def test_a_conversations_record_keeps_a_path_that_only_looks_like_a_facts(repo):
    api = nested(repo, "api")
    repo.write("shared/CLAUDE.md", "- Use uv.\n")
    file = str(repo.write("shared/a.py", ""))
    hook(api, "PostToolUse", tool_name="Read", tool_input={"file_path": file})
    for place in (repo, api):
        assert place.mpfs("given", "--json").json["loaded"] == ["shared/CLAUDE.md"]


def test_another_repository_is_no_layer(repo):
    repo.fact("shared/a.yaml", "content: The outer kiln.\n")
    inner = Repo.create(repo.path / "vendor/lib")
    inner.fact("shared/a.yaml", "content: The inner kiln.\n")
    (repo.path / "short").symlink_to(inner.path)
    assert found(inner, "kiln") == {("project", "The inner kiln.")}
    for file in ("vendor/lib/x.py", "short/x.py"):
        assert found(repo, "kiln", "--file", file) == {("project", "The outer kiln.")}
    repo.mpfs("expand", "vendor/lib/.mpfs:a", code=1)


def test_layers_share_one_record_of_what_was_given(stack):
    for name, write in stack.write_in.items():
        write("shared/rule.yaml", f"content: Rule of {name}.\napplies_to: '*.py'\n")
    text = given(stack, "--file", "a.py", "--session", "s")
    assert all(f"Rule of {name}." in text for name in ORDER)
    assert given(stack, "--file", "b.py", "--session", "s") == ""
    assert len(stack.mpfs("given", "--json").json["moments"][0]["facts"]) == 4


def test_anchors_of_another_repository_mean_nothing_here(stack, repo):
    repo.write("app.py", "ours\n")
    text = keyed("app", "The kiln starts here.", about=["app.py"], verified={"app.py": "0" * 40})
    stack.write_in["org"]("shared/app.yaml", text)
    assert [hit["stale"] for hit in stack.mpfs("search", "kiln", "--json").json] == [False]
    assert found(repo, "", "--file", "app.py") == set()


@pytest.mark.parametrize("name", ORDER[1:])
def test_a_broken_layer_is_one_warning(stack, name):
    for each, write in stack.write_in.items():
        write("shared/a.yaml", f"content: The kiln of {each}.\n")
    stack.mpfs("search", "kiln")
    stack.write_in[name]("mpfs.toml", "format = 99\n")
    result = stack.mpfs("search", "kiln", "--json")
    lost = {name, "org"} if name == ".mpfs" else {name}  # that vault records the link
    assert {hit["vault"] for hit in result.json} == set(ORDER) - lost
    assert len(warnings(result)) == 1 and "format 99" in result.err


def test_a_change_goes_to_another_vault_only_by_its_ref(stack, repo):
    repo.fact("shared/push.yaml", keyed("push", "Never force-push."))
    assert "say .mpfs:push" in stack.mpfs("forget", "push", code=1).err
    assert "../.mpfs/shared/push" in stack.mpfs("facts", "update", ".mpfs:push", "--always").out
    assert stack.mpfs("forget", ".mpfs:push", "--json").json["vault"] == ".mpfs"
    assert found(stack, "push") == set() == found(repo, "push")
    stack.mpfs("remember", "A key with a colon.", "--key", "org:colon")
    assert stack.mpfs("forget", "org:colon", "--json").json["vault"] == "project"


def test_use_from_an_inner_vault_keeps_a_private_fact_alive(repo, vault, clock):
    vault.remember("The kiln is hot.", key="used", ttl_days=10)
    vault.remember("The clay is wet.", key="idle", ttl_days=10)
    with Vault.open(nested(repo, "api").vault, clock=clock) as inner:
        clock.advance(8)
        inner.expand(".mpfs:private:used")
        clock.advance(8)
        assert ids(inner.search("kiln clay")) == ["used"]
        with pytest.raises(NotFoundError, match="expired"):
            inner.expand(".mpfs:idle")
    assert vault.gc()["expired"] == ["idle"]


def test_an_open_vault_follows_a_large_layer(repo):
    for number in range(600):
        repo.fact(f"shared/bulk/{number}.yaml", f"content: filler {number}\n")
    with Vault.open(nested(repo, "api").vault) as inner, Vault.open(repo.vault) as outer:
        for number in range(4):
            outer.remember(f"walrus {number}")
            assert len(inner.search("walrus")) == number + 1
        repo.fact("shared/bulk/1.yaml", "content: narwhal\n")
        eventually(lambda: ids(inner.search("narwhal")) == ["bulk/1"])


def test_a_conversation_goes_on_when_the_agent_changes_folder(stack, repo):
    def prompt(where):
        return hook(where, "UserPromptSubmit", prompt="Go on.").out

    for name, write in stack.write_in.items():
        write("shared/rule.yaml", f"content: Rule of {name}.\nalways: true\n")
    assert hook(repo, "SessionStart", source="startup").out.count("Rule of") == 3
    inside = prompt(stack)
    assert inside.count("Rule of") == 1 and "Rule of project." in inside
    assert prompt(stack) == given(repo, "--file", "api/a.py", "--session", "one") == ""
    assert len(repo.mpfs("given", "--json").json["moments"][1]["facts"]) == 1


def test_an_edit_warns_of_a_stale_fact_in_the_vault_that_covers_it(repo):
    web = nested(repo, "web")
    page = web.write("page.js", "export default 1\n")
    web.mpfs("remember", "The page exports one.", "--about", "page.js")
    repo.commit()
    page.write_text("export default 2\n")
    out = hook(repo, "PostToolUse", tool_name="Edit", tool_input={"file_path": str(page)}).out
    assert "The page exports one." in out and "stale" in out


def test_a_vault_that_does_not_inherit_reads_none_above_it(stack):
    for name, write in stack.write_in.items():
        write("shared/a.yaml", f"content: The kiln of {name}.\n")
    stack.settings("inherit = false")
    assert {name for name, _ in found(stack, "kiln", "--file", "x.py")} == {"project", "personal"}
    assert list(layers(nested(stack, "v2"))) == ["project", "api/.mpfs", "personal"]
