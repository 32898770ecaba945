# The calls that take no checkpoint because they change no file in a project. A command that matches
# no entry takes one, as does any command with an output redirection, an assignment, a word that is
# not known until it runs, or a command that it launches. This file is compiled into the program.
#
#   tools, programs  Names, separated by spaces.
#   subcommands      The words that must follow the program. A final * matches any suffix.
#   globalOptions    The options that may precede the subcommand, as a kit::OptionGrammar.
#   deniedOptions    The options that write or run something. -o also matches in a cluster, and
#                    --output also matches with a value or abbreviated.
#   deniedText       Text that no argument may contain.
#   options          The only options that are allowed, as a kit::OptionGrammar. With it,
#                    maxOperands limits the operands, and firstOperand is a PCRE2 pattern.
#   readOnly, other  Samples, which the tests check.
rules:
  - programs: >-
      cd ls cat head tail grep egrep fgrep echo wc nl cut tr jq pwd true false : test [ [[ sleep
      printf which type basename dirname realpath readlink stat du df diff cmp comm paste column
      fold rev tac od hexdump strings seq expr md5sum sha1sum sha256sum sha512sum cksum ps pgrep
      lsof whoami id uname nproc free uptime printenv exit zcat
    readOnly:
      - grep -rn 'TODO' src | head -20
      - cd src && ls -la 2>/dev/null; wc -l < app.py
      - /usr/bin/cat a 2>&1 | tail -n 3 >/dev/null || echo none >&2
      - for name in a b; do cat "$name"; done
    other:
      - cat a > b
      - echo a >> "$LOG"
      - "{ ls; } > list"
      - cat "$(make name)"
      - cat <(./generate)
      - ./ls
      - LD_PRELOAD=./x.so ls
      - PATH=.; ls
      - ls; ls "
      - ls | tee list
      - ls | xargs rm
      - sudo ls
      - ls() { rm a; }; ls
      - ls && make

  - programs: find
    deniedOptions: -delete -exec -execdir -ok -okdir -fprint -fprint0 -fprintf -fls
    readOnly: ["find . -name '*.py' -o -type d"]
    other: [find . -delete, find . -fprint list, "find . -exec cat {} +"]

  - programs: rg
    deniedOptions: --pre --hostname-bin
    readOnly: [rg -n --glob '*.py' main]
    other: [rg --pre=./filter main]

  - programs: sed
    options: n|quiet|silent E|r|regexp-extended s|separate u|unbuffered z|null-data
    # Addresses followed by p, d, q, = or a substitution without the flags w and e.
    firstOperand: >-
      ^(?:\ *(?:(?:\d++|\$|/(?:[^/\\\[\n]|\\.|\[[^\]\[/\n]++\])*+/)(?:,\+?)?){0,2}!?\ *(?:[pdq=]|s([/|\#,])(?:(?!\1)[^\\\[\n]|\\.|\[(?:(?!\1)[^\]\[\n])++\])*+\1(?:(?!\1)[^\\\n]|\\.)*+\1[gIip\d]*+)\ *(?:;|\z))++\z
    readOnly:
      - sed -n '1,200p' a
      - nl -ba a | sed -n '10,20p;40,$p'
      - sed -n '/^def /,+5p' a
      - sed -E 's/[0-9]+\/x/b/g; s|a|b|' a
    other:
      - sed -i s/a/b/ a
      - sed -ni 1p a
      - sed s/a/b/ a --in-place
      - sed -n '1w b' a
      - sed 's/a/b/w c' a
      - sed 's/a/b/e' a
      - sed 's/[/]/p/w p' a
      - sed -n -e 1p -e 'w b' a
      - sed -f script a

  - programs: awk gawk mawk
    options: F= v=
    deniedText: system > | @
    readOnly: ["awk -F: '{print $1}' a"]
    other: ["awk '{print > \"b\"}' a", "awk '{system($0)}' a", awk -f script, awk -i inplace 1 a]

  - programs: sort
    deniedOptions: -o --output --compress-program
    readOnly: [sort -rn a]
    other: [sort -uo a a, sort a --out=a]

  - programs: uniq
    options: c|count d|repeated u|unique i|ignore-case
    maxOperands: 1
    readOnly: [sort a | uniq -c]
    other: [uniq a b]

  - programs: xxd
    options: p i l= s= c= g=
    maxOperands: 1
    readOnly: [xxd -l 64 a]
    other: [xxd a b]

  - programs: tree
    deniedOptions: -o -R
    readOnly: [tree -L 2]
    other: [tree -o list]

  - programs: file
    deniedOptions: -C --compile
    readOnly: [file a]
    other: [file -C -m magic]

  - programs: date
    deniedOptions: -s --set
    readOnly: [date +%F]

  - programs: git
    globalOptions: &git C= P|no-pager no-optional-locks
    subcommands: [status, log, diff, show, blame, shortlog, describe, rev-parse, rev-list, ls-files,
                  ls-tree, cat-file, merge-base, show-ref, for-each-ref, name-rev, check-ignore,
                  diff-tree, count-objects, stash list, stash show, worktree list, reflog show,
                  remote get-url, config get, config list, config --get, config --list]
    deniedOptions: --output --ext-diff --textconv --filters
    readOnly:
      - git status -s && git log -5 | grep 'git reset --hard'
      - git -C ../other --no-pager diff --stat HEAD~1
      - git stash list
    other:
      - git diff --output=a
      - git -c core.pager=./run log
      - git stash
      - git stash -m list
      - git -C status clean -f
      - git checkout .
      - git st

  - programs: git
    globalOptions: *git
    subcommands: [grep]
    deniedOptions: -O --open-files-in-pager --textconv
    readOnly: [git grep -n main]
    other: [git grep -Orm main]

  - programs: git
    globalOptions: *git
    subcommands: [branch, tag, remote, reflog]
    options: a|all r|remotes v|verbose l|list show-current contains= merged= no-merged= sort= format=
    maxOperands: 0
    readOnly: [git branch -avv, git branch --show-current, git remote -v, git tag]
    other: [git branch -D topic, git branch topic, git tag -d v1, git reflog expire --all]

  - programs: gh
    subcommands: [pr view, pr list, pr diff, pr checks, pr status, issue view, issue list, run view,
                  run list, release view, release list, repo view, search, auth status, api]
    deniedOptions: -w --web
    readOnly: [gh pr view 12 --json title, gh api repos/a/b/pulls]
    other: [gh pr checkout 12, gh run download 1]

  - programs: kubectl
    globalOptions: n|namespace= context= kubeconfig=
    subcommands: [get, describe, logs, top, explain, version, api-resources, config current-context,
                  config get-contexts]
    deniedOptions: --profile --profile-output --cache-dir --log-file
    readOnly: [kubectl -n web get pods | grep Running]
    other: [kubectl cp web:/data data, kubectl -n get cp a b]

  - programs: aws
    globalOptions: profile= region= output= no-cli-pager
    subcommands: [s3 ls, sts get-caller-identity, "* describe-*", "* list-*"]
    readOnly: [aws s3 ls; kubectl -n web get pods, aws --region eu-west-1 ec2 describe-instances]
    other: [aws s3 sync s3://bucket . --delete, aws s3api get-object --bucket a --key b c]

  - programs: docker podman
    subcommands: [ps, images, logs, inspect, version, info, compose ps, compose logs]
    readOnly: [docker ps -a]
    other: [docker compose up]

  - programs: go
    subcommands: [version]
    readOnly: [go version]
    other: [go generate]

  # `undo` and `rewind` write files, but first save what they replace.
  - programs: gatehouse
    subcommands: [history, diff, status, log, config, explain, undo, rewind]
    readOnly: [gatehouse history]
    other: [gatehouse init]

  # A subagent's own calls raise events.
  - tools: >-
      Read Glob Grep LS LSP WebFetch WebSearch ToolSearch TodoWrite TaskCreate TaskGet TaskList
      TaskUpdate TaskOutput TaskStop BashOutput KillShell Agent Task Skill SendMessage
      AskUserQuestion EnterPlanMode ExitPlanMode ListMcpResourcesTool ReadMcpResourceTool
      report_intent list_bash read_agent list_agents wait_agent send_input close_agent
      request_user_input enter_plan_mode exit_plan_mode get_internal_docs
