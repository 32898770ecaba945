program: gh
valueOptions: [--repo|-R, --hostname, --method|-X, --header|-H, --field|-F, --raw-field|-f, --jq|-q, --template|-t, --input, --cache, --preview]
safeVerbs: list|view|status|create|checks|diff|clone|download|watch
takesOperands: true
target: repository
lesson: A clone does not contain a repository's issues, releases, secrets or settings.
rules:
  - name: delete-repository
    subcommand: repo delete
    irreversible: true
    reason: Deletes a repository, with its issues, pull requests and releases.
    impact: delete
    alternative: Archive it with `gh repo archive`.
    shouldMatch: [gh repo delete acme/site --yes]
    shouldPass: [gh repo view acme/site, gh repo delete --help]
  - name: make-public
    subcommand: repo edit
    with: [--visibility=public]
    irreversible: true
    reason: Publishes a repository and its whole history.
    impact: publish
    shouldMatch: [gh repo edit --visibility public --accept-visibility-change-consequences]
    shouldPass: [gh repo edit --visibility=private, gh repo edit --description public]
  - name: api-transfer
    subcommand: "api *repos/*/*/transfer"
    with: [--field|-F|--raw-field|-f=new_owner=*]
    irreversible: true
    reason: Transfers a repository to another owner.
    shouldMatch: [gh api repos/acme/site/transfer -f new_owner=eve]
    shouldPass: [gh api repos/acme/site]
  - name: api-force-ref
    subcommand: "api *repos/*/git/refs/*"
    with: [--field|-F|--raw-field|-f=force=true]
    reason: Moves a remote ref, which discards its own commits.
    shouldMatch: [gh api -X PATCH repos/acme/site/git/refs/heads/main -f sha=a -F force=true]
    shouldPass: [gh api repos/acme/site/git/refs/heads/main]
  - name: api-delete-repository
    subcommand: "api repos/*/*|/repos/*/*|https://*/repos/*/*|orgs/*|/orgs/*|!*repos/*/*/?*|!*orgs/*/?*"
    with: [--method|-X=DELETE]
    irreversible: true
    reason: Deletes a repository or an organization through the API.
    shouldMatch: [gh api -X DELETE repos/acme/site, gh api /repos/acme/site --method=delete, gh api -XDELETE repos/$OWNER/$NAME]
    shouldPass: [gh api repos/acme/site, gh api "$ENDPOINT"]
  - name: api-make-public
    subcommand: "api *repos/*/*|!*repos/*/*/?*"
    with: [--field|-F|--raw-field|-f=private=false|visibility=public]
    without: [--method|-X=GET]
    irreversible: true
    reason: Publishes a repository and its whole history through the API.
    shouldMatch: [gh api -X PATCH repos/acme/site -F private=false]
    shouldPass: [gh api -X GET user/repos -f visibility=public, gh api -X PATCH repos/acme/site -f description="$TEXT"]
  - name: api-delete
    subcommand: "api *|!*/labels/*|!*/reactions/*|!*/assignees|!*/requested_reviewers|!*/actions/caches*|!*/subscription|!*user/starred/*"
    with: [--method|-X=DELETE]
    reason: Deletes a resource through the API.
    shouldMatch: [gh api -X DELETE repos/acme/site/git/refs/heads/old, gh api --method DELETE repos/acme/site/branches/main/protection]
    shouldPass: [gh api -X POST repos/acme/site/issues -f title=DELETE, gh api -X DELETE repos/acme/site/issues/1/labels/bug]
  - name: graphql-delete
    subcommand: api graphql
    commandLine: ["*mutation*deleteRef*|*mutation*deleteBranchProtectionRule*|*mutation*deleteRepositoryRuleset*", "*mutation*deleteIssue(*|*mutation*deleteProject*|*mutation*deleteEnvironment*"]
    reason: Deletes a ref, protection, issue, project or environment through the API.
    shouldMatch: ["gh api graphql -f query='mutation { deleteRef(input: {refId: 1}) { clientMutationId } }'"]
    shouldPass: ["gh api graphql -f query='{ viewer { login } }'", gh api graphql -f query="$QUERY"]
  - name: delete
    subcommand: [release delete|delete-asset, secret|variable delete|remove, issue|gist|project|label|run|codespace|cs|ssh-key|gpg-key delete,
      repo deploy-key|autolink delete, project field-delete|item-delete]
    reason: Deletes something on GitHub that no clone contains.
    impact: delete {operands}
    shouldMatch: [gh release delete v1 --cleanup-tag, gh -R acme/site secret remove KEY, gh issue delete 3]
    shouldPass: [gh release list, gh alias delete co, gh cache delete --all, gh pr close 3]
  - name: merge-admin
    subcommand: pr merge
    with: [--admin]
    reason: Merges past the required reviews and checks.
    alternative: Use `--auto`, which merges once they pass.
    shouldMatch: [gh pr merge 12 --squash --admin]
    shouldPass: [gh pr merge 12 --squash --delete-branch, gh pr merge "$NUMBER"]
  - name: sync-force
    subcommand: "repo sync *"
    with: [--force]
    reason: Resets a remote branch, which discards its own commits.
    shouldMatch: [gh repo sync me/site --force]
    shouldPass: [gh repo sync me/site]
  - name: mcp-delete-repository
    tool: mcp__*__delete_repository|mcp__*__delete_repo
    irreversible: true
    reason: Deletes a repository, with its issues, pull requests and releases.
