# Flux, and the other tools that keep their objects in the current Kubernetes context.
valueOptions: [--namespace|-n, --context, --cluster, --kubeconfig, --server, --timeout]
without: [-h, --dry-run]
takesOperands: true
target: kubernetes
rules:
  - name: delete
    program: [flux, istioctl, skaffold, kapp, cilium, virtctl, clusterctl, argo, kn, tkn, okteto, devspace]
    subcommand: [delete|uninstall|destroy|purge, service|namespace|cron|template|pipeline delete]
    reason: Deletes cluster objects, and the workloads that they manage.
    impact: delete {operands}
    shouldMatch: [flux delete kustomization apps, flux -n system uninstall, istioctl uninstall --purge]
    shouldPass: [flux get all, flux uninstall --dry-run]
  - name: velero-delete
    program: velero
    subcommand: [schedule|backup-location|restore delete, uninstall]
    reason: Deletes a backup schedule or location, or Velero itself.
    shouldMatch: [velero schedule delete nightly]
    shouldPass: [velero schedule get]
  - name: reset-node
    program: [kubeadm, talosctl, k0s]
    subcommand: reset
    target: none
    irreversible: true
    reason: Erases a node's cluster state, including etcd's data.
    shouldMatch: [kubeadm reset -f, talosctl reset -n 10.0.0.2]
    shouldPass: [kubeadm reset --dry-run, kubeadm version]
  - name: velero-delete-backup
    program: velero
    subcommand: [backup delete, delete backup|backups]
    irreversible: true
    reason: Deletes a backup and its volume snapshots.
    impact: delete {operands}
    shouldMatch: [velero backup delete nightly]
    shouldPass: [velero backup get]
