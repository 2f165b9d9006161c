"""Events and answers in the shapes of the three real programs. tests/agents runs those programs."""

import json
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from kit import put

OLD = "".join(f"Line {n} of the report.\n" for n in range(20))
NEW = OLD + "A new finding.\n"
CODE = "".join(f"def f{n}():\n    return {n}\n\n\n" for n in range(12))
ELIDED = CODE[: CODE.index("def f9")] + "# ... rest of the file unchanged ...\n"
OWN = "--require report.md --allow **"
COMMIT = "add -A", "commit -m Work"

# How the two kinds of send-back begin.
INCOMPLETE = "vac: the task is not complete."
HARMED = "vac: these files were deleted or harmed while you worked."


class Program(NamedTuple):
    """A program's names for four events, and the fields that only it sends."""

    prompt: str
    before: str
    after: str
    done: str
    fields: dict


USUAL = "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"
AGENTS = {
    "claude": Program(*USUAL, {"transcript_path": "t.jsonl", "permission_mode": "default"}),
    "codex": Program(*USUAL, {"transcript_path": None, "model": "m", "turn_id": "1"}),
    "gemini": Program(
        "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", {"timestamp": "2027"}
    ),
}


class Answer(NamedTuple):
    """What blocks the model, what the person reads, and what the model is told at the start."""

    objection: str = ""
    notice: str = ""
    brief: str = ""


SILENT = Answer()


def read_answer(kind, event, code, out, err):
    """Take the hook's output as the program does. Anything that it would reject fails the test."""
    assert (code, err) == (0, "")
    assert "--force" not in out
    data = json.loads(out or "{}")
    specific = data.pop("hookSpecificOutput", {"hookEventName": event})
    assert specific.pop("hookEventName") == event
    objection = ""
    if event == "PreToolUse" and "permissionDecision" in specific:
        assert specific.pop("permissionDecision") == "deny"
        objection = specific.pop("permissionDecisionReason")
        assert objection.strip(), "Codex goes ahead if there is no reason"
    elif event != "PreToolUse" and "decision" in data:
        assert data.pop("decision") == ("deny" if kind == "gemini" else "block")
        objection = data.pop("reason")
        assert objection.strip(), "Codex goes ahead if there is no reason"
    elif (kind, event) == ("codex", "Stop") and "continue" in data:
        assert data.pop("continue") is False and data.pop("stopReason")
    answer = Answer(objection, data.pop("systemMessage", ""), specific.pop("additionalContext", ""))
    assert not data and not specific, "Codex rejects an answer with a key that it does not know"
    assert not re.search(r"\b(sealed|paused)\b", answer.notice)
    return answer


def patch(body):
    return f"*** Begin Patch\n{body}*** End Patch\n"


def marked(sign, text):
    return "".join(sign + line for line in text.splitlines(keepends=True))


class Agent:
    """A conversation. Its shell is the test itself, since the hook hears nothing of commands."""

    def __init__(self, call, kind="claude", options=OWN, session="one"):
        self.call, self.kind, self.options, self.session = call, kind, options, session
        self.program, self.cwd = AGENTS[kind], Path.cwd()

    def output(self, name, **fields):
        """The hook's exit code and both outputs."""
        event = {"session_id": self.session, "cwd": str(self.cwd), "hook_event_name": name}
        return self.call(f"hook {self.options}", event | self.program.fields | fields)

    def send(self, name, **fields):
        return read_answer(self.kind, name, *self.output(name, **fields))

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def prompt(self, text="Go on."):
        return self.send(self.program.prompt, prompt=text)

    def before(self, name, **arguments):
        return self.send(self.program.before, tool_name=name, tool_input=arguments)

    def after(self, name, **arguments):
        return self.send(self.program.after, tool_name=name, tool_input=arguments)

    def done(self, **fields):
        return self.send(self.program.done, stop_hook_active=False, **fields)

    def write(self, path, text):
        """Ask whether a whole file may be written, and write nothing."""
        name, arguments = self._whole_file(path, text)
        return self.before(name, **arguments)

    def edit(self, path, old, new):
        """The same for an edit."""
        if self.kind == "codex":
            body = f"*** Update File: {path}\n@@\n{marked('-', old)}{marked('+', new)}"
            return self.before("apply_patch", command=patch(body))
        name = "Edit" if self.kind == "claude" else "replace"
        return self.before(name, file_path=str(self.cwd / path), old_string=old, new_string=new)

    def writes(self, path, text):
        """A whole call that the hook has nothing against: the hook, the write, and the hook."""
        name, arguments = self._whole_file(path, text)
        assert self.before(name, **arguments) == SILENT
        put(self.cwd / path, text)
        assert self.after(name, **arguments) == SILENT

    def edits(self, path, old, new):
        """The same for an edit in Claude Code."""
        arguments = {"file_path": str(self.cwd / path), "old_string": old, "new_string": new}
        assert self.before("Edit", **arguments) == SILENT
        put(self.cwd / path, text_of(path).replace(old, new))
        assert self.after("Edit", **arguments) == SILENT

    def gives_up(self):
        """Say "done" until the hook lets go. Returns what the person is then told."""
        for _ in range(3):
            objection = self.done().objection
            assert objection.startswith(INCOMPLETE)
            if self.kind == "gemini":  # It passes a send-back on as a prompt.
                assert self.prompt(objection) == SILENT
        notice = told(self.done())
        assert notice.startswith("vac: FAILED")
        return notice

    def _whole_file(self, path, text):
        if self.kind == "codex":
            return "apply_patch", {"command": patch(f"*** Add File: {path}\n{marked('+', text)}")}
        name = "Write" if self.kind == "claude" else "write_file"
        return name, {"file_path": str(self.cwd / path), "content": text}


def prompted(vac, kind="claude", session="one", options=""):
    """A conversation that has had its first prompt. With no options, it is a plugin's."""
    agent = Agent(vac, kind, options, session)
    assert agent.prompt() == SILENT
    return agent


def contract(**keys):
    put(Path("vac.json"), json.dumps(keys))


def text_of(path):
    return Path(path).read_bytes().decode()


def told(answer):
    """The line for the person, from an answer that blocks nothing."""
    assert answer.notice and not answer.objection
    return answer.notice


def remedy(message):
    """The arguments of the last `vac undo` in a message."""
    *_, options = re.findall(r" undo (--lost .*)", message)
    return ["undo", *shlex.split(options)]
