"""Facts that cannot both hold: at a write, in `check` and `diff`, and once they are settled."""

import contextlib
import json
import shlex
import sqlite3

import pytest
from support import Clock

from mpfs import Vault
from mpfs.contradictions.alarms import marks as marks_of
from mpfs.errors import NotFoundError, RefusedError, UsageError
from mpfs.runtime.connection import Connection
from mpfs.runtime.options import PYTHON
from mpfs.store import layout

SQUASH = "Pull requests are squash-merged."
NEVER = "Pull requests are never squash-merged."


@pytest.fixture
def vault(repo):
    repo.settings('[memory]\ndefault_scope = "shared"')
    repo.commit()
    with Vault.open(repo.vault) as opened:
        yield opened


@pytest.fixture
def rivals(vault):
    vault.remember(SQUASH, key="squash")
    vault.remember(NEVER, key="never")


def alarms(repo, *options):
    found = repo.mpfs("check", "--json", *options).json
    return [finding for finding in found if finding["code"] == "contradiction"]


def brought(repo, *revisions):
    found = repo.mpfs("diff", "--json", *revisions).json["contradictions"]
    return [[fact["id"] for fact in entry["facts"]] for entry in found]


def marks(repo):
    connection = Connection.open(layout.find(repo.vault), PYTHON, None)

    def marked(request):
        request.refresh()
        return marks_of(request, request.visible.active())

    with contextlib.closing(connection.workspace):
        return connection.run(marked)


def on_branch(repo, name, *command):
    repo.git("checkout", "-q", "-b", name, "base")
    repo.mpfs(*command)
    repo.commit(name)


def test_a_write_shows_its_subject_with_the_rival_first(vault):
    assert vault.remember("The logo is green.").similar == []
    vault.remember("Pull requests need a linked ticket, and are merged by their author.", key="pr")
    vault.remember(SQUASH, key="squash")
    fact = vault.remember(NEVER)
    assert fact.to_dict()["similar"] == ["shared:squash", "shared:pr"]
    assert fact.similar_facts[0] == {
        "ref": "shared:squash",
        "relation": "contradicts",
        "content": SQUASH,
    }
    assert vault.remember("We squash-merge pull requests.").similar_facts[1]["relation"] == "same"
    assert "similar" not in vault.list_facts()[0].to_dict()


def test_a_rival_with_no_word_in_common_is_shown(vault):
    vault.remember("Use npm.", key="old")
    assert vault.remember("Always pnpm.").similar == ["shared:old"]


def test_similar_follows_updates_deletions_and_expiry(repo):
    with Vault.open(repo.vault, clock=(clock := Clock())) as vault:
        vault.remember(SQUASH, key="a", scope="shared", ttl_days=2)
        vault.remember("The logo is green.", key="b")
        assert vault.update("b", content=NEVER).similar == ["shared:a"]
        vault.forget("b")
        assert vault.remember(SQUASH, key="a").similar == []
        clock.advance(3)
        assert vault.restore("b").similar == []


def test_similar_finds_common_words_in_an_old_fact(repo, vault):
    repo.fact("shared/a.yaml", f"content: {SQUASH}\n")
    for n in range(60):
        repo.fact(f"shared/n{n}.yaml", f"content: Pull requests for team{n} need label{n}.\n")
        repo.fact(f"shared/m{n}.yaml", f"content: Squash and merge table{n} with tool{n}.\n")
    assert vault.remember(NEVER).similar[0] == "shared:a"


def test_a_write_shows_its_rival_while_the_index_is_held(repo, vault):
    vault.remember("The logo is green.")
    repo.fact("shared/a.yaml", f"content: {SQUASH}\n")
    vault.list_facts()
    connection = Connection.open(layout.find(repo.vault), PYTHON, None)

    def neighbours(request):
        from mpfs.contradictions import similar

        (own,) = request.visible.at(["shared/a.yaml"])
        own = own._replace(path="shared/b.yaml", fields={"content": NEVER})
        request.refresh()
        file = request.catalog.query("PRAGMA database_list")[0][2]
        with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            return [each.row.ref for each in similar.neighbours(request, own)]

    with contextlib.closing(connection.workspace):
        assert connection.run(neighbours) == ["shared:a"]


def test_a_damaged_index_does_not_make_the_write_twice(repo, vault):
    vault.remember(SQUASH, key="squash")
    connection = Connection.open(layout.find(repo.vault), PYTHON, None)
    with contextlib.closing(connection.workspace):
        connection.run(lambda request: request.catalog.query("DROP TABLE topics"))
    fact = vault.remember(NEVER)
    assert (fact.action, fact.similar) == ("added", ["shared:squash"])


