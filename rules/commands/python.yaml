# The tools that upload to PyPI.
valueOptions: [--repository|-r, --repo, --repository-url, --publish-url, --index, --directory|-C, --project|-P, --config-file, --cache-dir, --color]
without: [-h, --dry-run]
safeVerbs: run|sync|install|add|build|lock|pip|check
takesOperands: true
target: python
rules:
  - name: publish
    program: [twine, uv, poetry, pdm, hatch, flit, maturin, rye, pixi]
    subcommand: publish|upload
    reason: Publishes a package to an index, where its file names can never be used again.
    impact: publish
    alternative: Build it, and check it with `twine check`.
    shouldMatch: [twine upload dist/a.whl, uv publish, poetry publish --build, hatch publish]
    shouldPass: [twine check dist/a.whl, poetry publish --dry-run, "uv publish --publish-url http://localhost:8080", uv run $SCRIPT]
