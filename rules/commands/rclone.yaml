# rclone, and the other clients of object stores.
program: rclone
valueOptions: [--config, --include, --exclude, --filter, --transfers, --checkers, --log-file, --log-level, --bwlimit, --min-age, --max-age, --endpoint-url,
  --filter-from, --include-from, --exclude-from, --files-from, --max-depth, --retries, --stats]
without: [-h, --dry-run|--dryrun|-n]
takesOperands: true
alternative: Add `--dry-run`, and show the user its output.
rules:
  - name: purge
    subcommand: purge|delete|cleanup
    irreversible: true
    reason: Deletes every file under a path.
    impact: delete {operands}
    shouldMatch: [rclone purge remote:media, rclone --min-age 7d delete remote:media]
    shouldPass: [rclone purge -n remote:media, rclone config delete old, rclone ls remote:media]
  - name: sync
    subcommand: sync|bisync|deletefile|dedupe
    without: [--backup-dir, --dedupe-mode=list|skip]
    reason: Deletes files at the destination.
    impact: affect {operands}
    shouldMatch: [rclone sync . remote:media]
    shouldPass: [rclone copy . remote:media, rclone sync . remote:media --dry-run]
  - name: move-remote
    subcommand: "move *:*"
    reason: Deletes every file under a remote path after copying it.
    shouldMatch: ["rclone move remote:media ."]
    shouldPass: ["rclone move . remote:media"]
  - name: backend-cleanup
    subcommand: backend cleanup|cleanup-hidden
    irreversible: true
    reason: Deletes old versions or unfinished uploads.
    shouldMatch: ["rclone backend cleanup-hidden remote:media"]
    shouldPass: ["rclone backend features remote:"]
  - name: s3-remove-recursive
    program: [s3cmd, mc, mcli, azcopy, b2]
    subcommand: rm|del|remove
    with: [--recursive|-r]
    irreversible: true
    reason: Deletes every object under a prefix.
    impact: delete {operands}
    shouldMatch: [s3cmd del -r s3://media, mc rm --recursive --force live/media, azcopy remove https://a.example/b --recursive=true]
    shouldPass: [s3cmd ls -r s3://media]
  - name: s3-remove-bucket
    program: [s3cmd, s5cmd, mc, mcli, b2]
    subcommand: [rb|delete-bucket, bucket delete]
    target: aws
    irreversible: true
    reason: Deletes a bucket.
    shouldMatch: [mc rb --force live/media, b2 bucket delete media]
    shouldPass: [mc mb live/media]
  - name: s3-remove
    program: [s3cmd, s5cmd, mc, mcli, azcopy, b2]
    subcommand: rm|del|remove
    reason: Deletes objects.
    impact: delete {operands}
    shouldMatch: [s5cmd rm s3://media/a]
    shouldPass: [mc alias remove old]
  - name: s3-sync-delete
    program: [s3cmd, s5cmd, mc, mcli, azcopy, b2]
    subcommand: sync|mirror
    with: [--delete|--delete-removed|--remove|--delete-destination]
    reason: Deletes whatever the destination has and the source lacks.
    shouldMatch: [s3cmd sync --delete-removed . s3://media, mc mirror --remove . live/media]
    shouldPass: [mc mirror . live/media]
