program: cargo
valueOptions: [--registry, --index, --token, --manifest-path, --package|-p, --config, --color, -Z, -C, --version|--vers]
without: [-h, --dry-run|-n]
safeVerbs: build|check|test|run|clippy|fmt|doc|bench|install|add|tree|metadata
takesOperands: true
target: cargo
lesson: A published crate can never be overwritten.
rules:
  - name: publish
    subcommand: [publish, +* publish, workspaces|ws publish]
    reason: Publishes a crate to a registry.
    impact: publish
    alternative: Add `--dry-run`, and show the user its output.
    shouldMatch: [cargo publish, cargo +nightly publish -p shop]
    shouldPass: [cargo publish -n, "cargo publish --index http://localhost:8000/index", cargo package, cargo test $NAME]
  - name: release
    subcommand: release
    with: [--execute|-x]
    without: [--no-publish]
    reason: Publishes a new version of a crate.
    shouldMatch: [cargo release patch -x]
    shouldPass: [cargo release patch]
  - name: yank
    subcommand: [yank, +* yank]
    without: [--undo]
    reason: Withdraws a published version from new builds.
    shouldMatch: [cargo yank --version 1.0.0]
    shouldPass: [cargo yank --version 1.0.0 --undo]
  - name: change-owners
    subcommand: owner
    with: [--add|-a|--remove|-r]
    reason: Changes who may publish a crate.
    shouldMatch: [cargo owner --add eve]
    shouldPass: [cargo owner --list]
