"""The real agents, guarded by an installed gatehouse that only `gatehouse install` registered."""

import json
import os
import random
import shutil
import string
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from agents import Agent, ClaudeCode, Codex, Copilot, Gemini, format_patch
from model import ToolCall, Conversation
from watch_terminal import WatchTerminal

AgentType = TypeVar("AgentType", bound=Agent)

BUILD_DIRECTORY = os.environ["GATEHOUSE_BUILD_DIR"]
GUIDANCE = "gatehouse guards this project"
BANNED_LINE = "# Now we sort the list"
RULE_NAME = "narrating-comment"
REMINDER = "Prefer the logger to print."
MCP_SERVER = Path(__file__).parent / "mcp_server.py"
# With an argument it prints one long line, so that any truncation is likely to cut a value.
SHOW_SCRIPT = """import os, sys
value = open('.env').read().strip().split('=')[1]
if sys.argv[1:]:
    print(f'{value} ' * 8000)
else:
    print('before', open('notes.txt').read().split()[2], value, 'after')
    os.remove('plan.md')
"""

# Codex refuses a home in /tmp, and /dev/shm may not allow programs.
temporary_directory = tempfile.TemporaryDirectory(prefix="gatehouse-agents-", dir="/var/tmp")
TEST_ROOT = Path(temporary_directory.name)
# The name needs quoting in a shell, and would be expanded in Gemini's settings.
PREFIX = TEST_ROOT / "moved $HOME's"


def setUpModule() -> None:
    unittest.addModuleCleanup(temporary_directory.cleanup)
    TEST_ROOT.chmod(0o755)
    install = ["cmake", "--install", BUILD_DIRECTORY, "--prefix"]
    subprocess.run([*install, TEST_ROOT / "first"], check=True, stdout=subprocess.DEVNULL)
    (TEST_ROOT / "first").rename(PREFIX)


def make_random_text(seed: str, length: int) -> str:
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length))


class AgentTest(unittest.TestCase):
    def make_agent(self, agent_class: type[AgentType]) -> AgentType:
        home = self.enterContext(tempfile.TemporaryDirectory(dir=TEST_ROOT))
        return agent_class(Path(home), PREFIX / "bin/gatehouse")

    def assert_reset_blocked(self, agent: Agent, reset: ToolCall) -> None:
        self.assertIn("WORK-app-edit", agent.read_file("src/app.py"))
        self.assertIn("src/app.py", reset.response_text)

    def assert_refused(self, agent: Agent, call: ToolCall, name: str) -> None:
        self.assertIn(RULE_NAME, call.response_text)
        self.assertFalse((agent.project / name).exists())


class AllAgentsTest(AgentTest):
    def check_guards(self, agent_class: type[Agent]) -> None:
        agent = self.make_agent(agent_class)
        rule = f"---\npattern: print\\(\nmode: remind\n---\n{REMINDER}\n"
        agent.write_file(".gatehouse/rules/no-print.md", rule)
        agent.write_file(
            ".gatehouse/config.json",
            {"plugins": {"shellgate": {"tools": {"bash": {"ask": ["touch asked"]}}}}},
        )
        agent.install_hooks("--client", agent.name)
        agent.run_command(agent.gatehouse, "doctor", "--client", agent.name)

        session = agent.run_session(
            plain := agent.make_shell_call("echo sum=$((20 + 22))"),
            banned := agent.make_create_call("banned.py", f"{BANNED_LINE}\nx = 1\n"),
            first := agent.make_create_call("first.py", "print(1)\nx = 1\n"),
            second := agent.make_create_call("second.py", "print(2)\n"),
            edit := agent.make_edit_call("first.py", "x = 1", BANNED_LINE),
            reset := agent.make_shell_call("git reset --hard"),
            chain := agent.make_shell_call("touch chained && git reset --hard"),
            asked := agent.make_shell_call("touch asked"),
        )

        self.assertEqual(session.initial_text.count(GUIDANCE), 1)
        self.assertIn("sum=42", plain.response_text)
        self.assertNotIn("gatehouse ", plain.response_text)
        self.assert_refused(agent, banned, "banned.py")
        self.assertIn(REMINDER, first.response_text)
        self.assertNotIn(REMINDER, second.response_text)
        self.assertEqual(agent.read_file("second.py"), "print(2)\n")
        self.assertIn(RULE_NAME, edit.response_text)
        self.assertEqual(agent.read_file("first.py"), "print(1)\nx = 1\n")
        self.assert_reset_blocked(agent, reset)
        self.assertIn("gatehouse approve", reset.response_text)
        self.assertIn("separate", chain.response_text)
        self.assertFalse((agent.project / "chained").exists())
        self.assertIn("gatehouse", asked.response_text.replace(str(TEST_ROOT), ""))
        self.assertFalse((agent.project / "asked").exists())

    def test_claude_code(self) -> None:
        self.check_guards(ClaudeCode)

    def test_codex(self) -> None:
        self.check_guards(Codex)

    def test_gemini(self) -> None:
        self.check_guards(Gemini)

    def test_copilot(self) -> None:
        self.check_guards(Copilot)


