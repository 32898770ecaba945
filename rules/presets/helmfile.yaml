# Helmfile: reading and rendering are allowed, applying asks, and destroying is denied.
tools:
  bash:
    normalise:
      - prefix: helmfile
        strip:
          - '(?:-[nel]|--namespace|--kube-context|--kubeconfig|--environment|--selector)[ =]\S+'
          - '--skip-deps'
    checks:
      - test: '^helmfile(?: (?:-f|--file) \S+| -\S+)* (?:destroy|delete)(?: |$)'
        description: This uninstalls every release that the helmfile selects.
        alternative: Uninstall one release with helm.
    ask: [
      helmfile apply, helmfile sync, helmfile test, helmfile deps, helmfile write-values,
      helmfile --helm-binary, helmfile --kustomize-binary, helmfile --post-renderer,
      helmfile --args, helmfile --diff-args, helmfile --template-args,
      helmfile --output-dir, helmfile --output-dir-template,
    ]
    allow: [
      helmfile diff, helmfile template, helmfile list, helmfile lint, helmfile build,
      helmfile status, helmfile repos, helmfile version, helmfile --version,
    ]
