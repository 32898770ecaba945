# restic, and the other backup tools.
valueOptions: [--repo|-r, --repository-file, --password-file|-p, --password-command, --cache-dir, --option|-o, --config-file,
  --cacert, --compression, --key-hint, --limit-download, --limit-upload, --pack-size, --retry-lock, --tls-client-cert]
without: [-h, --dry-run|-n]
takesOperands: true
alternative: Add `--dry-run`, and show the user its output.
rules:
  - name: forget
    program: [restic, rustic]
    subcommand: [forget|prune, key remove]
    irreversible: true
    reason: Deletes backups, or a key that opens them.
    shouldMatch: [restic -r /srv/backup forget --keep-last 1 --prune, restic key remove 12]
    shouldPass: [restic forget --keep-last 1 -n, restic snapshots, restic backup .]
  - name: borg-delete
    program: [borg, kopia]
    subcommand: [delete|prune|compact|repo-delete, snapshot delete]
    without: [--cache-only]
    irreversible: true
    reason: Deletes backups.
    shouldMatch: [borg delete /srv/backup::monday, kopia snapshot delete 12 --delete]
    shouldPass: [borg list /srv/backup, borg prune --dry-run /srv/backup]
  - name: rewrite-forget
    program: [restic, rustic]
    subcommand: [rewrite, repair snapshots]
    with: [--forget]
    irreversible: true
    reason: Replaces backups with rewritten ones, and deletes the originals.
    shouldMatch: [restic rewrite --exclude a --forget]
    shouldPass: [restic rewrite --exclude a]
  - name: expire
    program: [duplicity, pgbackrest, wal-g, barman, tmutil, timeshift, snapper]
    subcommand: remove-older-than|remove-all-*|expire|stanza-delete|delete|deletelocalsnapshots
    irreversible: true
    reason: Deletes backups.
    shouldMatch: [duplicity remove-older-than 1M --force s3://backup, pgbackrest --stanza=main expire]
    shouldPass: [pgbackrest info, wal-g backup-list]
