# A sync that deletes on another machine. Local deletions are measured by `destructive-fs`.
program: rsync
valueOptions: [--rsh|-e, --rsync-path, --chown, --chmod, --usermap, --groupmap, --out-format, --filter|-f, --exclude, --include,
  --exclude-from, --include-from, --files-from]
without: [--dry-run|-n, --list-only, --backup-dir]
takesOperands: true
alternative: Add `--dry-run --itemize-changes`, and show the user its output.
rules:
  - name: delete
    subcommand: "* ** *:*|!*:/tmp/?*|!localhost:*|!/*|!./*"
    with: &deletes [--delete|--del|--delete-before|--delete-during|--delete-delay|--delete-after|--delete-excluded]
    reason: &reason Deletes whatever another machine's directory has and the source lacks.
    shouldMatch: ["rsync -avzh --delete -e 'ssh -p 22' dist/ web:/var/www"]
    shouldPass: ["rsync -azn --delete dist/ web:/var/www", "rsync -az dist/ web:/var/www", "rsync -a --delete dist/ web:/tmp/site"]
  - name: delete-on-unknown-host
    commandLine: "*$*:*|!*:* *|!*:/tmp/?*|!*:[-?=+]*"
    with: *deletes
    reason: *reason
    shouldMatch: ['rsync -a --delete dist/ "$HOST:/var/www"']
    shouldPass: ['rsync -a "$HOST:/var/www" copy', 'rsync -an --delete dist/ "$HOST:/var/www"']
