"""The grammar of Bash and PowerShell, as far as it takes to split a line into commands and words.

Nothing is refused: a quote or a bracket that is never closed runs to the end.
"""

import re

_PARENTHESES = r"\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)"
# What stands between words. The patterns are compiled at their first use.
_BASH_MARK = rf"""(?x)
    (?P<space>[ \t\r]+|\\\r?\n|\#[^\n]*) | (?P<sum>\({_PARENTHESES}\))
  | (?P<redirect>&>>?|(?:\d*+|\{{\w++\}})(?:<<[<-]?|>>|[<>][&|]?)(?!\())
  | (?P<end>&&|\|\||[;&\n]) | (?P<pipe>\|&?) | (?P<function>\(\)) | (?P<open>\() | (?P<close>\))
"""
_POWERSHELL_MARK = r"""(?sx)
    (?P<space>[^\S\n]+|`\r?\n|\#[^\n]*|<\#.*?(?:\#>|\Z)|\$[\w:]++\+?=)
  | (?P<redirect>[\d*]?>[>&]?|<) | (?P<end>&&|\|\||[;&\n}]|@?\{)
  | (?P<pipe>\|) | (?P<open>@?\() | (?P<close>\))
"""
# The pieces of a word. In Bash a backslash inside a name stays, as it may be a Windows path.
_BASH_EXPANSION = rf"""
    (?P<computed>\$\({_PARENTHESES}\)|\$\{{(?:"[^"$]*+"|[^{{}}]|\{{[^{{}}]*+\}})*+\}})
  | (?P<run>\$\(|`) | (?P<variable>\$[\w@*\#?!$]) | (?P<nothing>\\\r?\n)
"""
_BASH_PIECE = rf"""(?sx) {_BASH_EXPANSION}
  | (?P<array>(?<==){_PARENTHESES}) | (?P<process>[<>]\() | (?P<double>\$?")
  | '(?P<single>[^']*+)'? | \$'(?P<coded>(?:[^'\\]|\\.)*+)'?
  | (?:(?<![^\s;&|(])\\|\\(?![\w.]))(?P<escaped>.)
  | (?P<plain>[^ \t\r\n;&|`()<>'"\\$]++|[\\$])
"""
_BASH_QUOTED = rf"""(?sx) {_BASH_EXPANSION}
  | \\(?P<escaped>[$`"\\]) | (?P<plain>[^"`$\\]++|.)
"""
_POWERSHELL_EXPANSION = r"""
    (?P<run>\$\() | (?P<variable>\$\{[^{}]*+\}|\$[\w?]) | (?P<coded>`[nrt]) | `(?P<escaped>[^\r\n])
"""
_POWERSHELL_PIECE = rf"""(?sx) {_POWERSHELL_EXPANSION}
  | @(?P<mark>['"])\r?\n(?P<here>.*?)(?:\r?\n(?P=mark)@|\Z) | (?P<double>")
  | '(?P<doubled>(?:[^']|'')*+)'? | (?P<plain>(?<=\w)@\{{[^{{}}]*+\}}|[^\s;&|`(){{}}<>'"$@]++|[$@])
"""
_POWERSHELL_QUOTED = rf"""(?sx) {_POWERSHELL_EXPANSION} | "(?P<escaped_quote>")
  | (?P<plain>[^"`$]++|.)
"""
_KEYWORDS = (
    "if", "then", "else", "elif", "fi", "while", "until", "do", "done", "esac", "return", *"!{}",
)  # fmt: skip
_CODES = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
_BASH_CODE = r"\\(x[0-9a-fA-F]{1,2}|u(?![dD][89a-fA-F])[0-9a-fA-F]{1,4}|[0-7]{1,3}|.)"
_DEEPEST = 24


class Unexpanded(str):
    """A word with a variable or a substitution in it, which is left as it was written."""


