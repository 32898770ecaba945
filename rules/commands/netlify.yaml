program: [netlify, ntl, netlify-cli]
valueOptions: [--auth, --filter, --site]
without: [-h]
takesOperands: true
rules:
  - name: delete-site
    subcommand: ["sites:delete", api deleteSite]
    irreversible: true
    reason: Deletes a site and its deployments.
    shouldMatch: ["netlify sites:delete 12 --force", netlify api deleteSite]
    shouldPass: [netlify deploy --prod, netlify api listSites]
  - name: replace-variables
    subcommand: "env:import"
    with: [--replace-existing|-r]
    reason: Deletes every variable of a live site that the file lacks.
    shouldMatch: ["netlify env:import .env --replace-existing"]
    shouldPass: ["netlify env:import .env"]
  - name: remove
    subcommand: ["env:unset|env:delete|env:remove|blobs:delete|blob:delete|addons:delete", api delete*]
    reason: Removes a setting or data from a live site.
    shouldMatch: ["netlify env:unset KEY", netlify api deleteDnsZone]
    shouldPass: ["netlify env:list"]
