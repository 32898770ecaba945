program: [vault, bao]
valueOptions: [-address, -namespace, -mount, -format, -versions]
without: [-h, -output-curl-string, -output-policy]
takesOperands: true
rules:
  - name: destroy
    subcommand: [kv destroy, kv metadata delete, secrets disable, namespace delete]
    irreversible: true
    reason: Destroys secrets, with their versions.
    impact: destroy {operands}
    shouldMatch: [vault kv destroy -versions=2 secret/a, vault secrets disable kv]
    shouldPass: [vault kv list secret, vault secrets list]
  - name: delete
    subcommand: [delete, kv|policy delete, auth|audit disable, operator seal, lease|token revoke, operator raft remove-peer,
      operator raft snapshot restore]
    reason: Deletes a secret, or removes clients' access.
    shouldMatch: [vault kv delete secret/a]
    shouldPass: [vault status]
  - name: delete-secret
    program: [doppler, op, infisical, bws]
    subcommand: secrets|secret|projects|project|configs|environments|item|vault|document|user|group delete|remove|rm
    reason: Deletes secrets from a secret manager.
    impact: delete {operands}
    shouldMatch: [doppler secrets delete KEY, op item delete login]
    shouldPass: [doppler secrets --only-names, op item list]
