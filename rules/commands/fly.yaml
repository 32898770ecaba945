program: [fly, flyctl]
valueOptions: [--app|-a, --config|-c, --access-token|-t, --org|-o]
without: [-h]
takesOperands: true
rules:
  - name: destroy
    subcommand: [destroy|delete, apps|app|volumes|volume|vol|v|machine|machines|m|postgres|pg|mpg|managed-postgres|mysql|redis|storage|orgs destroy|delete|remove|rm]
    irreversible: true
    reason: Deletes an app, machine, volume or database.
    impact: delete {operands}
    shouldMatch: [fly apps destroy shop -y, flyctl -a shop vol rm vol_1]
    shouldPass: [fly deploy, fly volumes list]
  - name: remove
    subcommand: [secrets unset, certs remove|delete, ips release, tokens revoke, postgres|pg detach, scale count 0]
    reason: Removes a secret, certificate, address or every machine from a live app.
    shouldMatch: [fly secrets unset KEY, fly scale count 0]
    shouldPass: [fly secrets list, fly scale count 2]
