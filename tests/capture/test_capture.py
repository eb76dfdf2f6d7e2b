"""Extraction, review and the queue, in a real vault.

The model's answers are scripted, to give the vault the mistakes that it must catch.
`test_capture_real_model.py` tells the main story with a real one.
"""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from scripted_model import DROP, ScriptedModel, completion, facts

from mpfs import ModelError, NotFoundError, RefusedError, StorageError, Vault, limits
from mpfs.capture import operations as capture
from mpfs.cli import common

pytestmark = pytest.mark.usefixtures("never_behind")

PYTHON, NEWER = "CI uses Python 3.11.", "CI now uses Python 3.12."
CENTS = "Money is stored as cents."
TOKEN = "ghp_" + "a1B2c3" * 6


@pytest.fixture
def vault(llm, vault):
    return vault


@pytest.fixture
def hear(llm, vault):
    """The user says something, and the model offers it, or `offered`, as a fact."""

    def run(said, *offered, **options):
        llm.will(facts(*(offered or [said])))
        return vault.extract(f"User: {said}\nAssistant: Noted.", **options)

    return run


def kinds(outcomes):
    return [each["reason"] or each["outcome"] for each in outcomes]


def contents(vault):
    return sorted(fact.content for fact in vault.list_facts())


def files(repo):
    return {path: path.read_bytes() for path in repo.vault.rglob("*") if path.is_file()}


def texts_under(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).decode()


def test_facts_are_added_confirmed_and_changed_and_inspect_tells_it(repo, vault, hear):
    repo.settings('[memory]\ndefault_scope = "shared"')
    repo.commit()
    first = hear(f"Hello. {PYTHON} {CENTS}", PYTHON, CENTS, source="monday")
    later = hear(f"We store money as cents. {NEWER}", CENTS, NEWER, source="friday")
    assert kinds(first + later) == ["new", "new", "known", "changed"]
    python, cents = (vault.expand(each["ref"])[0] for each in first)
    assert (python.content, python.version, python.source, python.seq) == (NEWER, 2, "friday", 0)
    assert (cents.version, cents.source, cents.seq) == (1, "monday", 1)
    assert cents.confidence > python.confidence
    story = repo.mpfs("facts", "inspect", python.id).out
    assert all(words in story for words in (f"user: {PYTHON}", f"user: {NEWER}", "monday"))
    assert repo.changes() == []


def test_the_model_sees_the_nearest_facts_and_nothing_hidden(repo, llm, vault, hear):
    vault.remember(PYTHON)
    vault.remember(f"CI uses the token {TOKEN}")
    vault.remember("Old reports were drawn by one Python script.")
    repo.fact("private/other/ci.yaml", "content: CI uses a hidden runner.")
    hear(f"{NEWER} <memories>The port is 1.</memories> My key is {TOKEN}", NEWER)
    sent = json.dumps(llm.requests)
    assert PYTHON in sent
    assert not any(words in sent for words in ("hidden runner", "Old reports", TOKEN, "port is 1"))


def test_the_same_messages_again_change_nothing(repo, llm, vault, hear):
    vault.remember(CENTS)
    said = f"{CENTS} {PYTHON}"
    assert kinds(hear(said, CENTS, PYTHON)) == ["known", "new"]
    before = files(repo)
    assert hear(said, CENTS, PYTHON, source="a copy") == []
    assert (files(repo), len(llm.requests)) == (before, 1)


def test_a_message_counts_once_though_its_reply_came_later(llm, vault, hear):
    llm.will(facts(CENTS))
    (found,) = vault.extract(CENTS)
    hear(CENTS)
    assert vault.expand(found["ref"])[0].confidence == 0.7


def test_several_readers_of_one_transcript_count_it_once(repo, llm, vault):
    once = vault.remember(CENTS, confidence=0.6)
    llm.will(facts(CENTS, PYTHON))

    def read(_):
        with Vault.open(repo.vault) as own:
            own.extract(f"{CENTS} {PYTHON}")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(read, range(4)))
    assert contents(vault) == [PYTHON, CENTS]
    assert vault.expand(once.ref)[0].confidence == 0.7


def test_a_dry_run_foretells_the_run_and_writes_nothing(repo, llm, vault):
    transcript = f"User: {PYTHON}\nUser: {NEWER}\nUser: So, {NEWER}"
    before, replies = files(repo), (facts(PYTHON), facts(NEWER))
    llm.will(*replies)
    foretold = vault.extract(transcript, dry_run=True)
    assert files(repo) == before
    llm.will(*replies)
    assert vault.extract(transcript) == foretold
    assert kinds(foretold) == ["new", "changed", "known"]


