# kubectl: reading is allowed, changing asks, and deleting in bulk is denied.
tools:
  bash:
    normalise:
      - prefix: kubectl
        strip: ['(?:-n[ =]?|(?:--namespace|--context|--kubeconfig|--cluster|--as)[ =])\S+']
    checks:
      - test: '^kubectl(?: --\S+)* delete(?: (?:-[lo]|--selector|--grace-period|--timeout) \S+| --\S+| -A)* (?:[a-z]+,)*(?:namespaces?|ns|nodes?|no)(?:[ /,]|$)'
        description: Deleting a namespace or a node removes everything that runs in it.
        alternative: Delete the resources that you mean, by name.
      - test: '^kubectl(?: --\S+)* delete(?: \S+)* --all(?:=true)?(?: |$)'
        description: This deletes every resource of its kind.
        alternative: Delete by name or with a label selector.
    ask: [
      kubectl delete, kubectl apply, kubectl create, kubectl replace, kubectl edit, kubectl patch,
      kubectl scale, kubectl autoscale, kubectl rollout, kubectl set, kubectl label,
      kubectl annotate, kubectl expose, kubectl run, kubectl cordon, kubectl uncordon,
      kubectl drain, kubectl taint, kubectl exec, kubectl cp, kubectl port-forward, kubectl proxy,
      kubectl --output-directory, kubectl --profile, kubectl --cache-dir, kubectl --log-file,
      kubectl config view --raw, kubectl config view --flatten,
    ]
    allow: [
      kubectl get, kubectl describe, kubectl logs, kubectl explain, kubectl top, kubectl diff,
      kubectl api-resources, kubectl api-versions, kubectl cluster-info, kubectl version,
      kubectl wait, kubectl auth can-i, kubectl config get-contexts,
      kubectl config current-context, kubectl config view,
    ]
