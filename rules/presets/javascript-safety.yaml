# JavaScript given on the command line or in a heredoc, and type checks that write nothing.
tools:
  bash:
    interpreters:
      javascript:
        names: [node, bun, deno]
        calls:
          - match: fs.rm|fs.rmSync|fs.unlink|fs.unlinkSync|fs.rmdir|fs.rmdirSync|fs.promises.rm|fs.promises.unlink|fs.promises.rmdir
            pathArgsOutside: [/tmp/claude, .]
            decision: deny
            description: Inline JavaScript may remove files only in the project or /tmp/claude.
            alternative: Name a path in one of those, as a plain string.
          - match: child_process.*|Bun.spawn*
            decision: ask
            description: This code runs another program.
        writes:
          outside: [/tmp/claude, .]
          decision: deny
          description: Inline JavaScript may write only in the project or /tmp/claude.
          alternative: Name a file in one of those, as a plain string.
    allowChecks:
      - '^(?:(?:npx|bunx|yarn|pnpm|pnpm exec) )?(?:vue-)?tsc(?!.* --?(?:[Gg]enerate|[Ii]nit|[Cc]lean|[Tt]s[Bb]uild|no[Ee]mit (?:false|null)))(?: \S+)* --noEmit(?: |$)'
      - '^deno check(?: |$)'
    ask: [npm run typecheck --script-shell, npm run typecheck --node-options,
          pnpm run typecheck --script-shell]
    allow: [npm run typecheck, bun run typecheck, pnpm run typecheck, yarn run typecheck,
            yarn typecheck]
