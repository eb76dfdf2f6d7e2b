"""Error messages: what is incidental in one, and whether a command's output has it again.

A line is a tool's fixed words with names filled in. Places, numbers and ids are set aside. A name
must be the same where it is all that tells one error from another, as in `No module named 'x'`,
or where the fix itself speaks of it.
"""

import functools
import re
from typing import NamedTuple

from mpfs import limits
from mpfs.text import wording

_COLOUR = r"\x1b(?:\[[0-9;?]*[A-Za-z]|\][^\x07\x1b]*(?:\x07|\x1b\\)?)"
_HOME = r"""(?x)
    (?: (?<![\w.~-]) | (?<=\W-[A-Za-z]) | (?<=\\[nt]) )  # also after -I, or an escape
    (?: (?:/(?:var|usr|export|(?:mnt/|cygdrive/)?[a-z]))? /(?:home|Users)/[^\s\\/:'"]+
      | (?<!/)/root(?=/)
      | [A-Za-z]:[\\/]+Users[\\/]+ (?:[\w.-]+(?:\ [\w.-]+){1,2}(?=\\) | [^\s\\/:'"]+) )
"""
# A shell puts its own name or its script's, and perhaps a line, before its message.
_SHELL = r"(?<!\S)(?:(?:\S*[/.]|-)?(?:ba|da|z)?sh(?:: ?(?:line )?\d+)?|\S*/[^\s/]*: line \d+):"
_NO_SUCH_COMMAND = r"""(?x) ^.*?  # as bash, dash and zsh put it
    (?: (?<!\S)([^\s:'"]++):\ command\ not\ found(?!:)
      | (?<!\w)[ak]?sh:\ ([^\s:]++):\ not\ found$
      | command\ not\ found:\ (\S+) )
"""
_PIECE = r"""(?x)
    (?P<url>\w{2,12}://\S+|<redacted>)
  | (?P<place>(?<![\w.~/\\-])[\w.~/\\@+-]*\.[A-Za-z]\w*(?::[:\d]*\d|\(\d+,\d+\)|:\(\S*\))
      | \b[A-Z]\w*file:\d+)
  | (?P<quoted>(?<!\w)['"`‘“](?P<inner>[^'"`’”\n]{1,200})['"`’”](?!\w))
  | (?P<word>(?:[\w~/\\@]|\.(?=[\w./]))(?:[\w./\\@+-]|::|:(?=[\\\d]))*)
"""
_ADDRESS = r"(?:\d+(?:\.\d+){3}|localhost|\[?::\d?\]?):\d+"
_ID = r"""(?ix)
    v?[\d.,:_-]+[a-z%]{0,3} | 0x[0-9a-f]+ | (?=.*\d)[0-9a-f-]{7,} | \d{4}-\d\d-\d\dT.*
  | (?=(?:.*\d){2})[a-z\d]{12,}
"""
_CODE = r"[A-Z]{1,8}-?\d{3,5}|E[A-Z]{4,}|[A-Z]+(?:_[A-Z0-9]+)+"  # also a variable's name
_CLASS = r"[\w.]*[a-z](?:Error|Exception)"
_FRAME = r"\s*+(?:at \S|File \"|\d* *\||[\^~ |-]*$|-->|Traceback |\.\.\. \d+ more|#\d+ )"
# How tools mark the line that says what went wrong.
_MARKED = (
    r"(?i)(?:error|exception)\b|\b(?:fatal|panic\w*|fail(?:ed|ure)|denied|refused|invalid|unable"
    r"|undefined|cannot|can't|could ?n[o']t|no such|not found|err)\b"
)
_SURELY_MARKED = (
    r"^\W*(?:\S+ ){0,3}?(?:[\w.]*(?:Error|Exception)|error|ERROR|fatal|FATAL|panic)"
    r"(?:\[\w+\]| \w*\d+)?:"
)
_ASSERTION = r"(?i)assert|\bexpected\b|--- FAIL|^\W*FAIL(?:ED)? +\S+(?:::|\.test\.|\.spec\.)"
# The words with which any program says that it has failed.
_GENERAL = wording.listed("""
    build call code command completed directory err error errors exception exit exited fail failed
    failure fatal file found job last line make makefile non npm process recent returned run status
    step task test tests traceback unexpected unknown warning went wrong zero something occurred""")
_AN_ADDRESS = "host:port"  # the mark of a line that has one
_TELLING = 10  # fixed words that tell an error from others, whatever names it is filled in with
_LINE_CHARS = 1_000
_MOST_TRIED = 40  # lines of one output, for one line of a known error


class Line(NamedTuple):
    """A line's fixed `words`, its `marks` such as an error's class or code, and its `names`."""

    words: frozenset[str]
    marks: frozenset[str]
    names: tuple[frozenset[str], ...]
    every_word: frozenset[str]
    shown: str  # with ⟦ ⟧ around each name


class _Wanted(NamedTuple):
    """A line of a known error. Its `words` are in a line that has it, but for one in six."""

    line: Line
    needed: frozenset[str]
    named: frozenset[str]


