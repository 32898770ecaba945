"""`gatehouse watch` in a private tmux server, of which the agent knows nothing."""

import subprocess
import time
from collections.abc import Callable
from typing import Self

from agents import TIMEOUT_SECONDS, Agent

DIMMED_PROCEED_TEXTS = ("\x1b[2m  1 Proceed", "\x1b[2m\x1b[39m  1 Proceed")


class WatchTerminal:
    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.environment = dict(agent.environment)

    def __enter__(self) -> Self:
        self.run_tmux("new-session", "-d", "-x", "80", "-y", "24", str(self.agent.gatehouse), "watch")
        self.wait_for_screen(lambda screen: "no hold is waiting" in screen)
        return self

    def __exit__(self, *exception: object) -> None:
        self.run_tmux("kill-server")

    def run_tmux(self, *arguments: str) -> str:
        command = ["tmux", "-u", "-f", "/dev/null", "-S", str(self.agent.home / "tmux"), *arguments]
        return subprocess.check_output(command, env=self.environment, text=True)

    def wait_for_screen(self, condition: Callable[[str], bool]) -> str:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition(screen := self.run_tmux("capture-pane", "-pe")):
            assert time.monotonic() < deadline, screen
            time.sleep(0.1)
        return screen

    def answer_hold(self, command: str, key: str) -> str:
        """Sends `key` once the hold of `command` accepts an answer. Returns the screen at that time."""

        def is_answerable(screen: str) -> bool:
            is_displayed = any("Command" in line and command in line for line in screen.splitlines())
            is_dimmed = any(text in screen for text in DIMMED_PROCEED_TEXTS)
            return is_displayed and "1 Proceed" in screen and not is_dimmed

        screen = self.wait_for_screen(is_answerable)
        self.run_tmux("send-keys", key)
        return screen
