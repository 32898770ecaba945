program: gsutil
valueOptions: [-h, -o, -i, -u, -x, --trace-token, --project_id, --location, --format, --dataset_id]
takesOperands: true
target: gcloud
rules:
  - name: remove-recursive
    subcommand: rm|del|delete|remove
    with: [-r|-R]
    irreversible: true
    reason: Deletes every object under a prefix.
    impact: delete {operands}
    shouldMatch: [gsutil -m rm -rf gs://media]
    shouldPass: [gsutil -m cp -r . gs://media]
  - name: remove-bucket
    subcommand: [rb|deletebucket|removebucket|removebuckets|rmdir, "rm *[*][*]*"]
    irreversible: true
    reason: Deletes a bucket, or every object that a wildcard matches.
    shouldMatch: [gsutil rb gs://media, gsutil rm 'gs://media/**']
    shouldPass: [gsutil mb gs://media]
  - name: remove
    subcommand: rm|del|delete|remove
    reason: Deletes objects.
    impact: delete {operands}
    shouldMatch: [gsutil rm gs://media/a]
    shouldPass: [gsutil ls gs://media]
  - name: change-retention
    subcommand: [lifecycle set, versioning set off, retention lock|clear, hmac|notification delete, "mv|move|ren|rename gs://*"]
    valueOptions: [-p]
    reason: Changes how long a bucket keeps its objects, moves objects, or deletes a key or notification.
    shouldMatch: [gsutil lifecycle set a.json gs://media, gsutil versioning set off gs://media]
    shouldPass: [gsutil lifecycle get gs://media, gsutil versioning set on gs://media]
  - name: sync-delete
    subcommand: rsync
    with: [-d]
    without: [-n]
    reason: Deletes whatever the destination has and the source lacks.
    shouldMatch: [gsutil -m rsync -rd . gs://media]
    shouldPass: [gsutil rsync -dn . gs://media, gsutil rsync -r . gs://media]
  - name: bigquery-drop
    program: bq
    subcommand: query
    commandLine: "*[ ;]drop table *|*[ ;]drop schema *|*[ ;]drop view *|*[ ;]truncate table *|*[ ;]delete from *"
    without: [--dry_run]
    irreversible: true
    reason: Deletes a BigQuery dataset, table or rows.
    shouldMatch: [bq query 'DROP TABLE shop.orders']
    shouldPass: [bq query 'SELECT 1', bq query "$SQL"]
  - name: bigquery-remove
    program: bq
    subcommand: rm|truncate
    without: [--dry_run]
    irreversible: true
    reason: Deletes a BigQuery dataset or table.
    impact: delete {operands}
    shouldMatch: [bq rm -r -f shop, bq --project_id live rm shop.orders]
    shouldPass: [bq ls, bq show shop.orders]
  - name: bigquery-replace
    program: bq
    subcommand: load|query
    with: [--replace]
    without: [--dry_run]
    reason: Overwrites a BigQuery table.
    shouldMatch: [bq load --replace shop.orders a.csv]
    shouldPass: [bq load shop.orders a.csv]
  - name: bigtable-delete
    program: cbt
    valueOptions: [-project, -instance, -creds]
    subcommand: delete*
    irreversible: true
    reason: Deletes a Bigtable instance, table or rows.
    shouldMatch: [cbt -instance live deletetable orders]
    shouldPass: [cbt -instance live read orders]
