"""The docs are current: their examples run, their links hold and the references match the code."""

import re
import shutil
import subprocess
import sys

import pytest
import reference
from support import Repo

TOP = reference.DOCS.parent
PAGES = [TOP / "README.md", *sorted(reference.DOCS.glob("*.md"))]


def blocks(page):
    return re.findall(r"(?ms)^```(console|python)\n(.*?)^```$", page.read_text(encoding="utf-8"))


def steps(block):
    """Each command, with its continuation lines or here-document, and the output shown."""
    pattern = r"(?m)^\$ ((?:.*<<-?'?(\w+)'?.*\n(?:.*\n)*?\2\n)|(?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)"
    return [(command, shown) for command, _, shown in re.findall(pattern, block)]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_the_examples_run_and_print_what_is_shown(page, tmp_path, model, gpt2):
    """A shown line must be in the real output, where `...` stands for anything."""
    repo = Repo(tmp_path / "project")
    repo.path.mkdir()
    repo.git("init", "-q")
    if "example-vault" in "".join(block for _, block in blocks(page)):
        shutil.copytree(TOP / "example-vault", repo.path / "example-vault")
        repo.write(".git/info/exclude", "example-vault\n")
    how = {"cwd": repo.path, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "input": ""}
    for language, block in blocks(page):
        for command, shown in steps(block) if language == "console" else [(block, "")]:
            program = "bash" if language == "console" else sys.executable
            done = subprocess.run([program, "-c", command], encoding="utf-8", **how)
            assert done.returncode == 0, f"{command}{done.stdout}"
            for line in shown.splitlines():
                pattern = ".*".join(map(re.escape, line.strip().split("...")))
                assert re.search(pattern, done.stdout), f"{command}lacks {line}\n{done.stdout}"


def test_the_generated_pages_are_current():
    outdated = [p.name for p, text in reference.pages() if p.read_text(encoding="utf-8") != text]
    assert outdated == [], "run python tests/reference.py"


def test_every_command_option_and_method_is_explained():
    found = [context.command for context in reference.commands()]
    options = [p for command in found for p in command.params if p.param_type_name == "option"]
    assert [each.name for each in (*found, *options) if not each.help] == []
    assert [name for name, method in reference.methods().items() if not method.__doc__] == []


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    broken = []
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            file = page.parent / target if target else page
            has_headings = anchor and file.is_file()
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text("utf-8")) if has_headings else []
            anchors = [
                re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings
            ]
            if not file.exists() or anchor not in ("", *anchors):
                broken.append(f"{page.name}: {target}#{anchor}")
    assert broken == []
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
