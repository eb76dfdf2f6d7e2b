"""The page in the system's Chromium. Without one, these are skipped."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from served import serving

from mpfs import Vault

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
expect.set_options(timeout=30_000)


@pytest.fixture
def tab(repo):
    """The page, with 61 facts. A script's error or a breach of the policy fails the test."""
    for number in range(60):
        repo.fact(f"shared/pots/{number}.yaml", f"content: Pot {number} is on its shelf.\n")
    repo.fact("shared/kiln.yaml", "content: The kiln <img src=x> fires at noon.\n")
    faults = []
    with serving(repo) as page, sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=CHROMIUM).new_page(base_url=page.origin)
        tab.on("pageerror", faults.append)
        tab.on("console", lambda said: said.type == "error" and faults.append(said.text))
        tab.goto(page.address)
        yield tab
    assert faults == []


def test_a_fact_is_found_and_edited_by_keyboard(tab, vault):
    assert "token" not in tab.url
    tab.keyboard.type("/kil")
    expect(tab.locator(".gist")).to_have_text(["The kiln <img src=x> fires at noon."])
    assert tab.url.endswith("/?q=kil")
    tab.keyboard.press("ArrowDown")
    for key in ("Enter", "e"):
        with tab.expect_navigation():
            tab.keyboard.press(key)
    tab.fill("[name=content]", "The kiln fires at dusk.")
    tab.keyboard.press("Control+Enter")
    expect(tab.locator("form.toast")).to_contain_text("Saved")
    assert vault.inspect("kiln").content == "The kiln fires at dusk."
    tab.click("summary")
    tab.fill("[name=checks]", "- command: rm -rf")
    tab.fill("[name=text]", "rm -rf clay")
    tab.keyboard.press("Control+Enter")
    expect(tab.locator("#trial")).to_contain_text("Your text breaks it")


def test_a_whole_folder_is_deleted_and_brought_back(tab, vault):
    tab.click("[data-browse='folder pots']")
    expect(tab.locator(".bar")).to_contain_text("60 facts")
    tab.check("#all")
    tab.check("[name=every]")
    tab.keyboard.press("a")
    tab.keyboard.type("Del")
    with tab.expect_navigation():
        tab.click("text=Apply")
    assert [fact.id for fact in vault.list_facts()] == ["kiln"]
    tab.keyboard.press("u")
    expect(tab.locator(".bar")).to_contain_text("60 facts")


def test_the_queue_is_settled_in_place(tab, repo, vault):
    vault.bulk("delete", [it.ref for it in vault.list_facts(namespace="pots")])
    for key, port in (("a", 80), ("b", 81)):
        vault.remember(f"The server listens on port {port}.", key=key, scope="shared")
    with Vault.open(repo.vault, agent="bot") as bot:
        bot.remember("Glazes dry overnight.", scope="shared")
    tab.goto("/review")
    expect(tab.locator("[data-count]")).to_have_text(["1", "0", "1", "0"])
    tab.get_by_role("button", name="Keep for the team").press("Enter")
    expect(tab.locator("#pairs .card")).to_be_focused()
    tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")
    expect(tab.get_by_text("Nothing awaits review")).to_be_visible()
    assert vault.unreviewed() == vault.similar_pairs() == []
    tab.keyboard.press("u")
    expect(tab.locator("[data-count]")).to_have_text(["0", "0", "1", "0"])


def test_each_view_fits_a_narrow_window(tab):
    tab.set_viewport_size({"width": 380, "height": 700})
    for view in ("/", "/fact?ref=kiln", "/edit", "/review", "/report", "/conversations", "/try"):
        tab.goto(view)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 380, view