class Command:
    """One simple command. `shell` is its own shell's number, after those of the shells around."""

    def __init__(self, shell: tuple[int, ...], piped: "Command | None" = None) -> None:
        self.shell, self.piped = shell, piped
        self.words: list[str] = []
        self.redirects: list[tuple[str, str]] = []
        self.document: str | None = None

    def input(self) -> str:
        """The text on its standard input, where the line spells that out."""
        if self.document is not None or not self.piped:
            return self.document or ""
        if self.piped.words[:1] in (["echo"], ["printf"]):
            said = (word for word in self.piped.words[1:] if not re.fullmatch("-[en]+", word))
            return " ".join(said).replace("\\n", "\n")
        return self.piped.document or ""


class Reader:
    """Reads a line into `commands`, in the order in which they run."""

    def __init__(self, line: str, *, powershell: bool = False, shell: tuple[int, ...] = ()) -> None:
        self.commands: list[Command] = []
        self.is_compound = self.has_open_quote = False
        self._text, self._place, self._powershell = line, 0, powershell
        self._mark = re.compile(_POWERSHELL_MARK if powershell else _BASH_MARK).match
        self._piece = re.compile(_POWERSHELL_PIECE if powershell else _BASH_PIECE).match
        self._quoted = re.compile(_POWERSHELL_QUOTED if powershell else _BASH_QUOTED).match
        self._shell, self._shells, self._depth = shell, 0, 0
        self._awaited: list[tuple[Command, str, bool, bool]] = []  # here-documents
        self._list("")

    def _list(self, closer: str) -> None:
        """Reads commands up to `closer`, or to the end."""
        command, redirect, cases = Command(self._shell), "", 0
        while self._place < len(self._text):
            is_pattern = cases > 0 and closer == ")"  # a case's patterns end in brackets too
            if closer and not is_pattern and self._text.startswith(closer, self._place):
                self._place += 1
                break
            mark = self._mark(self._text, self._place)
            if not mark:
                written = self._take_word(command, redirect, closer)
                cases += written == "in" and _opens_case(command)
                cases -= written == "esac" and (not command.words or _opens_case(command))
                redirect = ""
                continue
            kind, self._place = mark.lastgroup, mark.end()
            self.is_compound |= kind != "space"
            if kind == "redirect":
                redirect = re.sub(r"^[\w{}*]+", "", mark[0])
            elif kind == "sum":
                self._expand(mark[0])
            elif kind == "open" and _opens_case(command):
                continue
            elif kind == "open":
                self._nested(")")
                if self._powershell and command.words:
                    command.words.append(Unexpanded(self._text[mark.start() : self._place]))
            elif kind != "space":
                command, redirect = self._next(command, kind), ""
                if mark[0] == "\n":
                    self._read_documents()
        self._finish(command)

    def _next(self, command: Command, mark: str | None) -> Command:
        """Ends `command` at this kind of mark, and gives the one that follows."""
        if mark == "end" and command.piped and not command.words:  # a line may end with its pipe
            return command
        if mark in ("end", "pipe"):
            self._finish(command)
            return Command(self._shell, command if mark == "pipe" else None)
        while self.commands and self.commands[-1] is command.piped:  # as in a case's `a|b)`
            command = self.commands.pop()
        return Command(self._shell)  # its words named a function, or a case

    def _finish(self, command: Command) -> None:
        if command.words[:1] == ["[["]:  # in which < and > compare
            command.redirects = []
        if (command.words or command.redirects) and command.words[:1] not in (["for"], ["case"]):
            self.commands.append(command)

    def _take_word(self, command: Command, redirect: str, closer: str) -> str:
        """Reads a word into `command`, and gives it as it is written."""
        start = self._place
        word = self._word(closer)
        written = self._text[start : self._place]
        if not written:
            self._place += 1
        elif redirect == "<<<":
            command.document = word
        elif redirect.startswith("<<"):
            if re.fullmatch(r"\d+|\w+\].*", written):  # a shift, as in `a[1<<n]=0`
                return written
            is_bare = not re.search(r"""['"]""", written)
            last = word.replace("\\", "") if is_bare else word
            self._awaited.append((command, last, redirect == "<<-", written == last))
        elif redirect:
            command.redirects.append((redirect, word))
        elif command.words[:1] == ["function"] or (self._powershell and written in ("=", "+=")):
            command.words.clear()
        elif written not in _KEYWORDS or command.words not in ([], ["time"], ["time", "-p"]):
            command.words.append(word)
        return written

    def _word(self, closer: str) -> str:
        pieces = []
        while (piece := self._piece(self._text, self._place)) and piece[0] != closer:
            self._place = piece.end()
            pieces.append(self._value(piece))
        return _joined(pieces)

    def _string(self, closer: str) -> str:
        """Reads text in which only expansions count, up to `closer`."""
        pieces: list[str] = []
        while piece := self._quoted(self._text, self._place):
            self._place = piece.end()
            if piece[0] == closer:
                return _joined(pieces)
            pieces.append(self._value(piece))
        self.has_open_quote |= bool(closer)
        return _joined(pieces)

    def _value(self, piece: re.Match[str]) -> str:
        kind = piece.lastgroup or ""
        if kind == "double":
            return self._string('"')
        if kind in ("run", "process"):
            return self._substitution(piece)
        if kind in ("computed", "array", "variable"):
            self._expand(piece[0][1:])
            return Unexpanded(piece[0])
        if kind == "coded":
            return re.sub("`(.)" if self._powershell else _BASH_CODE, _decoded, piece[kind])
        if kind == "doubled":
            return piece[kind].replace("''", "'")
        self.has_open_quote |= kind == "single" and piece.end(kind) == piece.end()
        return "" if kind == "nothing" else piece[kind]

    def _substitution(self, opening: re.Match[str]) -> str:
        """As it is written, unless it only prints a here-document: then that text."""
        self.is_compound, first = True, len(self.commands)
        self._nested("`" if opening[0] == "`" else ")")
        if len(self.commands) > first and opening.lastgroup == "run":
            last = self.commands[-1]
            is_alone = all(len(each.shell) > len(last.shell) for each in self.commands[first:-1])
            if is_alone and last.words == ["cat"] and last.document is not None:
                self.commands.pop()
                return last.document.rstrip("\r\n")
        return Unexpanded(self._text[opening.start() : self._place])

    def _nested(self, closer: str) -> None:
        if self._depth < _DEEPEST:
            outer, self._shells, self._depth = self._shell, self._shells + 1, self._depth + 1
            if not self._powershell:
                self._shell = (*outer, self._shells)
            self._list(closer)
            self._shell, self._depth = outer, self._depth - 1

    def _expand(self, text: str) -> str:
        """Finds the commands that are substituted in `text`, and takes its escapes out."""
        if self._depth >= _DEEPEST or not re.search(r"[$`\\]", text):
            return text
        outer = self._text, self._place, self._depth
        self._text, self._place, self._depth = text, 0, self._depth + _DEEPEST // 4
        expanded = self._string("")
        self._text, self._place, self._depth = outer
        return expanded

    def _read_documents(self) -> None:
        awaited, self._awaited = self._awaited, []
        for command, last, strips_tabs, expands in awaited:
            lines = []
            while self._place < len(self._text):
                end = self._text.find("\n", self._place) + 1 or len(self._text)
                line = self._text[self._place : end]
                line, self._place = line.lstrip("\t") if strips_tabs else line, end
                if line.rstrip("\r\n") == last:
                    break
                if self._depth and line.startswith(f"{last})"):
                    self._place -= len(line) - len(last)
                    break
                lines.append(line)
            command.document = self._expand("".join(lines)) if expands else "".join(lines)


def _opens_case(command: Command) -> bool:
    return command.words[:1] == ["case"] and command.words[2:3] == ["in"]


def _decoded(code: re.Match[str]) -> str:
    """What an escape in `$'...'` stands for."""
    if code[1][0] in "01234567":
        return chr(int(code[1], 8))
    return chr(int(code[1][1:], 16)) if code[1][1:] else _CODES.get(code[1], code[0])


def _joined(pieces: list[str]) -> str:
    word = "".join(pieces)
    return Unexpanded(word) if any(isinstance(each, Unexpanded) for each in pieces) else word
