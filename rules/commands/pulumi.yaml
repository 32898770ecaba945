program: pulumi
valueOptions: [--cwd|-C, --stack|-s, --color, --verbose|-v, --config|-c, --target|-t, --message|-m, --parallel|-p, --tracing, --profiling]
without: [-h, --preview-only]
safeVerbs: preview|ls|output|get|select|whoami
takesOperands: true
alternative: Run `pulumi preview` and show the user its output.
rules:
  - name: destroy
    subcommand: [destroy|down|dn, stack rm|remove|delete]
    irreversible: true
    reason: Destroys a stack's resources, or deletes the stack with its history.
    shouldMatch: [pulumi destroy --yes, pulumi -C infra down, pulumi stack rm live]
    shouldPass: [pulumi destroy --preview-only, pulumi stack ls]
  - name: up-unattended
    subcommand: up|update
    with: [--yes|-y|--skip-preview|-f]
    reason: Applies changes that nobody has reviewed, which may replace or destroy resources.
    shouldMatch: [pulumi up -y, pulumi up --stack live --skip-preview]
    shouldPass: [pulumi up, pulumi preview]
  - name: up-approved-by-variable
    subcommand: up|update
    variables: {PULUMI_SKIP_CONFIRMATIONS: true|1}
    reason: A variable skips the prompt, so nobody reviews the changes.
    shouldMatch: [PULUMI_SKIP_CONFIRMATIONS=true pulumi up]
    shouldPass: [PULUMI_SKIP_CONFIRMATIONS=false pulumi up]
  - name: edit-state
    subcommand: [state delete|remove|rm|unprotect, stack import, cancel, env|policy rm|remove|delete, org member remove]
    reason: Removes or overwrites state, or interrupts an update, so resources may be orphaned.
    shouldMatch: [pulumi state delete urn, pulumi cancel]
    shouldPass: [pulumi stack export]
