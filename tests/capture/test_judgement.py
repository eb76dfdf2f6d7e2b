"""The rules that check a model's answer: is it supported, is it junk, and is it new?"""

import pytest

from mpfs.capture import judge, support, windows
from mpfs.capture.messages import Message
from mpfs.capture.prompt import Candidate
from mpfs.capture.statement import Statement


def window(user, assistant=""):
    return windows.split([Message("user", user), Message("assistant", assistant)])[0]


def quote(text, *said):
    return support.find(Candidate(text, "setup", 0), window(*said))


@pytest.mark.parametrize(
    ("text", "said", "evidence"),
    [
        ("The shop uses pnpm.", "Hi. For the shop we use pnpm. Bye.", "For the shop we use pnpm."),
        ("We use pnpm.", "We use pnpm, can you fix the script?", None),
        ("The user prefers tabs over spaces.", "Use tabs, not spaces.", None),
        ("Migrations are never edited.", "Don't edit migrations.", None),
        ("Reviews need 2 approvals.", "Reviews need two approvals.", None),
        ("Staging has 2 nodes.", "Staging has 2 nodes and production has 9 nodes.", None),
        ("Production has 9 nodes.", "Staging has 2 nodes and production has 9.", None),
        ("CI uses Python 3.12.", "We moved CI from Python 3.11 to Python 3.12.", None),
        ("Staging is running Postgres 16.", "Staging is running Postgres 16.", None),
        ("Run tests with make check.", "Run tests with make check.", None),
        ("Run the tests with make check.", "Run the tests with make check.", None),
        ("数据库每晚备份", "你好。我们的数据库每晚备份。", "我们的数据库每晚备份。"),
    ],
)
def test_a_supported_fact_keeps_its_words(text, said, evidence):
    assert quote(text, said) == ("user", evidence or said)


def test_the_user_is_the_source_of_what_the_assistant_repeats():
    found = quote("Builds use src/make.py.", "we build by src/make.py", "Builds use src/make.py.")
    assert found.role == "user"


def test_an_assistants_finding_about_the_project_counts():
    finding = "The build needs Node 20."
    assert quote(finding, "Why does our build fail?", finding) == ("assistant", finding)


@pytest.mark.parametrize(
    ("text", "said", "reason"),
    [
        ("Deploys go through ArgoCD.", ["We use pnpm."], "not in the messages"),
        ("The staging server uses port 5433.", ["The staging server uses port 5432."], "not in"),
        ("The shop cache runs on Redis.", ["The shop cache runs on Valkey."], "not in"),
        ("Staging backups run nightly at 2.", ["Production backups run nightly at 2."], "not in"),
        ("We deploy on Fridays.", ["We no longer deploy on Fridays."], "not what was said"),
        ("We don't use pnpm.", ["We use pnpm."], "not what was said"),
        ("We use npm.", ["npm is banned."], "not what was said"),
        ("The linter is flake8.", ["We switched the linter from flake8 to ruff."], "not what"),
        ("Staging has 9 nodes.", ["Staging has 2 nodes and production has 9 nodes."], "not what"),
        ("The worker calls the API.", ["The API calls the worker."], "not what was said"),
        ("Thanks, that worked!", ["thanks, that worked!"], "chatter"),
        ("We use Kafka.", ["Do we use Kafka?"], "a question"),
        ("Do we use Kafka?", ["We use Kafka."], "a question"),
        ("We use Kafka.", ["do we use kafka"], "a question"),
        ("We use Kafka.", ["Maybe we should use Kafka."], "not settled"),
        ("The build is failing.", ["The build is failing."], "work in hand"),
        ("Skip slow tests.", ["Skip slow tests for now."], "work in hand"),
        ("Rename the helper.", ["Rename the helper."], "work in hand"),
        ("A typo in a_b.py is fixed.", ["Go on.", "I fixed a typo in a_b.py."], "work in hand"),
        ("a_b.py returns None.", ["Go on.", "a_b.py now returns None."], "work in hand"),
        ("Tests use a_b.py.", ["Go on.", "Tests could use a_b.py."], "not settled"),
        ("A mutex has an owner.", ["What is a mutex?", "A mutex has an owner."], "general"),
        ("It is slow.", ["It is slow."], "does not stand alone"),
        ("The password is hunter2x!9", ["The password is hunter2x!9"], "credential"),
        ("The admin has a password.", ["The admin password is hunter2x!9"], "credential"),
        ("", ["We use pnpm."], "says too little"),
    ],
)
def test_inventions_and_junk_are_dropped(text, said, reason):
    with pytest.raises(support.UnsupportedError, match=reason):
        quote(text, *said)


