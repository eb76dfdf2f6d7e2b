"""Claude Code's hooks, and the sidecar, as real processes."""

import json

import pytest
from support import Repo, eventually, hook, ids, sidecar

from mpfs.model import limits

QUESTION = "When does the kiln fire?"


@pytest.fixture
def kiln(repo):
    repo.write("src/kiln.py", "pass")
    repo.mpfs("remember", "The kiln fires at noon.", "--key", "kiln", "--about", "src/kiln.py")


def test_a_fact_is_given_once_until_it_changes_or_the_conversation_is_compacted(repo, kiln):
    def given(**payload):
        return "noon" in hook(repo, "UserPromptSubmit", prompt=QUESTION, **payload).out

    assert [given(), given(), given(session_id="two")] == [True, False, True]
    hook(repo, "SessionStart", source="resume")
    assert not given()
    assert "OTHER: kiln" in hook(repo, "SessionStart", source="compact").out
    assert [given(), given()] == [True, False]
    repo.mpfs("remember", "The kiln fires at noon and at six.", "--key", "kiln")
    assert given()


def test_reading_a_file_brings_its_facts_once(repo, kiln):
    def read(path):
        return hook(repo, "PostToolUse", tool_name="Read", tool_input={"file_path": str(path)})

    assert read("/somewhere/else.py")[1:] == ("", "")
    answer = read(repo.path / "src/kiln.py").json["hookSpecificOutput"]
    assert answer["hookEventName"] == "PostToolUse" and "noon" in answer["additionalContext"]
    assert read(repo.path / "src/kiln.py").out == ""


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        (["hook"], "{}"),
        (["hook", "Nonsense", "--bogus"], "{}"),
        (["hook", "UserPromptSubmit"], "not json"),
        (["hook", "UserPromptSubmit"], "[]"),
        (["--vault", "nowhere", "hook", "SessionStart"], "{}"),
    ],
)
def test_a_fault_is_one_line_and_status_zero(repo, arguments, stdin):
    result = repo.process(*arguments, stdin=stdin)
    assert (result.out, result.err.count("\n")) == ("", 1)


def test_hooks_are_silent_when_memory_is_off_and_stop_always_is(repo, kiln):
    assert hook(repo, "Stop", last_assistant_message="Done")[1:] == ("", "")
    repo.settings("[memory]\nenabled = false")
    for event in ("SessionStart", "UserPromptSubmit"):
        assert hook(repo, event, prompt=QUESTION)[1:] == ("", "")


def test_the_vault_is_found_from_the_clients_folder(repo, kiln, tmp_path):
    result = hook(Repo(tmp_path), "UserPromptSubmit", prompt=QUESTION, cwd=str(repo.path / "src"))
    assert "noon" in result.out


def test_a_long_index_build_is_left_to_another_process(repo):
    repo.settings("[memory]\npointer_budget = 20000")
    repo.fact("shared/kiln.yaml", "content: The kiln fires at noon.\n")
    for number in range(1100):
        repo.fact(f"shared/{number}.yaml", f"content: Warehouse shelf {number}\n")
    first = hook(repo, "UserPromptSubmit", prompt=QUESTION)
    assert first.out == "" and "being built" in first.err
    eventually(lambda: "noon" in hook(repo, "UserPromptSubmit", prompt=QUESTION).out)
    assert 5000 < len(hook(repo, "SessionStart").out) < 10_000


def test_a_model_is_prepared_by_another_process(repo, kiln, prepared_models, monkeypatch, tmp_path):
    monkeypatch.setenv("MPFS_EMBEDDING_MODEL", str(prepared_models / "static"))
    assert "noon" in hook(repo, "UserPromptSubmit", prompt=QUESTION).out
    eventually(lambda: list(tmp_path.rglob("vectors-*")))


def test_a_pasted_prompt_of_200_kb_gets_an_answer(repo, kiln, model):
    log = "".join(f"2027-03-01 worker-{n} finished batch {n * 31}\n" for n in range(5000))
    assert "noon" in hook(repo, "UserPromptSubmit", prompt=f"{log}\n{QUESTION}").out


def test_the_sidecar_is_the_python_api(repo):
    answers = sidecar(
        repo,
        [
            ("remember", {"content": "The kiln fires at noon.", "key": "kiln", "scope": None}),
            ("search", {"query": "kiln", "limit": 1}),
            ("context", {"query": "kiln", "budget": 500}),
            ("list_facts", None),
        ],
    )
    assert [answer["id"] for answer in answers] == [0, 1, 2, 3]
    saved, hits, context, listed = (answer["result"] for answer in answers)
    assert (saved["id"], ids(listed)) == ("kiln", ["kiln"])
    assert hits == repo.mpfs("search", "kiln", "--json").json
    assert context == repo.mpfs("context", "kiln", "--budget", 500, "--json").json


def test_a_bad_line_gets_an_error_and_the_sidecar_goes_on(repo):
    huge = json.dumps({"id": "big", "op": "search", "args": {"query": "x" * limits.REQUEST_BYTES}})
    cases = [
        ("{not json", "bad_request"),
        ("[" * 100_000, "bad_request"),
        ('{"id": NaN}', "bad_request"),
        (huge, "bad_request"),
        (("_write", {}), "bad_request"),
        (("open", {"agent": "other"}), "bad_request"),
        (("search", ["x"]), "bad_request"),
        (("search", {"quary": "x"}), "invalid_argument"),
        (("search", {"query": ["x"]}), "invalid_argument"),
        (("search", {"query": "x", "limit": -1}), "invalid_argument"),
        (("remember", {"content": "\ud800"}), "invalid_argument"),
        (("expand", {"refs": "nothing"}), "not_found"),
    ]
    *errors, last = sidecar(repo, [request for request, _ in cases] + [("search", {"query": "x"})])
    assert [error["error"]["code"] for error in errors] == [code for _, code in cases]
    assert (errors[3]["id"], last) == ("big", {"id": len(cases), "result": []})
