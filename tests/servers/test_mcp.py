"""The MCP server, through the SDK's own client: over stdio, or in this process for speed."""

import contextlib
import json
import re
import subprocess
from pathlib import Path

import anyio.from_thread
import pytest
from mcp import Client, MCPError
from support import Mcp, Repo, eventually, hook, mcp_client

from mpfs import limits
from mpfs.model.schema import OPTIONAL
from mpfs.servers.host import Host
from mpfs.servers.mcp import Handlers

pytestmark = pytest.mark.usefixtures("never_behind")


@contextlib.contextmanager
def served(**how):
    """A client of the current folder's server, without the seconds that a process takes to load."""
    with (
        Host(None, None) as host,
        anyio.from_thread.start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(Handlers(host).server(), **how)) as client,
    ):
        yield Mcp(portal, client)


@pytest.fixture
def client(repo):
    with served() as connected:
        yield connected


def test_the_tool_list_is_small_and_flat(client):
    listed = client.ask(client.client.list_tools)
    wire = listed.model_dump_json(by_alias=True, exclude_none=True)
    assert len(wire) < 5500 and not re.search("oneOf|anyOf|allOf|\\$ref", wire)
    names = " ".join(tool.name for tool in listed.tools)
    assert names == "remember recall forget expand context facts"
    for shape in (shape for t in listed.tools for shape in t.input_schema["properties"].values()):
        assert shape["type"] != "object" and "type" in shape.get("items", shape)
    hints = {tool.name: tool.annotations for tool in listed.tools}
    assert [name for name in hints if hints[name].read_only_hint] == ["recall", "expand", "context"]
    assert {(it.destructive_hint, it.open_world_hint) for it in hints.values()} == {(False, False)}
    for tool in (listed.tools[0], listed.tools[-1]):
        assert set(OPTIONAL) < set(tool.input_schema["properties"])
    assert "recall" in client.client.instructions and len(client.client.instructions) < 2048


def test_a_facts_whole_life(repo, client):
    repo.write("db.py", "one")
    saved = client.call("remember", content="Staging runs Postgres 16; see db.py", key="db")
    assert "[private:db]" in saved and 'about=["db.py"]' in saved
    client.call(
        "facts", action="update", ref="db", content="Staging runs Postgres 17", about="db.py"
    )
    assert "[shared:db]" in client.call("facts", action="promote", ref="db", scope="shared")
    repo.commit()
    repo.write("db.py", "two")
    recalled = client.call("recall", query="postgres")
    assert recalled.startswith(
        "[shared:db] (stale: its code has changed) Staging runs Postgres 17\n"
    )
    assert "+ two" in recalled and client.call("expand", refs=["db"]) == recalled
    client.call("facts", action="verify", ref="db")
    assert "Postgres 16" in client.call("facts", action="inspect", ref="db")
    assert "Postgres 17" in client.call("context", files=["db.py"])
    assert "level 2" in client.call("facts", action="compact", ref="db", level=2)
    assert "level 0" in client.call("facts", action="reset_compaction", ref="db")
    client.call("forget", key="db")
    assert client.call("facts", action="list") == "No facts."
    client.call("facts", action="restore", ref="db")
    assert client.call("expand", refs=["db"]) == "[shared:db] Staging runs Postgres 17"


def test_arguments_as_models_send_them(repo, client):
    spellings = ["ops", "ops, db", ["ops"], '["ops"]', "['ops', 'db']", ["ops db"]]
    for number, keywords in enumerate(spellings):
        sent = {"importance": "0.9", "ttl_days": "30", "summary": None, "scope": "", "about": []}
        client.call("remember", content=f"fact {number}", key=number, keywords=keywords, **sent)
    stored = repo.mpfs("facts", "list", "--json").json
    assert [" ".join(f["keywords"]) for f in stored] == ["ops", "ops db", "ops", "ops"] + [
        "ops db"
    ] * 2
    assert {(fact["importance"], fact["ttl_days"]) for fact in stored} == {(0.9, 30)}
    assert len(client.call("recall", query="fact", limit="2").splitlines()) == 2
    for refs in ('["0", "1"]', "0, 1", "private:0 private:1", ["0", "1", "nothing"]):
        assert re.findall(r"fact \d", client.call("expand", refs=refs)) == ["fact 0", "fact 1"]


