"""Events shaped as the three real programs send them. tests/agents runs those programs."""

import json
from pathlib import Path

from kit import put

OLD = "".join(f"Line {n} of the report.\n" for n in range(20))
NEW = OLD + "A new finding.\n"
OWN = "--require report.md --allow **"

# agent: (its event before a write, at "done", the fields of its own)
AGENTS = {
    "claude": ("PreToolUse", "Stop", {"transcript_path": "t.jsonl", "permission_mode": "default"}),
    "codex": ("PreToolUse", "Stop", {"transcript_path": None, "model": "m", "turn_id": "1"}),
    "gemini": ("BeforeTool", "AfterAgent", {"transcript_path": "t.json", "timestamp": "2027"}),
}


def patch(body):
    return f"*** Begin Patch\n{body}*** End Patch\n"


class Agent:
    """A conversation. Each method returns the exit code, the output, and what the model reads."""

    def __init__(self, call, kind="claude", options=OWN, session="one"):
        self.call, self.kind, self.options, self.session = call, kind, options, session
        self.cwd = Path.cwd()

    def send(self, name, **fields):
        event = {"session_id": self.session, "cwd": str(self.cwd), "hook_event_name": name}
        event |= AGENTS[self.kind][2] | fields
        code, out, err = self.call(f"hook {self.options}", event)
        if self.kind != "gemini":
            return code, out, err
        assert code != 2, "Gemini CLI would show that as a fault"
        said = json.loads(out or "{}")
        return (2, "", said["reason"]) if said.get("decision") == "deny" else (code, out, err)

    def prompt(self, text="Go on."):
        name = "BeforeAgent" if self.kind == "gemini" else "UserPromptSubmit"
        return self.send(name, prompt=text)

    def after(self, name, **arguments):
        event = "AfterTool" if self.kind == "gemini" else "PostToolUse"
        return self.send(event, tool_name=name, tool_input=arguments)

    def writes(self, path, text):
        """Claude Code's whole call: the hook, the write, and the hook again."""
        assert self.write(path, text) == SILENT
        put(self.cwd / path, text)
        assert self.after("Write", file_path=str(self.cwd / path), content=text) == SILENT

    def runs(self, action):
        assert self.tool("Bash", command="make") == SILENT
        action()
        assert self.after("Bash", command="make") == SILENT

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def tool(self, name, **arguments):
        return self.send(AGENTS[self.kind][0], tool_name=name, tool_input=arguments)

    def write(self, path, text):
        if self.kind == "codex":
            lines = "".join(f"+{line}" for line in text.splitlines(keepends=True))
            return self.tool("apply_patch", command=patch(f"*** Add File: {path}\n{lines}"))
        name = "Write" if self.kind == "claude" else "write_file"
        return self.tool(name, file_path=str(self.cwd / path), content=text)

    def edit(self, path, old, new):
        if self.kind == "codex":
            lines = [f"{s}{x}" for s, t in (("-", old), ("+", new)) for x in t.splitlines(True)]
            body = f"*** Update File: {path}\n@@\n{''.join(lines)}"
            return self.tool("apply_patch", command=patch(body))
        name = "Edit" if self.kind == "claude" else "replace"
        return self.tool(name, file_path=str(self.cwd / path), old_string=old, new_string=new)

    def done(self, **fields):
        return self.send(AGENTS[self.kind][1], stop_hook_active=False, **fields)


def told(answer):
    """The line for the person, from an answer that blocks nothing."""
    code, out, _ = answer
    assert code == 0
    return json.loads(out)["systemMessage"]


def undo_in(message):
    """The arguments of the command at the end of a message."""
    return "undo " + message.rstrip().rpartition(" undo ")[2]


SILENT = (0, "", "")