def test_hidden_facts_are_in_no_pair(repo, vault):
    vault.remember(SQUASH, key="secret", scope="protected")
    with Vault.open(repo.vault, agent="bob") as bob, Vault.open(repo.vault, agent="eve") as eve:
        bob.remember(SQUASH, key="own", scope="private")
        assert eve.remember(NEVER, key="never").similar == []
        assert eve.check() == [] and eve.diff()["contradictions"] == []
        with pytest.raises(NotFoundError):
            eve.remember("Rebase.", replaces="secret")
        with pytest.raises(NotFoundError):
            eve.distinct("never", "secret")
    assert len(alarms(repo)) == 1


def test_replacing_retires_softly_and_keeps_the_scope(repo):
    with Vault.open(repo.vault) as vault:
        vault.remember(SQUASH, key="squash", scope="shared")
        fact = vault.remember(NEVER, replaces="squash")
        assert (fact.scope, fact.replaced, fact.similar) == ("shared", ["shared:squash"], [])
        assert [each.content for each in vault.list_facts()] == [NEVER]
        assert vault.restore("squash").content == SQUASH


def test_replacing_a_private_fact_publishes_nothing(vault):
    vault.remember(SQUASH, key="mine", scope="private")
    vault.remember("Pull requests are rebased.", key="ours")
    assert vault.remember(NEVER, replaces=["mine", "ours"]).scope == "private"


def test_replacing_says_what_is_lost(vault, caplog):
    vault.remember(SQUASH, key="squash", always=True)
    vault.remember(NEVER, replaces="squash", scope="private")
    assert "the team loses squash" in caplog.text and "squash had always" in caplog.text


def test_replacing_is_all_or_nothing(repo, vault):
    vault.remember(SQUASH, key="squash")
    repo.commit()
    with pytest.raises(NotFoundError):
        vault.remember(NEVER, replaces=["squash", "absent"])
    with pytest.raises(RefusedError, match="credential"):
        vault.remember("Merge with ghp_" + "a1B2c3D4e5F6g7H8i9" * 2, replaces="squash")
    assert repo.changes() == []


def test_a_fact_never_retires_itself(vault, rivals):
    assert vault.remember("Rebase.", key="never", replaces="never").status == "active"
    fact = vault.update("never", content=NEVER, replaces=["never", "squash"])
    assert fact.replaced == ["shared:squash"]
    assert [each.id for each in vault.list_facts()] == ["never"]


def test_check_warns_on_the_newer_and_names_both(repo, rivals):
    (alarm,) = alarms(repo)
    assert (alarm["path"], alarm["severity"]) == ("shared/never.yaml", "warning")
    assert f'shared:never says "{NEVER}", but the older shared:squash' in alarm["message"]
    repo.mpfs("check", "--strict", code=1)
    repo.mpfs(*shlex.split(alarm["message"].split("`")[1])[1:])
    repo.mpfs("check", "--strict")


def test_marks_say_which_is_newer_only_if_the_files_do(repo):
    repo.fact("shared/a.yaml", f"content: {SQUASH}\ncreated: 2026-05-01\n")
    repo.fact("shared/b.yaml", f"content: {NEVER}\ncreated: 2026-01-01\n")
    repo.fact("shared/c.yaml", "content: The logo is green.\n")
    assert marks(repo) == {
        "shared/a.yaml": "contradicts the older shared:b",
        "shared/b.yaml": "contradicts the newer shared:a",
    }
    repo.fact("shared/b.yaml", f"content: {NEVER}\n")
    assert marks(repo)["shared/a.yaml"] == "contradicts shared:b"


@pytest.mark.parametrize(
    ("one", "other", "pairs"),
    [
        ("applies_to: [api/**]", "applies_to: [web/**]", 0),
        ("applies_to: [api/**]", "", 0),
        ("applies_to: [api/**]", "applies_to: [api/**]", 1),
        ("about: [api/pom.xml]", "about: [web/pom.xml]", 0),
        ("about: [api/pom.xml]", "about: [README.md]", 1),
        ("status: superseded", "", 0),
        ("expires: 2020-01-01", "", 0),
    ],
)
def test_only_live_facts_for_the_same_files_contradict(repo, one, other, pairs):
    repo.fact("shared/a.yaml", f"content: Tests use jest.\n{one}\n")
    repo.fact("shared/b.yaml", f"content: Tests use vitest.\n{other}\n")
    assert len(alarms(repo)) == len(brought(repo)) == pairs


def test_many_like_facts_are_each_reported_but_not_every_two(repo):
    for n in range(30):
        repo.fact(f"shared/f{n}.yaml", f"content: The upload limit is {n + 1} MB.\n")
    said = [alarm["message"] for alarm in alarms(repo)]
    assert len(said) <= 60 and all(f"shared:f{n} says" in "".join(said) for n in range(30))


