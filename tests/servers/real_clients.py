"""The makers' own clients, run against a scripted model on loopback.

Each gets an empty home and environment, a dummy key, and its telemetry and updates turned off.
"""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PACKAGES = os.environ.get("REAL_CLIENTS")


class Model(ThreadingHTTPServer):
    """Makes the tool calls of a script, one a turn. A step of None, or no step, says "Done"."""

    def __init__(self, steps):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps = list(steps)
        self.requests = []


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        model, step = self.server, None
        if "count" in self.path.lower():
            return self._send("application/json", '{"input_tokens": 1, "totalTokens": 1}')
        if '"tools"' in body:  # a request without them only asks for a title or the like
            model.requests.append(body)
            step = model.steps.pop(0) if model.steps else None
        speak = next(speak for part, speak in _PROTOCOLS.items() if part in self.path)
        events = speak(step, f"call_{len(model.requests)}")
        lines = (
            (f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n"
            for e in events
        )
        return self._send("text/event-stream", "".join(lines))

    def _send(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


def _anthropic(step, name):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done"}
    if step:
        block = {"type": "tool_use", "id": name, "name": step[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": name, "type": "message", "role": "assistant", "model": "m", "content": []}
    stop = {"stop_reason": "tool_use" if step else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai(step, name):
    said = [{"type": "output_text", "text": "Done"}]
    item = {"type": "message", "role": "assistant", "content": said}
    if step and isinstance(step[1], str):
        item = {"type": "custom_tool_call", "call_id": name, "name": step[0], "input": step[1]}
    elif step:
        item = {"type": "function_call", "call_id": name, "name": step[0]}
        item["arguments"] = json.dumps(step[1])
    return [
        {"type": "response.created", "response": {"id": name}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": name}},
    ]


def _google(step, name):
    part = {"functionCall": {"name": step[0], "args": step[1]}} if step else {"text": "Done"}
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    ]


_PROTOCOLS = {"/messages": _anthropic, "/responses": _openai, "/models/": _google}


def _claude_code(url, home, project, prompt):
    # The package's own launcher is put in place by an install script, which npm may not have run.
    launcher = Path(PACKAGES, "node_modules/@anthropic-ai/claude-code/cli-wrapper.cjs")
    environment = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    }
    options = [
        "--permission-mode",
        "acceptEdits",
        "--allowedTools",
        "Bash,Read,Write,Agent,mcp__mpfs",
    ]
    return ["node", launcher, "-p", prompt, *options], environment


def _codex(url, home, project, prompt):
    (home / ".codex").mkdir(exist_ok=True)
    (home / ".codex/config.toml").write_text(f"""
        model = "gpt-5.5"
        model_provider = "scripted"
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        features.plugins = false
        features.apps = false
        model_providers.scripted = {{name = "scripted", base_url = "{url}/v1", env_key = "KEY"}}
        projects."{project}".trust_level = "trusted"
    """)
    # A person trusts each hook in a dialog. This flag is what Codex has for unattended runs.
    options = ["--dangerously-bypass-hook-trust", "--sandbox", "workspace-write"]
    return [_program("codex"), "exec", *options, prompt], {"KEY": "dummy"}


def _gemini(url, home, project, prompt):
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    (home / ".gemini").mkdir(exist_ok=True)
    (home / ".gemini/settings.json").write_text(json.dumps(settings))
    (home / ".gemini/trustedFolders.json").write_text(json.dumps({str(project): "TRUST_FOLDER"}))
    environment = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "dummy"}
    return [_program("gemini"), "--yolo", "-m", "gemini-2.5-flash", "-p", prompt], environment


def _copilot(url, home, project, prompt):
    environment = {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_ALLOW_ALL": "true",
        "COPILOT_PROVIDER_BASE_URL": url,
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": "claude-sonnet-4",
    }
    return [_program("copilot"), "-p", prompt], environment


def _program(name):
    return Path(PACKAGES, "node_modules/.bin", name)


_CLIENTS = {"claude-code": _claude_code, "codex": _codex, "gemini": _gemini, "copilot": _copilot}


def converse(client, project, prompt, steps=(), options=()):
    """The bodies of the requests that a client sends its model, in order."""
    home = project.parent / f"home-of-{client}"
    home.mkdir(exist_ok=True)
    with Model(steps) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        command, environment = _CLIENTS[client](model.url, home, project, prompt)
        ours = ("PATH", "MPFS_HOME", "MPFS_EMBEDDING_MODEL", "MPFS_TOKENIZER")
        environment |= {"HOME": str(home)} | {n: os.environ[n] for n in ours if n in os.environ}
        try:
            done = subprocess.run(
                [*command, *options],
                cwd=project,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=300,
            )
        finally:
            model.shutdown()
    assert done.returncode == 0 and not model.steps, done.stdout + done.stderr
    return model.requests
