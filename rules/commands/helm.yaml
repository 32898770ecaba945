program: [helm, helmfile]
valueOptions: [--namespace|-n, --kube-context, --kubeconfig, --kube-apiserver, --kube-token, --kube-as-user, --kube-as-group, --kube-ca-file,
  --registry-config, --repository-cache, --repository-config, --burst-limit, --qps, --timeout, --cascade, --description,
  --kube-tls-server-name, --content-cache, --color, --colour,
  --file|-f, --environment|-e, --selector|-l]
without: [-h, --dry-run]
safeVerbs: list|ls|status|get|template|install|upgrade|lint|show|history|diff|repo
takesOperands: true
target: kubernetes
rules:
  - name: uninstall
    subcommand: uninstall|un|delete|del|destroy
    reason: Deletes a release's objects and its history.
    impact: uninstall {operands}
    alternative: Add `--dry-run`, or use `helm rollback`.
    shouldMatch: [helm uninstall shop, helm -n live del shop, helmfile -e live destroy]
    shouldPass: [helm uninstall shop --dry-run, helm plugin uninstall diff, helm repo remove old, helm --kube-context minikube uninstall shop]
