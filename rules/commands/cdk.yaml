program: [cdk, aws-cdk, cdktf, cdktf-cli]
valueOptions: [--app|-a, --context|-c, --plugin|-p, --profile, --region, --role-arn|-r, --output|-o, --proxy, --build, --unstable,
  --ca-bundle-path, --telemetry-file]
without: [-h]
takesOperands: true
alternative: Run `diff` and show the user its output.
rules:
  - name: destroy
    subcommand: destroy
    target: aws
    irreversible: true
    reason: Deletes stacks and their resources, and the stacks that depend on them.
    impact: delete {operands}
    shouldMatch: [cdk destroy --all -f, cdk --profile live destroy Data, cdktf destroy]
    shouldPass: [cdk diff, cdk synth, cdk deploy Web]
  - name: collect-garbage
    subcommand: gc
    without: [--action=print|tag]
    target: aws
    reason: Deletes the unused assets of a bootstrapped account, which rollbacks may need.
    shouldMatch: [cdk gc --unstable=gc]
    shouldPass: [cdk gc --unstable=gc --action=print]
  - name: cdktf-apply-unattended
    program: [cdktf, cdktf-cli]
    subcommand: deploy|apply
    with: [--auto-approve]
    reason: Applies changes that nobody has reviewed, which may replace or destroy resources.
    shouldMatch: [cdktf deploy --auto-approve]
    shouldPass: [cdktf deploy]
