"""The command groups, and the one place where errors become messages and exit codes."""

import os
import sys
from importlib import import_module

import click

from mpfs import __version__
from mpfs.cli import common, output
from mpfs.errors import MpfsError, UsageError

# By heading, each command and the module that defines it. Only the one that runs is loaded.
_COMMANDS = {
    "Remember and find": {
        "init": "maintenance",
        "remember": "write",
        "recall": "search",
        "search": "search",
        "expand": "search",
        "forget": "write",
        "facts": "main",
    },
    "Give to agents": {
        "setup": "setup",
        "context": "prompts",
        "inject": "prompts",
        "given": "prompts",
        "mcp-server": "serve",
        "sidecar": "serve",
        "hook": "serve",
    },
    "See that rules are kept": {"lint": "lint"},
    "Bring in and take out": {
        "import": "transfer",
        "export": "transfer",
        "extract": "capture",
        "review": "capture",
    },
    "Work as a team": {
        "check": "review",
        "diff": "review",
        "resolve": "merge",
        "merge-driver": "merge",
    },
    "Share between projects": {"link": "layers", "pull": "layers", "unlink": "layers"},
    "Look after the vault": {
        "status": "maintenance",
        "report": "report",
        "ui": "ui",
        "watch": "serve",
        "gc": "maintenance",
        "reindex": "maintenance",
    },
}
_FACTS = {
    "Read": {"list": "search", "search": "search", "expand": "search", "inspect": "review"},
    "Change": {
        "add": "write",
        "update": "write",
        "edit": "edit",
        "verify": "write",
        "narrow": "write",
        "distinct": "write",
        "move": "write",
        "promote": "write",
        "delete": "write",
        "restore": "write",
        "purge": "write",
    },
    "Shorten in prompts": {"compact": "prompts", "reset-compaction": "prompts"},
}


class _Group(click.Group):
    def __init__(self, name: str, sections: dict[str, dict[str, str]], summary: str) -> None:
        super().__init__(name, help=summary, params=common.caller_options())
        self.context_settings = {"help_option_names": ["--help", "-h"], "max_content_width": 100}
        self._sections = sections
        self.modules = {name: at for section in sections.values() for name, at in section.items()}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.modules:
            return None
        defined = vars(import_module(f"mpfs.cli.{self.modules[cmd_name]}")).values()
        return next(c for c in defined if isinstance(c, click.Command) and c.name == cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if name not in self.modules and not name.startswith("-") and not ctx.resilient_parsing:
            import difflib

            known = {*self.modules, *(f"facts {each}" for each in facts.modules if self is cli)}
            close = {f"facts {name}"} & known or difflib.get_close_matches(name, known, 1)
            ctx.fail(f"No such command {name!r}." + "".join(f" Did you mean {c!r}?" for c in close))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, section in self._sections.items():
            commands = {name: self.get_command(ctx, name) for name in section}
            with formatter.section(heading):
                formatter.write_dl(
                    [(n.ljust(12), c.get_short_help_str(80)) for n, c in commands.items() if c]
                )


facts = _Group("facts", _FACTS, "List, inspect and change facts one by one.")
cli = _Group("mpfs", _COMMANDS, "Long-term memory for AI agents, kept as YAML files in git.")
click.version_option(__version__, message="mpfs %(version)s")(cli)


def _takes_words(ctx: click.Context | None) -> bool:
    return ctx is not None and any(param.nargs == -1 for param in ctx.command.params)


def run(arguments: list[str]) -> int:
    """Run one command and return its exit status."""
    name = "mp" if os.path.basename(sys.argv[0]).removesuffix(".exe") == "mp" else "mpfs"
    for stream, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, stream) is None:  # closed by whoever started this process
            setattr(sys, stream, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
    try:
        return int(cli.main(arguments, name, standalone_mode=False, windows_expand_args=False) or 0)
    except click.ClickException as error:
        error.show()
        if isinstance(error, click.NoSuchOption) and _takes_words(error.ctx):
            output.note(f"If it is text, put -- before it: -- {error.option_name}")
        return error.exit_code
    except click.Abort:
        return 130
    except SystemExit as error:
        return int(error.code or 0)
    except MpfsError as error:
        output.error(str(error))
        return 2 if isinstance(error, UsageError) else 1
