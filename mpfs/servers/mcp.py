"""The MCP server over stdio: six tools, facts as resources, and two prompts."""

import json
import os
import re
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import quote, unquote

import anyio
import anyio.to_thread
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from mpfs import __version__, limits
from mpfs.delivery import render
from mpfs.delivery.render import Entry
from mpfs.errors import MpfsError
from mpfs.lookup.rows import everywhere, facts_of
from mpfs.lookup.triggers import Applying
from mpfs.runtime.request import Request
from mpfs.servers.host import TOO_LONG, Host, read_line, request_id, say
from mpfs.servers.mcp_schema import INSTRUCTIONS, TOOLS
from mpfs.servers.mcp_tools import Tools, explained
from mpfs.store import disk
from mpfs.text import budget
from mpfs.text.display import count, one_line, untagged

T = TypeVar("T")
_SCHEME = "mpfs://"
_PAGE = 200
_RESOURCE_NOT_FOUND = -32002  # in the protocol's versions of 2024 and 2025
_OVERSIZED = "oversized request"
_INSTRUCTION_BYTES = 2_040  # Claude Code cuts instructions at 2 KB
_MOST_TRIED = 200
_PATIENCE = 3.0  # seconds that a client's handshake may wait for the index
_ASK = "Call `context` before any task: it gives"


def serve(path: str | None, agent: str | None) -> None:
    async def run(server: Server[Any]) -> None:
        lines: Any = _Lines()
        async with stdio_server(stdin=anyio.wrap_file(lines)) as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    with Host(path, agent) as host:
        anyio.run(run, Handlers(host).server())


class _Lines:
    """Standard input, where a line past the limit becomes a call that is answered with why."""

    def readline(self) -> str:
        line, is_whole = read_line(sys.stdin.buffer)
        if is_whole:
            return line.decode(errors="replace")
        call = {"method": "tools/call", "params": {"name": _OVERSIZED}}
        return json.dumps({"jsonrpc": "2.0", "id": request_id(line), **call})


class Handlers:
    """Answers each kind of request from the host's vault."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._tools = Tools(host)

    def server(self) -> Server[Any]:
        return Server(
            "mpfs",
            version=__version__,
            instructions=_instructions(self._host),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=self._list_resources,
            on_list_resource_templates=self._list_templates,
            on_read_resource=self._read_resource,
            on_list_prompts=self._list_prompts,
            on_get_prompt=self._get_prompt,
        )

    async def _list_tools(self, context: Any, params: Any) -> types.ListToolsResult:
        _refuse_cursor(params)
        tools = [
            types.Tool(
                name=name,
                description=tool.description,
                input_schema={"type": "object", "properties": tool.properties}
                | ({"required": list(tool.required)} if tool.required else {}),
                annotations=_annotations(tool.is_read_only),
            )
            for name, tool in TOOLS.items()
        ]
        return types.ListToolsResult(tools=tools)

    async def _call_tool(
        self, context: Any, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name == _OVERSIZED:
            return types.CallToolResult(content=[_text(TOO_LONG)], is_error=True)
        if params.name not in TOOLS:
            unknown = f"there is no tool {params.name[:40]!r}; use one of {', '.join(TOOLS)}"
            raise MCPError(types.INVALID_PARAMS, unknown)

        def call() -> tuple[str, bool]:
            try:
                return self._tools.call(params.name, params.arguments or {}), False
            except MpfsError as error:
                return untagged(explained(error)), True
            except Exception as error:  # the SDK would hide it from both model and user
                say(f"{params.name} failed: {error!r}")
                return untagged(f"mpfs failed ({error!r}); tell the user"), True

        text, is_error = await anyio.to_thread.run_sync(call)
        return types.CallToolResult(content=[_text(text)], is_error=is_error)

    async def _list_resources(self, context: Any, params: Any) -> types.ListResourcesResult:
        cursor = getattr(params, "cursor", None) or "0"
        if not re.fullmatch(r"[0-9]{1,9}", cursor) or int(cursor) % _PAGE:
            _refuse_cursor(params)
        start = int(cursor)
        end = start + _PAGE

        def listed() -> list[types.Resource]:
            facts = [] if self._host.problem() else self._host.vault().list_facts(limit=end + 1)
            return [
                types.Resource(
                    uri=f"{_SCHEME}{fact.scope}/{quote(fact.id)}",
                    name=untagged(one_line(fact.pointer)),
                    description=untagged(one_line(fact.summary)),
                    mime_type="text/plain",
                )
                for fact in facts[start:]
            ]

        found = await _in_thread(listed)
        if start and not found:
            _refuse_cursor(params)
        following = str(end) if len(found) > _PAGE else None
        return types.ListResourcesResult(resources=found[:_PAGE], next_cursor=following)

    async def _list_templates(self, context: Any, params: Any) -> types.ListResourceTemplatesResult:
        _refuse_cursor(params)
        template = types.ResourceTemplate(uri_template=_SCHEME + "{scope}/{+id}", name="fact")
        return types.ListResourceTemplatesResult(resource_templates=[template])

    async def _read_resource(
        self, context: Any, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        ref = unquote(str(params.uri).removeprefix(_SCHEME).replace("/", ":", 1))
        is_modern = context.protocol_version >= "2026"
        code = types.INVALID_PARAMS if is_modern else _RESOURCE_NOT_FOUND
        text = await _in_thread(lambda: self._tools.call("expand", {"refs": [ref]}), code)
        content = types.TextResourceContents(uri=params.uri, text=text, mime_type="text/plain")
        return types.ReadResourceResult(contents=[content])

    async def _list_prompts(self, context: Any, params: Any) -> types.ListPromptsResult:
        _refuse_cursor(params)
        tool = TOOLS["context"]
        arguments = [
            types.PromptArgument(name=name, description=tool.properties[name]["description"])
            for name in ("query", "budget")
        ]
        prompt = types.Prompt(name="context", description=tool.description, arguments=arguments)
        after = types.PromptArgument(name="after", description="The last rule of the batch before")
        about = "Write checks for the rules that have none, so that breaches are stopped."
        writing = types.Prompt(name="write-checks", description=about, arguments=[after])
        return types.ListPromptsResult(prompts=[prompt, writing])

    async def _get_prompt(
        self, context: Any, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        given = params.arguments or {}
        if params.name == "context":
            text = await _in_thread(lambda: self._tools.call("context", given))
        elif params.name == "write-checks":
            after = given.get("after")
            text = await _in_thread(lambda: self._host.vault().checks_prompt(after=after))
        else:
            raise MCPError(types.INVALID_PARAMS, "the prompts are `context` and `write-checks`")
        return types.GetPromptResult(
            messages=[types.PromptMessage(role="user", content=_text(text))]
        )


def _annotations(is_read_only: bool) -> types.ToolAnnotations:
    """A tool's hints. None destroys anything: a change keeps the old text, and a delete is soft."""
    return types.ToolAnnotations(
        read_only_hint=is_read_only, destructive_hint=False, open_world_hint=False
    )