def test_diff_finds_what_a_merge_will_bring_together(repo, vault):
    repo.git("branch", "base")
    on_branch(repo, "topic", "remember", NEVER, "--key", "never")
    on_branch(repo, "trunk", "remember", SQUASH, "--key", "squash")
    assert alarms(repo) == [] and brought(repo, "base..topic") == []
    assert brought(repo, "trunk...topic") == [["squash", "never"]]
    assert f"+ {NEVER}" in repo.mpfs("diff", "trunk...topic").out.partition("Gained")[0]
    assert "### Contradictions (1)" in repo.mpfs("diff", "trunk...topic", "--format=markdown").out
    repo.git("merge", "-q", "--no-edit", "topic")
    assert brought(repo, "HEAD^..HEAD") == [["squash", "never"]] and len(alarms(repo)) == 1
    repo.mpfs("facts", "move", "never", "git/never")
    assert brought(repo) == []


def test_diff_knows_what_the_other_branch_retired(repo, vault):
    vault.remember(SQUASH, key="squash")
    repo.commit()
    repo.git("branch", "base")
    on_branch(repo, "topic", "remember", NEVER, "--key", "never")
    on_branch(repo, "trunk", "facts", "delete", "squash", "--confirm")
    assert brought(repo, "base...topic") == [["squash", "never"]]
    assert brought(repo, "trunk...topic") == []


def test_distinct_survives_moves_and_lapses_with_the_text(repo, vault, rivals):
    repo.commit()
    assert vault.distinct("squash", "never")["action"] == "recorded"
    assert vault.distinct("never", "squash")["action"] == "unchanged"
    assert len(repo.changes()) == 1 and "Declared distinct (1)" in repo.mpfs("diff").out
    vault.move("squash", "git/squash")
    vault.promote("never", "protected")
    assert vault.update("never", importance=0.9).similar_facts[0]["relation"] == "related"
    assert alarms(repo) == [] and marks(repo) == {}
    vault.update("never", content="Never squash-merge pull requests.")
    assert len(alarms(repo)) == 1


def test_distinct_can_be_undone_and_settles_duplicates(repo, vault):
    vault.remember(SQUASH, key="a")
    vault.remember("We squash-merge pull requests.", key="b")
    vault.distinct("a", "b")
    assert vault.check() == []
    assert "no longer" in repo.mpfs("facts", "distinct", "a", "b", "--undo").out
    assert [finding["code"] for finding in vault.check()] == ["duplicate"]
    assert vault.distinct("a", "b", undo=True)["action"] == "unchanged"
    with pytest.raises(UsageError, match="one fact"):
        vault.distinct("a", "shared:a")


def test_distinct_merges_with_no_driver_and_reaches_a_clone(repo, vault, rivals, tmp_path):
    vault.remember("Pull requests are not squash-merged, ever.", key="third")
    repo.commit()
    clone = repo.clone(tmp_path / "clone")
    clone.git("branch", "base")
    on_branch(clone, "one", "facts", "distinct", "squash", "never")
    on_branch(clone, "two", "facts", "distinct", "never", "squash")
    on_branch(clone, "three", "facts", "distinct", "third", "squash")
    on_branch(clone, "four", "facts", "move", "squash", "git/squash")
    for branch in ("one", "two", "three"):
        clone.git("merge", "-q", "--no-edit", branch)
    assert alarms(clone.clone(tmp_path / "other")) == [] != alarms(repo)
    assert brought(clone, "base^..HEAD") == [] != brought(clone, "base^..base")


def test_a_record_about_a_private_fact_stays_private(repo, vault):
    vault.remember(SQUASH, key="squash")
    repo.commit()
    vault.remember(NEVER, key="never", scope="private")
    vault.distinct("squash", "never")
    assert repo.changes() == [] and alarms(repo) == []
    vault.promote("never", "shared")
    assert len(alarms(repo)) == 1


def test_both_sides_are_marked_for_an_agent_until_they_are_settled(repo, vault, rivals):
    repo.commit()
    given = repo.mpfs("inject", "How are pull requests squash-merged?").out
    assert "contradicts the newer shared:never" in given and "the older shared:squash" in given
    vault.distinct("squash", "never")
    assert "contradicts" not in repo.mpfs("inject", "How are pull requests squash-merged?").out


def test_distinct_reaches_another_vault_and_publishes_nothing_personal(repo, vault):
    vault.remember(SQUASH, key="squash")
    repo.commit()
    repo.mpfs("init", "--personal")
    repo.mpfs("remember", NEVER, "--key", "never", "--personal")
    assert "contradicts" in repo.mpfs("context").out
    assert vault.distinct("squash", "personal:never")["action"] == "recorded"
    assert "contradicts" not in repo.mpfs("context").out and repo.changes() == []


