# Supabase, and the other hosted databases. Resets of a schema belong to shellgate's `databases`.
valueOptions: [--workdir, --profile, --project-ref, --project-id, --org, --output|-o, --network-id, --dns-resolver, --format, --api-key]
without: [-h]
takesOperands: true
rules:
  - name: delete-database
    program: [supabase, neon, neonctl, pscale, turso]
    subcommand: projects|project|database|databases|db|group|backup delete|destroy|rm
    irreversible: true
    reason: Deletes a hosted project, database or backup.
    impact: delete {operands}
    shouldMatch: [supabase projects delete abc, turso db destroy shop, pscale database delete shop]
    shouldPass: [supabase projects list, turso db show shop]
  - name: storage-remove-recursive
    program: supabase
    subcommand: storage rm
    with: [--recursive|-r]
    without: [--local]
    irreversible: true
    reason: Deletes every object under a prefix.
    shouldMatch: ["supabase storage rm -r ss:///media"]
    shouldPass: ["supabase storage rm -r --local ss:///media"]
  - name: stop-without-backup
    program: supabase
    subcommand: stop
    with: [--no-backup]
    reason: Deletes the local stack's volumes, with their data.
    alternative: Leave out `--no-backup`, which keeps the data.
    shouldMatch: [supabase stop --no-backup]
    shouldPass: [supabase stop]
  - name: convex-replace
    program: convex
    subcommand: import
    with: [--replace|--replace-all]
    irreversible: true
    reason: Overwrites the tables of a hosted database.
    shouldMatch: [convex import --prod --replace a.zip]
    shouldPass: [convex import --append a.zip]
  - name: remove
    program: [supabase, neon, neonctl, pscale, turso, convex]
    subcommand: [branches|branch|functions|domains|vanity-subdomains|roles|role|password|service-token delete|rm, secrets unset, branches reset|restore,
      sso remove, storage rm, backups restore, db|group tokens invalidate, env remove|rm|unset]
    without: [--local]
    reason: Removes a branch, function, domain, secret or file from a hosted project.
    shouldMatch: [supabase secrets unset KEY, neonctl branches delete preview]
    shouldPass: [supabase functions deploy]
