"""What commands share: the options that name the caller, `--json`, and opening the vault."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

import click

from mpfs.cli import output
from mpfs.errors import MpfsError, RefusedError, UsageError
from mpfs.runtime.options import COMMAND
from mpfs.text.display import to_json

if TYPE_CHECKING:
    from mpfs.model.fact import Fact
    from mpfs.runtime.connection import Connection
    from mpfs.vault import Vault

T = TypeVar("T")
Decorator = Callable[[Callable[..., Any]], Any]
SCOPE = click.Choice(["private", "shared", "protected"], case_sensitive=False)
COUNT = click.IntRange(min=0)


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parse as click does, but take text such as `-v` or `--force is banned` as an argument."""
        options = [param for param in self.params if isinstance(param, click.Option)]
        takes_value = {name for option in options if not option.is_flag for name in option.opts}
        known = {"-h", *(name for option in options for name in option.opts)}
        named: list[str] = []
        words: list[str] = []
        rest = iter(args)
        for argument in rest:
            name = argument.partition("=")[0]
            if argument == "--":
                words += rest
            elif name in known or (name.startswith("--") and " " not in name):
                named.append(argument)
                if argument in takes_value:
                    if (value := next(rest, None)) is None:
                        return super().parse_args(ctx, args)  # click explains what is missing
                    named.append(value)
            else:
                words.append(argument)
        return super().parse_args(ctx, args if ctx.resilient_parsing else [*named, "--", *words])


def _remember_option(ctx: click.Context, param: click.Parameter, value: object) -> None:
    if value:
        ctx.meta[f"mpfs.{param.name}"] = value


def _shared_option(name: str, explanation: str, **how: Any) -> click.Option:
    return click.Option(
        [name], help=explanation, expose_value=False, callback=_remember_option, **how
    )


def caller_options() -> list[click.Parameter]:
    return [
        _shared_option(
            "--vault", "The vault; else MPFS_VAULT, else the nearest.", type=click.Path()
        ),
        _shared_option("--agent", "Who is calling; else MPFS_AGENT.", metavar="NAME"),
    ]


def command(name: str, *, json: bool = True) -> Callable[[Callable[..., Any]], click.Command]:
    """A command with `--vault`, `--agent` and `--json`. What it returns is its exit status."""

    def decorate(function: Callable[..., Any]) -> click.Command:
        made = click.command(name, cls=_Command)(function)
        if json:
            made.params.append(_shared_option("--json", "Print JSON.", is_flag=True))
        made.params += caller_options()
        return made

    return decorate


def options(*decorators: Decorator) -> Decorator:
    """Several options as one decorator."""

    def decorate(function: Callable[..., Any]) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def given(option: str) -> Any:
    """The value of `--vault`, `--agent` or `--json`, wherever it stood."""
    return click.get_current_context().meta.get(f"mpfs.{option}")


def connection() -> "Connection":
    """The connection to this command's vault. It is opened once, and closed with the command."""
    context = click.get_current_context()
    if "mpfs.connection" not in context.meta:
        from mpfs.runtime.connection import connect

        named = given("vault"), given("agent")
        opened = connect(COMMAND, *named, output.warn, output.progress)
        context.call_on_close(opened.workspace.close)
        context.meta["mpfs.connection"] = opened
    return cast("Connection", context.meta["mpfs.connection"])


def vault(*, for_one_search: bool = False) -> "Vault":
    """This command's vault. For a search by meaning, its files are scanned as the models load."""
    opened = connection()
    if for_one_search:
        opened.workspace.source.index.own.scan_early()
        models, settings = opened.workspace.models, opened.settings()
        if models.embedder(settings.embedding_model):
            models.encoder(settings.context_model)
    from mpfs.vault import Vault

    return Vault(opened)


def shown_file(fact: "Fact") -> str:
    """Where a fact's file really is. In a linked worktree, a private one is in the main one."""
    return output.shown_path(connection().workspace.file_of(fact))


def show(result: T, as_text: Callable[[T], None]) -> None:
    """Print a result of the API: as JSON if that was asked for, else with `as_text`."""
    if given("json"):
        click.echo(to_json(result, indent=2))
    else:
        as_text(result)


def text_of(words: tuple[str, ...] | str) -> str:
    """Words as one text; `-` is standard input."""
    text = words if isinstance(words, str) else " ".join(words)
    if text != "-":
        return text
    from mpfs import limits
    from mpfs.store import textfile

    return textfile.decode(sys.stdin.buffer.read(limits.REQUEST_BYTES), "stdin")[0].rstrip("\n")


def text_or_file(given: str) -> str:
    """As `text_of`, where `@FILE` stands for that file's text."""
    if not given.startswith("@"):
        return text_of(given)
    from mpfs import limits
    from mpfs.store import textfile

    try:
        with open(given[1:], "rb") as file:
            return textfile.decode(file.read(limits.FACT_BYTES), given[1:])[0]
    except OSError as error:
        raise UsageError(f"cannot read {given[1:]}: {error.strerror}; check the path") from None


def confirm(flag: bool, question: str) -> None:
    """Require `--confirm`, or else a yes at the terminal."""
    if flag or (is_interactive() and click.confirm(f"{question}?", err=True)):
        return
    raise RefusedError(
        f"nothing was changed; to {question[0].lower()}{question[1:]}, pass --confirm"
    )


def is_interactive() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def complete_ref(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    """Ids for shell completion."""
    from mpfs.runtime.connection import connect
    from mpfs.vault import Vault

    named = (ctx.meta.get("mpfs.vault"), ctx.meta.get("mpfs.agent"))
    try:
        with Vault(connect(COMMAND, *named, lambda message: None)) as opened:
            return sorted({f.id for f in opened.list_facts(status="all") if f.id.startswith(start)})
    except MpfsError:
        return []


ref_argument = click.argument("ref", shell_complete=complete_ref)
confirm_option = click.option("--confirm", is_flag=True, help="Do not ask.")
allow_secret_option = click.option(
    "--allow-secret", is_flag=True, help="Commit text that looks like a credential."
)