def test_one_rule_under_two_headings_is_no_duplicate(repo):
    rule = "- Run the linter before every commit.\n"
    repo.write("AGENTS.md", f"## Parser\n{rule}\n## Server\n{rule}")
    repo.mpfs("import", "AGENTS.md")
    repo.mpfs("check", "--strict")
    repo.mpfs("remember", "Before every commit, run the linter.")
    assert "[duplicate]" in repo.mpfs("check").out


def test_two_items_under_one_long_lead_in_are_no_duplicates(repo):
    lead = "Losing data is worse than failing, so every command that deletes follows these rules:"
    repo.mpfs("remember", f"{lead}\n- Always ask.")
    repo.mpfs("remember", f"{lead}\n- Keep backups for weeks, and always ask.")
    repo.mpfs("check", "--strict")


def test_a_close_pair_is_shown_with_its_words_and_is_no_finding(repo, vault):
    vault.remember("The fee is $10.", key="a")
    repo.commit()
    words = 'They differ in: "$10." / "€10."'
    assert words in repo.mpfs("remember", "The fee is €10.", "--key", "b").err
    checked = repo.mpfs("check", "--strict")
    assert f"shared:a is similar to shared:b. {words}" in checked.err and not checked.out
    (note,) = json.loads(repo.mpfs("check", "--strict", "--similar", "--json").out)
    assert (note["severity"], note["path"]) == ("note", "shared/a.yaml")
    assert [fact["differing"] for fact in note["facts"]] == [["$10."], ["€10."]]
    assert "Similar (1)" in (shown := repo.mpfs("diff").out) and words in shown
    assert [pair["relation"] for pair in vault.similar_pairs()] == ["related"] and not marks(repo)
    vault.distinct("a", "b")
    assert vault.similar_pairs() == vault.diff()["similar"] == []


def test_rules_of_one_file_agree_until_one_is_edited(repo, vault):
    repo.write("AGENTS.md", "- Open the firewall on port 80.\n- Open the firewall on port 443.\n")
    repo.mpfs("import", "AGENTS.md")
    assert vault.similar_pairs() == brought(repo) == [] and marks(repo) == {}
    edited = vault.update(vault.list_facts()[0].ref, content="Open the firewall on port 22.")
    assert edited.similar_facts[0]["relation"] == "contradicts" and len(alarms(repo)) == 1


def test_a_write_is_quiet_about_a_rule_that_only_shares_some_words(repo, vault):
    rule = "Handlers return JSON, validate their input and never touch the database directly."
    repo.write("AGENTS.md", f"- {rule}\n")
    repo.mpfs("import", "AGENTS.md")
    assert vault.remember("The database exports JSON nightly.").similar == []
    assert len(vault.remember("Handlers may touch the database.").similar) == 1


def test_check_reports_a_rule_file_that_has_moved_on(repo):
    repo.write("AGENTS.md", "# Rules\n\n- Use npm.\n")
    repo.mpfs("import", "AGENTS.md")
    repo.mpfs("check", "--strict")
    repo.write("AGENTS.md", "# Rules\n\n- Use pnpm.\n")
    said = repo.mpfs("check").out
    assert said.startswith("AGENTS.md:3: warning: ") and said.endswith("[source-changed]\n")


def test_check_reports_always_facts_that_do_not_fit(repo, vault):
    vault.remember("Be brief.", key="brief", always=True)
    assert vault.check() == []
    vault.remember("A long rule. " * 2000, key="long", always=True)
    assert [(f["path"], f["code"]) for f in vault.check()] == [
        ("shared/long.yaml", "always-over-budget")
    ]


def test_a_rival_is_shown_though_its_only_words_are_common_ones(vault):
    vault.remember("Use Go 1.24.", key="a")
    assert vault.remember("Use Go 1.25.", key="b").similar_facts[0]["relation"] == "contradicts"


@pytest.mark.parametrize(
    "one, other",
    [
        ("`config/settings/base.toml`", "`deploy/values/prod.yaml`"),
        ("https://wiki.example.com/team/handbook", "https://notes.invalid/some/other/pages"),
        ("Deep Blue Ocean", "Tall Green Forest"),
    ],
)
def test_a_value_of_many_words_hides_no_rival(repo, vault, one, other):
    vault.remember(f"The default is {one}.", key="a")
    (rival,) = vault.remember(f"The default is {other}.", key="b").similar_facts
    assert rival["relation"] == "contradicts" and len(marks(repo)) == 2