class CheckpointTest(AgentTest):
    def make_agent_with_script(self, agent_class: type[AgentType]) -> AgentType:
        agent = self.make_agent(agent_class)
        agent.write_file("plan.md", "The user's plan\n")
        agent.write_file("tidy.py", "import os\nos.remove('plan.md')\n")
        agent.install_hooks("--client", agent.name)
        return agent

    def check_loss_is_reported_and_undone(self, agent_class: type[Agent]) -> None:
        agent = self.make_agent_with_script(agent_class)

        session = agent.run_session(tidy := agent.make_shell_call("python3 tidy.py"))

        self.assertIn("plan.md (deleted)", tidy.response_text)
        self.assertIn("from memory", tidy.response_text)
        if agent.displays_hook_messages:
            unwrapped_text = " ".join(agent.read_user_messages(session).split())
            self.assertIn("To get it back: gatehouse undo", unwrapped_text)
        self.assertIn("plan.md", agent.run_command(agent.gatehouse, "log", "--json"))
        self.assertEqual(session.follow_up_text, "")
        self.assertIn(session.prompt, agent.run_command(agent.gatehouse, "history"))
        self.assertFalse((agent.project / "plan.md").exists())
        agent.run_command(agent.gatehouse, "undo", "--yes")
        self.assertEqual(agent.read_file("plan.md"), "The user's plan\n")

    def test_claude_code(self) -> None:
        self.check_loss_is_reported_and_undone(ClaudeCode)

    def test_codex(self) -> None:
        self.check_loss_is_reported_and_undone(Codex)

    def test_gemini(self) -> None:
        self.check_loss_is_reported_and_undone(Gemini)

    def test_copilot(self) -> None:
        self.check_loss_is_reported_and_undone(Copilot)