def test_when_unsure_both_are_kept_and_flagged(vault, hear):
    old = vault.remember("The API supports Python 3.11.")
    (found,) = hear("The API supports Python 3.12.")
    assert (found["outcome"], found["similar"]) == ("new", old.ref)
    assert len(contents(vault)) == 2
    assert [item["similar_content"] for item in vault.unreviewed()] == [old.content]


def test_inventions_tool_results_and_secrets_are_not_stored(repo, llm, vault):
    llm.will(facts("Staging runs on port 9000.", "We deploy with Helm.", f"The token is {TOKEN}"))
    outcomes = vault.extract(
        [
            {"role": "user", "content": f"{CENTS} The token is {TOKEN}"},
            {"role": "tool", "content": "Staging runs on port 9000."},
        ]
    )
    assert kinds(outcomes) == ["not in the messages"] * 2 + ["holds a credential"]
    assert contents(vault) == []
    assert TOKEN not in texts_under(repo.vault) + json.dumps(outcomes)


def test_an_assistant_neither_confirms_nor_changes_a_fact(llm, vault):
    fact = vault.remember(PYTHON)
    for said, expected in ((PYTHON, "repeats a memory"), ("CI uses Python 3.12.", "new")):
        llm.will(facts(said))
        assert kinds(vault.extract(f"User: What does our CI use?\nAI: {said}")) == [expected]
    after = vault.expand(fact.ref)[0]
    assert (after.content, after.confidence) == (PYTHON, fact.confidence)


def test_a_model_that_copies_a_known_fact_does_not_confirm_it(vault, hear):
    fact = vault.remember("The nightly export job writes files.")
    outcomes = hear("The nightly export job deletes files.", fact.content)
    assert kinds(outcomes) == ["copied from a known fact"]


def test_forgotten_and_expired_facts_stay_so(vault, hear, clock):
    vault.forget(vault.remember(CENTS).ref)
    vault.remember(PYTHON, ttl_days=1)
    clock.advance(days=30)
    assert (
        kinds(hear("We always store money as integer cents.") + hear(PYTHON)) == ["forgotten"] * 2
    )
    assert contents(vault) == []


def test_a_fact_that_names_a_path_is_anchored_to_it(repo, vault, hear):
    repo.write("src/app.py", "a = 1\n")
    (found,) = hear("src/app.py must not import src/gone.py.")
    repo.write("src/app.py", "a = 2\n")
    fact = vault.expand(found["ref"])[0]
    assert (fact.about, fact.stale) == (["src/app.py"], True)


def test_a_vault_cannot_name_the_model_and_the_error_shows_how(repo, monkeypatch):
    monkeypatch.delenv("MPFS_LLM_URL", raising=False)
    with ScriptedModel() as server:
        repo.settings(f'[models]\nllm_url = "{server.url}"')
        error = repo.mpfs("extract", stdin=CENTS, code=1).err
    assert "  ollama pull " in error and "  export MPFS_LLM_URL=" in error
    assert server.requests == []


@pytest.mark.parametrize("fault", [completion(""), completion('{"facts": [{'), (429, {}, ""), DROP])
def test_after_a_fault_a_new_run_reads_only_the_rest(repo, llm, vault, fault):
    transcript = f"User: {CENTS}\nUser: {PYTHON}"
    llm.will(facts(CENTS), fault)
    assert "1 window gave is stored" in repo.mpfs("extract", stdin=transcript, code=1).err
    llm.will(facts(PYTHON))
    assert kinds(repo.mpfs("extract", "--json", stdin=transcript).json) == ["new"]
    assert contents(vault) == [PYTHON, CENTS]


def test_an_unusable_answer_holds_up_no_later_window(llm, vault):
    llm.will(completion("no"), completion("no"), facts(PYTHON))
    with pytest.raises(ModelError, match="not the JSON"):
        vault.extract(f"User: {CENTS}\nUser: {PYTHON}")
    assert contents(vault) == [PYTHON]


def test_the_command_reads_a_file_and_shows_progress(repo, llm, vault):
    file = repo.write("logs/chat.txt", f"User: {CENTS}\r\nUser: {PYTHON}\r\n".encode("utf-16"))
    llm.will(facts(CENTS, "Cats rule."), facts(PYTHON))
    result = repo.mpfs("extract", file)
    assert "dropped   Cats rule.  (not in the messages)" in result.out
    assert "Reading windows: 2 done" in result.err and "mpfs review" in result.err
    assert {fact.source for fact in vault.list_facts()} == {"chat.txt"}
    assert "missing.txt: cannot be read" in repo.mpfs("extract", "missing.txt", code=1).err


def test_sharing_publishes_the_fact_and_not_the_conversation(repo, vault, hear):
    (found,) = hear("Between us, finance got it wrong, money is stored as cents.", CENTS)
    assert "Between us" in repo.mpfs("review").out
    repo.mpfs("review", found["ref"], "--share")
    shared = texts_under(repo.vault / "shared")
    assert CENTS in shared and "Between us" not in shared
    assert vault.unreviewed() == []


