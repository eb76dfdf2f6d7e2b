"""Labels, summaries, generated names and the map of a vault."""

import itertools
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ids

from mpfs import NotFoundError
from mpfs.lookup import pointers
from mpfs.lookup.pointers import Pointer
from mpfs.text import labels, outline

TOPICS = "api auth billing cache db deploy email events infra logging".split()
TOPICS += "search testing mobile web ops data queue docs build security".split()
LABELS = "backups timeouts retries owners alerts limits naming schema tokens workers".split()
LABELS += "ports quotas regions secrets versions metrics flags locks roles costs".split()
LABELS += "rollback caching tracing upgrades support".split()


@pytest.mark.parametrize(
    ("content", "label"),
    [
        ("Don't raise dependency floors", "don't raise dependency floors"),
        ("Use uv, never pip", "uv never pip"),
        ("Use pnpm instead of npm", "pnpm not npm"),
        ("Run tests from the package root, not the repo root.", "tests package root"),
        ("Never commit without running tests", "never commit without tests"),
        ("Don't forget to run the linter", "don't forget linter"),
        ("Don't write too many tests", "don't write too many…"),
        ("If a comment is malformed, delete it at once", "if comment malformed"),
        ("NEVER use `git add -A`", "never git add -A"),
        ("Secrets must never be logged", "secrets never logged"),
        ("Force push to main: never", "force push never"),
        ("Squashing merges is forbidden", "squashing merges forbidden"),
        ("Push to main, which is not allowed", "push main not allowed"),
        ("Refrain from editing generated code", "refrain editing"),
        ("❌ Commit the lock file", "❌ commit lock file"),
        ("Money is stored as cents. Never use Float64.", "money stored cents"),
        ("Nunca subas secretos al repositorio", "nunca subas secretos…"),
        ("Pushe den Branch nicht auf main", "pushe den branch nicht auf…"),
        ("Soha ne töröld az éles adatbázist", "soha ne töröld az…"),
        ("Никогда не коммитьте секреты в репозиторий", "никогда не коммитьте…"),
        ("메인 브랜치에 강제 푸시하지 마세요", "메인 브랜치에…푸시하지 마세요"),
        ("mainブランチへの強制プッシュはしないでください", "mainブランチ…しないでください"),
        ("在我们所有的生产环境中请不要直接修改数据库", "在我们所有的生产…不要直接修改数据"),
        ("मुख्य शाखा पर सीधे पुश मत करो", "मुख्य शाखा…मत करो"),
    ],
)
def test_a_label_never_reverses_its_fact(content, label):
    assert labels.pointer(content, None, "") == label


@pytest.mark.parametrize(
    ("trail", "lead", "topic", "name"),
    [
        (["Never do this", "Git"], "", "NEVER DO THIS/GIT", "never-do-this-"),
        (["Git", "Common mistakes"], "", "GIT/COMMON MISTAKES", "common-mistakes-"),
        (["Git", "❌"], "", "GIT/❌", "wrong-"),
        (["Git", "禁止事項"], "", "GIT/禁止事項", "禁止事項-"),
        (["Git"], "Agents must not:\n- ", "GIT/AGENTS MUST NOT", "agents-must-not-"),
        (["Git"], "Tilos:\n- ", "GIT/TILOS", "tilos-"),
        (["Git"], "", "GIT", ""),
    ],
)
def test_what_governs_a_rule_is_in_its_pointer_name_and_summary(vault, trail, lead, topic, name):
    body = "Rewrite history on a branch that others have pulled. " + "It is said again. " * 9
    fact = vault.remember(outline.join(trail, lead + body), namespace="git")
    assert fact.pointer == f"{topic}: rewrite history"
    assert fact.id.startswith(f"git/{name}rewrite-history-")
    assert fact.summary.startswith(f"{' › '.join(trail)} › {lead[:-3]}")
    assert "Rewrite history" in fact.summary and len(fact.summary) < 170
    assert ids(vault.expand([fact.pointer, topic])) == [fact.id] * 2


@pytest.mark.parametrize(
    ("content", "ending"),
    [
        ("Pushing " + "to a very old branch or " * 9 + "to main is not allowed.", "not allowed."),
        ("長い名前のブランチや" * 20 + "mainにプッシュしてはいけません。", "いけません。"),
    ],
)
def test_a_summary_that_cuts_a_sentence_keeps_its_verdict(content, ending):
    summary = labels.summary(content)
    assert summary.endswith(ending) and len(summary) <= 170