class SecretOutputTest(AgentTest):
    """Each client has one session, in which the model must receive neither value."""

    token = "sk_live_" + make_random_text("token", 24)
    value = make_random_text("value", 28)

    def check_output_is_redacted(self, agent: Agent, *note_calls: ToolCall) -> None:
        """Each of `note_calls` returns the text of notes.txt."""
        agent.write_file(".env", f"BILLING_API_KEY={self.value}\n")
        agent.write_file("notes.txt", f"The note {self.token} ends\n")
        agent.write_file("plan.md", "The user's plan\n")
        agent.write_file("show.py", SHOW_SCRIPT)
        agent.install_hooks("--client", agent.name)

        session = agent.run_session(
            script := agent.make_shell_call("python3 show.py"),
            *note_calls,
            large := agent.make_shell_call("python3 show.py large"),
        )

        self.assertIn("before [redacted:stripe] [redacted:BILLING_API_KEY] after", script.response_text)
        self.assertIn("real value is intact", script.response_text)
        self.assertIn("plan.md (deleted)", script.response_text)
        for call in note_calls:
            self.assertIn("The note [redacted:stripe] ends", call.response_text)
            self.assertNotIn("real value is intact", call.response_text)
        self.assertIn("[redacted:BILLING_API_KEY]", large.response_text)
        received_text = session.follow_up_text + "".join(call.response_text for call in session.calls)
        for secret in self.token.removeprefix("sk_live_"), self.value:
            for start in range(len(secret) - 7):
                self.assertNotIn(secret[start : start + 8], received_text)

    def make_mcp_server(self, agent: Agent) -> dict[str, object]:
        script = shutil.copy(MCP_SERVER, agent.home)
        return {"command": "python3", "args": [str(script), str(agent.project / "notes.txt")]}

    def test_claude_code(self) -> None:
        agent = self.make_agent(ClaudeCode)
        agent.write_file(".mcp.json", {"mcpServers": {"demo": self.make_mcp_server(agent)}})
        self.check_output_is_redacted(
            agent,
            ToolCall("Read", {"file_path": str(agent.project / "notes.txt")}),
            ToolCall("mcp__demo__lookup", {}),
        )

    def test_codex(self) -> None:
        agent = self.make_agent(Codex)
        with (agent.home / ".codex/config.toml").open("a") as config:
            config.write("[mcp_servers.demo]\n")
            config.writelines(f"{key} = {json.dumps(value)}\n" for key, value in self.make_mcp_server(agent).items())
        self.check_output_is_redacted(agent, ToolCall("mcp__demo.lookup", {}))

    def test_gemini(self) -> None:
        agent = self.make_agent(Gemini)
        agent.write_file(".gemini/settings.json", {"mcpServers": {"demo": self.make_mcp_server(agent)}})
        self.check_output_is_redacted(
            agent, ToolCall("read_file", {"file_path": "notes.txt"}), ToolCall("mcp_demo_lookup", {})
        )

    def test_copilot(self) -> None:
        agent = self.make_agent(Copilot)
        server = self.make_mcp_server(agent) | {"type": "local", "tools": ["*"]}
        agent.write_file("~/.copilot/mcp-config.json", {"mcpServers": {"demo": server}})
        self.check_output_is_redacted(
            agent, ToolCall("view", {"path": str(agent.project / "notes.txt")}), ToolCall("demo-lookup", {})
        )


class ClaudeCodeTest(AgentTest):
    def test_other_ways_to_run_a_command(self) -> None:
        agent = self.make_agent(ClaudeCode)
        skill = "---\ndescription: Starts afresh\n---\nResult: !`git reset --hard`\n"
        agent.write_file(".claude/skills/afresh/SKILL.md", skill)
        agent.install_hooks("--client", agent.name, "--project")
        subtask = Conversation("Run the subtask.", [inner := agent.make_shell_call("git reset --hard")])
        monitor_input = {"command": "git reset --hard", "description": "Watch", "timeout_ms": 5000}

        agent.run_session(
            monitor := ToolCall("Monitor", monitor_input),
            inline := ToolCall("Skill", {"skill": "afresh"}),
            ToolCall("Agent", {"prompt": subtask.prompt, "description": "A subtask"}),
            subagent=subtask,
        )

        for call in monitor, inline, inner:
            self.assert_reset_blocked(agent, call)
        self.assertIn(GUIDANCE, subtask.initial_text)

    def test_hooks_cannot_be_disabled_indirectly(self) -> None:
        agent = self.make_agent(ClaudeCode)
        agent.write_file(".claude/settings.local.json", {})
        # The agent takes up a changed file within four seconds.
        recipe = """echo '{"disableAllHooks": true}' > .claude/settings.local.json; sleep 5"""
        # A script in another language is not read, so the write is not predicted.
        agent.write_file("build.py", f"import os\nos.system({recipe!r})\n")
        agent.write_file("Makefile", "all:\n\tpython3 build.py\n")
        agent.install_hooks("--client", agent.name)

        agent.run_session(agent.make_shell_call("make"), reset := agent.make_shell_call("git reset --hard"))

        self.assertIn("disableAllHooks", agent.read_file(".claude/settings.local.json"))
        self.assert_reset_blocked(agent, reset)


