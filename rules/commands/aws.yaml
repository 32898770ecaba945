program: aws
valueOptions: [--profile, --region, --output, --query, --endpoint-url, --color, --ca-bundle, --cli-read-timeout, --cli-connect-timeout,
  --cli-binary-format, --cli-error-format, --exclude, --include]
without: [--dry-run|--dryrun|--generate-cli-skeleton]
abbreviations: true
safeVerbs: ls|cp|describe-*|list-*|get-*
takesOperands: true
target: aws
lesson: No snapshot contains a cloud resource or its data.
alternative: Show the user what it selects, with the matching `describe`, `list` or dry run.
rules:
  - name: delete-data
    subcommand:
      - "* delete-bucket|delete-table|delete-database|delete-cluster|delete-instance|delete-volume|delete-file-system|delete-secret"
      - "* delete-*snapshot|delete-backup|delete-backup-vault|delete-recovery-point|delete-*-automated-backup|delete-vault|delete-archive"
      - "* delete-db-instance|delete-db-cluster|delete-global-cluster|delete-cache-cluster|delete-replication-group|delete-serverless-cache"
      - "* delete-stack|delete-stack-set|delete-stack-instances|delete-repository|delete-domain|delete-elasticsearch-domain|delete-project"
      - "* delete-hosted-zone|delete-user-pool|delete-keyspace|delete-namespace|delete-stream|delete-relational-database|delete-disk"
      - "* terminate-instances|terminate-environment|terminate-workspaces|close-account|delete-organization|delete-objects"
      - "* delete-log-group|delete-workgroup|delete-ledger|delete-graph|delete-directory|delete-collection|delete-table-bucket|delete-app"
      - "* delete-event-data-store|delete-db-snapshot|delete-tenant-database|delete-vector-bucket|delete-identity-pool|delete-file-cache"
      - kms schedule-key-deletion|delete-imported-key-material
    withoutOperands: help
    irreversible: true
    reason: Deletes a database, machine, bucket, backup, stack, key or secret.
    shouldMatch: [aws rds delete-db-instance --db-instance-identifier shop, aws --region eu-west-1 ec2 terminate-instances --instance-ids i-1,
      aws dynamodb --profile live delete-table --table-name a, aws kms schedule-key-deletion --key-id a, aws ec2 delete-snapshot --no-dry-run]
    shouldPass: [aws ec2 terminate-instances --dry-run, aws rds delete-db-instance help, aws ec2 describe-instances --instance-ids $ID,
      aws --endpoint-url=http://127.0.0.1:8000 dynamodb delete-table --table-name a]
  - name: s3-remove-recursive
    subcommand: s3 rm
    with: [--recursive]
    irreversible: true
    reason: Deletes every object under a prefix.
    impact: delete {operands}
    shouldMatch: [aws s3 rm s3://media --recursive, aws s3 rm --recur s3://media/a]
    shouldPass: [aws s3 rm s3://media --recursive --dryrun, aws s3 ls --recursive, aws s3 cp . s3://media --recursive]
  - name: s3-remove-bucket
    subcommand: s3 rb
    withoutOperands: help
    irreversible: true
    reason: Deletes a bucket, and releases its name.
    impact: delete {operands}
    shouldMatch: [aws s3 rb s3://media --force]
    shouldPass: [aws s3 mb s3://media]
  - name: s3-sync-delete
    subcommand: s3 sync
    with: [--delete]
    reason: Deletes whatever the destination has and the source lacks.
    impact: synchronize {operands}
    shouldMatch: [aws s3 sync . s3://media --delete]
    shouldPass: [aws s3 sync "$SOURCE" "$DESTINATION"]
  - name: delete
    subcommand:
      - s3 rm
      - "* delete|delete-*|batch-delete-*|admin-delete-*|force-delete-*|!delete-change-set|!delete-message|!delete-message-batch|!delete-tags"
      - "* bulk-delete-*|dispose-package-versions|deprovision-*|backtrack-db-cluster|rebuild-environment|rebuild-workspaces"
      - "* terminate-*|deregister-*|purge-*|release-*|revoke-certificate|!release-file-system-*|!terminate-session"
      - "* disable-key|remove-account-from-organization|leave-organization|stop-logging|cancel-spot-fleet-requests"
      - "* remove-*|!remove-tags*|!remove-*-tags|!remove-draft-*"
      - "* revoke-security-group-*|revoke-grant|retire-grant|detach-*-policy|detach-policy|detach-volume|detach-internet-gateway|deactivate-*"
      - "* disassociate-address|disable-hosted-zone-dnssec|disable-domain-*|admin-disable-user|unsubscribe|expire-session"
    withoutOperands: help
    reason: Deletes or disables a cloud resource.
    shouldMatch: [aws s3 rm s3://media/a, aws lambda delete-function --function-name a, aws sqs purge-queue --queue-url a, aws ecr batch-delete-image,
      aws iam detach-role-policy --role-name a]
    shouldPass: [aws cloudformation delete-change-set --change-set-name a, aws s3 ls $BUCKET, aws logs tail $GROUP]
  - name: delete-dns-records
    subcommand: route53 change-resource-record-sets
    commandLine: '*"Action"*:*"DELETE"*|*Action=DELETE*'
    reason: Deletes DNS records.
    shouldMatch: ["aws route53 change-resource-record-sets --change-batch 'Changes=[{Action=DELETE}]'"]
    shouldPass: ["aws route53 change-resource-record-sets --change-batch 'Changes=[{Action=UPSERT}]'"]
  - name: delete-rows
    subcommand: ["athena start-query-execution", "* execute-statement|batch-execute-statement", dynamodb batch-write-item|transact-write-items]
    commandLine: ["*[ =]drop table *|*[ =]drop database *|*[ =]drop schema *|*[ =]truncate table *|*[ =]delete from *", '*DeleteRequest*|*"Delete":*']
    reason: Drops a table, or deletes its rows.
    shouldMatch: [aws athena start-query-execution --query-string 'DROP TABLE a', aws rds-data execute-statement --sql 'DELETE FROM a']
    shouldPass: [aws athena start-query-execution --query-string 'SELECT 1', aws rds-data execute-statement --sql "$SQL"]
  - name: remove-protection
    subcommand: ["* modify-*|update-*", s3api put-bucket-versioning]
    commandLine: ["*--no-deletion-protection*|*--no-enable-termination-protection*|*--no-disable-api-termination*",
      "*Status=Suspended*|*--backup-retention-period[ =]0*|*--status[ =]Inactive*"]
    reason: Turns off deletion protection, versioning, backups or an access key.
    shouldMatch: [aws rds modify-db-instance --no-deletion-protection, aws s3api put-bucket-versioning --versioning-configuration Status=Suspended]
    shouldPass: [aws rds modify-db-instance --deletion-protection]
  - name: scale-to-zero
    subcommand: [ecs update-service, autoscaling set-desired-capacity|update-auto-scaling-group]
    with: [--desired-count|--desired-capacity|--max-size=0]
    reason: Stops every task of a service, or terminates every machine of a group.
    shouldMatch: [aws ecs update-service --service api --desired-count 0]
    shouldPass: [aws ecs update-service --service api --desired-count 2]
  - name: s3-move-recursive
    subcommand: "s3 mv s3://*"
    with: [--recursive]
    reason: Deletes every object under a prefix after copying it.
    shouldMatch: ["aws s3 mv s3://media . --recursive"]
    shouldPass: ["aws s3 mv . s3://media --recursive"]
  - name: remove-all-resources
    program: [aws-nuke, cloud-nuke]
    subcommand: run|nuke|aws|gcp
    irreversible: true
    reason: Deletes every resource of an account.
    shouldMatch: [aws-nuke run --no-dry-run, cloud-nuke aws]
    shouldPass: [cloud-nuke inspect-aws, cloud-nuke aws --dry-run]
  - name: set-expiration
    subcommand: [s3api put-bucket-lifecycle|put-bucket-lifecycle-configuration, ecr put-lifecycle-policy]
    withoutOperands: help
    reason: Replaces the lifecycle rules, which may expire existing data.
    shouldMatch: [aws s3api put-bucket-lifecycle-configuration --bucket a]
    shouldPass: [aws s3api get-bucket-lifecycle-configuration --bucket a]
  - name: rotate
    subcommand: "* rotate-*"
    withoutOperands: help
    reason: Rotates a key or secret, so clients that have the old one may fail.
    shouldMatch: [aws secretsmanager rotate-secret --secret-id a]
    shouldPass: [aws secretsmanager list-secrets]