def test_advice_names_tools_and_not_flags(repo, client):
    repo.fact("shared/a.yaml", "content: the team's\n")
    repo.fact("private/default/a.yaml", "content: mine\n")
    repo.fact("shared/b.yaml", "content: old\nstatus: superseded\n")
    eventually(lambda: "private:a" in client.call("facts", action="list"))
    eventually(lambda: "shared:b" in client.call("facts", action="list", status="all"))
    secret = "postgres://app:x9Tq2LmV7pR4@db.example.com/app"
    for tool, arguments, advice in [
        ("facts", {"action": "promote", "ref": "a", "scope": "private"}, "confirm=true"),
        ("facts", {"action": "promote", "ref": "a", "scope": "shared"}, "replace=true"),
        ("facts", {"action": "promote", "refs": ["shared:a"]}, "needs scope"),
        ("facts", {"action": "update", "ref": "b", "status": "deleted", "key": "c"}, "forget"),
        ("expand", {"refs": ["b"]}, "action=restore"),
        ("remember", {"content": secret, "scope": "shared"}, "keep the fact private"),
    ]:
        said = client.call(tool, fails=True, **arguments)
        assert advice in said and "--" not in said


def test_errors_say_what_to_do(client):
    for tool, arguments, advice in [
        ("remember", {}, "needs content"),
        ("remember", {"content": "x", "importance": "high"}, "importance must be a number"),
        ("remember", {"content": "x", "scope": "team"}, "private, shared or protected"),
        ("remember", {"content": "x", "agent": "root"}, "has no argument 'agent'"),
        ("remember", {"content": {"a": 1}}, "content must be text"),
        ("remember", {"content": "x" * (limits.CONTENT_CHARS + 1)}, "split it"),
        ("expand", {"refs": ["nothing"]}, "search or list"),
        ("facts", {"action": "purge"}, "must be one of list"),
        ("facts", {"action": "inspect"}, "needs ref"),
    ]:
        assert advice in client.call(tool, fails=True, **arguments)


@pytest.mark.parametrize(("mode", "no_resource"), [("legacy", -32002), ("auto", -32602)])
def test_protocol_errors_are_those_of_the_specification(repo, mode, no_resource):
    with mcp_client(repo, mode=mode) as mcp:
        client = mcp.client
        for request, code, advice in [
            (lambda: client.call_tool("search", {}), -32602, "use one of remember, recall"),
            (lambda: client.list_resources(cursor="junk"), -32602, "cursor"),
            (lambda: client.list_resources(cursor="200"), -32602, "cursor"),
            (lambda: client.list_tools(cursor="junk"), -32602, "cursor"),
            (lambda: client.list_prompts(cursor="junk"), -32602, "cursor"),
            (lambda: client.read_resource("mpfs://shared/nothing"), no_resource, "no fact"),
        ]:
            with pytest.raises(MCPError, match=advice) as raised:
                mcp.ask(request)
            assert raised.value.code == code


def test_update_clears_moves_and_drops_nothing_in_silence(repo, vault, client):
    def update(fails=False, **arguments):
        return client.call("facts", fails, action="update", ref="k", **arguments)

    sent = {"summary": "Short", "keywords": ["a"], "before": ["git push"], "ttl_days": 9}
    saved = client.call("remember", content="One", key="k", source="a call", hold=True, **sent)
    assert saved.startswith("Added [private:k]. File: .mpfs/private/default/k.yaml\n")
    assert "left alone" in update(importance=1, content="", summary="", keywords=[], scope="")
    assert "left alone" in update(pinned=True, summary="", keywords=[], source="")
    assert {name: getattr(vault.inspect("k"), name) for name in sent} == sent
    assert "(hold; before git push) One" in client.call("expand", refs=["k"])
    assert "cleared source" in update(hold=False, source="")
    update(summary="", keywords=[], before=[], ttl_days=0)
    fact = vault.inspect("k")
    assert (fact.summary, fact.keywords, fact.before, fact.ttl_days) == ("One", [], [], None)
    assert "send it alone" in update(True, namespace="ops", content="Two")
    assert "Moved [private:ops/k]" in update(namespace="Ops")
    assert "Updated [private:ops/k]" in update(namespace="ops", content="Two")
    refused = client.call("facts", True, action="promote", ref="k", scope="shared", content="3")
    assert "action update" in refused
    assert "does not use level" in client.call("facts", action="list", level=2)


def test_several_facts_change_together(repo, client):
    for key in "abc":
        client.call("remember", content=f"Fact {key}", key=key, source="b.md" if key > "a" else "")
    client.call("facts", action="update", refs=["a", "b"], add_keywords=["ops"], always=True)
    assert client.call("facts", action="list", keywords="ops", source="b.md") == (
        "[private:b] (always) Fact b"
    )
    assert "nothing was changed" in client.call("facts", True, action="delete", refs=["a", "z"])
    client.call("facts", action="promote", refs=["a", "b"], scope="shared")
    taken = client.call("facts", action="promote", refs=["a"], scope="private", confirm=True)
    assert "git history still holds its text" in taken
    deleted = client.call("facts", action="delete", refs=["a", "c"])
    assert re.findall(r"Deleted \[(.+?)\]", deleted) == ["private:a", "private:c"]
    assert "no fact is named 'b side'" in client.call("expand", True, refs=["b side"])


