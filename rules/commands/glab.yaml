program: glab
valueOptions: [--repo|-R, --hostname, --method|-X, --header|-H, --field|-F, --raw-field|-f, --input]
without: [-h, --dry-run]
takesOperands: true
target: repository
rules:
  - name: delete-repository
    subcommand: repo|project delete
    irreversible: true
    reason: Deletes a project, with its issues, merge requests and releases.
    shouldMatch: [glab repo delete acme/site -y]
    shouldPass: [glab repo view]
  - name: api-delete-repository
    subcommand: "api projects/*|/projects/*|groups/*|/groups/*|!*projects/*/?*|!*groups/*/?*"
    with: [--method|-X=DELETE]
    irreversible: true
    reason: Deletes a project or a group through the API.
    shouldMatch: [glab api -X DELETE projects/12]
    shouldPass: [glab api projects/12]
  - name: api-make-public
    subcommand: "api *projects/*|!*projects/*/?*"
    with: [--method|-X=PUT, --field|-F|--raw-field|-f=visibility=public]
    irreversible: true
    reason: Publishes a project and its whole history through the API.
    shouldMatch: [glab api -X PUT projects/12 -f visibility=public]
    shouldPass: [glab api -X PUT projects/12 -f visibility=private]
  - name: api-delete
    subcommand: api
    with: [--method|-X=DELETE]
    reason: Deletes a resource through the API.
    shouldMatch: [glab api --method DELETE projects/12/protected_branches/main]
    shouldPass: [glab api projects/12/protected_branches]
  - name: delete
    subcommand:
      - release|variable|var|issue|mr|ci|pipe|pipeline|schedule|label|milestone|runner|work-items delete|del|remove|rm
      - deploy-key|ssh-key|gpg-key|securefile|token|runner-controller delete|remove|rm|revoke|rotate
      - opentofu|terraform|tf state delete|unlock
      - repo|project transfer
    reason: Deletes something on GitLab that no clone contains.
    impact: delete {operands}
    shouldMatch: [glab release delete v1, glab variable delete KEY]
    shouldPass: [glab mr merge 3, glab ci status]
