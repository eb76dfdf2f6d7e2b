"""The page over HTTP: who may use it, what it shows, and what its forms change."""

import html
import re

import pytest
from agent import Agent
from served import serving

from mpfs import Vault

KILN = "# Ask Ana.\ncontent: The kiln fires at noon.\nimportance: 0.9  # it burns\n"
VIEWS = ("/", "/?state=idle", "/review", "/findings", "/report", "/conversations", "/try", "/edit")
OF_A_FACT = ("/fact", "/use", "/edit", "/file")


@pytest.fixture
def kiln(repo):
    repo.fact("shared/clay/glaze.yaml", "content: Glazes dry overnight.\nalways: true\n")
    return repo.fact("shared/kiln.yaml", KILN)


def listed(page, query=""):
    return re.findall(r'name="ref" value="(?:shared:)?([^"]*)"', page.get(f"/?{query}").text)


def test_only_its_own_page_with_the_token_is_answered(repo, kiln):
    with serving(repo) as page:
        assert page.url.hostname == "127.0.0.1"
        assert "default-src 'none'" in page.get("/").headers["Content-Security-Policy"]
        deletion = "action=delete&ref=shared:kiln"
        refused = [
            page.get("/", Cookie=None),
            page.get("/?token=%C3%A9", Cookie=None),
            page.get("/", Host="example.com"),
            page.get("/change", deletion, Origin="http://example.com"),
            page.get("/change", deletion, Origin=None),
            page.get("/change", deletion, Cookie=None),
        ]
        assert {(it.status, "kiln" in it.text) for it in refused} == {(403, False)}
        taken = repo.process("ui", "--no-open", "--port", page.url.port, code=1)
        assert f"cannot listen on port {page.url.port}" in taken.err
    assert kiln.read_text() == KILN


def test_a_missing_vault_is_an_error(repo, tmp_path):
    repo.path = tmp_path
    assert "mpfs init" in repo.process("ui", "--no-open", code=1).err


def test_every_view_works_when_empty_and_shows_facts_as_text(repo, vault):
    with serving(repo) as page:
        assert [page.get(view).status for view in VIEWS] == [200] * len(VIEWS)
        assert "No facts yet" in page.get("/").text
        for key, port in (("a", 80), ("b", 81)):
            text = f"The <xmp> server `<xmp>` listens on port {port}."
            vault.remember(text, key=key, scope="shared", always=True, source='"><xmp>')
        agent = Agent(repo, "<xmp>")
        agent.start()
        agent.prompt("<xmp>")
        for view in (*VIEWS, "/?q=<xmp>&page=x", *(f"{it}?ref=shared:a" for it in OF_A_FACT)):
            reply = page.get(view)
            assert (reply.status, "<xmp" in reply.text) == (200, False), view
        assert "<mark>81.</mark>" in page.get("/findings").text
        assert page.get("/fact?ref=none").status == page.get("/none").status == 404


def test_an_agent_sees_only_its_own_and_read_only_changes_nothing(repo, kiln):
    repo.fact("private/other/diary.yaml", "content: Zebras hum.\n")
    repo.fact("protected/keys.yaml", "content: Zebras sign.\n")
    with serving(repo, "--agent", "bot", "--read-only") as page:
        named = (f"{it}?ref={ref}" for it in OF_A_FACT for ref in ("diary", "protected:keys"))
        assert not any("Zebras" in page.get(it).text for it in (*VIEWS, "/?q=zeb", *named))
        assert page.post("/change", action="delete", ref="shared:kiln").status == 403
        tried = page.post("/try", checks="[{forbid: TODO, in: '*.py'}]", text="x\r\n# TODO")
        assert "Line 2" in tried.text
    assert kiln.read_text() == KILN


def test_a_save_changes_its_own_lines_and_never_a_changed_file(repo, kiln):
    with serving(repo) as page:
        form = {"ref": "shared:kiln", "stamp": page.get("/edit?ref=shared:kiln").field("stamp")}
        saved = page.post("/edit", content="The kiln fires at one.", **form)
        assert kiln.read_text() == KILN.replace("noon", "one") + "version: 2\n"
        for path in ("/edit", "/file"):
            late = page.post(path, content="At dusk.", text="content: At dusk.", **form)
            assert late.status == 409 and "At dusk." in late.text and "at one" in late.text
        assert page.post("/file", ref="kiln", text="[", stamp=late.field("stamp")).status == 400
        page.post("/undo", id=saved.field("id"))
        assert kiln.read_text().startswith(KILN)