def test_a_client_with_no_hooks_gets_the_facts_that_always_hold(repo, vault, monkeypatch):
    def instructions():
        with served(mode="legacy") as client:
            return client.client.instructions, client.call("context", query="the weather")

    vault.remember("Use uv, never pip.", scope="shared", always=True, importance=1)
    vault.remember("The kiln fires at noon.", scope="shared")
    vault.remember("Sign with the HSM.", scope="protected", always=True)
    said, context = instructions()
    assert "conventions:\n- Use uv, never pip." in said and "Use uv, never pip." in context
    assert "kiln" not in said and "HSM" not in said and "more rule" not in said
    for number in range(30):
        vault.remember(f"規則 {number} は全ての作業に適用される。", scope="shared", always=True)
    said, context = instructions()
    left = re.search(r"Call `context` before any task: it gives (\d+) more rules", said)
    assert len(said.encode()) <= 2048 and "Use uv" in said
    assert said.count("適用される。") + int(left[1]) == context.count("適用される。") == 30
    repo.mpfs("setup", "claude-code")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo.path))
    assert "Use uv" not in instructions()[0]
    monkeypatch.setenv("GEMINI_CLI", "1")
    assert "Use uv" in instructions()[0]
    repo.mpfs("setup", "gemini")
    assert "Use uv" not in instructions()[0]


def test_recall_says_when_nothing_matches_well(repo, model, vault):
    vault.remember("Staging runs Postgres 16.", key="db.staging")
    vault.remember("Releases are tagged from main on Tuesdays.", key="release.day")
    vault.remember("Invoices are rendered by WeasyPrint.", key="billing.pdf")
    vault.search("anything")
    with served() as client:
        said = client.call("recall", query="How are the mobile app's icons rendered in dark mode?")
        assert said.startswith("Nothing in memory matches well.") and "WeasyPrint" not in said
        assert "BILLING: pdf" in said and not any(fact.hits for fact in vault.list_facts())
        assert "Postgres 16" in client.call("recall", query="Which Postgres does staging run?")


def test_a_clash_is_shown_and_can_be_settled_either_way(repo, client):
    client.call("remember", content="Staging runs Postgres 16.", key="a", scope="shared")
    saved = client.call("remember", content="Staging runs Postgres 17.", key="b", scope="shared")
    assert "forget(key=shared:a)" in saved and "refs=[shared:a, shared:b]" in saved
    assert client.call("recall", query="staging postgres").count("contradicts") == 2
    assert "both hold" in client.call("facts", action="distinct", refs=["shared:a", "shared:b"])
    assert "contradicts" not in client.call("recall", query="staging postgres")
    saved = client.call("remember", content="Staging runs Postgres 18.", key="c", replaces="a")
    assert "Added [shared:c]" in saved and "Replaced shared:a" in saved
    client.call("facts", action="update", ref="c", importance=1, replaces=["b"])
    listed = client.call("facts", action="list").splitlines()[1:]
    assert listed == ["[shared:c] (an agent's, unreviewed) Staging runs Postgres 18."]


def test_a_write_from_another_worktree_names_its_file_in_full(repo, tmp_path, monkeypatch):
    branch = Repo(tmp_path.resolve() / "branch")
    repo.git("worktree", "add", "-q", str(branch.path))
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo.path))
    with mcp_client(repo) as client:
        hook(branch, "PreToolUse", tool_name="mcp__mpfs__remember")
        saved = client.call("remember", content="The door is blue.", key="door", scope="shared")
    assert saved == f"Added [shared:door]. File: {branch.vault}/shared/door.yaml"
    assert branch.changes() == ["?? .mpfs/shared/door.yaml"]


def test_the_personal_vault(repo):
    repo.mpfs("init", "--personal")
    with served() as client:
        saved = client.call("remember", content="Answer briefly.", key="style", personal=True)
        assert "[personal:style]" in saved and Path(saved.split("File: ")[1].strip()).is_absolute()
        assert client.call("recall", query="answer briefly") == "[personal:style] Answer briefly."
        assert "[personal:" in client.call("remember", content="Likes tabs.", scope="personal")
        client.call("facts", action="update", ref="personal:style", always=True)
    with served() as client:
        assert "Answer briefly." in client.client.instructions
    assert repo.changes() == []


