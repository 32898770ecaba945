# Claude Code's own file and task tools, and a scratch folder to work in freely.
redirect:
  tmp: true
tools:
  allow: [Read, Glob, Grep, Explore, Edit, Write, NotebookEdit, TodoWrite, Task, ExitPlanMode,
          BashOutput, KillShell, Skill, ToolSearch]
  bash:
    arguments:
      - command: rm|rmdir|mkdir|touch|cp|mv|cat|ls|head|tail|stat|wc|file
        allArgsInside: [/tmp/claude]
        decision: allow
    redirects:
      - mode: write
        outside: [/tmp/claude, .]
        decision: deny
        description: Output may be redirected only into the project or /tmp/claude.
        alternative: Write to a path in one of those, spelled out in full.
