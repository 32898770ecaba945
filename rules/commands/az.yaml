program: az
valueOptions: [--subscription, --resource-group|-g, --name|-n, --output|-o, --query, --connection-string, --blob-endpoint]
without: [-h, --dryrun|--dry-run|--what-if]
abbreviations: true
# No command of az has operands, so the words after one of these are the values of options.
safeVerbs: [find|list*|show*|get*|query|exists|wait|check*|download*|export|tail|validate|what-if|browse|generate*|view,
  create*|update*|set*|add|enable*|start|stop|restart|deploy|upload*|import|login|invoke|run|build|publish|up|exec|scale|assign|sync|queue|checkout]
takesOperands: true
target: azure
lesson: No snapshot contains a cloud resource or its data.
alternative: Show the user what it selects, with the matching `show` or `list`.
rules:
  - name: delete-data
    subcommand:
      - group|vm|vmss|disk|snapshot|aks|acr|cosmosdb|redis|redisenterprise|keyvault|resource delete
      - storage account|container|container-rm|share|share-rm|fs|table delete
      - storage blob|file delete-batch
      - "** db|database|server|flexible-server|mi|midb|vault|backup|ltr-backup|secret|key|project|workspace|nodepool delete"
      - "cosmosdb ** container|collection|table|keyspace delete"
      - "keyvault ** purge"
      - repos delete
    irreversible: true
    reason: Deletes a resource group, database, machine, storage, backup, key or secret.
    shouldMatch: [az group delete -n shop --yes, az sql db delete -g a -s b -n c, az keyvault secret purge --name a, az storage blob delete-batch -s a]
    shouldPass: [az group list, az vm show -g $GROUP -n $NAME, az group delete -h,
      az storage container delete -n a --connection-string UseDevelopmentStorage=true]
  - name: storage-remove-recursive
    subcommand: storage remove
    with: [--recursive]
    irreversible: true
    reason: Deletes every blob or file under a path.
    shouldMatch: [az storage remove -c media --recursive]
    shouldPass: [az storage copy -s . --recursive]
  - name: delete-backup-data
    subcommand: backup protection disable
    with: [--delete-backup-data=true]
    irreversible: true
    reason: Deletes an item's backups.
    shouldMatch: [az backup protection disable --delete-backup-data true]
    shouldPass: [az backup protection disable --delete-backup-data false]
  - name: queue-delete
    subcommand: "** queue delete"
    reason: Deletes a queue and its messages.
    shouldMatch: [az servicebus queue delete -n a]
    shouldPass: [az servicebus queue list]
  - name: delete
    subcommand:
      - "*|!find|!cdn|!afd|!config|!cache|!extension|!rest|!login|!configure ** delete|delete-*|purge|regenerate*|rotate*|renew-key"
      - "** keys|key|credential|shared-key renew|reset"
      - "** remove-record|renew-credentials|reset-credentials|reset-api-key|revoke-delegation-keys"
      - "ad|role|keyvault|account ** remove"
      - "webapp|functionapp ** backup|snapshot restore"
      - storage remove
      - storage message clear
      - netappfiles volume revert
      - account subscription cancel
      - cdn|afd ** delete
      - vm|vmss reimage|generalize
      - acr repository untag
    withoutOperands: show|list
    reason: Deletes a cloud resource, or replaces its keys.
    shouldMatch: [az webapp delete -n a, az webapp config appsettings delete -n a, az storage account keys renew -n a, az ad sp credential reset --id a]
    shouldPass: [az extension remove -n a, az login --tenant $TENANT, az cdn endpoint purge -n a, az storage blob url -c $CONTAINER,
      az storage blob list --account-name $ACCOUNT]
  - name: storage-sync-delete
    subcommand: storage blob sync
    without: [--delete-destination=false]
    reason: Deletes whatever the container has and the source lacks.
    shouldMatch: [az storage blob sync -c media -s .]
    shouldPass: [az storage blob sync -c media -s . --delete-destination false]
  - name: registry-purge
    subcommand: acr run
    commandLine: "*acr purge*|!*--dry-run*"
    reason: Deletes the images that a filter matches from a registry.
    shouldMatch: [az acr run --cmd 'acr purge --ago 1d' -r a /dev/null]
    shouldPass: [az acr run --cmd 'acr purge --ago 1d --dry-run' -r a /dev/null]
  - name: rest-delete
    subcommand: rest
    with: [--method|-m=delete]
    reason: Deletes a cloud resource through the REST API.
    shouldMatch: [az rest --method DELETE --url /subscriptions/a]
    shouldPass: [az rest --method get --url /subscriptions/a]
  - name: complete-deployment
    subcommand: deployment group create
    with: [--mode=complete]
    reason: Deletes every resource of the group that the template does not contain.
    shouldMatch: [az deployment group create -g a --mode Complete]
    shouldPass: [az deployment group create -g a]
  - name: azd-down
    program: azd
    subcommand: down
    irreversible: true
    reason: Deletes the application's Azure resources.
    shouldMatch: [azd down --force --purge]
    shouldPass: [azd up]