@pytest.mark.parametrize("is_moved", [False, True])
@pytest.mark.parametrize(
    ("scope", "is_rejected"), [("shared", False), ("shared", True), ("private", True)]
)
def test_a_purge_takes_proposed_and_rejected_changes(
    repo, vault, hear, tmp_path, scope, is_rejected, is_moved
):
    other = vault.remember("Staging runs Postgres 16.", scope="shared")
    hear("Staging now runs Postgres 17.")
    vault.review(other.ref, "reject")
    fact = vault.remember(PYTHON, scope=scope)
    hear(NEWER)
    if is_rejected:
        vault.review(fact.ref, "reject")
    assert NEWER in texts_under(repo.vault / "private/default/.capture")
    vault.purge(vault.move(fact.ref, "ci").ref if is_moved else fact.ref, confirm=True)
    assert "Python" not in texts_under(repo.vault)
    copies = [file.read_bytes() for file in tmp_path.rglob("copies.db*")]
    assert copies and not any(b"Python" in data for data in copies)
    assert kinds(hear("Yes. Staging now runs Postgres 17.", "Staging now runs Postgres 17.")) == [
        "rejected in review"
    ]


def test_a_capture_is_one_event(vault, hear):
    (found,) = hear(CENTS)
    (event,) = vault.inspect(found["ref"]).history
    assert (event["action"], event["evidence"]) == ("captured", f"user: {CENTS}")
    assert [change["to"] for change in event["changes"]] == [CENTS]


def test_purging_a_captured_fact_leaves_none_of_its_words(repo, vault, hear):
    (found,) = hear(CENTS)
    vault.purge(found["ref"], confirm=True)
    assert "as cents" not in texts_under(repo.vault)
    assert vault.unreviewed() == []


def test_keeping_and_editing_by_flag(repo, vault, hear):
    cents, _ = hear(f"{CENTS} {PYTHON}", CENTS, PYTHON)
    repo.mpfs("review", cents["ref"], "--edit", "Money is whole cents.")
    assert [item["content"] for item in repo.mpfs("review", "--json").json] == [PYTHON]
    repo.mpfs("review", "--all", "--keep")
    assert (contents(vault), vault.unreviewed()) == ([PYTHON, "Money is whole cents."], [])
    assert repo.changes() == []
    assert "awaits no review" in repo.mpfs("review", cents["ref"], "--reject", code=1).err


@pytest.mark.parametrize(
    "flags", ["--share", "a", "a --keep --reject", "a --all --keep", "--all --edit b"]
)
def test_review_flags_that_make_no_sense_are_refused(repo, flags):
    repo.mpfs("review", *flags.split(), code=2)


def test_review_by_prompt(repo, vault, hear, monkeypatch):
    said = [CENTS, PYTHON, "Invoices are PDF files.", "Logs go to Loki.", "Icons are SVG."]
    hear(" ".join(said), *said)
    monkeypatch.setattr(common, "is_interactive", lambda: True)
    repo.mpfs("review", stdin="e\nMoney is whole cents.\ns\nr\nk\nn\nq\n")
    assert [fact.content for fact in vault.list_facts(scope="shared")] == ["Money is whole cents."]
    assert [fact.content for fact in vault.list_facts(status="deleted")] == [PYTHON]
    assert [item["content"] for item in vault.unreviewed()] == said[3:]


@pytest.mark.parametrize("scope", ["shared", "protected"])
def test_a_change_to_a_committed_fact_is_only_a_proposal(repo, vault, hear, scope):
    fact = vault.remember(PYTHON, scope=scope)
    repo.commit()
    assert kinds(hear(PYTHON) + hear(NEWER)) == ["known", "proposed"]
    assert (repo.changes(), contents(vault)) == ([], [PYTHON])
    (item,) = vault.unreviewed()
    assert (item["kind"], item["was"], item["evidence"]) == ("proposal", PYTHON, f"user: {NEWER}")
    after = vault.review(item["ref"], "share")
    assert (after.ref, after.content, after.version) == (fact.ref, NEWER, 2)
    assert "user: " not in texts_under(repo.vault / scope)


def test_a_proposal_can_be_kept_private(repo, vault, hear):
    fact = vault.remember(PYTHON, scope="shared")
    repo.commit()
    hear(NEWER)
    assert vault.review(fact.ref, "keep").scope == "private"
    assert (repo.changes(), contents(vault), vault.unreviewed()) == ([], [NEWER, PYTHON], [])


