program: argocd
valueOptions: [--server, --auth-token, --config, --argocd-context, --kube-context, --header|-H, --loglevel, --logformat, --grpc-web-root-path,
  --port-forward-namespace]
without: [-h, --dry-run]
takesOperands: true
rules:
  - name: delete
    subcommand: [app|appset|proj delete|delete-resource, cluster|repo|repocreds|cert|gpg rm, proj role delete|delete-token, account delete-token]
    reason: Deletes an Argo CD object. An application's resources are deleted with it.
    impact: delete {operands}
    shouldMatch: [argocd app delete shop -y, argocd --server a.example cluster rm live]
    shouldPass: [argocd app get shop]
  - name: sync-prune
    subcommand: app sync
    with: [--prune|--replace|--force]
    reason: Deletes or re-creates the resources that differ from the repository.
    shouldMatch: [argocd app sync shop --prune]
    shouldPass: [argocd app sync shop, argocd app sync shop --prune --dry-run]
