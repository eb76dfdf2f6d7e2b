"""Which two texts are one statement, or one but for a number, a negation or a name."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mpfs.contradictions import pairs, topics
from mpfs.contradictions.claims import compare
from mpfs.contradictions.claims.compare import Text
from mpfs.contradictions.claims.words import differing


def verdict(one, other, labels=("", "")):
    a, b = Text(one, labels[0]), Text(other, labels[1])
    clashes, repeats = bool(compare.contradiction(a, b)), compare.is_same(a, b)
    assert clashes == bool(compare.contradiction(b, a)) == bool(pairs.contradictions([a, b]))
    assert repeats == bool(pairs.repeats([a, b])) and not (clashes and repeats)
    return "contradicts" if clashes else "same" if repeats else None


def cases(text):
    lines = text.strip().splitlines()
    return [tuple(line.strip().replace("⏎", "\n").split(" | ")) for line in lines]


@pytest.mark.parametrize(
    ("one", "other"),
    cases("""
    Staging uses port 5432. | Staging uses port 5433.
    A review needs two approvals. | Reviews need 3 approvals.
    The fee is $10. | The fee is now $12.
    Set `POOL_SIZE=10`. | Set `POOL_SIZE=25`.
    Use Node 18. | Use Node 20.
    If it fails, wait 5 seconds. | If it fails, wait 9 seconds.
    Logs are JSON. Logs are kept for⏎14 days. | Logs are kept for 30 days.
    Die Sitzung läuft nach 20 Minuten ab. | Die Sitzung läuft nach 45 Minuten ab.
    缓存保留7天。 | 缓存保留14天。
    Use npm. | Always use pnpm.
    Package manager: pnpm | Package manager: yarn
    Install with `npm install`. | Install with `pnpm install`.
    The export is owned by Ingrid. | The export is owned by Kofi.
    The default branch is `main`. | The default branch is `trunk`.
    Setup ›⏎Indent with tabs. | Indent with spaces.
    Pull requests are squash-merged. | Never squash-merge pull requests.
    Use mocks in tests. | Avoid mocks in tests.
    Deploys go out on Tuesday | Deploys go out on Thursday
    The freeze starts in March. | The freeze starts in May.
    The on-call lead is Ingrid Berg. | The on-call lead is Kofi Mensah.
    The on-call lead is @ingrid. | The on-call lead is @kofi.
    The API is https://a.example.com. | The API is https://b.example.com.
    Timeout: 30 seconds | Timeout: 60 seconds
    Use Node v18. | Use Node v20.
    Format with ruff. | Format with black.
    Mock the database. | **Don't** mock the database.
    Guests can vote. | Guests can't vote.
    We deploy on Fridays. | We no longer deploy on Fridays.
    Before a commit, run the linter. | Do not run the linter before a commit.
    """),
)
def test_another_number_a_negation_or_another_name_contradicts(one, other):
    assert verdict(one, other) == "contradicts"


@pytest.mark.parametrize(
    ("one", "other"),
    cases("""
    Same text | same  text.
    Pull requests are squash-merged. | We squash-merge pull requests.
    Run the linter before every commit. | Before every commit, run the linter.
    Don't edit `gen/`. | - Do not edit gen/
    Keep 1,000 rows. | Keep 1000 rows.
    """),
)
def test_another_spelling_is_the_same(one, other):
    assert verdict(one, other) == "same"


@pytest.mark.parametrize(
    ("one", "other"),
    cases("""
    Use `formik` for forms | Use `yup` for form validation
    Run `make lint` before a push. | Run `make test` before a push.
    Before a push, run `lint`. | Before a push, run `test`.
    We use Redis. | We use Postgres.
    Alice is on the payments team. | Bob is on the payments team.
    Review is required for Python. | Review is required for Rust.
    Caching is off on Linux. | Caching is off on Windows.
    The store is Postgres. | The store is PostgreSQL.
    Never use npm. | Never use yarn.
    Never deploy on Friday. | Never deploy on Sunday.
    The lead is Ingrid Berg. | The lead is Berg.
    Run `ruff` before a commit. | Run `black` before a commit.
    See ADR 12 for the cause. | See ADR 14 for the cause.
    Stop the worker, drain the queue. | Drain the queue, stop the worker.
    Staging uses port 5432. | Production uses port 5433.
    Shard 1 is in Frankfurt. | Shard 2 is in Frankfurt.
    Step 1: run the tests. | Step 2: run the tests.
    See #12 for the cause. | See #34 for the cause.
    Warehouse shelf 7 | Warehouse shelf 8
    The API supports Python 3.11. | The API supports Python 3.12.
    CI uses Node 20. | CI uses Node 20.11.
    The lock is held for 60s. | The lock is held for 1m.
    Retry when the status is 502. | Retry when the status is 503.
    On Node 18, pass the flag. | On Node 20, pass the flag.
    If the tests pass, say so. | If the tests do not pass, say so.
    No, use the cache. | Use the cache.
    Deprecated calls are logged. | Calls are logged.
    Non-admin users can log in. | Admin users can log in.
    Warnings are errors. | Errors are not warnings.
    Is the quota 5 GB? | Is the quota 10 GB?
    Staging is small. It has 2 nodes. | Production is large. It has 9 nodes.
    We target Python 3.9:⏎- Avoid `match`. | We target Python 3.12.
    We target Python 3.9.⏎- Avoid `match`. | We target Python 3.12.
    Open these:⏎- The port is 80. | Open these:⏎- The port is 443.
    Like so⏎```⏎The timeout is 5 seconds.⏎``` | The timeout is 9 seconds.
    Do not:⏎- Force-push to main. | Never force-push to main.
    Never do this ›⏎Force-push to main. | Never force-push to main.
    Common mistakes ›⏎Force-push to main. | Never force-push to main.
    Never do this ›⏎Force-push to main. | Force-push to main.
    Go ›⏎Indent with tabs. | Python ›⏎Indent with spaces.
    Parser ›⏎Run the linter. | Server ›⏎Run the linter.
    The fee is $10. | The fee is €10.
    It needs handwritten signatures. | It needs digital signatures.
    Keep it < 5. | Keep it > 5.
    Write it in C. | Write it in C++.
    Pass `-r` to it. | Pass `-R` to it.
    Run git add . | Run git add *
    Query the `user` table. | Query the `users` table.
    Choose plan A. | Choose the plan.
    Log the operator. | Log the operation.
    Links use http. | Links use https.
    Clients must retry. | Clients may retry.
    The API calls the worker. | The worker calls the API.
    Never commit, always push. | Always commit, never push.
    """),
)
def test_anything_else_is_left_to_a_reader(one, other):
    assert verdict(one, other) is None


def test_keys_that_name_different_places_part_two_facts():
    assert not verdict("The port is 1.", "The port is 2.", ("db staging", "db prod"))
    assert not verdict("The port is 1.", "The port is 1.", ("db staging", "db prod"))
    assert verdict("The port is 1.", "The port is 2.", ("db a", "db b")) == "contradicts"


@pytest.mark.parametrize(
    ("text", "other", "words"),
    [
        ("The fee is $10.", "the fee is €10", ["$10."]),
        ("Pass `-r` to **it**.", "Pass -R to it", ["`-r`"]),
        ("Run `git stash` here", "Run `git clean` here", ["stash"]),
        ("Tabs beat spaces here.", "Spaces beat tabs here.", ["beat", "spaces"]),
        ("缓存保留7天", "缓存保留14天", ["7"]),
    ],
)
def test_differing_words_are_given_as_written(text, other, words):
    assert differing(text, other) == words


def test_a_pair_is_found_among_many_of_its_shape():
    texts = [f"The svc{n} service listens on port {8000 + n}." for n in range(600)]
    texts.append("The svc77 service listens on port 9999.")
    assert list(pairs.contradictions([Text(text) for text in texts])) == [(77, 600)]


def test_like_facts_are_not_all_paired_with_each_other():
    chance = random.Random(1)
    texts = [Text(f"The timeout is {chance.random()} seconds.") for _ in range(500)]
    assert 0 < len(pairs.contradictions(texts)) <= 500 * 10


PIECES = """not never no n't , ; : ( ) ` `` " ** and it is are the a A if npm pnpm 5 5.1.2 10:30 $5
50% two staging Rust › . ? - -- / # use port ² ٣ 不 数据 。 İ ß ǅ""".split()
TEXTS = st.lists(st.sampled_from([*PIECES, "\n", "›\n", "```"]), max_size=14).map(" ".join)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(TEXTS | st.text(max_size=30), TEXTS)
def test_any_text_is_read_and_is_the_same_as_itself(one, other):
    verdict(one, other)
    topics.of(one)
    assert 0 <= compare.likeness(Text(one), Text(other)) <= 1
    assert verdict(one, one) == "same" and not differing(one, one)