def home_in(pasted: object) -> str:
    """The first home folder in a text or a list of them, if there is one."""
    found = re.search(_HOME, "\n".join(map(str, pasted if isinstance(pasted, list) else [pasted])))
    return found[0] if found else ""


def cleaned(text: str) -> str:
    """Pasted text without colours, and with `~` for anybody's home folder."""
    return re.sub(_HOME, "~", re.sub(_COLOUR, "", text)).replace("\r\n", "\n").strip()


def _lines(text: str) -> list[str]:
    """The start of each line, without colours, pytest's margin, or which shell is speaking."""
    lines = (line[:_LINE_CHARS] for line in re.sub(_COLOUR, "", text).splitlines())
    plain = (re.sub(_SHELL, "sh:", re.sub(r"^E {2,}", "", line)) for line in lines)
    missing = r"sh: '\1\2\3': command not found"
    return [re.sub(_NO_SUCH_COMMAND, missing, it) if "not found" in it else it for it in plain]


class Output:
    """What a command printed, read only as far as a known error calls for."""

    def __init__(self, text: str) -> None:
        self._lines = _lines(text)
        self._folded = [line.lower() for line in self._lines]
        self._around: dict[str, list[Line]] = {}
        self.words = frozenset(wording.runs(" ".join(self._folded)))

    def around(self, word: str) -> list[Line]:
        """Each line that has this word: alone, and with its neighbours, as tools wrap lines."""
        if word not in self._around:
            having = {self._lines[at]: at for at, line in enumerate(self._folded) if word in line}
            places = list(having.values())[-_MOST_TRIED:]
            wrapped = (at for at in places if self._is_full(at) or self._is_full(at - 1))
            joined = [" ".join(self._lines[max(at - 2, 0) : at + 3]) for at in wrapped]
            self._around[word] = [*map(_read, [*(self._lines[at] for at in places), *joined])]
        return self._around[word]

    def _is_full(self, at: int) -> bool:
        """Whether a line is as long as one that a tool has wrapped."""
        return at >= 0 and 50 < len(self._lines[at]) <= 120

    def errors(self, *, is_failure: bool) -> list[Line]:
        """The lines that say what went wrong, the most telling first.

        Unless the command is known to have failed, only a line in a tool's usual form counts.
        """
        marked = [line for line in self._lines if re.search(_MARKED, line)]
        sure = [line for line in marked if re.search(_SURELY_MARKED, line[:200])]
        last = [line for line in self._lines if line.strip()][-3:]
        lines = (sure or marked or last) if is_failure else sure
        read = (_read(it) for it in dict.fromkeys(lines[:_MOST_TRIED]) if not re.match(_FRAME, it))
        return [line for line in read if not _is_general(line)]

    @property
    def has_assertion(self) -> bool:
        return any(re.search(_ASSERTION, line) for line in self._lines)


class KnownError:
    """A pasted error, read beside the text of its `fix`."""

    def __init__(self, pasted: str, fix: str) -> None:
        self._fix = frozenset(wording.runs(fix.lower())) - wording.STOP_WORDS - _GENERAL
        texts = [line for line in dict.fromkeys(_lines(pasted)) if not re.match(_FRAME, line)]
        lines = [(text, _read(text)) for text in texts[:_MOST_TRIED]]
        telling = [(text, line) for text, line in lines if not _is_general(line)]
        marked = [line for text, line in telling if re.search(_MARKED, text)]
        self._lines = [self._wanted(it) for it in marked or [line for _, line in telling]]
        self._lines.sort(key=self._weight, reverse=True)
        packages = re.findall(r"(?:node_modules|site-packages)/([\w-]+)", pasted)
        self._packages = self._fix.intersection(wording.runs(" ".join(packages).lower()))

    @property
    def is_too_general(self) -> bool:
        return not self._lines

    @property
    def main_line(self) -> Line:
        return self._lines[0].line

    def shown(self) -> str:
        """What is left to match by, with `…` for what may differ."""
        main, text = self._lines[0], self.main_line.shown
        loose = {word for name in main.line.names for word in name} - main.needed - main.named
        return re.sub(
            r"⟦(.*?)⟧", lambda it: "…" if set(wording.runs(it[1].lower())) <= loose else it[1], text
        )

    def is_in(self, output: Output) -> bool:
        if not (self._lines and self._packages <= output.words):
            return False
        main, *others = self._lines
        if not self._has(main, output):
            return False
        is_sure = main.named or len(main.line.every_word & self._fix) >= 2
        return bool(is_sure) or 2 * sum(self._has(it, output) for it in others) >= len(others)

    def _wanted(self, line: Line) -> _Wanted:
        names = frozenset().union(*line.names)
        spoken_of = frozenset(word for word in names & self._fix if len(word) > 2)
        named = spoken_of if spoken_of or len(line.words) >= _TELLING else names
        return _Wanted(line, line.marks | (line.words & self._fix), named)

    def _weight(self, wanted: _Wanted) -> tuple[int, bool, int]:
        """The line that the fix has most in common with is the one that it is about."""
        shared = len(wanted.line.every_word & self._fix)
        return shared + bool(wanted.named), bool(wanted.line.marks), len(wanted.line.words)

    def _has(self, wanted: _Wanted, output: Output) -> bool:
        words, needed = wanted.line.words, wanted.needed
        spare = len(words) // 6
        if not needed - {_AN_ADDRESS} <= output.words or len(words - output.words) > spare:
            return False
        clue = _longest((needed - {_AN_ADDRESS}) or words & output.words or wanted.named)
        name = _longest(wanted.named & output.words) or clue  # among many of its kind
        for line in (*output.around(clue), *output.around(name)):
            there = line.every_word
            if needed <= there and len(words - there) <= spare and not _is_longer(line, wanted):
                # The fix may speak of other names that cause the same trouble.
                others = (name for name in line.names if name not in wanted.line.names)
                if wanted.named <= there or any(name <= self._fix for name in others):
                    return True
        return False


