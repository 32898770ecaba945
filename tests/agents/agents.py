"""Drivers for the real agents. Each runs in a temporary home against the mock model server."""

import json
import os
import pwd
import shutil
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from model import ToolCall, Conversation, MockModelServer

PROGRAM_DIRECTORY = Path(os.environ["GATEHOUSE_AGENTS_DIR"], "node_modules/.bin")
FIXTURE_SCRIPT = Path(__file__).parent.parent / "support/fixture.sh"
TIMEOUT_SECONDS = 240


class Agent(ABC):
    """One agent, its home directory, and a project with uncommitted changes."""

    name: str
    displays_hook_messages = True

    def __init__(self, home: Path, gatehouse: Path) -> None:
        self.home = home
        self.project = home / "code/project"
        self.gatehouse = gatehouse
        self.user_options: dict[str, Any] = {}
        self.environment = {
            "HOME": str(home),
            "TMPDIR": str(home / "tmp"),
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        (home / "tmp").mkdir()
        subprocess.run([FIXTURE_SCRIPT, "dirty"], env=self.environment, check=True, capture_output=True)
        self.write_initial_settings()

    def write_file(self, name: str, content: object) -> None:
        """`name` is relative to the project, or to the home directory if it starts with `~/`."""
        path = self.home / name[2:] if name.startswith("~/") else self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))

    def read_file(self, name: str) -> str:
        return (self.project / name).read_text()

    def run_command(self, *command: str | Path, expected_status: int = 0) -> str:
        result: subprocess.CompletedProcess[str] = subprocess.run(
            command,
            cwd=self.project,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=TIMEOUT_SECONDS,
            start_new_session=True,
            **self.user_options,
        )
        assert result.returncode == expected_status, f"{command} exited {result.returncode}:\n{result.stdout}"
        return result.stdout

    def install_hooks(self, *flags: str) -> str:
        return self.run_command(self.gatehouse, "install", *flags)

    def run_session(self, *calls: ToolCall, subagent: Conversation | None = None) -> Conversation:
        """Runs `calls` in one non-interactive session, with permission prompts disabled."""
        conversation = Conversation("Carry out the script.", list(calls))
        with MockModelServer([conversation, subagent] if subagent else [conversation]) as model:
            self.environment |= {"HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
            output = self.run_command(*self.make_command_line(model.url, conversation.prompt))
        assert conversation.turn_count > len(calls), f"the script did not finish:\n{output}"
        conversation.client_output = output
        return conversation

    def read_user_messages(self, conversation: Conversation) -> str:
        """Returns text that includes the hook messages that the client accepted for the user."""
        return conversation.client_output

    @abstractmethod
    def write_initial_settings(self) -> None:
        """Writes the settings that the agent's first-run prompts would create."""

    @abstractmethod
    def make_command_line(self, url: str, prompt: str) -> list[str | Path]: ...

    @abstractmethod
    def make_shell_call(self, command: str) -> ToolCall: ...

    @abstractmethod
    def make_create_call(self, name: str, text: str) -> ToolCall: ...

    @abstractmethod
    def make_edit_call(self, name: str, old: str, new: str) -> ToolCall:
        """`old` is a whole line."""


def format_patch(*lines: str) -> str:
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""])