def test_resources_and_the_prompt(repo, client):
    for number in range(201):
        repo.fact(f"shared/a b/{number}.yaml", f"content: fact {number}\n")
    page = client.ask(client.client.list_resources)
    rest = client.ask(lambda: client.client.list_resources(cursor=page.next_cursor))
    assert (len(page.resources), len(rest.resources), rest.next_cursor) == (200, 1, None)
    read = client.ask(client.client.read_resource, rest.resources[0].uri)
    assert read.contents[0].text.endswith("fact 99")
    with pytest.raises(MCPError, match="no fact"):
        client.ask(client.client.read_resource, "mpfs://shared/nothing")
    prompt = client.ask(client.client.get_prompt, "context", {"query": "7", "budget": "300"})
    assert "fact 7" in prompt.messages[0].content.text


def test_with_no_vault_or_memory_off_it_starts_and_says_why(tmp_path):
    folder = Repo(tmp_path)
    with mcp_client(folder, mode="legacy") as client:
        assert "mpfs init" in client.client.instructions
        assert "mpfs init" in client.call("recall", fails=True, query="x")
        folder.mpfs("init")
        client.call("remember", content="now it works")
        folder.settings("[Remembrances]\nMemoryEnabled = false")
        assert "`enabled` is false" in client.call("recall", fails=True, query="works")


def test_the_first_start_answers_before_the_model_is_there(repo, prepared_models, monkeypatch):
    monkeypatch.setenv("MPFS_EMBEDDING_MODEL", str(prepared_models / "static"))
    repo.fact("shared/car.yaml", "content: The automobile is parked outside\n")
    with mcp_client(repo) as client:
        assert "automobile" in client.call("recall", query="parked")
        eventually(lambda: "automobile" in client.call("recall", query="vehicle"))


def test_only_protocol_on_stdout_and_an_oversized_line_is_answered(repo):
    repo.fact("shared/broken.yaml", "content: a: b\n")
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }
    calls = [
        {"name": "recall", "arguments": {"query": q}} for q in ("x" * limits.REQUEST_BYTES, "x")
    ]
    messages = [("initialize", hello), *(("tools/call", call) for call in calls)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(["mpfs", "mcp-server"], text=True, **pipes) as server:
        replies = []
        for number, (method, params) in enumerate(messages):
            request = {"jsonrpc": "2.0", "method": method, "params": params, "id": number}
            print(json.dumps(request), file=server.stdin, flush=True)
            replies.append(json.loads(server.stdout.readline()))
        out, err = server.communicate()
    assert ([reply["id"] for reply in replies], out, server.returncode) == ([0, 1, 2], "", 0)
    assert "longer than 16 MB" in replies[1]["result"]["content"][0]["text"]
    assert "broken.yaml:1" in err


def test_a_conversation_of_fifty_turns(repo, model, gpt2):
    subjects = {
        "kiln": "The kiln fires at noon on every weekday.",
        "glaze": "Cobalt glaze is mixed by the night shift only.",
        "parcels": "Parcels are shipped by courier each Friday.",
        "invoices": "Invoices are paid within thirty days of delivery.",
        "clay": "Porcelain clay is stored in the cold cellar.",
    }
    detail = " This was agreed after a long discussion and has held ever since." * 4
    for key, text in subjects.items():
        repo.fact(f"shared/{key}.yaml", f"content: {text}{detail}\n")
    for number in range(150):
        repo.fact(
            f"shared/stock/{number}.yaml", f"content: Shelf {number} holds item {number * 7}.\n"
        )
    repo.settings("[memory]\nstart_budget = 60")
    repo.commit()
    asked = ["Who mixes the cobalt glaze?", "How are parcels shipped?", "When are invoices paid?"]
    questions = iter(["When does the kiln fire?", *asked, "When does the kiln fire?"])
    assert "STOCK (1" in hook(repo, "SessionStart", source="startup").out
    kiln, injected = [], []
    with served() as client:
        for turn in range(50):
            prompt = "ok, go on" if turn % 10 else next(questions)
            sent = json.dumps({"session_id": "one", "cwd": str(repo.path), "prompt": prompt})
            told = repo.mpfs("hook", "UserPromptSubmit", stdin=sent).out
            injected += re.findall(r"\[([a-z]+)\]", told)
            if turn == 25:
                client.call("expand", refs=["kiln"])
            text = client.call("context", query=prompt, budget=700, session="talk")
            assert gpt2(text) <= 700
            entry = re.search(r"\] (\(summary\) )?The kiln", text)
            kiln.append("p" if not entry else "s" if entry[1] else "F")
    assert "".join(kiln) == "FFFsss" + "p" * 19 + "FFsss" + "p" * 10 + "FFFssspppp"
    assert injected == ["kiln", "glaze", "parcels", "invoices"]
    assert repo.changes() == []