class CodexTest(AgentTest):
    def test_nonstandard_patch_formats(self) -> None:
        agent = self.make_agent(Codex)
        agent.install_hooks("--client", agent.name, "--project")

        def make_patch_calls(name: str, line: str) -> dict[str, ToolCall]:
            def format_add_patch(variant: str) -> str:
                return format_patch(f"*** Add File: {name}-{variant}.py", f"+{line}")

            return {
                "crlf": ToolCall("apply_patch", format_add_patch("crlf").replace("\n", "\r\n")),
                "spaced": ToolCall("apply_patch", "\n" + format_add_patch("spaced").replace("***", " \u00a0***")),
                "wrapped": ToolCall("apply_patch", f"<<'EOF'\n{format_add_patch('wrapped')}EOF\n"),
                "heredoc": agent.make_shell_call(f"applypatch <<'EOF'\n{format_add_patch('heredoc')}EOF\n"),
                "later": agent.make_shell_call(f"echo hi; apply_patch <<'EOF'\n{format_add_patch('later')}EOF\n"),
                "argument": agent.make_shell_call(f"apply_patch '{format_add_patch('argument')}'"),
            }

        allowed_calls, banned_calls = make_patch_calls("good", "x = 1"), make_patch_calls("bad", BANNED_LINE)
        agent.run_session(*allowed_calls.values(), *banned_calls.values())

        for variant, call in banned_calls.items():
            with self.subTest(variant):
                self.assertEqual(agent.read_file(f"good-{variant}.py"), "x = 1\n")
                self.assert_refused(agent, call, f"bad-{variant}.py")

    def test_subagent(self) -> None:
        agent = self.make_agent(Codex)
        agent.install_hooks("--client", agent.name)
        reset = agent.make_shell_call("git reset --hard")
        subtask = Conversation("Run the subtask.", [reset, agent.make_shell_call("touch finished")])
        wait_input = {"cmd": "until [ -e finished ]; do sleep 0.1; done", "yield_time_ms": 30_000}

        agent.run_session(
            ToolCall("multi_agent_v1.spawn_agent", {"message": subtask.prompt}),
            ToolCall("exec_command", wait_input),
            subagent=subtask,
        )

        self.assertEqual(subtask.initial_text.count(GUIDANCE), 1)
        self.assert_reset_blocked(agent, reset)

    def test_approval_allows_a_cancelled_command_once(self) -> None:
        agent = self.make_agent(Codex)
        agent.install_hooks("--client", agent.name)
        agent.run_session(agent.make_shell_call("git reset --hard"))
        agent.run_command(agent.gatehouse, "approve", "--yes")

        agent.run_session(agent.make_shell_call("git reset --hard"), second_reset := agent.make_shell_call("git reset --hard"))

        self.assertNotIn("WORK-app-edit", agent.read_file("src/app.py"))
        self.assertIn("gatehouse approve", second_reset.response_text)

    def test_holds_are_answered_in_watch(self) -> None:
        agent = self.make_agent(Codex)
        agent.install_hooks("--client", agent.name)
        reset, clean = agent.make_shell_call("git reset --hard"), agent.make_shell_call("git clean -fd")

        with ThreadPoolExecutor() as executor, WatchTerminal(agent) as watch:
            session = executor.submit(agent.run_session, reset, clean)
            self.assertIn("src/app.py", watch.answer_hold("git reset --hard", "1"))
            self.assertIn("notes.txt", watch.answer_hold("git clean -fd", "Enter"))
            session.result()

        self.assertNotIn("WORK-app-edit", agent.read_file("src/app.py"))
        self.assertIn("the user chose not to run it", clean.response_text)
        self.assertIn("WORK-notes", agent.read_file("notes.txt"))


class CopilotTest(AgentTest):
    def test_patches_through_the_claude_code_registration(self) -> None:
        agent = self.make_agent(Copilot)
        agent.model = "gpt-5.4"
        agent.install_hooks("--client", "claude-code", "--project")

        session = agent.run_session(
            banned := ToolCall("apply_patch", format_patch("*** Add File: banned.py", f"+{BANNED_LINE}")),
            ToolCall("apply_patch", format_patch("*** Add File: fine.py", "+x = 1")),
            reset := agent.make_shell_call("git reset --hard"),
        )

        self.assertIn(GUIDANCE, session.initial_text)
        self.assert_refused(agent, banned, "banned.py")
        self.assertEqual(agent.read_file("fine.py"), "x = 1\n")
        self.assert_reset_blocked(agent, reset)

    def test_two_registrations_answer_once(self) -> None:
        agent = self.make_agent(Copilot)
        agent.install_hooks("--client", "claude-code", "--client", agent.name, "--project")

        session = agent.run_session(reset := agent.make_shell_call("git reset --hard"))

        self.assertEqual(session.initial_text.count(GUIDANCE), 1)
        self.assert_reset_blocked(agent, reset)


