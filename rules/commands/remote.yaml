# Losses that a snapshot would cover on this machine, over `ssh` or `kubectl exec`.
takesOperands: true
target: remote
lesson: gatehouse cannot measure or save another machine's files.
rules:
  - name: remove-recursive
    program: rm
    with: [--recursive|-r|-R]
    operands: "*|!/tmp/?*|!/var/tmp/?*"
    reason: Deletes a directory tree on another machine.
    impact: delete {operands} on
    alternative: List it first, and show the user.
    shouldMatch: [ssh web rm -rf /srv/uploads, kubectl exec db-0 -- rm -r /data]
    shouldPass: [rm -rf build, ssh web rm /srv/a.pid, ssh web rm -rf /tmp/build, docker exec web rm -rf /app/cache,
      kubectl --context kind-dev exec db-0 -- rm -r /data]
  - name: find-delete
    program: find
    with: [-delete]
    withoutOperands: /tmp|/tmp/*|/var/tmp|/var/tmp/*
    reason: Deletes every matching file under a directory on another machine.
    impact: delete files on
    shouldMatch: [ssh web find /srv -mtime +7 -delete]
    shouldPass: [ssh web find /srv -name a]
  - name: hard-reset
    program: git
    valueOptions: [-C, -c, --git-dir, --work-tree]
    subcommand: reset
    with: [--hard]
    reason: Discards the uncommitted changes of a repository on another machine.
    impact: discard changes on
    alternative: Run `git status` there first, or use `git stash`.
    shouldMatch: [ssh web git -C /srv/shop reset --hard origin/main]
    shouldPass: [ssh web git reset HEAD~1]
  - name: clean
    program: git
    valueOptions: [-C, -c, --git-dir, --work-tree, --exclude|-e]
    subcommand: clean
    with: [--force|-f]
    without: [--dry-run|-n]
    reason: Deletes the untracked files of a repository on another machine.
    impact: delete files on
    shouldMatch: [ssh web git clean -fdx]
    shouldPass: [ssh web git clean -nfd]
  - name: ansible-remove
    program: ansible
    with: [--module-name|-m=file|*.file, --args|-a=*state=absent*|!*=/tmp/*|!*=/var/tmp/*]
    without: [--check|-C, --list-hosts]
    target: none
    reason: Deletes a file or a directory tree on every matching host.
    shouldMatch: [ansible db -b -m file -a 'path=/var/lib/mysql state=absent']
    shouldPass: [ansible db -m file -a 'path=/srv/a state=directory', ansible db -m file -a 'path=/tmp/a state=absent',
      ansible db -C -m file -a 'path=/srv/a state=absent']
