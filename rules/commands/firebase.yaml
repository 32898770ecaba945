program: [firebase, firebase-tools]
valueOptions: [--project|-P, --account, --token, --config|-c]
without: [-h, --dry-run]
takesOperands: true
rules:
  - name: delete-data
    subcommand: ["firestore:delete|firestore:bulkdelete|firestore:databases:delete|firestore:backups:delete|database:remove",
      "hosting:sites:delete|functions:secrets:destroy|apphosting:backends:delete"]
    irreversible: true
    reason: Deletes a database's data, a backup, a site or a secret.
    impact: delete {operands}
    shouldMatch: ["firebase firestore:delete --all-collections", "firebase -P live database:remove /"]
    shouldPass: [firebase deploy, "firebase database:get /"]
  - name: remove
    subcommand: ["functions:delete|functions:config:unset|functions:secrets:prune|hosting:disable|hosting:channel:delete|ext:uninstall|database:set|*:delete|*:destroy",
      "database:import|functions:deletegcfartifacts|*:uninstall|*:prune|apphosting:secrets:revokeaccess|appdistribution:testers:remove"]
    reason: Removes a function, setting or site from a live project, or overwrites its data.
    shouldMatch: ["firebase functions:delete api", "firebase hosting:disable"]
    shouldPass: ["firebase functions:log"]
  - name: deploy-force
    subcommand: deploy
    with: [--force|-f]
    reason: Deletes, without a prompt, the functions and indexes that the project's files lack.
    alternative: Leave out `--force`.
    shouldMatch: [firebase deploy --only functions --force]
    shouldPass: [firebase deploy --only hosting]
