"""The MCP server over stdio: six tools, facts as resources, and the context as a prompt."""

import json
import re
import sys
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import quote, unquote

import anyio
import anyio.to_thread
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from mpfs import __version__
from mpfs.errors import MpfsError
from mpfs.servers.host import TOO_LONG, Host, read_line, request_id, say
from mpfs.servers.mcp_instructions import instructions
from mpfs.servers.mcp_replies import explained
from mpfs.servers.mcp_schema import TOOLS
from mpfs.servers.mcp_tools import Tools
from mpfs.text.display import one_line, printable, untagged

T = TypeVar("T")
_SCHEME = "mpfs://"
_PAGE = 200
_RESOURCE_NOT_FOUND = -32002  # in the protocol's versions of 2024 and 2025
_OVERSIZED = "oversized request"


def serve(path: str | None, agent: str | None) -> None:
    async def run(server: Server[Any]) -> None:
        lines: Any = _Lines()
        async with stdio_server(stdin=anyio.wrap_file(lines)) as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    with Host(path, agent) as host:
        anyio.run(run, _Handlers(host).server())


class _Lines:
    """Standard input, where a line past the limit becomes a call that is answered with why."""

    def readline(self) -> str:
        line, is_whole = read_line(sys.stdin.buffer)
        if is_whole:
            return line.decode(errors="replace")
        call = {"method": "tools/call", "params": {"name": _OVERSIZED}}
        return json.dumps({"jsonrpc": "2.0", "id": request_id(line), **call})


class _Handlers:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._tools = Tools(host)

    def server(self) -> Server[Any]:
        return Server(
            "mpfs",
            version=__version__,
            instructions=instructions(self._host),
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
                return printable(f"mpfs failed ({error!r}); tell the user"), True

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
                    name=one_line(fact.pointer),
                    description=one_line(fact.summary),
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
        return types.ListPromptsResult(prompts=[prompt])

    async def _get_prompt(
        self, context: Any, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        if params.name != "context":
            raise MCPError(types.INVALID_PARAMS, "the only prompt is `context`")
        text = await _in_thread(lambda: self._tools.call("context", params.arguments or {}))
        return types.GetPromptResult(
            messages=[types.PromptMessage(role="user", content=_text(text))]
        )


def _annotations(is_read_only: bool) -> types.ToolAnnotations:
    """No tool destroys anything: a change keeps what it replaced, and a delete can be undone."""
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
