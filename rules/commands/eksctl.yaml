program: eksctl
valueOptions: [--profile|-p, --region|-r, --verbose|-v, --color|-C, --name, --state]
without: [-h]
takesOperands: true
target: aws
rules:
  - name: delete-cluster
    subcommand: delete cluster|nodegroup|ng|instancegroup|ig
    irreversible: true
    reason: Deletes a cluster or its machines.
    shouldMatch: [eksctl delete cluster --name live]
    shouldPass: [eksctl get cluster]
  # Without `--yes`, kops only lists what deleting a cluster or an instance would do.
  - name: kops-delete-cluster
    program: kops
    subcommand: delete cluster|instance|instancegroup|ig
    with: [--yes|-y]
    irreversible: true
    reason: Deletes a cluster or its machines.
    shouldMatch: [kops delete cluster live --yes, kops delete instance i-0a12 -y]
    shouldPass: [kops delete cluster live, kops delete instance i-0a12]
  - name: kops-delete
    program: kops
    subcommand: delete
    withoutOperands: cluster|instance
    reason: Deletes a part of a cluster.
    shouldMatch: [kops delete secret dockerconfig, kops delete ig nodes]
    shouldPass: [kops get secrets]
  - name: delete
    subcommand: delete
    reason: Deletes a part of a cluster.
    shouldMatch: [eksctl delete addon --name vpc-cni]
    shouldPass: [eksctl create addon]
