program: [kubectl, oc, kubecolor, microk8s.kubectl, kubectl.exe]
valueOptions: [--namespace|-n, --context, --cluster, --kubeconfig, --server|-s, --user, --token, --as, --as-group, --as-uid,
  --request-timeout, --cache-dir, --certificate-authority, --client-certificate, --client-key, --tls-server-name, --v|-v,
  --filename|-f, --kustomize|-k, --selector|-l, --field-selector, --output|-o, --grace-period, --timeout, --raw,
  --kuberc, --username, --password, --profile, --profile-output, --log-flush-frequency, --vmodule]
without: [-h, --dry-run]
safeVerbs: get|describe|logs|top|explain|apply|create|exec|config|version|rollout|port-forward|diff|wait|auth|cp|run|label
takesOperands: true
target: kubernetes
lesson: No snapshot contains a cluster's objects or the data in its volumes.
alternative: Add `--dry-run=server` to see what it selects, and show the user.
rules:
  - name: delete-data
    subcommand: delete
    kinds: [ns|namespace|namespaces|project|projects, no|node|nodes, pv|pvc|persistentvolume*|volumesnapshot*, crd|crds|customresourcedefinition*]
    irreversible: true
    reason: Deletes a namespace, node, volume, claim or resource definition, with everything in it.
    impact: delete {operands}
    shouldMatch: [kubectl delete ns shop, kubectl -n shop delete pvc data-0, "kubectl delete deploy,pvc -l app=db", kubectl delete pod/a pv/b,
      kubectl delete Namespace shop --dry-run=none, oc delete project shop, kubectl $FLAGS delete crd a.example.com, kubectl delete $KIND a]
    shouldPass: [kubectl delete ns shop --dry-run=client, kubectl delete pod ns, kubectl get ns, kubectl $FLAGS get pods,
      kubectl get $KIND, kubectl -n delete get pods, kubectl auth can-i delete ns, kubectl --context kind-dev delete ns shop]
  - name: delete-all
    subcommand: delete
    with: [--all|--all-namespaces|-A]
    irreversible: true
    reason: Deletes every object of a kind.
    impact: delete all {operands}
    shouldMatch: [kubectl delete pods --all, kubectl delete deploy -A -l app=web]
    shouldPass: [kubectl get pods -A, kubectl delete pod "$POD"]
  - name: delete
    subcommand: delete
    kinds: "*|!po|!pod|!pods|!job|!jobs"
    reason: Deletes objects from the cluster.
    impact: delete {operands}
    shouldMatch: [kubectl delete deployment web, kubectl delete -f web.yaml, kubectl delete -k overlays/live, kubectl delete secret/tls]
    shouldPass: [kubectl delete pod web-1 web-2 --grace-period 0 --force, kubectl delete job/migrate]
  - name: delete-selected
    subcommand: delete
    with: [--selector|-l|--field-selector]
    reason: Deletes every object that a selector matches.
    impact: delete the selected {operands}
    shouldMatch: [kubectl delete pods -l app=web]
    shouldPass: [kubectl get pods -l app=web]
  - name: drain
    subcommand: [drain, adm drain]
    reason: Evicts every pod from a node.
    impact: drain {operands}
    shouldMatch: [kubectl drain node-1 --ignore-daemonsets, oc adm drain node-1]
    shouldPass: [kubectl drain node-1 --dry-run=server, kubectl uncordon node-1]
  - name: scale-to-zero
    subcommand: scale
    with: [--replicas=0]
    reason: Stops every pod of a workload.
    impact: stop {operands}
    shouldMatch: [kubectl scale deploy/web --replicas 0]
    shouldPass: [kubectl scale deploy/web --replicas=3]
  - name: apply-prune
    subcommand: apply
    with: [--prune]
    reason: Deletes the objects that the manifests do not contain.
    shouldMatch: [kubectl apply -f . --prune --all]
    shouldPass: [kubectl apply -f web.yaml]
  - name: replace-force
    subcommand: replace
    with: [--force]
    reason: Deletes objects and creates them again.
    shouldMatch: [kubectl replace --force -f db.yaml]
    shouldPass: [kubectl replace -f db.yaml]
  - name: openshift-prune
    program: oc
    subcommand: adm prune
    with: [--confirm]
    reason: Deletes old images, builds or deployments.
    shouldMatch: [oc adm prune images --confirm]
    shouldPass: [oc adm prune images]
  - name: finalize-namespace
    subcommand: replace
    with: [--raw=*/finalize]
    irreversible: true
    reason: Forces a namespace's deletion, and orphans what is left in it.
    shouldMatch: [kubectl replace --raw /api/v1/namespaces/shop/finalize -f ns.json]
    shouldPass: [kubectl get --raw /api/v1/namespaces/shop]
