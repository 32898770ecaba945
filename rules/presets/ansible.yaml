# Ansible: the tools that only read are allowed, playbooks ask, and ad hoc shell is denied.
tools:
  bash:
    normalise:
      - prefix: ansible
        strip: ['(?:-[ilu]|--inventory|--limit)[ =]\S+']
      - prefix: ansible-playbook
        strip: ['(?:-[ilu]|--inventory|--limit|--user|--private-key|--vault-password-file)[ =]\S+']
    checks:
      - test: '^ansible(?: \S+)* (?:-m ?|--module-name[ =])(?:ansible\.(?:builtin|legacy)\.)?(?:shell|command|raw|script)(?: |$)'
        description: This runs an arbitrary command on every host that matches.
        alternative: Use the module made for the job, or put the task in a playbook.
    ask: [
      ansible-playbook, ansible-pull, ansible-vault,
      ansible-inventory --output, ansible-inventory --vault-password-file,
      ansible-inventory --vault-id,
      ansible-lint --fix, ansible-lint --generate-ignore, ansible-lint --sarif-file,
      ansible-lint --rules-dir,
    ]
    allow: [
      ansible-doc, ansible-config, ansible-inventory, ansible-lint, ansible --version,
      ansible-galaxy list, ansible-galaxy search, ansible-galaxy info, ansible-galaxy --version,
      ansible-galaxy role list, ansible-galaxy role search, ansible-galaxy role info,
      ansible-galaxy collection list, ansible-galaxy collection verify,
    ]
