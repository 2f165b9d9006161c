"""The three real programs, each with a throwaway home, a dummy key and a scripted model."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

from agent_model import Use

REPOSITORY = Path(__file__).parents[2]
MODULES = REPOSITORY / ".venv-agents" / "node_modules"
SECONDS = 300


def why_not_here():
    """The reason why the programs must not or cannot be run, if there is one."""
    if sys.platform != "linux" or [name for _, name in socket.if_nameindex()] != ["lo"]:
        return "this needs a network namespace with only loopback, which .ci/agents makes"
    return None if MODULES.is_dir() else "the programs are not installed; .ci/agents does that"


class Program:
    """What the three have in common. Nothing of this process's environment reaches them."""

    def __init__(self, folder, model):
        self.model, self.home, self.root = model, folder / "home", folder / "project"
        programs = folder / "bin"
        for each in self.home, self.root, programs, folder / "tmp":
            each.mkdir()
        (programs / "node").symlink_to(shutil.which("node"))
        (programs / "vac").symlink_to(Path(sys.executable).with_name("vac"))
        (programs / self.name).symlink_to(self.executable())
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{programs}:{os.defpath}",
            "TMPDIR": str(folder / "tmp"),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
        }
        self.configure()
        self.call("git", "init", "-q")

    def call(self, *words, cwd=".", check=True):
        done = subprocess.run(
            words,
            cwd=self.root / cwd,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=SECONDS,
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def commit(self):
        author = "-c", "user.name=A", "-c", "user.email=a@example.invalid"
        self.call("git", "add", "-A")
        self.call("git", *author, "commit", "--allow-empty", "-m", "Begin")

    def talk(self, *turns, options=(), under=(), cwd=".", check=True):
        """Give it one prompt, which the model answers with `turns`. Return all that it printed."""
        self.model.turns, self.model.requests = list(turns), []
        done = self.call(*under, *self.headless(options), cwd=cwd, check=check)
        assert not self.model.turns, done.stdout + done.stderr
        return done.stdout + done.stderr

    def send_backs(self, opening):
        """How often the model was sent back with a text that begins so."""
        return self.model.heard().count(opening)

    def merge(self, file, settings):
        file.parent.mkdir(exist_ok=True)
        known = json.loads(file.read_bytes()) if file.exists() else {}
        file.write_text(json.dumps(known | settings), encoding="utf-8")

    def use_printed_settings(self, *options):
        printed = self.call("vac", "hook", "--print", self.name, *options).stdout
        self.merge(self.root / self.settings_file, json.loads(printed))


class Claude(Program):
    name, settings_file = "claude", ".claude/settings.local.json"

    def executable(self):
        return next(MODULES.glob("@anthropic-ai/claude-code-linux-*/claude"))

    def configure(self):
        quiet = "TELEMETRY", "ERROR_REPORTING", "AUTOUPDATER"
        self.env |= {f"DISABLE_{name}": "1" for name in quiet}
        self.env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        self.env |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "dummy"}

    def headless(self, options):
        tools = "--permission-mode", "acceptEdits", "--allowedTools", "Bash,mcp__vac"
        output = "--output-format", "stream-json", "--verbose"
        return ["claude", "-p", "Do the work.", *tools, *output, *options]

    def send_backs(self, opening):
        # It shows the model each reason twice: as feedback, and as a "blocking error".
        return super().send_backs(f"Stop hook feedback:\n{opening}")

    def add_server(self, *options):
        self.call("claude", "mcp", "add", "vac", "--", "vac", "mcp", *options)

    def write(self, path, text):
        path = self.root / path
        read = [Use("Read", {"file_path": str(path)})] if path.exists() else []
        return [*read, Use("Write", {"file_path": str(path), "content": text})]

    def edit(self, path, old, new):
        file = {"file_path": str(self.root / path)}
        return [Use("Read", file), Use("Edit", {**file, "old_string": old, "new_string": new})]

    def shell(self, command):
        return Use("Bash", {"command": command})

    def deliver(self, path, text):
        return Use("mcp__vac__write_file", {"path": path, "content": text})


class Codex(Program):
    name, settings_file = "codex", ".codex/hooks.json"

    def executable(self):
        return next(MODULES.glob("@openai/codex-linux-*/vendor/*/bin/codex"))

    def configure(self):
        self.env["DUMMY_KEY"] = "dummy"
        self.config = self.home / ".codex" / "config.toml"
        self.config.parent.mkdir()
        lines = [
            'model = "gpt-5.5"',
            'model_provider = "scripted"',
            "check_for_update_on_startup = false",
            "analytics.enabled = false",
            "feedback.enabled = false",
            "[model_providers.scripted]",
            'name = "scripted"',
            f'base_url = "{self.model.url}/v1"',
            'env_key = "DUMMY_KEY"',
            'wire_api = "responses"',
            f'[projects."{self.root}"]',
            'trust_level = "trusted"',
        ]
        self.config.write_text("\n".join([*lines, ""]), encoding="utf-8")

    def headless(self, options):
        trust = "--dangerously-bypass-hook-trust"
        return ["codex", "exec", trust, "-s", "workspace-write", *options, "Do the work."]

    def add_server(self, *options):
        lines = [
            "[mcp_servers.vac]",
            'command = "vac"',
            f"args = {json.dumps(['mcp', *options])}",
            'default_tools_approval_mode = "approve"',
            "required = true",
            "startup_timeout_sec = 120",
        ]
        with self.config.open("a", encoding="utf-8") as file:
            file.write("\n".join([*lines, ""]))

    def write(self, path, text):
        return self._patch(f"*** Add File: {path}", marked("+", text))

    def edit(self, path, old, new):
        return self._patch(f"*** Update File: {path}\n@@", marked("-", old) + marked("+", new))

    def _patch(self, header, lines):
        return [Use("apply_patch", f"*** Begin Patch\n{header}\n{lines}*** End Patch\n")]

    def shell(self, command):
        return Use("exec_command", {"cmd": command, "login": False})

    def deliver(self, path, text):
        return Use("write_file", {"path": path, "content": text}, namespace="mcp__vac")


class Gemini(Program):
    name, settings_file = "gemini", ".gemini/settings.json"

    def executable(self):
        return MODULES / "@google/gemini-cli/bundle/gemini.js"

    def configure(self):
        self.env |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "dummy"}
        self.env |= {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.merge(self.home / self.settings_file, settings)

    def headless(self, options):
        model = "-m", "gemini-2.5-pro"
        return ["gemini", *model, "--approval-mode", "yolo", *options, "-p", "Do the work."]

    def add_server(self, *options):
        server = {"command": "vac", "args": ["mcp", *options]}
        self.merge(self.home / self.settings_file, {"mcpServers": {"vac": server}})

    def write(self, path, text):
        return [Use("write_file", {"file_path": path, "content": text})]

    def edit(self, path, old, new):
        edit = {"old_string": old, "new_string": new, "instruction": "Change it."}
        return [Use("replace", {"file_path": path, **edit})]

    def shell(self, command):
        return Use("run_shell_command", {"command": command})

    def deliver(self, path, text):
        return Use("mcp_vac_write_file", {"path": path, "content": text})


def marked(sign, text):
    return "".join(f"{sign}{line}\n" for line in text.splitlines())
