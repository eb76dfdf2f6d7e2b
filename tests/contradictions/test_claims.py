"""The classifier: which two texts cannot both hold."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mpfs.contradictions import pairs, topics
from mpfs.contradictions.claims import compare
from mpfs.contradictions.claims.compare import Text
from mpfs.contradictions.claims.statement import Statement


def clashes(one, other, labels=("", "")):
    a, b = Text(one, labels[0]), Text(other, labels[1])
    found = bool(compare.contradiction(a, b))
    assert found == bool(compare.contradiction(b, a))
    assert found == bool(pairs.contradictions([a, b]))
    return found


def cases(text):
    return [tuple(line.strip().split(" | ")) for line in text.strip().splitlines()]


@pytest.mark.parametrize(
    ("one", "other"),
    cases("""
    Staging uses port 5432. | Staging uses port 5433.
    Staging runs Postgres 16. | The staging database is MySQL 8.
    JWTs expire after one hour. | JWT lifetime is 15 minutes.
    The search index is rebuilt hourly. | The search index is rebuilt every 15 minutes.
    Attachments are limited to 10MB. | Attachments can be up to 1 GB.
    The standup is at 9am. | The standup is at 09:30.
    Set `POOL_SIZE=10`. | Set `POOL_SIZE=25`.
    staging port 5432 | staging port 5433
    Uploads are encrypted with AES. | Uploads are unencrypted.
    The poller runs every 5 seconds. | The poller's interval is 1 minute.
    Use npm. | Use pnpm.
    Package manager: pnpm | Package manager: yarn
    Install dependencies with `npm install`. | Install dependencies with `pnpm install`.
    Use npm for installing packages. | Always use yarn, never npm.
    Pull requests are squash-merged. | Pull requests are never squash-merged.
    PRs are squash-merged into main. | dont squash merge pull requests
    Weekend deploys are allowed. | No deploys on weekends.
    Introspection is on in production. | Introspection is disabled in production.
    Reviews are required for changes to main. | Changes can be merged to main without review.
    Migrations must be reversible. | Migrations are irreversible.
    Tests run in parallel. | Tests must run serially.
    Prefer maps over loops. | Prefer loops over maps.
    Staging has 2 nodes and production has 9 nodes. | Staging has 9 nodes.
    The mailer is written in Go. It listens on port 25. | The mailer listens on port 587.
    Die Sitzung läuft nach 20 Minuten ab. | Die Sitzung läuft nach 45 Minuten ab.
    缓存保留7天。 | 缓存保留14天。
    """),
)
def test_another_value_name_or_a_denial_contradicts(one, other):
    assert clashes(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    cases("""
    Staging uses port 5432. | Production uses port 5433.
    The read timeout is 5 seconds. | The write timeout is 30 seconds.
    The build takes 5 minutes. | The deploy takes 10 minutes.
    Node 1 has 8 cores. | Node 2 has 16 cores.
    The worker has 4 threads. | The worker has 2 queues.
    The minimum age is 13. | The maximum age is 120.
    Warehouse shelf 7 | Warehouse shelf 8
    ZeroMQ is fast. | FlatBuffers is fast.
    The freeze starts at 9am. | The freeze ends at 5pm.
    Nothing is cached. | A miss is slow, and the page caches it.
    We use Redis. | We use Postgres.
    The backend uses FastAPI. | The backend uses SQLAlchemy.
    Use tabs in Makefiles. | Use spaces in Python files.
    The SDK supports Java. | The SDK supports Ruby.
    Alice is on the payments team. | Bob is on the payments team.
    Alerts go to Slack. | Critical alerts go to Discord.
    Never deploy on Fridays. | Deploy on Tuesdays.
    Never deploy on Fridays. | Never deploy on Mondays.
    Staging deploys are automatic. | Production deploys are manual.
    The lock is held for 120 seconds. | The lock is held for two minutes.
    CI uses Node 20. | CI uses Node 20.11.
    Use uv, not pip. | Never use pip.
    Never ship without tests. | Shipping needs tests.
    The quota was 5 GB. | The quota is 10 GB.
    Is the quota 5 GB? | The quota is 10 GB.
    Never run `git add -A`. | Run `git add <file>`.
    Tests use SQLite. Production uses Postgres. | Production uses Postgres.
    """),
)
def test_another_subject_condition_or_wording_does_not(one, other):
    assert not clashes(one, other)


def test_another_party_is_no_repeat_though_no_list_knows_its_name():
    one = Text("Ingrid approves the monthly payroll export.")
    other = Text("The monthly payroll export is approved by Kofi.")
    assert compare.relation(one, other) == compare.relation(other, one) == "related"


def test_what_stands_over_a_line_governs_it():
    assert clashes("Never do this ›\nForce-push to main.", "Force-push to main.")
    assert not clashes("Never do this ›\nForce-push to main.", "Never force-push to main.")
    assert not clashes("Do not:\n- Force-push to main.", "Never force-push to main.")
    assert not clashes("Common mistakes ›\nForce-push to main.", "Never force-push to main.")
    assert clashes("Setup ›\nIndent with tabs.", "Style ›\nIndent with spaces.")
    assert not clashes("Go ›\nIndent with tabs.", "Python ›\nIndent with spaces.")
    assert not clashes("The port is 1.", "The port is 2.", ("db staging", "db prod"))
    assert clashes("The port is 1.", "The port is 2.", ("db a", "db b"))


def test_a_block_of_code_asserts_nothing():
    assert not clashes("Like so:\n```\nThe timeout is 5 seconds.\n```", "The timeout is 9 seconds.")


def test_the_clashing_sentences_are_named():
    long = Text("Logs are JSON. Logs are kept for\n14 days. Traces are in Tempo.")
    clash = compare.contradiction(long, Text("We keep logs for 30 days."))
    assert clash == ("Logs are kept for 14 days.", "We keep logs for 30 days.")


def test_a_pair_is_found_among_many_of_its_shape():
    texts = [f"The svc{n} service listens on port {8000 + n}." for n in range(600)]
    texts.append("The svc77 service listens on port 9999.")
    assert list(pairs.contradictions([Text(text) for text in texts])) == [(77, 600)]


def test_like_facts_are_not_all_compared_with_each_other(monkeypatch):
    calls = []
    monkeypatch.setattr(compare, "claims_clash", lambda *sides: calls.append(sides))
    chance = random.Random(1)
    pairs.contradictions([Text(f"The timeout is {chance.random()} seconds.") for _ in range(500)])
    assert 0 < len(calls) <= 500 * 10


@pytest.mark.parametrize("said", ["no dont touch the cache", "No, never touch the cache."])
def test_an_opening_no_is_no_second_negation(said):
    assert not Statement(said).contradicts(Statement("Do not touch the cache."))
    assert clashes(said, "Touch the cache.")


PIECES = """not never no , ; : ( ) ` " and or but it is are the a every of to from with without if
npm pnpm 5 5.1.2 1e9 10:30 $5 50% days one staging › . ? - -- / # use port
² ٣ 不 数据 İ ß ǅ""".split()
TEXTS = st.lists(st.sampled_from([*PIECES, "\n", "›\n", "```"]), max_size=14).map(" ".join)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(TEXTS | st.text(max_size=30), TEXTS)
def test_any_text_is_read_and_none_contradicts_itself(one, other):
    compare.relation(Text(one), Text(other))
    topics.of(one)
    assert not compare.contradiction(Text(one), Text(one))
