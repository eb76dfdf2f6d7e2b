"""One run of `mpfs hook`. Every hook loads this, so it imports nothing that Python has not."""

import os

_PROJECT_VARIABLES = ("CLAUDE_PROJECT_DIR", "CURSOR_PROJECT_DIR", "GEMINI_PROJECT_DIR")


class Call:
    """What an answer depends on, apart from standard input. A server is sent all of it."""

    def __init__(
        self, event: str, vault: str | None, agent: str | None, client: str | None
    ) -> None:
        variable = os.environ.get
        self.event, self.client = event, client or ""
        self.vault = vault or variable("MPFS_VAULT", "")
        self.agent = agent or variable("MPFS_AGENT") or "default"
        self.folder = _current_folder()
        self.project = next(filter(None, map(variable, _PROJECT_VARIABLES)), "")
        self.client_process = variable("CLAUDE_PID", "")
        self.client_version = variable("AI_AGENT", "")
        self.is_in_copilot = bool(variable("COPILOT_CLI") or variable("COPILOT_AGENT_PROMPT"))
        self.id = os.urandom(8).hex()
        """Whoever answers this id a second time repeats the first answer."""
        self.deadline = 0.0
        """When the hook stops waiting. Nothing may count as given after that."""

    @classmethod
    def received(cls, values: dict[str, object]) -> "Call":
        call = cls.__new__(cls)
        vars(call).update(values)
        return call


def parse(arguments: list[str]) -> Call | None:
    """Recognise `mpfs hook EVENT` on a command line, however wrong the rest of it is."""
    options: dict[str, str] = {}
    words = []
    rest = iter(arguments)
    for argument in rest:
        name, equals, value = argument.partition("=")
        if name in ("--vault", "--agent", "--client"):
            options[name[2:]] = value if equals else next(rest, "")
        elif argument in ("--help", "-h"):
            return None
        elif not argument.startswith("-"):
            words.append(argument)
    if words[:1] != ["hook"]:
        return None
    return Call("".join(words[1:2]), *map(options.get, ("vault", "agent", "client")))


def _current_folder() -> str:
    try:
        return os.getcwd()
    except OSError:
        return ""
