"""Drivers for OpenCode, pi and Qwen Code, which all use the mock's chat completions API."""

from pathlib import Path

from agents import PROGRAM_DIRECTORY, Agent
from model import ToolCall

MODEL_NAME = "script"


class OpenCode1(Agent):
    name = "opencode"
    # Only its interactive client does.
    displays_hook_messages = False
    # Both versions install a program named `opencode`, so each is run from its package.
    package = "opencode-ai"
    flags: tuple[str, ...] = ()
    shell_tool = "bash"
    subagent_tool = "task"
    agent_key = "subagent_type"
    path_key = "filePath"

    def write_initial_settings(self) -> None:
        features = "AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"
        self.environment |= {f"OPENCODE_DISABLE_{feature}": "1" for feature in features}
        # Version 1 downloads its plugin package unless it seems to be installed.
        (self.home / ".config/opencode/node_modules").mkdir(parents=True)
        lock_file = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        self.write_file("~/.config/opencode/package-lock.json", lock_file)

    def make_command_line(self, url: str, prompt: str) -> list[str | Path]:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "none"},
            "models": {MODEL_NAME: {"tool_call": True}},
        }
        config = {"model": f"mock/{MODEL_NAME}", "share": "disabled", "provider": {"mock": provider}}
        self.write_file("~/.config/opencode/opencode.json", config)
        return [PROGRAM_DIRECTORY.parent / self.package / "bin/opencode.exe", "run", prompt, *self.flags]

    def make_shell_call(self, command: str) -> ToolCall:
        return ToolCall(self.shell_tool, {"command": command})

    def make_create_call(self, name: str, text: str) -> ToolCall:
        return ToolCall("write", {self.path_key: name, "content": text})

    def make_edit_call(self, name: str, old: str, new: str) -> ToolCall:
        return ToolCall("edit", {self.path_key: name, "oldString": old, "newString": new})

    def make_read_call(self, name: str) -> ToolCall:
        return ToolCall("read", {self.path_key: name})

    def make_subagent_call(self, prompt: str) -> ToolCall:
        return ToolCall(self.subagent_tool, {"description": "A subtask", "prompt": prompt, self.agent_key: "general"})


class OpenCode2(OpenCode1):
    package = "@opencode/cli"
    # Without it, a background server outlives the session.
    flags = ("--standalone",)
    shell_tool = "shell"
    subagent_tool = "subagent"
    agent_key = "agent"
    path_key = "path"


class Pi(Agent):
    name = "pi"

    def write_initial_settings(self) -> None:
        self.environment["PI_OFFLINE"] = "1"

    def make_command_line(self, url: str, prompt: str) -> list[str | Path]:
        provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "none", "models": [{"id": MODEL_NAME}]}
        self.write_file("~/.pi/agent/models.json", {"providers": {"mock": provider}})
        return [PROGRAM_DIRECTORY / "pi", "--model", f"mock/{MODEL_NAME}", "--print", prompt]

    def make_shell_call(self, command: str) -> ToolCall:
        return ToolCall("bash", {"command": command})

    def make_create_call(self, name: str, text: str) -> ToolCall:
        return ToolCall("write", {"path": name, "content": text})

    def make_edit_call(self, name: str, old: str, new: str) -> ToolCall:
        return ToolCall("edit", {"path": name, "edits": [{"oldText": old, "newText": new}]})

    def make_read_call(self, name: str) -> ToolCall:
        return ToolCall("read", {"path": name})


class Qwen(Agent):
    name = "qwen"

    def write_initial_settings(self) -> None:
        settings = {
            "security": {"auth": {"selectedType": "openai"}},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "memory": {"enableManagedAutoMemory": False},
        }
        self.write_file("~/.qwen/settings.json", settings)

    def make_command_line(self, url: str, prompt: str) -> list[str | Path]:
        self.environment |= {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "none", "OPENAI_MODEL": MODEL_NAME}
        return [PROGRAM_DIRECTORY / "qwen", "--approval-mode=yolo", "-p", prompt]

    def make_shell_call(self, command: str) -> ToolCall:
        return ToolCall("run_shell_command", {"command": command, "is_background": False})

    def make_create_call(self, name: str, text: str) -> ToolCall:
        return ToolCall("write_file", {"file_path": str(self.project / name), "content": text})

    def make_edit_call(self, name: str, old: str, new: str) -> ToolCall:
        return ToolCall("edit", {"file_path": str(self.project / name), "old_string": old, "new_string": new})

    def make_read_call(self, name: str) -> ToolCall:
        return ToolCall("read_file", {"file_path": str(self.project / name)})