def test_a_broken_file_is_named_and_can_be_mended(repo, vault):
    path = "shared/bad.yaml"
    repo.fact(path, "content: [\n")
    with serving(repo) as page:
        assert path in page.get("/").text and f"/file?ref={path}" in page.get("/findings").text
        stamp = page.get(f"/file?ref={path}").field("stamp")
        saved = page.post("/file", ref=path, stamp=stamp, text="content: Whole.", back="/")
        assert "Whole." in saved.text and path not in saved.text and ">Undo</b" not in saved.text


def test_each_change_to_many_is_undone(repo, vault, kiln):
    def state():
        return [(it.ref, it.always, it.keywords) for it in vault.list_facts()]

    vault.update("kiln", content="The kiln fires at one.")
    repo.commit()
    before = state()
    with serving(repo) as page:
        for action in ("delete", "always", "when-due", "tag", "protected", "private"):
            refs = ["shared:kiln", "shared:clay/glaze"]
            done = page.post("/change", action=action, ref=refs, keyword="hot", back="//elsewhere")
            assert state() != before, action
            assert "Undone" in page.post("/undo", id=done.field("id")).text
            assert (state(), repo.changes()) == (before, []), action
    assert repo.mpfs("check", "--json").json == [] and not [*repo.vault.glob("private/*/**/*.yaml")]


def test_a_change_in_an_outer_vault_is_undone_there(repo, vault, kiln):
    Vault.init(repo.path / "web/.mpfs").close()
    vault.update("kiln", content="The kiln fires at one.")
    repo.commit()
    with serving(repo, "--vault", "web/.mpfs") as page:
        (ref,) = (it for it in listed(page) if it.endswith("kiln"))
        done = page.post("/change", action="private", ref=ref)
        assert repo.changes()
        assert "Undone" in page.post("/undo", id=done.field("id")).text
    assert repo.changes() == []


def test_an_undo_publishes_nothing_that_was_written_privately(repo, vault, kiln):
    with serving(repo) as page:
        done = page.post("/change", action="private", ref="shared:kiln")
        vault.update("kiln", content="Zebras fire it.")
        assert "has changed since" in page.post("/undo", id=done.field("id")).text
    assert [(it.scope, it.content) for it in vault.list_facts() if it.id == "kiln"] == [
        ("private", "Zebras fire it.")
    ]


def test_checks_are_stored_from_the_form_only_if_they_hold(repo, vault, kiln):
    def save(checks):
        stamp = page.get("/edit?ref=kiln").field("stamp")
        return page.post("/edit", ref="kiln", stamp=stamp, content="Use pnpm.", checks=checks)

    with serving(repo) as page:
        refused = save("[{command: npm rebuild, bad: ls}]")
        assert "example pass" in refused.text and "bad: ls}]</textarea>" in refused.text
        assert kiln.read_text() == KILN
        save("[{command: npm rebuild}]")
        assert vault.inspect("kiln").checks == [{"command": "npm rebuild"}]
        box = re.search(r'(?s)name="checks"[^>]*>(.*?)</', page.get("/edit?ref=kiln").text)[1]
        assert "Nothing needed" in save(html.unescape(box)).text
        save("")
        assert not vault.inspect("kiln").checks
        kiln.write_text(f"{KILN}checks: [{{command: 'npm ('}}]\n")
        assert "no regular expression" in page.get("/fact?ref=kiln").text


def test_review_asks_for_a_sync_once_and_first(repo):
    repo.write("fire.py", "def stoke_kiln(): ...\n")
    repo.write("AGENTS.md", "- Call `stoke_kiln` before each firing.\n")
    repo.mpfs("import", "AGENTS.md")
    repo.commit()
    repo.write("fire.py", "")
    repo.write("AGENTS.md", "- Glazes must dry overnight.\n")
    repo.commit()
    with serving(repo) as page:
        text = page.get("/findings").text
    assert text.index("import --sync") < text.index("dead names") and "source changed" not in text


def test_an_override_is_in_the_timeline_and_code_may_hold_a_backtick(repo, vault):
    vault.remember("Say ``a `b` c``, not `d`.", key="say", scope="shared", checks="{command: ls}")
    agent = Agent(repo)
    agent.run("ls")
    agent.run("ls")
    with serving(repo) as page:
        text = page.get("/conversations").text
    assert re.findall("<b>(Refused|Overridden)</b>", text) == ["Refused", "Overridden"]
    assert "<code>a `b` c</code>, not <code>d</code>" in text


