"""Who sees what: one table of door by scope by caller."""

import json
import re

import pytest
from support import hook, mcp_client, sidecar

from mpfs import MpfsError, RefusedError, Vault

FOLDERS = {
    "ours": "shared",
    "guarded": "protected",
    "labelled": "shared",  # says `scope: protected`
    "defaults": "private/default",
    "interns": "private/intern",
    "reviewers": "private/reviewer",
}
TRUSTED = {"ours", "guarded", "labelled"}
# What each caller sees at the command line or in Python, and behind a server or a hook.
SEES = {
    None: (TRUSTED | {"defaults"}, {"ours", "defaults"}),
    "default": ({"ours", "defaults"},) * 2,
    "intern": ({"ours", "interns"},) * 2,
    "reviewer": (TRUSTED | {"reviewers"},) * 2,
}
QUERY = "When does the kiln fire?"
MISSPELT = [f"kiln-{name}x" for name in FOLDERS]
REFS = [f"kiln-{name}" for name in FOLDERS]


@pytest.fixture(autouse=True)
def facts(repo):
    repo.settings("[memory]\ninject_max_items = 10\n[agents]\nreviewer = 0.9")
    repo.write("kiln.py", "pass")
    repo.commit()
    for name, folder in FOLDERS.items():
        line = "scope: protected\n" * (name == "labelled")
        line += f"pointer: kiln-{name}\n"
        text = f"content: The kiln fires at noon, kiln-{name}.\nabout: kiln.py\n{line}"
        repo.fact(f"{folder}/kiln-{name}.yaml", text + "verified: {kiln.py: old}\nconfidense: 1\n")
    repo.commit()


def named(text):
    """The facts whose name or text shows, other than by echoing what was asked."""
    unechoed = re.sub(r"no fact is named \S+", "", text)
    return {name for name in FOLDERS if f"kiln-{name}" in unechoed}


def flags(caller):
    return ["--agent", caller] if caller else []


@pytest.mark.parametrize("caller", SEES)
def test_the_command_line(repo, caller):
    def shown(*commands):
        results = [repo.mpfs(*command, *flags(caller), code=None) for command in commands]
        return named("".join(result.out + result.err for result in results))

    doors = {
        "search": shown(["search", QUERY]),
        "search --file": shown(["search", "--file", "kiln.py"]),
        "recall": shown(["recall", QUERY, "--limit", 9]),
        "list": shown(["facts", "list", "--status", "all"]),
        "context": shown(["context", QUERY]),
        "inject": shown(["inject", QUERY]),
        "export": shown(["export"]),
        "check": shown(["check", "--stale"]),
        "expand": shown(*(["expand", ref] for ref in REFS)),
        "inspect": shown(*(["facts", "inspect", ref] for ref in REFS)),
        "ambiguity": shown(["expand", "kiln-"]),
        "suggestions": shown(*(["expand", ref] for ref in MISSPELT)),
        "warnings": shown(["search", "nothing"]),
    }
    visible = SEES[caller][0]
    assert doors == dict.fromkeys(doors, visible)
    assert repo.mpfs("status", "--json", *flags(caller)).json["facts"] == len(visible)
    for command in (["diff", "HEAD~1..HEAD"], ["search", QUERY, "--at", "HEAD"]):
        assert named(repo.mpfs(*command, *flags(caller)).out) == visible & TRUSTED


@pytest.mark.parametrize("caller", SEES)
def test_servers_and_hooks(repo, caller):
    def through_sidecar(*requests):
        return json.dumps(sidecar(repo, requests, *flags(caller)))

    def through_hook(event, **payload):
        return "".join(hook(repo, event, *flags(caller), session_id=event, **payload)[1:])

    with mcp_client(repo, *flags(caller)) as client:
        doors = {
            "recall": client.call("recall", query=QUERY, limit=9),
            "context": client.call("context"),
            "list": client.call("facts", action="list"),
            "expand": client.call("expand", refs=REFS + MISSPELT),
            "inspect": "".join(client.call("facts", None, action="inspect", ref=r) for r in REFS),
            "resources": client.ask(client.client.list_resources).model_dump_json(),
            "sidecar search": through_sidecar(("search", {"query": QUERY}), ("check", {})),
            "sidecar errors": through_sidecar(*(("expand", {"refs": ref}) for ref in MISSPELT)),
            "prompt hook": through_hook("UserPromptSubmit", prompt=QUERY),
            "start hook": through_hook("SessionStart"),
            "file hook": through_hook("PostToolUse", tool_input={"file_path": "kiln.py"}),
        }
    assert {door: named(text) for door, text in doors.items()} == dict.fromkeys(
        doors, SEES[caller][1]
    )


def test_a_hidden_fact_cannot_be_changed(repo):
    repo.fact("shared/taken.yaml", "key: taken\ncontent: hidden\nscope: protected\n")
    repo.commit()
    before = {file: file.read_bytes() for file in repo.vault.rglob("*.yaml")}
    with Vault.open(agent="intern") as vault:
        for ref in ("kiln-guarded", "kiln-labelled", "private/reviewer/kiln-reviewers.yaml"):
            for attempt in (
                lambda ref: vault.update(ref, content="x"),
                lambda ref: vault.purge(ref, confirm=True),
                lambda ref: vault.promote(ref, "shared"),
                lambda ref: vault.move(ref, "elsewhere"),
                vault.forget,
                vault.verify,
                vault.compact,
            ):
                with pytest.raises(MpfsError, match="no fact is named"):
                    attempt(ref)
        for attempt in (
            lambda: vault.remember("x", scope="protected"),
            lambda: vault.promote("kiln-ours", "protected"),
            lambda: vault.remember("x", key="taken", scope="shared"),
            lambda: vault.move("kiln-ours", "taken"),
        ):
            with pytest.raises(RefusedError):
                attempt()
    assert {file: file.read_bytes() for file in repo.vault.rglob("*.yaml")} == before


@pytest.mark.parametrize("mode", ["text", "vector", "hybrid"])
def test_a_thousand_hidden_better_matches_push_nothing_out(repo, model, mode):
    for number in range(1000):
        repo.fact(f"protected/{number}.yaml", f"content: {QUERY}\n")
    with Vault.open(agent="intern") as vault:
        found = vault.search(QUERY, mode=mode, limit=2)
        assert {hit.fact.id for hit in found} == {"kiln-ours", "kiln-interns"}
        assert len(vault.inject(QUERY).facts) == 2