def _longest(words: frozenset[str]) -> str:
    """The same one in every process, whatever the order of the set."""
    return max(words, key=lambda word: (len(word), word), default="")


def _is_longer(line: Line, wanted: _Wanted) -> bool:
    """Whether a line has a wanted name only within another, as `ruamel.yaml` has `yaml`."""
    missing = (name for name in wanted.line.names if name not in line.names)
    exact = (name for name in missing if name <= wanted.named | wanted.needed)
    return any(name < other for name in exact for other in line.names)


def quotes(text: str, line: Line) -> bool:
    """Whether a text quotes an error's line: a code of it, or a run of its words with its names."""
    said = wording.runs(text.lower())
    codes = {mark for mark in line.marks if not mark.endswith(("error", "exception", _AN_ADDRESS))}
    if codes and codes <= set(said):
        return True
    runs, heard = set(zip(said, said[1:], said[2:], strict=False)), wording.runs(line.shown.lower())
    shared = {
        w for run in zip(heard, heard[1:], heard[2:], strict=False) if run in runs for w in run
    }
    is_named = len(line.words) >= _TELLING or any(name <= set(said) for name in line.names)
    return len(shared - wording.STOP_WORDS - _GENERAL) >= 2 and (is_named or not line.names)


@functools.lru_cache(maxsize=2048)
def _read(text: str) -> Line:
    words: set[str] = set()
    marks: set[str] = set()
    names: list[frozenset[str]] = []

    def piece(found: re.Match[str]) -> str:
        said = (found["inner"] or found["word"] or "").rstrip(".")
        stop = found["word"][len(said) :] if found["word"] else ""
        is_path = re.match(r"[~/\\]|\.\.?/|[A-Za-z]:[\\/]", said)
        if re.fullmatch(_ADDRESS, found[0]) or (
            re.fullmatch(r"\d+", said) and found.string.endswith(":::", 0, found.start())
        ):
            marks.add(_AN_ADDRESS)
        elif not said or re.fullmatch(_ID, said):
            pass
        elif re.fullmatch(_CLASS, said) or (
            re.fullmatch(_CODE, said) and said not in ("ERROR", "EXCEPTION")
        ):
            marks.update(wording.runs(said.rpartition(".")[2].lower()))
            if "_" in said:
                names.append(frozenset(wording.runs(said.lower())))
            return found[0]
        elif found["inner"] or re.search(r"\w(?:[./\\@_]|::)\w", said) or is_path:
            said = re.split(r"[\\/]", said.rstrip("/"))[-1] if is_path else said
            if name := frozenset(w for w in wording.runs(said.lower()) if not re.fullmatch(_ID, w)):
                is_program = is_path and not found.string[: found.start()].strip()
                (words.update if is_program else names.append)(name)
                kept = f"…/{said}" if is_path else said if found["word"] else found[0]
                return f"{kept}{stop}" if is_program else f"⟦{kept}⟧{stop}"
        else:
            words.update(wording.runs(said.lower()))
            return found[0]
        return f"…{stop}"

    shown = re.sub(_PIECE, piece, text[:_LINE_CHARS].strip())
    every = frozenset(words.union(marks, *names))
    return Line(frozenset(words), frozenset(marks), tuple(names), every, " ".join(shown.split()))


def _is_general(line: Line) -> bool:
    """Whether most failures could have this line."""
    own = line.words - wording.STOP_WORDS - _GENERAL
    has_code = any(not it.endswith(("error", "exception", _AN_ADDRESS)) for it in line.marks)
    has_class = any(it.endswith(("error", "exception")) for it in line.marks)
    is_named = bool(line.names) and bool(own or has_class or len(line.words) > 3)
    return not (has_code or is_named or len(own) + has_class >= 2)


def cut_output(text: str) -> str:
    """Of a very long output, its start and its end."""
    head = limits.OUTPUT_CHARS // 5
    return text if len(text) <= limits.OUTPUT_CHARS else f"{text[:head]}\n{text[-4 * head :]}"