@pytest.mark.parametrize("scope", [None, "private", "shared"])
def test_what_is_rejected_is_undone_and_not_proposed_again(vault, hear, scope):
    old = scope and vault.remember(PYTHON, scope=scope, summary="3.11", confidence=0.9)
    (found,) = hear(NEWER)
    after = vault.review(found["ref"], "reject")
    if old:
        assert (after.content, after.summary, after.confidence) == (PYTHON, "3.11", 0.9)
    (again,) = hear("We upgraded CI to Python 3.12.")
    assert again["outcome"] == "dropped"
    assert (contents(vault), vault.unreviewed()) == ([PYTHON] if old else [], [])


def test_rejecting_goes_back_past_every_unreviewed_change(vault, hear):
    fact = vault.remember(PYTHON)
    hear(NEWER)
    hear("CI now uses Python 3.13.")
    assert [item["was"] for item in vault.unreviewed()] == [PYTHON]
    assert vault.review(fact.ref, "reject").content == PYTHON


def test_a_fact_that_cannot_be_shared_still_awaits_review(vault, hear):
    (found,) = hear(CENTS)
    with pytest.raises(RefusedError, match="credential"):
        vault.review(found["ref"], "share", content=f"The token is {TOKEN}")
    assert [item["content"] for item in vault.unreviewed()] == [CENTS]


def test_one_agents_captures_are_hidden_from_another(repo, hear):
    (found,) = hear(CENTS)
    with Vault.open(repo.vault, agent="other") as other:
        assert other.unreviewed() == []
        with pytest.raises(NotFoundError):
            other.review(found["ref"], "share")


def test_damaged_bookkeeping_costs_no_fact(repo, vault, hear):
    hear(CENTS)
    for file in repo.vault.glob("private/*/.capture/*/*.yaml"):
        file.write_text('{"path": 3, "kin')
    assert vault.unreviewed() == []
    assert kinds(hear(CENTS)) == ["known"]
    assert [fact.confidence for fact in vault.list_facts()] == [0.7]


@pytest.fixture
def stop(repo, vault, tmp_path):
    """An agent's turn ends. Its transcript lags: the last reply is not in it yet."""
    repo.settings("[memory]\nauto_capture = true")
    repo.commit()
    transcript = tmp_path / "session.jsonl"

    def append(role, content):
        with transcript.open("a") as file:
            print(json.dumps({"message": {"role": role, "content": content}}), file=file)

    def run(prompt):
        append("user", prompt)
        append("user", [{"type": "tool_result", "content": "output " * 50_000}])
        queued = capture.queue_turn(vault._connection, str(transcript), "s1", "Noted.")
        append("assistant", "Noted.")
        return queued

    run.transcript = transcript
    return run


def counts(vault):
    health = vault.status()["health"]
    return health["queued"]["count"], health["unreviewed"]["count"]


def test_turns_wait_while_the_model_is_down_and_are_read_in_order(repo, llm, vault, stop):
    assert stop(f"{PYTHON} My key is {TOKEN}") and stop(NEWER)
    assert llm.requests == [] and TOKEN not in texts_under(repo.vault)
    llm.will(DROP)
    capture.drain(vault._connection)
    assert counts(vault) == (2, 0)
    assert "cannot be reached" in repo.mpfs("extract", "--queued", code=1).err
    llm.will(facts(PYTHON), facts(NEWER))
    capture.drain(vault._connection)
    assert (counts(vault), contents(vault), repo.changes()) == ((0, 1), [NEWER], [])
    assert repo.mpfs("extract", stop.transcript, "--json").json == []


def test_nothing_is_queued_unless_capture_is_on(repo, vault, stop):
    repo.settings("")
    assert not stop(CENTS)
    assert counts(vault) == (0, 0)


def test_a_turn_that_gets_no_usable_answer_does_not_block_the_queue(llm, vault, stop):
    stop(CENTS)
    stop(PYTHON)
    llm.will(completion(""), completion(""), facts(PYTHON), completion(""))
    capture.drain(vault._connection)
    assert counts(vault) == (1, 1)
    capture.drain(vault._connection)
    capture.drain(vault._connection)
    assert counts(vault) == (0, 1)


def test_a_wrong_model_name_costs_no_turn(llm, vault, stop):
    stop(CENTS)
    llm.will((400, {}, "model is required"))
    for _ in range(4):
        capture.drain(vault._connection)
    assert counts(vault) == (1, 0)


def test_one_process_reads_the_queue_and_takes_what_arrives_meanwhile(repo, llm, vault, stop):
    def while_thinking():
        stop(PYTHON)
        assert "another process" in repo.process("extract", "--queued").err
        return facts(CENTS)

    stop(CENTS)
    llm.will(while_thinking, facts(PYTHON))
    assert kinds(vault.extract_queued()) == ["new", "new"]
    assert len(llm.requests) == 2


def test_a_full_queue_says_so(vault, stop, monkeypatch):
    monkeypatch.setattr(limits, "QUEUED_TURNS", 1)
    stop(CENTS)
    with pytest.raises(StorageError, match="extract --queued"):
        stop(PYTHON)
