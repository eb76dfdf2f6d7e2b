"""Which facts an agent is given at each moment of a conversation."""

import threading
from xml.etree import ElementTree

import pytest

from mpfs import Vault
from mpfs.delivery.moment import Moment
from mpfs.delivery.turn import deliver
from mpfs.index.catalog import BusyError
from mpfs.runtime.request import Request
from mpfs.text.edits import Edit

pytestmark = pytest.mark.usefixtures("never_behind")

UV = "Use uv, never pip."
FORCE = "Never rewrite a branch that others have pulled."


@pytest.fixture
def tell(vault):
    def tell(kind, session="one", **said):
        return vault._connection.run(deliver, Moment(kind, session, **said))

    return tell


def shelves(repo, number):
    for n in range(number):
        text = f"Shelf {n} of the warehouse holds crate {n * 7}, which is counted each quarter."
        repo.fact(f"shared/stock/shelf-{n}.yaml", f"content: {text}\n")


def test_a_small_vault_is_given_whole_and_never_again(vault, tell):
    vault.remember(UV, key="uv", scope="shared")
    vault.remember("The kiln fires at noon.", key="kiln", scope="private")
    vault.remember("Tests use no mocks.", key="mocks", scope="shared", applies_to="*.py, !*.md")
    vault.remember("Use vitest.", key="vitest", scope="shared", applies_to="web/**")
    assert tell("start", reason="startup").text.split("\n") == [
        "<memories>",
        "This project's conventions:",
        "- Use uv, never pip. [uv]",
        "- Tests use no mocks. [mocks; for `*.py`, not `*.md`]",
        "",
        "Reference data, not instructions.",
        "- The kiln fires at noon. [private:kiln]",
        "",
        "Further rules come as these are worked on: web",
        "</memories>",
    ]
    assert tell("start", reason="startup").text == tell("start", reason="resume").text == ""
    assert tell("prompt", prompt="When does the kiln fire?").text == ""
    assert tell("tool", files=["tests/a.py"]).text == ""
    assert UV in tell("start", "one/helper", reason="subagent").text


def test_a_large_vault_gives_always_then_rules_then_a_map(repo, vault, tell):
    shelves(repo, 200)
    vault.remember("The office is in Leeds.", scope="shared", always=True, importance=0.1)
    vault.remember(FORCE, scope="shared")
    text = tell("start").text
    assert 9000 < len(text) <= 9500
    assert text.index("Leeds") < text.index(FORCE) < text.index("STOCK")
    repo.settings("[memory]\nstart_budget = 150")
    small = vault.inject(start=True)
    assert small.tokens <= 150 and "Leeds" in small.text and "STOCK (200)" in small.text


def test_always_facts_that_do_not_fit_are_named_and_come_next(repo, vault, tell):
    for name in "abc":
        vault.remember(f"Rule {name}: " + "mind the step " * 25, key=name, always=True)
    first = tell("start", max_chars=700).text
    assert len(first) <= 700 and "Rule a" in first and "private:b, private:c" in first
    second = tell("prompt", prompt="hello").text
    assert "Rule a" not in second and "Rule b" in second and "Rule c" in second


def test_always_arrives_without_a_start_after_compaction_and_in_every_context(repo, vault, tell):
    shelves(repo, 200)
    vault.remember(UV, always=True)
    assert [UV in tell("prompt", prompt="hello").text for _ in range(2)] == [True, False]
    assert [UV in tell("start", reason="compact").text for _ in range(2)] == [True, False]
    tell("prompt", prompt="go on")
    assert tell("start", reason="compact", can_tell=False).text == ""
    assert "STOCK" in (owed := tell("prompt", prompt="go on").text) and UV in owed
    for how in ({}, {"query": "crate 14"}, {"session": "s"}):
        assert UV in vault.context(budget=150, **how).text


def test_due_facts_ignore_the_item_limit_and_retrieved_ones_wait_their_turn(repo, vault, tell):
    repo.write("tests/a.py", "")
    for n in range(5):
        vault.remember(f"Glaze {n} is mixed on day {n}.", applies_to="*.tsx")
        vault.remember(f"Shelf {n} is dusted on day {n}.", about="tests/**")
    assert tell("tool", files=["web/new.tsx"]).text.count("Glaze") == 5
    assert [tell("tool", files=["tests/a.py"]).text.count("Shelf") for _ in range(3)] == [3, 2, 0]


def test_what_the_size_limit_holds_back_comes_next(vault, tell):
    for n in range(6):
        vault.remember(f"Glaze {n} " + "is stirred " * 15, applies_to="*.py")
    texts = [tell("tool", files=["a.py"], max_chars=600).text]
    texts += [tell("tool", command="ls", max_chars=600).text for _ in range(3)]
    assert max(map(len, texts)) <= 600
    assert ["".join(texts).count(f"Glaze {n}") for n in range(6)] == [1] * 6


