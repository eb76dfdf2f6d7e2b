"""A conversation that fires the hooks which `mpfs setup claude-code` writes, in this process."""

import json
import subprocess
from typing import NamedTuple


class Said(NamedTuple):
    """`decision` is "", "deny", "ask" or "block"."""

    decision: str = ""
    text: str = ""


class Agent:
    def __init__(self, repo, session="one", **payload):
        self.repo, self.payload = repo, {"session_id": session, "cwd": str(repo.path)} | payload
        self.after = Said()

    def fire(self, event, **payload):
        sent = json.dumps(self.payload | {"hook_event_name": event} | payload)
        result = self.repo.mpfs("hook", event, stdin=sent)
        self.warnings = result.err
        assert "hook failed" not in result.err
        if not result.out.startswith("{"):
            return Said("", result.out)
        said = result.json.get("hookSpecificOutput", result.json)
        texts = (
            said.get(name) for name in ("permissionDecisionReason", "reason", "additionalContext")
        )
        return Said(
            said.get("permissionDecision") or said.get("decision", ""), next(filter(None, texts))
        )

    def start(self):
        return self.fire("SessionStart", source="startup").text

    def prompt(self, text="Go on."):
        return self.fire("UserPromptSubmit", prompt=text).text

    def stop(self):
        return self.fire("Stop")

    def call(self, tool, effect=lambda: None, **given):
        """What the hook before it said. Unless that refuses, it is made, and `after` is set."""
        said = self.fire("PreToolUse", tool_name=tool, tool_input=given)
        if said.decision != "deny":
            response = effect()
            self.after = self.fire(
                "PostToolUse", tool_name=tool, tool_input=given, tool_response=response or {}
            )
        return said

    def read(self, path):
        given = {"file_path": str(self.repo.path / path)}
        return self.fire("PostToolUse", tool_name="Read", tool_input=given).text

    def write(self, path, text):
        def effect():
            self.repo.write(path, text)

        return self.call("Write", effect, file_path=str(self.repo.path / path), content=text)

    def edit(self, path, old, new):
        file = self.repo.path / path

        def effect():
            file.write_bytes(file.read_bytes().replace(old.encode(), new.encode(), 1))

        return self.call("Edit", effect, file_path=str(file), old_string=old, new_string=new)

    def run(self, command, really=True):
        def effect():
            done = really and subprocess.run(
                command, shell=True, cwd=self.repo.path, capture_output=True, text=True
            )
            return done and {"stdout": done.stdout, "stderr": done.stderr}

        return self.call("Bash", effect, command=command)
