# Everyday git runs freely, rewriting history asks, and the three worst commands are denied.
# Whatever is allowed here, destructive-git still holds a command that would lose work.
tools:
  bash:
    normalise:
      - prefix: git
        strip: ['(?<=^git)(?: -C \S+)+']
    checks:
      - test: '^git(?: -[cC] \S+| --\S+)* clean(?!.* (?:-[dfqxX]*n[dfqxX]*|--dry-run)(?: |$))(?=.* (?:-[dqx]*f|--force))(?=.* -[fqx]*d)(?=.* -[dfq]*x)'
        description: This deletes every untracked and ignored file, local settings and keys included.
        alternative: List them with `git clean -ndx`, then remove the ones that you mean by name.
      - test: '^git(?: -[cC] \S+| --\S+)* push(?: \S+)* (?:-[46nquv]*f[46fnquv]*|--force|\+\S+)(?: |$)'
        description: A plain force push overwrites commits that others may have pushed.
        alternative: Use `git push --force-with-lease`.
      - test: '^git(?: -[cC] \S+| --\S+)* reset(?=.* --hard(?: |$)).* (?:refs/remotes/)?origin/'
        description: A hard reset to the remote drops local commits and edits together.
        alternative: Commit or stash your work, then merge or rebase.
    arguments:
      - command: git
        anyArgMatches: '^--(?:upload|receive)-pack(?:=|$)'
        decision: ask
        description: This option makes git run another program.
      - command: git
        anyArgMatches: '^\+[^\s:]+:\S+$'
        decision: ask
        description: This refspec overwrites a ref by force.
    # An ask also matches an option's other aliases and abbreviations, in any position.
    ask: [
      git push --mirror, git push --delete, git push --prune,
      git reset --hard, git rebase, git filter-branch, git checkout --,
      git add --force,
      git branch -D, git branch --delete, git branch --delete-merged, git branch --force,
      git branch -M, git branch -C,
      git commit --no-verify, git commit --no-post-rewrite,
      git config --no-get, git config --no-list,
      git fetch --force, git fetch --prune, git fetch --prune-tags, git fetch --update-head-ok,
      git fetch --refmap, git fetch --upload-pack,
      git pull --force, git pull --prune, git pull --no-verify, git pull --refmap,
      git pull --upload-pack,
      git remote remove, git remote rm, git remote prune, git remote update --prune,
      git remote set-url, git remote set-branches, git remote set-head --delete,
      git remote add --mirror,
      git restore --staged --worktree, git restore --no-staged,
      git stash drop, git stash clear,
      git switch --force, git switch --force-create, git switch --discard-changes,
      git tag --delete, git tag --force,
      git --output, git --ext-diff,
    ]
    allow:
      - git status
      - git log
      - git diff
      - git show
      - git branch
      - git tag
      - git remote
      - git fetch
      - git pull
      - git add
      - git restore --staged
      - git commit
      - git switch
      - git stash
      - git describe
      - git rev-parse
      - git config --get
      - git config --list
      - git blame
      - git shortlog
      - git check-ignore
