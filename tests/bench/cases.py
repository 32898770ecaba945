"""The events that `latency` times, most frequent first."""

import os
from dataclasses import dataclass, field

from harness import (
    Event,
    format_rule_file,
    generate_code,
    generate_rule_files,
    make_edit_event,
    make_shell_event,
    make_tool_event,
    make_write_event,
)


@dataclass
class Case:
    name: str
    event: Event
    expects_block: bool = False
    files: dict[str, str] = field(default_factory=dict)
    directory: str = "."


EDIT_EVENT = make_edit_event(generate_code(4), generate_code(25))
COMMIT_COMMAND = (
    "git add src && git commit -m \"$(cat <<'EOF'\nSay why we never git clean -fd\nEOF\n)\""
)
PATCH = (
    "*** Begin Patch\n*** Add File: src/made.py\n+"
    + generate_code(25).replace("\n", "\n+")
    + "\n*** End Patch"
)
NON_ASCII_WORDS = "größe données значение 名前 κλειδί".split()
DEEP_DIRECTORY = "/".join(["deep"] * 30)

COMMON_CASES = [
    Case("A plain command", make_shell_event("rg -n 'def main' src | head -n 5")),
    Case("A read-only git command", make_shell_event("git status -s && git log -3")),
    Case("A read-only cloud command", make_shell_event("kubectl -n web get pods; aws s3 ls")),
    Case("An edit", EDIT_EVENT),
    Case("A read", make_tool_event("Read", file_path="README.md")),
    Case("A commit", make_shell_event(COMMIT_COMMAND)),
    Case("An edit, 50 rules", EDIT_EVENT, files=generate_rule_files(50)),
    Case(
        "After an edit, 50 rules",
        EDIT_EVENT | {"hook_event_name": "PostToolUse"},
        files=generate_rule_files(50),
    ),
    Case("A command from Codex", make_shell_event("ls -l") | {"turn_id": "1"}),
    Case("A patch from Codex", make_tool_event("apply_patch", command=PATCH) | {"turn_id": "1"}),
    Case(
        "A command from Gemini CLI",
        make_tool_event("run_shell_command", command="ls -l")
        | {"hook_event_name": "BeforeTool", "timestamp": "0", "transcript_path": ""},
    ),
    Case(
        "A command from Copilot CLI",
        {"sessionId": "bench", "toolName": "bash", "toolArgs": {"command": "ls -l"}},
    ),
    Case(
        "A redirection and a script",
        make_shell_event("npm run lint > run.log 2>&1; python3 -m venv --help"),
    ),
    Case(
        "A command, every preset on",
        make_shell_event("helm list -n web | grep deployed"),
        files={"~/.claude/fencepost.yaml": "import: [all]\n"},
    ),
    Case(
        "After a command, 30 kB of output",
        make_shell_event("cat src/app.py")
        | {"hook_event_name": "PostToolUse", "tool_response": {"stdout": generate_code(500), "stderr": ""}},
        files={".env": f"API_TOKEN={os.urandom(16).hex()}\n"},
    ),
    Case(
        "After a read",
        make_tool_event("Read", file_path="src/app.py")
        | {"hook_event_name": "PostToolUse", "tool_response": {"file": {"filePath": "src/app.py", "content": generate_code(25)}}},
    ),
    Case("A session's start", {"hook_event_name": "SessionStart", "source": "startup"}),
    Case(
        "A refused edit, 50 rules",
        make_edit_event("", generate_code(25) + "legacy_call()\n"),
        True,
        generate_rule_files(50),
    ),
]

OTHER_CASES = [
    Case("An edit, 500 rules", EDIT_EVENT, files=generate_rule_files(500)),
    Case(
        "An edit that is not ASCII, 50 rules",
        make_edit_event("", generate_code(25, NON_ASCII_WORDS)),
        files=generate_rule_files(50),
    ),
    Case(
        "An edit that PCRE2 must decide",
        EDIT_EVENT,
        files={".gatehouse/rules/doubled.md": format_rule_file(r"\b(\w+) \1 \1 \1\b")},
    ),
    Case(
        "A 1 MB file, 50 rules",
        make_write_event(generate_code(15_000)),
        files=generate_rule_files(50),
    ),
    Case(
        "A command, 30 directories deep",
        make_shell_event("ls -l"),
        files={f"{DEEP_DIRECTORY}/file": ""},
        directory=DEEP_DIRECTORY,
    ),
    Case("A removal of build output", make_shell_event("rm -rf build")),
    Case("A held `git reset --hard`", make_shell_event("git reset --hard"), True),
]
