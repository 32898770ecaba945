# Helm: reading and rendering are allowed, and changing a release asks.
tools:
  bash:
    normalise:
      - prefix: helm
        strip: ['(?:-n|--namespace|--kube-context|--kubeconfig)[ =]\S+']
    checks:
      - test: '^helm(?: --\S+)* upgrade(?: \S+)* --force(?:-replace)?(?:=true)?(?: |$)'
        description: A forced upgrade replaces live resources, which can take a service down.
        alternative: Upgrade without --force, and mend the conflict that it reports.
    ask: [
      helm install, helm upgrade, helm rollback, helm uninstall, helm delete, helm push,
      helm test, helm registry login,
      helm --post-renderer, helm --output-dir, helm --dependency-update,
      helm dependency update, helm dependency up, helm dependency build,
      helm repo add --force-update,
    ]
    allow: [
      helm list, helm ls, helm status, helm get, helm history, helm show, helm search,
      helm template, helm lint, helm diff, helm dependency, helm version, helm env,
      helm repo list, helm repo add, helm repo update,
    ]
