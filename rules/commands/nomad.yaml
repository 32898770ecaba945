# Nomad, and the other schedulers and coordination stores.
without: [-h]
takesOperands: true
rules:
  - name: stop
    program: nomad
    subcommand: [stop, job stop, volume|namespace delete, volume deregister, var purge]
    reason: Stops a job, or deletes a volume, namespace or variable.
    impact: affect {operands}
    shouldMatch: [nomad job stop -purge shop]
    shouldPass: [nomad job status shop]
  - name: delete-keys
    program: [consul, etcdctl]
    valueOptions: [--endpoints, --cacert, --cert, --key, --user, -http-addr]
    subcommand: [kv delete, del, member remove, snapshot restore]
    reason: Deletes keys or a member from a coordination store, or overwrites its state.
    impact: affect {operands}
    shouldMatch: [consul kv delete -recurse shop/, etcdctl del --prefix /registry]
    shouldPass: [consul kv get shop/a, etcdctl member list]
