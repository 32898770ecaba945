"""Shared benchmark code: argument parsing, a temporary project, hook events and timing."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

BENCH_DIRECTORY = Path(__file__).resolve().parent
NOUNS = "account basket cursor digest entry folder grant handle index job key lease".split()

Event = dict[str, object]


def make_absolute_path(path: str) -> str:
    return os.path.abspath(path)


def make_argument_parser(description: str | None) -> argparse.ArgumentParser:
    """Returns a parser whose first argument is the path of gatehouse."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("gatehouse", type=make_absolute_path, help="the program's path")
    return parser


def make_tool_event(tool: str, **arguments: object) -> Event:
    return {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments}


def make_shell_event(command: str) -> Event:
    return make_tool_event("Bash", command=command)


def make_write_event(text: str) -> Event:
    return make_tool_event("Write", file_path="src/made.py", content=text)


def make_edit_event(old: str, new: str) -> Event:
    return make_tool_event("Edit", file_path="src/app.py", old_string=old, new_string=new)


def generate_code(line_count: int, words: Sequence[str] = NOUNS) -> str:
    """Returns `line_count` lines of source text that match no benchmark rule."""
    choose = random.Random(line_count).choices
    template = "    {} = load_{}(self.{}, '{}')  # keeps the {} in step\n"
    return "".join(template.format(*choose(words, k=5)) for _ in range(line_count))


def format_rule_file(pattern: str) -> str:
    return f"---\npattern: {pattern}\n---\nUse what replaced it.\n"


def generate_rule_files(count: int) -> dict[str, str]:
    """Returns `count` typical rule files, keyed by path. The first bans `legacy_call(`."""
    templates = [
        r"\bold_{0}{1}\s*\(",
        r"(?i)todo-{0}-{1}\b",
        r"from\s+\S*{0}{1}\s+import",
        r"(?<!\w){0}\.raw{1}(?=\W)",
        r"^\s*{0}_{1}\s*=\s*\d{{4,}}$",
    ]
    patterns = [r"\blegacy_call\("]
    patterns += [
        templates[n % len(templates)].format(NOUNS[n % len(NOUNS)], n) for n in range(1, count)
    ]
    return {
        f".gatehouse/rules/rule-{n}.md": format_rule_file(text) for n, text in enumerate(patterns)
    }


@dataclass
class Timing:
    milliseconds: float
    processor_milliseconds: float
    megabytes: float


class Sandbox:
    """A temporary home directory that contains the test suite's git fixture."""

    def __init__(self, root: Path, fixture: str) -> None:
        self.root = root
        self.home = root / "home"
        self.project = self.home / "code/project"
        self.directory = self.project
        self.environment = {"HOME": str(self.home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        self.launcher: list[str] = []  # A prefix for every command, such as `prlimit`.
        self.home.mkdir()
        subprocess.run(
            [BENCH_DIRECTORY.parent / "support/fixture.sh", fixture],
            env=self.environment,
            stdout=subprocess.DEVNULL,
            check=True,
        )

    def write_files(self, files: Mapping[str, str]) -> None:
        """Each key of `files` is relative to the project, or to the home directory after `~/`."""
        for name, text in files.items():
            path = self.home / name[2:] if name.startswith("~/") else self.project / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        if files:
            time.sleep(0.1)  # A plan is not cached while its inputs have racy timestamps.

    def write_payload(self, event: Event) -> Path:
        common = {"session_id": "bench", "cwd": str(self.directory), "permission_mode": "default"}
        path = self.root / "event.json"
        path.write_text(json.dumps(common | event, ensure_ascii=False))
        return path

    def run_command(
        self, command: Sequence[str], event: Event
    ) -> subprocess.CompletedProcess[bytes]:
        with self.write_payload(event).open() as stdin:
            return subprocess.run(
                [*self.launcher, *command],
                stdin=stdin,
                cwd=self.directory,
                env=self.environment,
                capture_output=True,
                check=False,
            )

    def run_checked(self, *command: str) -> None:
        """Runs `command`, and exits if it fails."""
        if (result := self.run_command(command, {})).returncode != 0:
            sys.exit(
                f"{command[0]} failed: {(result.stderr or result.stdout).decode(errors='replace')}"
            )

    def is_blocked(self, hook: Sequence[str], event: Event) -> bool:
        reply = self.run_command(hook, event)
        words = (b'"deny"', b'"ask"', b'"block"')
        return reply.returncode == 2 or any(word in reply.stdout for word in words)

    def time_interleaved(self, event: Event, runs: int, *commands: Sequence[str]) -> list[Timing]:
        """Runs `commands` alternately. Returns the median times and the peak memory of each."""
        command_line = [
            *self.launcher,
            build_program("stopwatch"),
            str(runs),
            str(self.write_payload(event)),
        ]
        for command in commands:
            command_line += ["--", *command]
        result = subprocess.run(
            command_line,
            cwd=self.directory,
            env=self.environment,
            check=True,
            stdout=subprocess.PIPE,
            text=True,
        )
        return [Timing(*map(float, row.split())) for row in result.stdout.splitlines()]


@contextmanager
def create_sandbox(fixture: str = "dirty", on_disk: bool = False) -> Iterator[Sandbox]:
    # Not under /tmp, which guards treat as temporary.
    parent = "/var/tmp" if on_disk else "/dev/shm"
    with tempfile.TemporaryDirectory(prefix="gatehouse-bench-", dir=parent) as root:
        yield Sandbox(Path(root), fixture)


def build_program(name: str) -> str:
    """Compiles `name`.c in this directory if it has changed, and returns the program's path."""
    source, program = (
        BENCH_DIRECTORY / f"{name}.c",
        BENCH_DIRECTORY.parent.parent / "build/bench" / name,
    )
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        program.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["cc", "-std=gnu23", "-O2", source, "-o", program], check=True)
    return str(program)