def _refuse_cursor(params: Any) -> None:
    if getattr(params, "cursor", None):
        raise MCPError(types.INVALID_PARAMS, "that cursor is not valid; list again without one")


def _text(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=text)


async def _in_thread(work: Callable[[], T], code: int = types.INVALID_PARAMS) -> T:
    try:
        return await anyio.to_thread.run_sync(work)
    except MpfsError as error:
        raise MCPError(code, untagged(explained(error))) from None


def _instructions(host: Host) -> str:
    """The server's instructions, which carry the `always` facts to a client that has no hooks."""
    if problem := host.problem():
        return f"This server has nothing to offer: {problem}."
    if _has_start_hook():
        return INSTRUCTIONS
    texts = [f"{INSTRUCTIONS}\n{_ASK} the rules that always hold."]

    def read() -> None:
        try:
            texts.append(host.connection().run(_with_rules))
        except MpfsError as error:
            say(str(error))

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    reader.join(_PATIENCE)
    return texts[-1]


def _with_rules(request: Request) -> str:
    """The instructions with the `always` facts that fit whole. The others are counted."""
    if not request.settings.inject:
        return INSTRUCTIONS
    rows = Applying(request, everywhere(request)).always()
    entries = [*map(Entry, facts_of(request, rows[:_MOST_TRIED]))]

    def text(given: list[Entry]) -> str:
        left = len(rows) - len(given)
        note = f"{_ASK} {count(left, 'more rule' if given else 'rule')} for all work."
        parts = [INSTRUCTIONS, render.markdown(given), note if left else ""]
        return "\n".join(filter(None, parts))

    def fits(given: list[Entry]) -> bool:
        return len(text(given).encode()) <= _INSTRUCTION_BYTES

    return text(entries if fits(entries) else budget.choose(entries, fits)[0])


def _has_start_hook() -> bool:
    """Whether this is Claude Code or Gemini CLI, in a project whose hooks give the same facts."""
    if os.environ.get("GEMINI_CLI"):
        file = ".gemini/settings.json"  # it starts its servers in the project
    elif project := os.environ.get("CLAUDE_PROJECT_DIR"):
        file = f"{project}/.claude/settings.json"
    else:
        return False
    try:
        settings = disk.read(file, limits.SETTINGS_BYTES)
    except (MpfsError, OSError):
        return False
    return re.search(rb"\bmpfs hook SessionStart\b", settings or b"") is not None
