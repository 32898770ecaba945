program: railway
valueOptions: [--service|-s, --environment|-e, --project|-p]
without: [-h]
takesOperands: true
rules:
  - name: delete
    subcommand: [delete|rm|remove, project|environment|env|service|volume|volumes delete|rm|remove]
    irreversible: true
    reason: Deletes a project, environment, service or volume, with its data.
    shouldMatch: [railway delete -y, railway volume delete -v data]
    shouldPass: [railway up, railway volume list]
  - name: remove
    subcommand: [down, variable|variables|vars|var delete|rm|remove, volume detach]
    reason: Removes the live deployment, a variable or a mount.
    shouldMatch: [railway down]
    shouldPass: [railway variables]
