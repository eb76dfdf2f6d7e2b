"""The Python API as JSON lines over stdio, for programs in any language."""

import difflib
import inspect
import json
import sys
from typing import Any

from mpfs.errors import MpfsError, UsageError
from mpfs.servers.host import TOO_LONG, Host, read_line, request_id
from mpfs.text.display import to_json

OPERATIONS = (
    "bulk", "check", "checks_prompt", "compact", "conflicts", "context", "diff", "distinct", "edit",
    "expand", "export", "export_agents_md", "export_rules", "extract", "extract_queued", "forget",
    "gc", "given", "import_facts", "import_files", "inject", "inspect", "lint", "list_facts",
    "move", "narrow", "promote", "pull", "purge", "read_file", "recall", "reindex", "remember",
    "report", "reset_compaction", "reset_session", "resolve", "restore", "restore_missing",
    "review", "search", "setup_git", "similar_pairs", "status", "try_checks", "unreviewed",
    "update", "verify",
)  # fmt: skip
"""The methods of `Vault` that other programs may call."""


class _BadRequestError(UsageError):
    code = "bad_request"


def serve(path: str | None, agent: str | None) -> None:
    with Host(path, agent, serves_agent=False) as host:
        while True:
            line, is_whole = read_line(sys.stdin.buffer)
            if not line:
                return
            if line.strip():
                sys.stdout.buffer.write(_answer(host, line, is_whole).encode() + b"\n")
                sys.stdout.buffer.flush()


def _answer(host: Host, line: bytes, is_whole: bool) -> str:
    identity: object = request_id(line[:400])
    try:
        if not is_whole:
            raise _BadRequestError(TOO_LONG)
        request = _parse(line)
        identity = request.get("id")
        return to_json({"id": identity, "result": _call(host, request)})
    except MpfsError as error:
        problem = {"code": error.code, "message": str(error)}
    except Exception as error:  # one request must not take the others down
        problem = {"code": "internal", "message": f"{type(error).__name__}: {error}"}
    return to_json({"id": identity, "error": problem})


def _parse(line: bytes) -> dict[str, Any]:
    def refuse(name: str) -> None:
        raise ValueError(f"{name} is not JSON")

    try:
        request = json.loads(line, parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        raise _BadRequestError(f"the line is not JSON ({str(error)[:80]})") from None
    if not isinstance(request, dict) or isinstance(request.get("id"), list | dict):
        raise _BadRequestError('a request is {"id": 1, "op": "search", "args": {"query": "..."}}')
    return request


def _call(host: Host, request: dict[str, Any]) -> Any:
    name, given = request.get("op"), request.get("args")
    if name not in OPERATIONS:
        close = difflib.get_close_matches(str(name)[:80], OPERATIONS, 1)
        advice = f"did you mean {close[0]}?" if close else f"use one of {', '.join(OPERATIONS)}"
        raise _BadRequestError(f"there is no op {str(name)[:40]!r}; {advice}")
    if not isinstance(given, dict | None):
        raise _BadRequestError("args must be an object that names each argument")
    method = getattr(host.vault(), str(name))
    signature = inspect.signature(method)
    values = {key: value for key, value in (given or {}).items() if value is not None}
    try:
        bound = signature.bind(**values)
    except TypeError as error:
        raise UsageError(f"{name}: {error}; it takes {', '.join(signature.parameters)}") from None
    return method(*bound.args, **bound.kwargs)