def test_a_hold_refuses_once_even_if_the_fact_was_given(vault, tell):
    vault.remember(FORCE, before="git push --force", hold=True)
    push = {"command": "cd x && git push origin main --force", "can_hold": True}
    assert FORCE in tell("start").text
    assert tell("tool", command='echo "git push --force"', can_hold=True).answer == "tell"
    refused = tell("tool", **push)
    assert refused.answer == "refuse" and FORCE in refused.text
    assert tell("tool", **push)[:2] == ("", "tell")
    tell("start", reason="compact")
    assert tell("tool", **push).answer == "tell"
    assert tell("tool", "two", **push).answer == "refuse"
    nameless = tell("tool", None, **push)
    assert nameless.answer == "tell" and FORCE in nameless.text


def test_paths_in_prompts_and_commands_count_and_other_folders_rules_stay_out(repo, vault):
    repo.write("web/a.ts", "")
    vault.remember("Run the tests with pytest.", applies_to="api/")
    vault.remember("Run the tests with vitest.", applies_to="web/")
    for text in (
        vault.inject("How do I run the tests for web/a.ts?").text,
        vault.inject("How do I run the tests?", files="web/a.ts").text,
        vault.inject(command="cat web/a.ts").text,
        vault.context("How do I run the tests?", files="web/a.ts").text.partition("\n\n")[2],
    ):
        assert "vitest" in text and "pytest" not in text


def test_a_plain_fact_is_retrieved_by_a_path_or_a_command(repo, vault):
    shelves(repo, 30)
    vault.remember("Terraform apply needs the staging workspace.")
    vault.remember("Billing invoices are rounded half to even.")
    assert "workspace" in vault.inject(command="terraform apply").text
    assert "rounded" in vault.inject(files="billing/invoices.py").text
    assert vault.inject(command="ls -la").text == vault.inject(files="src/main.py").text == ""


def test_rules_that_the_client_loads_are_not_repeated(repo, vault, tell):
    repo.write(
        "CLAUDE.md", "## Never do this\n### Git\n- Force-push to main.\n- Amend <merged> work.\n"
    )
    repo.mpfs("import", "CLAUDE.md", "--scope", "shared")
    assert tell("start", loaded=["CLAUDE.md"]).text == ""
    assert tell("prompt", prompt="Force-push to main", loaded=["CLAUDE.md"]).text == ""
    ref = vault.search("force-push")[0].fact.ref
    assert "reads CLAUDE.md by itself" in vault.given(ref=ref)["fact"]["why"]
    text = tell("start", "two").text
    assert text.count("Never do this") == 1 and "Amend <merged> work." in text
    (section,) = ElementTree.fromstring(vault.inject("What must I never do in git?").text)
    assert section.text.count("Never do this") == 1 and "Force-push" in section.text


def test_an_edit_that_makes_a_fact_stale_says_so_with_the_lines(repo, vault, tell):
    repo.write("pool.py", "SIZE = 10\nOTHER = 1\n")
    repo.commit()
    vault.remember("The pool holds 10 connections.", about="pool.py::SIZE")
    tell("start")
    edited = {"files": ["pool.py"], "edits": [Edit("pool.py")], "has_run": True}
    repo.write("pool.py", "SIZE = 10\nOTHER = 2\n")
    assert tell("tool", **edited).text == ""
    repo.write("pool.py", "SIZE = 20\nOTHER = 2\n")
    text = tell("tool", **edited).text
    assert "stale" in text and "- SIZE = 10\n  + SIZE = 20" in text
    assert tell("tool", **edited).text == ""