@pytest.mark.parametrize(
    ("fact", "text", "verdict"),
    [
        ("We deploy on Fridays.", "The team deploys on Friday.", "KNOWN"),
        ("Pull requests are squash-merged.", "We squash-merge pull requests.", "KNOWN"),
        ("Money is stored as cents.", "We store money as cents.", "KNOWN"),
        ("Never edit migrations.", "Migrations are not edited.", "KNOWN"),
        ("Staging runs Postgres 16. It is reset nightly.", "Staging runs Postgres 16.", "KNOWN"),
        ("The platform team owns Terraform.", "Terraform is owned by the platform team.", "KNOWN"),
        ("We support Linux and macOS.", "We support macOS and Linux.", "KNOWN"),
        ("数据库每晚备份", "数据库每晚备份。", "KNOWN"),
        ("staging uses port 5432", "production uses port 5433", "NEW"),
        ("staging uses port 5432", "production now uses port 5433", "NEW"),
        ("On staging the port is 5432.", "On production the port is 5432.", "NEW"),
        ("We deploy on Fridays.", "Invoices are PDF files.", "NEW"),
        ("we deploy on Fridays", "we no longer deploy on Fridays", "CHANGED"),
        ("We never deploy on Fridays.", "We deploy on Fridays now.", "CHANGED"),
        ("We deploy on Fridays.", "We now deploy on Tuesdays.", "CHANGED"),
        ("CI uses Python 3.11.", "CI now uses Python 3.12.", "CHANGED"),
        ("CI uses Python 3.11.", "We upgraded CI to Python 3.12.", "CHANGED"),
        ("The API supports Python 3.11.", "The API now supports Python 3.12.", "UNSURE"),
        ("The linter is flake8.", "We replaced flake8 with ruff as the linter.", "CHANGED"),
        ("The user prefers tabs over spaces.", "The user prefers spaces over tabs.", "CHANGED"),
        ("Wir deployen freitags.", "Wir deployen nicht freitags.", "CHANGED"),
        ("The API supports Python 3.11.", "The API supports Python 3.12.", "UNSURE"),
        ("The API supports Python 3.11.", "The API now also supports Python 3.12.", "UNSURE"),
        ("Shard 1 is in Frankfurt.", "Shard 2 is now in Frankfurt.", "UNSURE"),
        ("We deploy on Fridays.", "We never deploy on Friday evenings.", "UNSURE"),
        ("We deploy on Fridays.", "Deploys on Fridays need an approval.", "UNSURE"),
        ("Staging has 2 nodes and production has 9 nodes.", "Staging has 9 nodes.", "UNSURE"),
        ("Tests use SQLite. Production uses Postgres.", "Production uses SQLite.", "UNSURE"),
        ("The API calls the worker.", "The worker calls the API.", "UNSURE"),
        ("Logs go from Kafka to S3.", "Logs go from S3 to Kafka.", "UNSURE"),
        ("The build takes 5 minutes.", "The nightly build now takes 50 minutes.", "UNSURE"),
        ("The db port is 5432 on staging.", "The db port is now 5433 on production.", "UNSURE"),
        ("Staging runs Postgres 16.", "The staging replica runs Postgres 16.", "UNSURE"),
        (
            "CI uses Python 3.11, caches wheels and runs nightly.",
            "CI now uses Python 3.12.",
            "UNSURE",
        ),
    ],
)
def test_similar_is_not_the_same(fact, text, verdict):
    assert judge.judge(text, text, [fact])[0].name == verdict


@pytest.mark.parametrize(
    ("fact", "text"),
    [
        ("staging uses port 5432", "production uses port 5433"),
        ("we deploy on Fridays", "we no longer deploy on Fridays"),
        ("The nightly data export job writes files.", "The nightly data export job deletes files."),
    ],
)
def test_the_models_word_alone_confirms_nothing(fact, text):
    assert judge.judge(text, text, [fact], linked=0)[0] is not judge.Verdict.KNOWN


@pytest.mark.parametrize("said", ["no dont touch the cache", "No, never touch the cache."])
def test_an_opening_no_is_no_second_negation(said):
    assert not Statement(said).contradicts(Statement("Do not touch the cache."))


def test_the_models_word_tips_a_close_case():
    text = "The staging database runs Postgres 16."
    assert judge.judge(text, text, ["Staging runs Postgres 16."], 0) == (judge.Verdict.KNOWN, 0)


def test_a_change_that_fits_two_facts_changes_neither():
    facts = ["The API timeout is 5 seconds.", "The API timeout is 9 seconds."]
    text = "The API timeout is now 30 seconds."
    assert judge.judge(text, text, facts)[0] is judge.Verdict.UNSURE
