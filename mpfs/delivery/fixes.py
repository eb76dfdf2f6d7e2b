"""A failed command's fix, and asking for one where the same failure has come before."""

import functools
import itertools
import json
import os
import re
from collections.abc import Iterator

from mpfs.checks.journal import digest
from mpfs.delivery.conversation import Conversation
from mpfs.delivery.moment import Item
from mpfs.delivery.scene import Scene
from mpfs.index import lookup
from mpfs.index.catalog import BusyError
from mpfs.search import find
from mpfs.text import error_text, shell
from mpfs.text.error_text import KnownError, Line, Output

KNOWN = "its `on_error` matches this failure"
_MOST_FIXES = 3
_MOST_SEARCHED = 2  # lines of one failure
_CLEARLY = 2.4  # times the relevance that a prompt needs, as all errors sound alike
_MOST_OPEN = 20
_MOST_KINDS = 50
_PLAIN_WORD = re.compile(r"[a-z][a-z:-]{0,19}")
# What these print is a file's text, or their own argument.
_READERS = frozenset(
    """ack ag awk bat cat cd column cut diff echo egrep fgrep find get-content grep head jq less ls
    more mpfs nl printf pwd rg sed select-string sort tac tail tee test tr tree true type uniq wc
    xargs yq zcat""".split()  # noqa: SIM905
)
_READING_GIT = (
    *(f"git {it}" for it in ("blame", "branch", "diff", "grep", "log", "show", "status")),
    *("gh issue", "gh pr diff", "gh pr view"),
)
_ASK = (
    "That works now. An earlier conversation here met the same failure, and memory has no fix for "
    "it. If you found a cause that will come again, store the cause and the fix with `remember`, "
    "and paste the error's own lines as `on_error`. If it was only a slip, store nothing."
)


class Aftermath:
    """How a command ended, as far as its output shows."""

    def __init__(self, scene: Scene) -> None:
        self._scene, moment = scene, scene.moment
        is_quoted = not moment.has_failed and bool(scene.commands) and not _acting(scene.commands)
        self._output = Output("" if is_quoted else moment.output)
        self._is_failure = moment.has_failed or not moment.command
        self._asks = False  # kept, as a parallel hook may make this one decide again

    @functools.cached_property
    def known(self) -> list[Item]:
        """The facts whose `on_error` is in the output. They are given however often they were."""
        found = [n for n, error in self._known_errors() if error.is_in(self._output)]
        rows = self._scene.request.catalog.rows_among("n", found) if found else []
        rows.sort(key=lambda row: (-row.fields.get("importance", 0.5), row.path))
        return [Item(row, KNOWN, True) for row in rows[:_MOST_FIXES]]

    @functools.cached_property
    def likely(self) -> list[Item]:
        """The one fact with no `on_error` that best quotes the message, or clearly bears on it."""
        scene, items = self._scene, []
        for line in () if self.known else self._errors[:_MOST_SEARCHED]:
            try:
                found = find.find(scene.request, _as_query(line), scene.only, 5, judge=True)
            except BusyError:
                break
            for each in (each for each in found if "on_error" not in each.row.fields):
                if error_text.quotes(each.row.fields["content"], line):
                    items.append(
                        Item(each.row, "quotes this error", score=_CLEARLY + each.relevance)
                    )
                elif each.relevance >= _CLEARLY:
                    why = f"bears on this error ({each.relevance:.2f})"
                    items.append(Item(each.row, why, score=each.relevance))
        return sorted(items, key=lambda item: -item.score)[:1]

    def learn(self, conversation: Conversation) -> str:
        """Note a failure that no fact covers. Once one that recurs is overcome, ask for its fix."""
        scene, failing, usage = self._scene, conversation.failing, self._scene.request.usage
        job = _job(scene.commands)
        if not job:
            return ""
        mark = digest(job)
        fingerprint = failing.pop(mark, [""])[0]
        if self._errors and not (self.known or self.likely or self._output.has_assertion):
            failing[mark] = [
                met := fingerprint_of(self._errors[0]),
                _kinds_of_file(scene.moment.output),
            ]
            usage.met_failure(met, _root(conversation), _name(scene.commands), scene.request.now())
            for old in list(failing)[:-_MOST_OPEN]:
                del failing[old]
        if self._errors or scene.moment.has_failed or not fingerprint:
            return ""
        # A pipe hides the exit status, so the same line may be there again.
        if fingerprint in map(fingerprint_of, self._output.errors(is_failure=True)):
            return ""
        covered = (fingerprint_of(it.main_line) for _, it in self._known_errors())
        if usage.has_recurred(fingerprint, _root(conversation)) and fingerprint not in covered:
            self._asks = self._asks or usage.is_news(f"asked {fingerprint}")
        return _ASK if self._asks else ""

    @functools.cached_property
    def _errors(self) -> list[Line]:
        return self._output.errors(is_failure=self._is_failure)

    def _known_errors(self) -> Iterator[tuple[int, KnownError]]:
        for n, fields in lookup.with_errors(self._scene.request.catalog, self._scene.only):
            yield from ((n, error) for error in _read(fields))


def forget_mended(scene: Scene, conversation: Conversation) -> None:
    """An edit of the kind of file that a failure names is ordinary work, and no lesson."""
    edited = {digest(os.path.splitext(path)[1]) for path in scene.edited}
    for mark, (_, named) in list(conversation.failing.items()):
        if edited.intersection(named):
            del conversation.failing[mark]


@functools.lru_cache(maxsize=10_000)
def _read(fields: str) -> list[KnownError]:
    values = json.loads(fields)
    known = (KnownError(pasted, values["content"]) for pasted in values.get("on_error", ()))
    return [error for error in known if not error.is_too_general]


def _acting(commands: list[shell.Words]) -> list[shell.Words]:
    """Those that do more than read, each without its launcher."""
    bare = (words.forms[-1] for words in commands)
    others = (words for words in bare if words.program.lower() not in _READERS)
    return [words for words in others if not shell.matching(_READING_GIT, [words])]


def _job(commands: list[shell.Words]) -> list[str]:
    """What a command line is for, whatever its flags, variables and filters: `npm run lint`."""
    acting = _acting(commands)
    if not acting or {"--help", "--version"}.intersection(acting[-1]):
        return []
    return [acting[-1].program, *[it for it in acting[-1][1:] if not it.startswith("-")][:2]]


def _name(commands: list[shell.Words]) -> str:
    """A job as it was typed, up to its first word that is not plain: `pnpm build`."""
    bare = _acting(commands)[-1]
    typed = next((form for form in bare.forms if form.program), bare)  # without its variables
    following = typed[1 : len(typed) - len(bare) + 2]  # a launcher's words, and one subcommand
    name = [typed.program, *itertools.takewhile(_PLAIN_WORD.fullmatch, following)]
    return " ".join(name if bare.program in name else [*name, "…", bare.program])


def _kinds_of_file(output: str) -> list[str]:
    endings = dict.fromkeys(re.findall(r"(?<=\w)\.[a-z]{1,5}\b", output))
    return [digest(ending) for ending in endings][:_MOST_KINDS]


def fingerprint_of(line: Line) -> str:
    """What stands for an error in the record of failures."""
    return digest(sorted(line.every_word))


def _as_query(line: Line) -> str:
    return re.sub("[⟦⟧…]", "", line.shown)[:300]


def _root(conversation: Conversation) -> str:
    """A subagent is no other conversation than its parent."""
    return (conversation.name or "").partition("/")[0]
