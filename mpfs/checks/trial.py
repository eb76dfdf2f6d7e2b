"""Keeping a check's writer honest: its examples must hold, and history shows what it would flag."""

import re
from collections.abc import Iterator
from typing import Any

from mpfs.checks import gitchanges, lint
from mpfs.checks.change import FileChange
from mpfs.checks.judge import Breach, Judge
from mpfs.checks.rulebook import Rule, Rulebook, folder_of, rules_of
from mpfs.errors import UsageError
from mpfs.model import checks, fields
from mpfs.model.checks import Spec
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.store import gitrun
from mpfs.text import globs, shell
from mpfs.text.display import clip, count, one_line

COMMITS = 100
_MOST_SHOWN = 5
_NAME = "this fact"


def example_faults(request: Request, specs: list[Spec]) -> dict[int, str]:
    """By its place in the list, why a sound check fails its own examples."""
    found = {}
    for number, rule in enumerate(rules_of(_NAME, "", specs)):
        if not rule.check.fault and (fault := next(_example_faults(request, rule), None)):
            found[number] = f"number {number + 1} {fault}"
    return found


def refuse_failed_examples(request: Request, specs: list[Spec]) -> None:
    for fault in example_faults(request, specs).values():
        raise UsageError(f"checks {fault}")


def tried(request: Request, specs: list[Spec], ref: str) -> dict[str, Any]:
    """What these checks make of the last commits: how many they flag, and a few of the lines.

    `commits` is 0 where history cannot judge them, as for a command. `warnings` names idle globs.
    """
    top = request.layout.repository
    rules = rules_of(ref, "", specs, folder_of(request.layout.prefix))
    replayable = [rule for rule in rules if rule.check.kind in ("forbid", "require", "change")]
    commits = gitchanges.recent_commits(top, COMMITS) if top and replayable else []
    book = Rulebook(request, replayable)
    flagged = [it for it in lint.replayed(request, book, commits) if it[1]] if commits else []
    return {
        "commits": len(commits),
        "flagged": len(flagged),
        "lines": [
            {"commit": commit.id, "path": it.path, "line": it.line, "text": lint.offence(it)}
            for commit, (it, *_) in flagged[:_MOST_SHOWN]
        ],
        "warnings": list(_idle_globs(top, specs)) if top else [],
    }


def unsaved(request: Request, given: object, text: object, path: object) -> dict[str, Any]:
    """As `tried`, for checks that no fact has yet, with their `breaches` in a pasted text."""
    if not (specs := fields.checked({"checks": given}).get("checks")):
        raise UsageError("checks is empty; give at least one")
    refuse_failed_examples(request, specs)
    found, example = tried(request, specs, _NAME), arguments.query(text)
    file = arguments.text("path", path) if path else ""
    rules = rules_of(_NAME, "", specs) if example else []
    broken = (
        it for rule in rules for it in _breaches(request, rule, example, found["warnings"], file)
    )
    return found | {"breaches": [{"line": it.line, "text": lint.offence(it)} for it in broken]}


def _idle_globs(top: str, specs: list[Spec]) -> Iterator[str]:
    listed = (
        glob for spec in specs for glob in (*checks.files(spec), *checks.listed(spec, "change"))
    )
    wanted = [glob for glob in dict.fromkeys(listed) if not glob.startswith("!")]
    files = gitrun.listed(top, [], "--cached", "--others", "--exclude-standard") if wanted else []
    for glob in wanted:
        if not any(globs.matching([glob], file) for file in files):
            yield f"the glob {glob} matches no file of this repository"


def _example_faults(request: Request, rule: Rule) -> Iterator[str]:
    spec = rule.check.spec
    for key in ("bad", "good"):
        for example in checks.listed(spec, key):
            if "when" in spec and "adds" not in spec:
                yield "has examples, which only `adds` could try in a `when`; remove them"
                return
            warnings: list[str] = []
            is_broken = bool(_breaches(request, rule, example, warnings))
            shown = repr(clip(one_line(example), 80))
            if warnings:
                yield f"runs away on its `{key}` example; look for a repeat inside a repeat"
            elif key == "bad" and not is_broken:
                yield f"lets its `bad` example pass: {shown}; widen the check, or mend the example"
            elif key == "good" and is_broken:
                yield f"stops its `good` example: {shown}; narrow the check, or mend the example"


def _breaches(
    request: Request, rule: Rule, example: str, warnings: list[str], path: str = ""
) -> list[Breach]:
    """An example is a command, for `protect` a path, or a new file's text, at `path` if given."""
    spec = rule.check.spec
    if rule.check.kind == "protect":
        return [Breach(rule, named)] if rule.covers(named := path or example.strip()) else []
    if rule.check.kind == "command":
        return Judge(Rulebook(request, [rule]), warnings.append).command(shell.spellings(example))
    everywhere = rules_of(_NAME, "", [spec | {"in" if "in" in spec else "when": "**"}])
    judge = Judge(Rulebook(request, [rule] if path else everywhere), warnings.append)
    change = [FileChange(path or _sample_name(rule), None, example.replace("\r\n", "\n"))]
    if "when" in spec:
        return [it for each in judge.triggers(change, rule.check.kind).values() for it in each]
    return judge.texts(change)


def _sample_name(rule: Rule) -> str:
    """A file name in the language of the first glob that shows one, for `skip`."""
    endings = (re.search(r"\.\{?(\w+)[\w,}]*$", glob) for glob in rule.check.files)
    return f"example.{next((ending[1] for ending in endings if ending), 'txt')}"


def summary(trial: dict[str, Any]) -> Iterator[str]:
    """What `tried` found, as lines for whoever wrote the checks."""
    if trial["commits"]:
        commits = count(trial["commits"], "commit")
        advice = "; if one of these is no breach, narrow them:" if trial["flagged"] else "."
        yield f"Its checks would have flagged {trial['flagged']:,} of the last {commits}{advice}"
    else:
        yield "No commit was replayed: history shows only `forbid`, `require` and `change`."
    for line in trial["lines"]:
        place = line["path"] + (f":{line['line']}" if line["line"] else "")
        yield "  " + one_line(f"{line['commit'][:8]} {place}: {line['text']}")
    yield from (one_line(f"Warning: {warning}.") for warning in trial["warnings"])