def test_verifying_restoring_sharing_and_adding_are_undone(repo, vault, kiln):
    def state():
        facts = vault.list_facts(all_vaults=True)
        return [(it.ref, it.stale) for it in facts]

    repo.mpfs("init", "--personal")
    repo.write("fire.py", "HEAT = 1\n")
    vault.remember("Heat is set once.", key="heat", scope="shared", about="fire.py")
    vault.remember("I like tea.", key="tea", personal=True)
    repo.write("fire.py", "HEAT = 2\n")
    repo.fact("shared/old.yaml", "content: Sale on.\nexpires: 2001-01-01\n")
    repo.fact("shared/gone.yaml", "content: Wheels creak.\nstatus: superseded\n")
    (tea,) = (it.ref for it in vault.list_facts(all_vaults=True) if it.key == "tea")
    before = state()
    with serving(repo) as page:
        for path, form in (
            ("/change", {"action": "verify", "ref": ["shared:heat", "shared:kiln"]}),
            ("/change", {"action": "restore", "ref": "shared:old"}),
            ("/change", {"action": "restore", "ref": "shared:gone"}),
            ("/change", {"action": "shared", "ref": tea}),
            ("/edit", {"content": "Clay shrinks.", "scope": "shared", "about": "fire.py"}),
        ):
            done = page.post(path, **form)
            assert state() != before, form
            assert "Undone" in page.post("/undo", id=done.field("id")).text
            assert state() == before, form


def test_the_list_follows_files_code_commits_and_use(repo, vault, kiln):
    repo.write("fire.py", "def stoke_kiln(): ...\n")
    vault.remember("Call `stoke_kiln` first.", key="stoke", scope="shared", about="fire.py")
    repo.commit()
    with serving(repo) as page, Vault.open(repo.vault, agent="bot") as bot:
        assert listed(page) == ["clay/glaze", "kiln", "stoke"]
        assert listed(page, "state=idle") == ["kiln"]
        assert listed(page, "state=stale") == listed(page, "state=dead") == []
        bot.update("kiln", content="The oven is cold.")
        assert listed(page, "q=ove+col") == listed(page, "state=unreviewed") == ["kiln"]
        repo.write("fire.py", "def light(): ...\n")
        assert listed(page, "state=stale") == ["stoke"]
        repo.commit("Light it")
        assert (listed(page, "state=dead"), listed(page, "state=unreviewed")) == (["stoke"], [])
        assert "Light it" in page.get("/gone?path=shared/stoke.yaml").text
        assert "<mark>stoke_kiln</mark>" in page.get("/fact?ref=stoke").text


def test_dead_names_are_confirmed_and_that_is_undone(repo, vault):
    repo.write("fire.py", "def stoke_kiln(): ...\n")
    vault.remember("Never call `stoke_kiln`.", key="stoke", scope="shared")
    repo.commit()
    repo.write("fire.py", "")
    repo.commit()
    with serving(repo) as page:
        assert listed(page, "state=dead") == ["stoke"]
        assert "It still holds" in page.get("/fact?ref=stoke").text
        done = page.post("/change", action="verify", ref="shared:stoke")
        assert listed(page, "state=dead") == []
        page.post("/undo", id=done.field("id"))
        assert (listed(page, "state=dead"), repo.changes()) == (["stoke"], [])


def test_a_search_is_by_meaning_when_asked(model, repo, kiln):
    repo.fact("shared/puppy.yaml", "content: The puppy sleeps in the kitchen.\n")
    with serving(repo) as page:
        assert (listed(page, "q=dog"), listed(page, "q=dog&meaning=1")[0]) == ([], "puppy")


def test_a_facts_own_checks_are_ready_to_try(repo, vault):
    checks = [{"forbid": r"\bprint\('", "in": ["*.py"], "bad": "x\nprint('a')"}]
    vault.remember("Log, and never print.", key="log", checks=checks)
    with serving(repo) as page:
        box = re.search(r'(?s)name="checks"[^>]*>(.*?)</', page.get("/fact?ref=log").text)[1]
        assert "Line 1" in page.post("/try", checks=html.unescape(box), text="print('b')").text


def test_a_person_settles_what_they_saw_even_from_an_agents_shell(repo, vault, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    with serving(repo) as page, Vault.open(repo.vault, agent="bot") as bot:
        bot.remember("Deploy on Monday.", key="deploy", scope="shared")
        seen = page.get("/review").field("stamp")
        bot.update("deploy", content="Deploy on Friday.")
        assert "has changed" in page.post("/decide", stamp=seen, decision="keep").text
        assert len(vault.unreviewed()) == 1
        page.post("/decide", stamp=page.get("/review").field("stamp"), decision="keep")
        assert vault.unreviewed() == []
        bot.update("deploy", content="Deploy on Sunday.")
        done = page.post("/decide", stamp=page.get("/review").field("stamp"), decision="reject")
        assert vault.inspect("deploy").content == "Deploy on Friday."
        page.post("/undo", id=done.field("id"))
        assert vault.inspect("deploy").content == "Deploy on Sunday."