@given(st.lists(st.text(max_size=40), max_size=3), st.text(min_size=1, max_size=200))
def test_any_pointer_is_short_and_splits_back(trail, body):
    pointer = labels.pointer(outline.join(trail, body), None, "a")
    topic, label = labels.split_pointer(pointer)
    assert topic and pointer == f"{topic}: {label}" and len(label) <= 140


def test_other_scripts_give_readable_names(repo, vault):
    fact = vault.remember("금요일에는 배포하지 않는다", namespace="배포 규칙", scope="shared")
    assert re.fullmatch(r"배포-규칙/금요일에는-배포하지-않는다-\w{4}", fact.id)
    assert "배포-규칙: 금요일에는 배포하지 않는다" in vault.context().text
    repo.commit()
    assert ids(vault.search("금요일에는", at="HEAD")) == [fact.id]
    assert vault.inspect(fact.id).history[0]["commit"]


def test_what_the_last_release_named_is_still_found(repo, vault):
    text = "Don't raise dependency floors"
    repo.fact("shared/deps/raise-dependency-abcd.yaml", f"content: {text}\ncreated: 2026-01-01\n")
    repo.fact("shared/by-hand.yaml", "content: Use uv, never pip\n")
    repo.fact("shared/key--bmiymstjxe/day.yaml", "key: day\ncontent: 화요일\n")
    old = ["raise dependency", "DEPS: raise dependency", "raise-dependency"]
    assert ids(vault.expand(old)) == ["deps/raise-dependency-abcd"] * 3
    assert ids(vault.expand(["uv pip", "KEY--BMIYMSTJXE: day"])) == [
        "by-hand",
        "key--bmiymstjxe/day",
    ]
    deep = "/".join(["architectural-requirements"] * 3)
    for name in ("uv", "go"):
        repo.fact(f"shared/{deep}/{name}.yaml", f"content: Never use {name} here\n")
    assert ids(vault.expand(f"{deep.upper()}: uv")) == [f"{deep}/uv"]
    assert vault.remember(text).action == "confirmed"
    assert vault.remember("수요일", key="day", namespace="배포").id == "key--bmiymstjxe/day"
    assert ids(vault.list_facts(namespace="배포")) == ["key--bmiymstjxe/day"]
    assert "KEY--" not in vault.context().text.upper()


def test_topics_may_share_their_labels(repo, vault, gpt2):
    for number, (topic, label) in enumerate(itertools.product(TOPICS, LABELS)):
        text = f"content: Fact {number}.\npointer: '{topic.upper()}: {label}'\n"
        repo.fact(f"shared/{topic}/{label}-{number}.yaml", text)
    context = vault.context(budget=2000)
    assert (len(context.facts), context.omitted) == (500, 0) and gpt2(context.text) <= 2000
    assert "DB: alerts, backups, caching" in context.text
    some = context.facts[::25]
    assert ids(vault.expand([each.ref for each in some])) == [each.id for each in some]
    with pytest.raises(NotFoundError):
        vault.expand("NOWHERE: backups")


def test_a_map_gives_up_detail_as_its_room_shrinks():
    topics = ["DB", "DB", "GIT/NEVER", "GIT/NEVER", "GIT/TAGS", "API"]
    words = ["nightly backups", "pool size", "force push main", "stash", "signed tags", "paging"]
    listed = dict(enumerate(map(Pointer, topics, words)))
    assert [pointers.best_map(listed, room) for room in (200, 70, 30, 5)] == [
        ("\n".join(pointers.lines(listed.values())), [*listed]),
        ("API: paging\nDB: nightly backups, pool size\nGIT/NEVER (2), GIT/TAGS (1)", [0, 1, 5]),
        ("API (1), DB (2), GIT (3)", []),
        ("", []),
    ]
    assert all(len(pointers.best_map(listed, room).text) <= room for room in range(120))
    many = {n: Pointer(f"T{n}", "a") for n in range(9)}
    assert pointers.best_map(many, 36).text == "T0 (1), T1 (1), and 7 more facts"


def test_expand_takes_a_topic_as_a_map_prints_it(repo, vault):
    for number, text in enumerate(["Tag it.", "Build it.", "Announce it."]):
        content = outline.join(["Release", "Steps"], text)
        vault.import_facts([{"content": content, "source": "a.md", "seq": number + 1}])
    vault.remember("Releases are monthly.", key="release")
    vault.forget("announce")
    for topic in ("RELEASE", "RELEASE/STEPS (2)", "RELEASE/STEPS:", "release/steps"):
        found = [outline.split(fact.content)[1] for fact in vault.expand(topic)]
        assert found == ["Tag it.", "Build it."]
    assert ids(vault.expand(["release", "OTHER"])) == ["release"] * 2
