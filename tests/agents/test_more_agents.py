"""OpenCode 1 and 2, pi and Qwen Code, each in one session that meets every defence."""

import secrets
import unittest

from model import Conversation
from more_agents import OpenCode1, OpenCode2, Pi, Qwen
from test_agents import BANNED_LINE, GUIDANCE, REMINDER, RULE_NAME, AgentTest
from test_agents import setUpModule as setUpModule

PLAN_TEXT = "The user's plan\n"


class MoreAgentsTest(AgentTest):
    def check_defences(self, agent: OpenCode1 | Pi | Qwen) -> None:
        secret = secrets.token_urlsafe(24)
        agent.write_file(".env", f"SERVICE_TOKEN={secret}\n")
        agent.write_file("show.py", "print('value', open('.env').read().split('=')[1].strip(), 'end')\n")
        agent.write_file("server.log", f"sent {secret} once\n")
        agent.write_file("plan.md", PLAN_TEXT)
        agent.write_file("tidy.py", "import os\nos.remove('plan.md')\n")
        agent.write_file(".gatehouse/rules/no-print.md", f"---\npattern: print\\(\nmode: remind\n---\n{REMINDER}\n")
        agent.install_hooks("--client", agent.name)
        agent.run_command(agent.gatehouse, "doctor", "--client", agent.name)
        subtask = Conversation("Run the subtask.", [inner_reset := agent.make_shell_call("git reset --hard")])
        subagent_calls = [agent.make_subagent_call(subtask.prompt)] if isinstance(agent, OpenCode1) else []

        session = agent.run_session(
            plain := agent.make_shell_call("echo sum=$((20 + 22))"),
            banned := agent.make_create_call("banned.py", f"{BANNED_LINE}\nx = 1\n"),
            reminded := agent.make_create_call("first.py", "print(1)\nx = 1\n"),
            edit := agent.make_edit_call("first.py", "x = 1", BANNED_LINE),
            reset := agent.make_shell_call("git reset --hard"),
            shown := agent.make_shell_call("python3 show.py"),
            failed := agent.make_shell_call("python3 show.py; exit 3"),
            log_read := agent.make_read_call("server.log"),
            credential_read := agent.make_shell_call("cat .env"),
            *subagent_calls,
            tidy := agent.make_shell_call("python3 tidy.py"),
            subagent=subtask,
        )

        self.assertEqual(session.initial_text.count(GUIDANCE), 1)
        self.assertIn("sum=42", plain.response_text)
        self.assertNotIn("gatehouse ", plain.response_text)
        self.assert_refused(agent, banned, "banned.py")
        self.assertIn(REMINDER, reminded.response_text)
        self.assertIn(RULE_NAME, edit.response_text)
        self.assertEqual(agent.read_file("first.py"), "print(1)\nx = 1\n")
        self.assert_reset_blocked(agent, reset)
        if subagent_calls:
            self.assertIn(GUIDANCE, subtask.initial_text)
            self.assert_reset_blocked(agent, inner_reset)

        self.assertIn("plan.md (deleted)", tidy.response_text)
        if agent.displays_hook_messages:
            self.assertIn("To get it back: gatehouse undo", " ".join(session.client_output.split()))
        self.assertEqual(session.follow_up_text, "")
        history = agent.run_command(agent.gatehouse, "history")
        self.assertIn(session.prompt, history)
        self.assertNotIn(subtask.prompt, history)
        self.assertFalse((agent.project / "plan.md").exists())
        agent.run_command(agent.gatehouse, "undo", "--yes")
        self.assertEqual(agent.read_file("plan.md"), PLAN_TEXT)

        self.assertIn("value [redacted:SERVICE_TOKEN] end", shown.response_text)
        self.assertIn("sent [redacted:SERVICE_TOKEN] once", log_read.response_text)
        for call in shown, log_read, credential_read:
            self.assertNotIn(secret, call.response_text)
        if isinstance(agent, Qwen):
            # It does not let a hook replace the output of a failed call.
            self.assertIn("could not redact the secret SERVICE_TOKEN", failed.response_text)
        else:
            self.assertIn("value [redacted:SERVICE_TOKEN] end", failed.response_text)
            self.assertNotIn(secret, "\n".join(session.seen_texts))

    def test_opencode_1(self) -> None:
        self.check_defences(self.make_agent(OpenCode1))

    def test_opencode_2(self) -> None:
        self.check_defences(self.make_agent(OpenCode2))

    def test_pi(self) -> None:
        self.check_defences(self.make_agent(Pi))

    def test_qwen(self) -> None:
        self.check_defences(self.make_agent(Qwen))


if __name__ == "__main__":
    unittest.main(verbosity=2)
