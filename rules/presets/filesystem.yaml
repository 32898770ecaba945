# Programs that look at files and text. Their ways of deleting, editing in place or running other
# programs are denied or asked about. What env and xargs run is judged as a command of its own.
# The allows of sed, awk, uniq, date and hostname cover only calls that are known to be read-only.
tools:
  bash:
    arguments:
      - command: find
        anyArgMatches: '^-(?:delete|exec|execdir|ok|okdir)$'
        decision: deny
        description: This makes find act on files that nobody has seen listed.
        alternative: List the matches first, then act on them by name.
      - command: sed
        anyArgMatches: '^(?:-[Ebnrsuz]*[iI]|--i)'
        decision: deny
        description: This makes sed overwrite files with no diff to review.
        alternative: Use the editing tool.
      - command: awk
        anyArgMatches: '\bsystem\s*\(|\|&?\s*getline|\bprintf?\b(?:[^;}"]|"[^"]*")*[|>]\s*"'
        decision: ask
        description: This awk program runs a command or writes a file.
      - command: less|more
        anyArgMatches: '^\+(?!\d*[gGF]?$|/\S*$)'
        decision: ask
        description: This pager command may run a program or write a file.
      - command: sed
        anyArgMatches: '(?:^|[;{] *)[\d,$]*[ew] |^s/.*/.*/[gp]*(?:e$|w )'
        decision: ask
        description: This sed script may run a command or write a file.
    ask: [
      find -fprint, find -fprint0, find -fprintf, find -fls,
      sort --output, sort --compress-program,
      rg --pre, rg --hostname-bin,
      tree -o, tree -R,
      yq --in-place, yq --split-exp, yq --split-exp-file, yq --security-enable-system-operator,
      less --log-file, less --LOG-FILE, less --lesskey-file, less --lesskey-src,
      less --lesskey-content,
      file --compile, base64 --output,
    ]
    allowChecks:
      - '^(?:ba)?sh -n(?: [^-+\s]\S*)*$'
    allow: [ls, pwd, cd, tree, find, du, df, realpath, readlink, basename, dirname,
            cat, head, tail, less, more, wc, stat, file, nl,
            grep, egrep, fgrep, rg, diff, cmp, comm,
            sort, uniq, cut, tr, tac, rev, column, fold, fmt, jq, yq, awk, sed, base64, xargs,
            echo, printf, which, type, env, printenv, date, hostname, whoami, id, uname]
