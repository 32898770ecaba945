program: [terraform, tofu, terragrunt]
valueOptions: [-chdir, -var, -var-file, -target, -exclude, -replace, -state, -state-out, -backup, -lock-timeout, -parallelism,
  --working-dir, --terragrunt-working-dir, --config, --terragrunt-config, --log-level, --tf-path, --source, --iam-assume-role,
  --terragrunt-log-level, --terragrunt-include-dir, --terragrunt-exclude-dir, --queue-include-dir, --queue-exclude-dir, --filter]
without: [-h]
safeVerbs: plan|init|validate|fmt|show|output|list|version|providers|graph|console
takesOperands: true
target: terraform
lesson: Terraform changes real resources, and neither its state nor a snapshot contains their data.
alternative: Run `plan` and show the user its output.
rules:
  - name: destroy
    subcommand: [destroy|destroy-all, run|run-all destroy, stack run destroy]
    irreversible: true
    reason: Destroys the managed infrastructure, with its data.
    impact: destroy the resources of
    shouldMatch: [terraform destroy, terraform -chdir=infra destroy -refresh=false, tofu destroy -target aws_instance.a,
      terragrunt run-all destroy, terragrunt run --all -- destroy, terraform $ACTION]
    shouldPass: [terraform plan -destroy, terraform destroy -help, terraform destroy -h, terraform $FLAGS plan, terraform output $NAME]
  - name: apply-destroy
    subcommand: [apply, run|run-all apply]
    with: [-destroy]
    irreversible: true
    reason: Applies in destroy mode, which destroys the managed infrastructure.
    impact: destroy the resources of
    shouldMatch: [terraform apply -destroy, tofu apply --destroy=true -auto-approve]
    shouldPass: [terraform apply -destroy=false]
  - name: apply-unattended
    subcommand: [apply, run apply]
    with: [-auto-approve|--non-interactive|--terragrunt-non-interactive|--all]
    reason: Applies changes that nobody has reviewed, which may replace or destroy resources.
    impact: change the resources of
    shouldMatch: [terraform apply -auto-approve, terraform apply -var env=live --auto-approve, terragrunt run --all apply]
    shouldPass: [terraform apply, terraform apply -var-file live.tfvars, terraform apply -auto-approve=false]
  - name: apply-piped-answer
    subcommand: [apply, run apply]
    withInput: true
    reason: Answers the prompt from a pipe, so nobody reviews the changes.
    impact: change the resources of
    shouldMatch: [echo yes | terraform apply, terraform apply <<< yes]
    shouldPass: [terraform apply | tee apply.log]
  - name: apply-approved-by-variable
    subcommand: [apply, run apply]
    variables: {TF_CLI_ARGS: "*-auto-approve*", TF_CLI_ARGS_apply: "*-auto-approve*", TG_NON_INTERACTIVE: true|1}
    reason: A variable skips the prompt, so nobody reviews the changes.
    impact: change the resources of
    shouldMatch: [TF_CLI_ARGS_apply=-auto-approve terraform apply]
    shouldPass: [TF_CLI_ARGS=-no-color terraform apply]
  - name: apply-without-prompt
    subcommand: ["apply *", run-all apply, stack run apply, apply-all]
    reason: Applies a saved plan or every module, with no review of each change.
    impact: change the resources of
    shouldMatch: [terraform apply tfplan, terragrunt run-all apply]
    shouldPass: [terraform show tfplan, terraform plan -out tfplan]
  - name: edit-state
    subcommand: [state rm|push|replace-provider, run|run-all state rm|push, force-unlock, workspace|env delete, backend delete]
    without: [-dry-run]
    reason: Removes, overwrites or unlocks state, so resources may be orphaned or created twice.
    alternative: Save a copy with `state pull` first, or use a `removed` block.
    shouldMatch: [terraform state rm aws_db_instance.main, terraform state push a.tfstate, tofu force-unlock 12, terraform workspace delete live]
    shouldPass: [terraform state list, terraform state rm -dry-run a.b, terraform workspace select live]
  - name: taint
    subcommand: [taint, state mv]
    without: [-dry-run]
    reason: Edits state, so the next apply may destroy and re-create a resource.
    alternative: Use `plan -replace` or a `moved` block, which can be reviewed.
    shouldMatch: [terraform taint aws_db_instance.main, tofu state mv a.b a.c]
    shouldPass: [terraform untaint aws_db_instance.main, terraform state mv -dry-run a.b a.c]