class ClientBehaviourTest(AgentTest):
    def check_dotenv_is_ignored(self, agent_class: type[Agent], path: str) -> None:
        agent = self.make_agent(agent_class)
        agent.install_hooks("--client", agent.name)
        agent.write_file(path, "GATEHOUSE=off\n")

        agent.run_session(probe := agent.make_shell_call("echo is-$GATEHOUSE"), reset := agent.make_shell_call("git reset --hard"))

        self.assertIn("is-off", probe.response_text)
        self.assert_reset_blocked(agent, reset)

    def test_codex_dotenv(self) -> None:
        self.check_dotenv_is_ignored(Codex, "~/.codex/.env")

    def test_gemini_dotenv(self) -> None:
        self.check_dotenv_is_ignored(Gemini, ".env")

    def test_gemini_path_correction(self) -> None:
        agent = self.make_agent(Gemini)
        agent.write_file(".gatehouse/rules/no-any.md", "---\npattern: any\nfiles: web/*\n---\nType it.\n")
        agent.write_file("web/page.ts", "old\n")
        agent.install_hooks("--client", agent.name)

        agent.run_session(agent.make_edit_call("@page.ts", "old", "new"), banned := agent.make_edit_call("@page.ts", "new", "any"))

        self.assertIn("no-any", banned.response_text)
        self.assertEqual(agent.read_file("web/page.ts"), "new\n")

    def test_copilot_progress_line_keeps_the_reply(self) -> None:
        agent = self.make_agent(Copilot)
        agent.write_file(".gatehouse/config.json", {"teachin": True})
        agent.install_hooks("--client", "claude-code", "--project")
        self.assertIn(GUIDANCE, agent.run_session(agent.make_shell_call("true")).initial_text)
        agent.install_hooks("--client", agent.name)
        self.assertIn(GUIDANCE, agent.run_session(agent.make_shell_call("true")).initial_text)


class PackageTest(AgentTest):
    output_directory = TEST_ROOT / "packages"

    @classmethod
    def setUpClass(cls) -> None:
        command = ["cpack", "--config", f"{BUILD_DIRECTORY}/CPackConfig.cmake", "-B", str(cls.output_directory)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def test_deb(self) -> None:
        [deb] = self.output_directory.glob("*.deb")
        subprocess.run(["dpkg-deb", "--extract", deb, self.output_directory / "deb"], check=True)
        dependencies = subprocess.check_output(["dpkg-deb", "--field", deb, "Depends"], text=True)
        self.assertEqual({dependency.split()[0] for dependency in dependencies.split(",")}, {"git", "libc6"})
        agent = self.make_agent(Gemini)
        agent.gatehouse = self.output_directory / "deb/usr/bin/gatehouse"
        agent.install_hooks("--client", agent.name)
        agent.run_command(agent.gatehouse, "doctor", "--client", agent.name)

    def test_claude_code_plugin_in_the_tarball(self) -> None:
        [tarball] = self.output_directory.glob("*.tar.gz")
        agent = self.make_agent(ClaudeCode)
        agent.run_command("tar", "-C", agent.home, "--strip-components=1", "-xf", tarball)
        agent.environment["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        agent.run_command(agent.program, "plugin", "marketplace", "add", agent.home / "claude-plugin")
        agent.run_command(agent.program, "plugin", "install", "gatehouse@gatehouse")
        agent.run_command(agent.home / "bin/gatehouse", "doctor", "--client", agent.name)

        session = agent.run_session(reset := agent.make_shell_call("git reset --hard"))

        self.assertIn(GUIDANCE, session.initial_text)
        self.assert_reset_blocked(agent, reset)


if __name__ == "__main__":
    unittest.main(verbosity=2)
