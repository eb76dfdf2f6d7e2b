"""A failed command's fix, and asking for one where the same failure has come before."""

import functools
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
_MOST_FILES = 50
# What these print is a file's text, or their own argument.
_READERS = frozenset(
    """ack ag awk bat cat cd cut diff echo egrep fgrep find get-content grep head jq less ls more
    mpfs nl printf rg sed select-string sort tac tail tee tr true type uniq wc xargs""".split()  # noqa: SIM905
)
_READING_GIT = (
    "git log",
    "git show",
    "git diff",
    "git grep",
    "git blame",
    "gh issue",
    "gh pr view",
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
        is_quoted = not moment.has_failed and bool(scene.commands) and _only_reads(scene)
        self._output = Output("" if is_quoted else moment.output)
        self._is_failure = moment.has_failed or not moment.command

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
        mark = _job(scene.commands)
        if self._errors or scene.moment.has_failed:
            failing.pop(mark, None)
            if self._errors and not (self.known or self.likely or self._output.has_assertion):
                files = re.findall(r"[\w-]+\.[a-z]{1,5}\b", scene.moment.output)
                named = [digest(name) for name in dict.fromkeys(files)][:_MOST_FILES]
                failing[mark] = [fingerprint := _fingerprint(self._errors[0]), named]
                usage.met_failure(fingerprint, _root(conversation), mark, scene.request.now())
                for old in list(failing)[:-_MOST_OPEN]:
                    del failing[old]
            return ""
        fingerprint = failing.pop(mark, [""])[0]
        if not (fingerprint and usage.has_recurred(fingerprint, _root(conversation))):
            return ""
        covered = (_fingerprint(it.main_line) for _, it in self._known_errors())
        return _ASK if fingerprint not in covered and usage.is_news(f"asked {fingerprint}") else ""

    @functools.cached_property
    def _errors(self) -> list[Line]:
        return self._output.errors(is_failure=self._is_failure)

    def _known_errors(self) -> Iterator[tuple[int, KnownError]]:
        for n, fields in lookup.with_errors(self._scene.request.catalog, self._scene.only):
            yield from ((n, error) for error in _read(fields))


def forget_mended(scene: Scene, conversation: Conversation) -> None:
    """An edit of a file that a failure names is ordinary work, and no lesson."""
    edited = {digest(os.path.basename(path)) for path in scene.edited}
    for mark, (_, named) in list(conversation.failing.items()):
        if edited.intersection(named):
            del conversation.failing[mark]


@functools.lru_cache(maxsize=10_000)
def _read(fields: str) -> list[KnownError]:
    values = json.loads(fields)
    known = (KnownError(pasted, values["content"]) for pasted in values.get("on_error", ()))
    return [error for error in known if not error.is_too_general]


def _only_reads(scene: Scene) -> bool:
    def reads(words: shell.Words) -> bool:
        return words.program.lower() in _READERS or bool(shell.matching(_READING_GIT, [words]))

    return all(reads(words.forms[-1]) for words in scene.commands)


def _job(commands: list[shell.Words]) -> str:
    """What a command line is for, whatever its flags, variables and filters: `alembic upgrade`."""
    bare = [words.forms[-1] for words in commands]
    acting = [words for words in bare if words.program.lower() not in _READERS] or bare
    plain = (
        [word for word in acting[-1][1:] if re.fullmatch(r"[a-z][\w:-]{0,30}", word)]
        if acting
        else []
    )
    return " ".join([acting[-1].program, *plain[:1]]) if acting else ""


def _fingerprint(line: Line) -> str:
    return digest(sorted(line.every_word))


def _as_query(line: Line) -> str:
    return re.sub("[⟦⟧…]", "", line.shown)[:300]


def _root(conversation: Conversation) -> str:
    """A subagent is no other conversation than its parent."""
    return (conversation.name or "").partition("/")[0]