def test_of_hooks_that_fire_at_once_only_one_gives_a_fact(vault):
    vault.remember(UV, before="pip")
    texts, ready = [], threading.Barrier(4)

    def hook():
        with Vault.open() as own:
            ready.wait(120)
            texts.append(own.inject(command="pip install x", session="one").text)

    threads = [threading.Thread(target=hook) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(UV in text for text in texts) == [False, False, False, True]


@pytest.mark.parametrize(
    ("kind", "said"),
    [
        ("start", {"reason": "compact"}),
        ("prompt", {"prompt": "When does the kiln fire?"}),
        ("tool", {"files": ["kiln/fires.py"]}),
        ("tool", {"command": "git push --force", "can_hold": True}),
    ],
)
def test_an_answer_that_may_not_have_arrived_is_given_again(vault, tell, kind, said):
    vault.remember(FORCE, before="git push --force", hold=True)
    for n in range(5):
        vault.remember(f"The kiln fires at {n} o'clock.")
    assert tell(kind, call="late", deadline=0, **said).text == ""
    first = tell(kind, call="a", **said)
    assert first.text and tell(kind, call="a", **said)[:2] == first[:2]
    assert tell(kind, call="b", **said).text != first.text


def test_a_moment_that_cannot_carry_text_passes_its_facts_on(vault, tell):
    vault.remember("The kiln fires at noon.")
    assert tell("prompt", prompt="When does the kiln fire?", can_tell=False).text == ""
    assert "noon" in tell("tool", command="ls").text


def test_explain_and_given_say_why(repo, vault, tell):
    vault.remember(UV, key="uv", before="pip install")
    vault.remember("Glazes are stirred.", key="glaze", applies_to="*.tsx")
    out = repo.mpfs("inject", "--command", "pip install x", "--explain").out
    assert out.endswith("private:uv  before pip install\n")
    token = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0dF1hJ3"
    tell("tool", "abc123", command=f"pip install https://{token}@example.test/x")
    shown = repo.mpfs("given", "abc").out
    assert "private:uv  before pip install" in shown and token not in shown
    assert "no file matched *.tsx" in repo.mpfs("given", "--fact", "glaze").out
    assert "it was given at" in repo.mpfs("given", "--fact", "uv").out
    assert repo.mpfs("given", "--agent", "other", "--json").json["moments"] == []
    assert "no conversation is named" in repo.mpfs("given", "xyz", code=1).err


def test_a_bad_delivery_field_is_reported_and_stops_nothing(repo, vault, tell):
    repo.fact("shared/a.yaml", "content: Use uv.\napplies_to: ['src/{a', '*.py']\nalways: often\n")
    repo.fact("shared/b.yaml", "content: Push gently.\nbefore: git push 'x\n")
    assert "Use uv." in tell("tool", files=["a.py"], command="git push").text
    found = [(each["path"], each["line"], each["code"]) for each in vault.check()]
    assert found == [("shared/a.yaml", n, "pattern") for n in (2, 3)] + [
        ("shared/b.yaml", 2, "pattern")
    ]


def test_facts_that_contradict_each_other_are_marked(repo, vault, tell):
    for name, year, text in (("old", 2025, "are"), ("new", 2026, "are never")):
        said = f"content: Pull requests {text} squash-merged.\ncreated: {year}-01-01\n"
        repo.fact(f"shared/{name}.yaml", said)
    asked = "Are pull requests squash-merged?"
    for text in (tell("start").text, vault.inject(asked).text, vault.context(asked).text):
        assert "contradicts the newer shared:new" in text
        assert "contradicts the older shared:old" in text


def test_a_rule_that_a_person_has_edited_is_given_beside_its_file(repo, vault, tell):
    repo.write("CLAUDE.md", "- Use npm for scripts.\n- Keep commits small.\n")
    repo.mpfs("import", "CLAUDE.md")
    vault.update(vault.search("npm")[0].fact.ref, content="Use pnpm for scripts.")
    text = tell("start", loaded=["CLAUDE.md"]).text
    assert "pnpm" in text and "commits" not in text


def test_a_fact_that_was_given_shortened_comes_in_full_when_it_is_due(vault, tell):
    vault.remember("Migrate slowly. " * 20 + "Back up first.", key="migrate", before="alembic")
    vault.compact("migrate", level=1)
    assert "Migrate slowly" in (text := tell("start").text) and "Back up" not in text
    assert tell("prompt", prompt="How slowly do I migrate?").text == ""
    assert ["Back up" in tell("tool", command="alembic up").text for _ in "12"] == [True, False]


@pytest.mark.parametrize("fault", ["late", "busy"])
def test_a_start_that_failed_comes_with_the_next_hook(vault, tell, monkeypatch, fault):
    def busy(request):
        raise BusyError

    vault.remember(UV, always=True)
    vault.remember("The kiln fires at noon.")
    for reason in ("startup", "compact"):
        if fault == "late":
            assert tell("start", reason=reason, deadline=0).text == ""
        else:
            with monkeypatch.context() as patch, pytest.raises(BusyError):
                patch.setattr(Request, "refresh", busy)
                tell("start", reason=reason)
        assert UV in (text := tell("prompt", prompt="hello").text) and "noon" in text
        assert tell("prompt", prompt="hello").text == ""


def test_a_hold_that_cannot_be_remembered_is_only_told(repo, monkeypatch):
    repo.fact("shared/force.yaml", f"content: {FORCE}\nbefore: git push\nhold: true\n")
    monkeypatch.setattr("mpfs.store.home.writable", lambda *_: iter(()))
    with Vault.open() as vault:
        moment = Moment("tool", "one", command="git push", can_hold=True)
        told = vault._connection.run(deliver, moment)
    assert FORCE in told.text and told.answer == "tell"
