program: gcloud
valueOptions: [--project, --account, --configuration, --billing-project, --impersonate-service-account, --access-token-file, --flags-file,
  --format, --flatten, --filter, --verbosity, --trace-token, --region, --zone, --location]
without: [-h, --dry-run|--validate-only]
safeVerbs: [help|describe*|list*|get*|search*|read|tail|show|view|access|print-*|ls|cat|du|hash|lookup|wait|log|stream-logs|query|pull|execute*|sign-*,
  create*|update*|set*|unset|add*|enable|start|stop|restart|resume|resize|deploy|submit|import|export|publish|call|patch|replace|clone|cancel,
  ssh|scp|cp|mv|rsync|connect|login|activate*|configure-*|install|start-*|attach-*|proxy|browse]
takesOperands: true
target: gcloud
lesson: No snapshot contains a cloud resource or its data.
alternative: Show the user what it selects, with the matching `describe` or `list`.
rules:
  - name: delete-data
    subcommand:
      - "** projects|folders|instances|databases|tables|clusters|disks|buckets|backups|snapshots|secrets|keys|repositories|deployments delete"
      - "** node-pools|machine-images|managed-zones|volumes|tpu-vm delete"
      - "** versions destroy"
      - "** datasets|environments|organizations|backup-vaults delete"
      - "** firestore bulk-delete"
    irreversible: true
    reason: Deletes a project, database, machine, bucket, backup, key or secret.
    impact: delete {operands}
    shouldMatch: [gcloud compute instances delete trainer --quiet, gcloud --project live beta sql instances delete shop,
      gcloud projects delete live, gcloud compute instances $ACTION trainer, gcloud kms keys versions destroy 1]
    shouldPass: [gcloud compute instances list, gcloud compute instances describe $NAME, gcloud help projects delete, gcloud compute instances create delete]
  - name: storage-remove-recursive
    subcommand: [storage rm, alpha|beta storage rm]
    with: [--recursive|-r|-R]
    irreversible: true
    reason: Deletes every object under a prefix.
    impact: delete {operands}
    shouldMatch: [gcloud storage rm -r gs://media]
    shouldPass: [gcloud storage ls -r gs://media]
  - name: storage-sync-delete
    subcommand: [storage rsync, alpha|beta storage rsync]
    with: [--delete-unmatched-destination-objects]
    reason: Deletes whatever the destination has and the source lacks.
    shouldMatch: [gcloud storage rsync . gs://media --delete-unmatched-destination-objects]
    shouldPass: [gcloud storage rsync . gs://media]
  - name: drop-rows
    subcommand: "** spanner databases execute-sql|ddl"
    commandLine: "*[ =]drop table *|*[ =]delete from *"
    reason: Drops a Spanner table, or deletes its rows.
    shouldMatch: [gcloud spanner databases ddl update shop --ddl='DROP TABLE a']
    shouldPass: [gcloud spanner databases execute-sql shop --sql='SELECT 1']
  - name: set-expiration
    subcommand: "** storage buckets update"
    with: [--lifecycle-file|--clear-soft-delete|--lock-retention-period]
    reason: Changes how long a bucket keeps its objects, which may expire existing data.
    shouldMatch: [gcloud storage buckets update gs://media --lifecycle-file=a.json]
    shouldPass: [gcloud storage buckets update gs://media --versioning]
  - name: storage-move
    subcommand: "** storage mv gs://*"
    reason: Deletes objects after copying them.
    shouldMatch: [gcloud storage mv gs://media/a .]
    shouldPass: [gcloud storage mv a gs://media]
  - name: delete
    subcommand: ["*|!config|!help|!topic|!components ** delete|delete-*|destroy|purge|rotate*", "** storage rm", services disable, "** projects unlink",
      "** sql backups restore", "** instances restore-backup|reset-ssl-config", "** recreate-instances|reimage|undeploy|remove-iam-policy-binding",
      "** service-accounts|keys|versions disable", "** indexes cleanup", "** subscriptions seek", "** memberships unregister"]
    reason: Deletes, overwrites or rotates a cloud resource.
    impact: affect {operands}
    shouldMatch: [gcloud run services delete web, gcloud pubsub topics delete a, gcloud storage rm gs://media/a, gcloud services disable a]
    shouldPass: [gcloud config configurations delete old, gcloud run deploy $SERVICE, gcloud sql instances failover $NAME,
      gcloud config set project $PROJECT, gcloud logging read "$FILTER"]
