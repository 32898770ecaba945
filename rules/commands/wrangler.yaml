program: [wrangler, wrangler2]
valueOptions: [--config|-c, --env|-e, --cwd, --env-file, --name]
without: [-h, --dry-run, --local]
safeVerbs: help|list|get|info|create|put|deploy|execute|export|dev|tail|apply|view|upload|insert|query|download|add|bulk|describe|status|trigger
takesOperands: true
rules:
  - name: delete-data
    subcommand: [delete, d1|vectorize|queues|kv:namespace delete, kv namespace delete, r2 bucket delete, pages project delete, secrets-store store delete, artifacts repos delete]
    irreversible: true
    reason: Deletes a Worker, site, database, namespace, queue or bucket.
    impact: delete {operands}
    shouldMatch: [wrangler delete, wrangler d1 delete shop -y, wrangler r2 bucket delete media]
    shouldPass: [wrangler delete --dry-run, wrangler deploy, wrangler d1 list]
  - name: remove
    subcommand: ["** delete|delete-*|rm|purge|terminate|terminate-all", "** bulk delete", "** domain|consumer|lock remove", d1 time-travel restore]
    reason: Removes a secret, key, object or domain, or overwrites a database.
    impact: affect {operands}
    shouldMatch: [wrangler secret delete KEY, wrangler kv key delete a --remote, wrangler kv bulk delete keys.json]
    shouldPass: [wrangler kv key delete a --local, wrangler kv key get $KEY, wrangler secret put $NAME]