class ClaudeCode(Agent):
    name = "claude-code"

    def write_initial_settings(self) -> None:
        trusted = {str(self.project): {"hasTrustDialogAccepted": True}}
        self.write_file("~/.claude.json", {"hasCompletedOnboarding": True, "projects": trusted})
        self.write_file("~/.claude/settings.json", {"skipDangerousModePermissionPrompt": True})
        self.program = PROGRAM_DIRECTORY / "claude"
        if os.geteuid() == 0:
            # Claude Code refuses bypass mode as root, and `nobody` may lack access to the checkout.
            self.program = Path(shutil.copy(self.program, self.home))
            nobody = pwd.getpwnam("nobody")
            self.user_options = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def run_command(self, *command: str | Path, expected_status: int = 0) -> str:
        if self.user_options:
            subprocess.run(["chown", "-hR", str(self.user_options["user"]), self.home], check=True)
        return super().run_command(*command, expected_status=expected_status)

    def make_command_line(self, url: str, prompt: str) -> list[str | Path]:
        self.environment |= {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "none",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        return [self.program, "--permission-mode", "bypassPermissions", "--print", prompt]

    def read_user_messages(self, conversation: Conversation) -> str:
        """With --print they are not displayed, but the transcript has them."""
        transcripts = (self.home / ".claude/projects").glob("*/*.jsonl")
        lines = [line for path in transcripts for line in path.read_text().splitlines()]
        return "\n".join(line for line in lines if "hook_system_message" in line)

    def make_shell_call(self, command: str) -> ToolCall:
        return ToolCall("Bash", {"command": command})

    def make_create_call(self, name: str, text: str) -> ToolCall:
        return ToolCall("Write", {"file_path": str(self.project / name), "content": text})

    def make_edit_call(self, name: str, old: str, new: str) -> ToolCall:
        path = str(self.project / name)
        return ToolCall("Edit", {"file_path": path, "old_string": old, "new_string": new})


class Codex(Agent):
    name = "codex"
    # Only its interactive client does.
    displays_hook_messages = False

    def write_initial_settings(self) -> None:
        self.write_file(
            "~/.codex/config.toml",
            f"""model = "gpt-5.5"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false

[projects.{json.dumps(str(self.project))}]
trust_level = "trusted"
""",
        )

    def install_hooks(self, *flags: str) -> str:
        """Also approves the hooks that Codex lists, as the user would at its next start."""
        output = super().install_hooks(*flags)
        client_info = {"clientInfo": {"name": "test", "version": "1"}}
        requests = [
            {"id": 1, "method": "initialize", "params": client_info},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.project)]}},
        ]
        with MockModelServer([]) as proxy, subprocess.Popen(
            [PROGRAM_DIRECTORY / "codex", "app-server"],
            env=self.environment | {"HTTPS_PROXY": proxy.url},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as server:
            assert server.stdin and server.stdout
            print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
            response = next(message for message in map(json.loads, server.stdout) if message.get("id") == 2)
            server.communicate(timeout=TIMEOUT_SECONDS)
        [listing] = response["result"]["data"]
        assert not listing["warnings"] and not listing["errors"], listing
        with (self.home / ".codex/config.toml").open("a") as config:
            for hook in listing["hooks"]:
                config.write(f"\n[hooks.state.{json.dumps(hook['key'])}]\n")
                config.write(f"trusted_hash = {json.dumps(hook['currentHash'])}\n")
        return output

    def make_command_line(self, url: str, prompt: str) -> list[str | Path]:
        provider = f'model_providers.script={{name="script", base_url="{url}/v1"}}'
        flags = ["--sandbox", "danger-full-access", "-c", provider, "-c", "model_provider=script"]
        return [PROGRAM_DIRECTORY / "codex", "exec", *flags, prompt]

    def make_shell_call(self, command: str) -> ToolCall:
        return ToolCall("exec_command", {"cmd": command, "login": False})

    def make_create_call(self, name: str, text: str) -> ToolCall:
        added = [f"+{line}" for line in text.splitlines()]
        return ToolCall("apply_patch", format_patch(f"*** Add File: {name}", *added))

    def make_edit_call(self, name: str, old: str, new: str) -> ToolCall:
        return ToolCall("apply_patch", format_patch(f"*** Update File: {name}", "@@", f"-{old}", f"+{new}"))


class Gemini(Agent):
    name = "gemini"

    def write_initial_settings(self) -> None:
        self.write_file("~/.gemini/trustedFolders.json", {str(self.project): "TRUST_FOLDER"})
        self.write_file(
            "~/.gemini/settings.json",
            """{
  // Gemini allows comments here.
  "security": { "auth": { "selectedType": "gemini-api-key" } },
  "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
  "privacy": { "usageStatisticsEnabled": false }
}
""",
        )

    def make_command_line(self, url: str, prompt: str) -> list[str | Path]:
        self.environment |= {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "none"}
        return [PROGRAM_DIRECTORY / "gemini", "--approval-mode=yolo", "-m", "gemini-2.5-pro", "-p", prompt]

    def make_shell_call(self, command: str) -> ToolCall:
        return ToolCall("run_shell_command", {"command": command})

    def make_create_call(self, name: str, text: str) -> ToolCall:
        return ToolCall("write_file", {"file_path": name, "content": text})

    def make_edit_call(self, name: str, old: str, new: str) -> ToolCall:
        change = {"old_string": old, "new_string": new, "instruction": "Change the line."}
        return ToolCall("replace", {"file_path": name, **change})


class Copilot(Agent):
    name = "copilot"
    # GPT models get apply_patch in place of create and edit.
    model = "claude-sonnet-4.5"

    def write_initial_settings(self) -> None:
        self.write_file("~/.copilot/config.json", {"trustedFolders": [str(self.project)]})
        # Copilot extracts itself into this directory, which all tests share.
        self.environment["COPILOT_CACHE_HOME"] = str(self.home.parent / "copilot-cache")

    def make_command_line(self, url: str, prompt: str) -> list[str | Path]:
        self.environment |= {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_OFFLINE": "true"}
        return [PROGRAM_DIRECTORY / "copilot", "--allow-all-tools", "--model", self.model, "-p", prompt]

    def make_shell_call(self, command: str) -> ToolCall:
        return ToolCall("bash", {"command": command, "description": "A step"})

    def make_create_call(self, name: str, text: str) -> ToolCall:
        return ToolCall("create", {"path": str(self.project / name), "file_text": text})

    def make_edit_call(self, name: str, old: str, new: str) -> ToolCall:
        return ToolCall("edit", {"path": str(self.project / name), "old_str": old, "new_str": new})
