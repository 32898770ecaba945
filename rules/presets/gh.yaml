# The GitHub CLI: reading is allowed, and whatever changes GitHub or local settings asks.
tools:
  bash:
    checks:
      - test: '^gh (?:repo|issue)(?: (?:-R|--repo)[ =]\S+)? delete(?: |$)'
        description: A deleted repository or issue takes its whole history with it.
        alternative: Archive the repository, or close the issue.
    arguments:
      - command: gh
        anyArgMatches: '^--show-token$'
        decision: ask
        description: This prints the access token.
    ask: [
      gh api,
      gh alias set, gh alias delete, gh alias import,
      gh auth login, gh auth logout, gh auth refresh, gh auth setup-git, gh auth switch,
      gh auth token,
      gh cache delete,
      gh codespace create, gh codespace delete, gh codespace edit, gh codespace rebuild,
      gh codespace stop, gh codespace ssh, gh codespace cp,
      gh config set, gh config clear-cache,
      gh extension install, gh extension remove, gh extension upgrade, gh extension create,
      gh extension exec,
      gh gist create, gh gist edit, gh gist delete, gh gist rename, gh gist clone,
      gh gpg-key add, gh gpg-key delete,
      gh issue create, gh issue edit, gh issue close, gh issue reopen, gh issue comment,
      gh issue develop, gh issue lock, gh issue unlock, gh issue pin, gh issue unpin,
      gh issue transfer,
      gh label create, gh label edit, gh label delete, gh label clone,
      gh pr create, gh pr edit, gh pr merge, gh pr close, gh pr reopen, gh pr comment,
      gh pr review, gh pr ready, gh pr revert, gh pr lock, gh pr unlock, gh pr checkout,
      gh pr update-branch,
      gh project create, gh project edit, gh project close, gh project copy, gh project delete,
      gh project link, gh project unlink, gh project mark-template, gh project field-create,
      gh project field-delete, gh project item-add, gh project item-archive,
      gh project item-create, gh project item-delete, gh project item-edit,
      gh release create, gh release edit, gh release delete, gh release delete-asset,
      gh release upload,
      gh repo create, gh repo edit, gh repo clone, gh repo fork, gh repo rename, gh repo archive,
      gh repo unarchive, gh repo sync, gh repo set-default, gh repo deploy-key add,
      gh repo deploy-key delete, gh repo autolink create, gh repo autolink delete,
      gh run cancel, gh run delete, gh run download, gh run rerun,
      gh secret set, gh secret delete,
      gh ssh-key add, gh ssh-key delete,
      gh variable set, gh variable delete,
      gh workflow run, gh workflow enable, gh workflow disable,
    ]
    allow: [
      gh status, gh version, gh --version, gh search, gh browse,
      gh alias list,
      gh attestation verify,
      gh auth status,
      gh cache list,
      gh codespace list, gh codespace view,
      gh config get, gh config list,
      gh extension list,
      gh gist list, gh gist view,
      gh gpg-key list,
      gh issue list, gh issue view, gh issue status,
      gh label list,
      gh org list,
      gh pr list, gh pr view, gh pr diff, gh pr checks, gh pr status,
      gh project list, gh project view, gh project field-list, gh project item-list,
      gh release list, gh release view, gh release download, gh release verify,
      gh repo list, gh repo view, gh repo deploy-key list,
      gh ruleset list, gh ruleset view,
      gh run list, gh run view, gh run watch,
      gh secret list,
      gh ssh-key list,
      gh variable list, gh variable get,
      gh workflow list, gh workflow view,
    ]
