program: [npm, pnpm, yarn, bun]
valueOptions: [--registry, --prefix, --dir|-C, --cwd, --workspace, --filter|-F, --tag, --access, --otp, --userconfig, --loglevel, --cache,
  --publish-branch, --new-version]
without: [-h, --dry-run]
safeVerbs: install|i|ci|add|run|test|build|exec|view|ls|list|audit|outdated|pack
takesOperands: true
target: npm
lesson: Others install a version within minutes, and its number can never be used again.
alternative: Add `--dry-run`, and show the user its output.
rules:
  - name: unpublish
    program: [npm, pnpm]
    subcommand: unp|unpu*
    irreversible: true
    reason: Removes a published version, which breaks the projects that depend on it.
    alternative: Deprecate the version instead.
    shouldMatch: [npm unpublish shop@1.0.0, pnpm unpublish shop --force]
    shouldPass: [npm unpublish shop --dry-run, npm help unpublish]
  - name: publish
    subcommand: [publish|pub|publ|publi|publis, stage approve, npm|recursive publish, "workspace * publish", "workspace|workspaces * npm publish"]
    reason: Publishes a package to a registry.
    impact: publish
    shouldMatch: [npm publish, pnpm -r --filter web publish, yarn npm publish, yarn workspaces foreach -A npm publish, npm publish --dry-run=false]
    shouldPass: [npm publish --dry-run, "npm publish --registry http://localhost:4873", npm run $SCRIPT, npm install publish,
      bun $FILE, npm pack]
  - name: publish-workspace
    program: npm
    subcommand: publish
    valueOptions: [-w]
    with: [-w]
    reason: Publishes a workspace's package to a registry.
    impact: "publish the workspace: {-w}"
    shouldMatch: [npm -w web publish]
    shouldPass: [npm -w web test]
  - name: change-listing
    subcommand: [deprecate, owner|author add|rm|remove, dist-tag|dist-tags|tag rm|r|del|d|remove, access set|grant|revoke|public|restricted, npm tag remove,
      org|team rm|destroy, token revoke|rm|remove|delete, trust revoke, profile disable-2fa|disable-tfa]
    reason: Changes a published package's status, tags, owners or access.
    shouldMatch: [npm deprecate shop@1 old, npm owner add eve shop, npm access set status=public]
    shouldPass: [npm owner ls shop, npm dist-tag ls, npm access list packages]
  - name: release-tool
    program: [lerna, changeset, jsr, deno, vsce, ovsx, wasm-pack, rush, beachball]
    subcommand: publish|unpublish
    target: none
    without: ["--registry=http://localhost:*|http://127.0.0.1:*"]
    reason: Publishes packages to a registry, or removes them.
    shouldMatch: [lerna publish from-git, changeset publish, deno publish]
    shouldPass: [changeset version, deno publish --dry-run]
  - name: nx-release
    program: nx
    subcommand: release
    target: none
    without: [-d, --skip-publish, --printConfig]
    withoutOperands: version|changelog|plan|plan:check
    reason: Publishes a workspace's packages to a registry.
    shouldMatch: [nx release publish, nx release --yes]
    shouldPass: [nx release version, nx release --dry-run, nx $TARGET web]
  - name: release
    program: [semantic-release, release-it, np]
    target: none
    without: [-d, --preview, --version, --no-publish, --release-version, --changelog]
    reason: Tags a release and publishes it.
    shouldMatch: [semantic-release, release-it minor --ci]
    shouldPass: [semantic-release --dry-run]
