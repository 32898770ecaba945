program: heroku
valueOptions: [--app|-a, --remote|-r, --confirm|-c]
without: [-h]
takesOperands: true
rules:
  - name: destroy
    subcommand: ["destroy|apps:destroy|apps:delete|addons:destroy|addons:remove|spaces:destroy|pg:reset|pg:backups:delete|pg:backups:restore|pg:copy",
      "pg:push|data:pg:destroy|teams:destroy|kafka:topics:destroy",
      apps|addons destroy|delete, pg reset, pg backups delete|restore, "pg:backups delete|restore"]
    irreversible: true
    reason: Deletes an app, add-on or backup, or overwrites a database.
    impact: "affect the app: {--app}"
    shouldMatch: ["heroku apps:destroy -a shop --confirm shop", "heroku pg:reset DATABASE_URL"]
    shouldPass: ["heroku apps:info", "heroku pg:backups:capture", "heroku help apps:destroy"]
  - name: remove
    subcommand: ["config:unset|config:remove|domains:remove|domains:clear|certs:remove|access:remove|drains:remove|keys:clear",
      "addons:detach|container:rm|apps:transfer|pipelines:transfer|spaces:transfer|pg:killall|pg:backups:unschedule|ci:config:unset",
      "*:destroy|*:rotate|*:remove|*:revoke|!plugins:*|!buildpacks:*|!accounts:*|!*:favorites:*", config unset|remove, domains remove|clear]
    reason: Removes a setting, domain or credential from a live app.
    impact: remove {operands}
    shouldMatch: ["heroku config:unset KEY", "heroku domains:clear"]
    shouldPass: ["heroku config:set A=1", heroku logs --tail]
  - name: scale-to-zero
    subcommand: "ps:scale|dyno:scale|scale"
    commandLine: "*=0|*=0 *|*=0:*"
    reason: Stops every dyno of a process type.
    shouldMatch: ["heroku ps:scale web=0 -a shop"]
    shouldPass: ["heroku ps:scale web=10 -a shop"]
  - name: cloud-foundry-delete
    program: cf
    subcommand: delete|d|ds|delete-*|purge-*
    irreversible: true
    reason: Deletes a Cloud Foundry app, service, space or organization.
    impact: delete {operands}
    shouldMatch: [cf delete-service db -f]
    shouldPass: [cf apps]
  - name: dokku-destroy
    program: dokku
    subcommand: "*:destroy"
    irreversible: true
    reason: Deletes a Dokku app or service, with its data.
    impact: delete {operands}
    shouldMatch: ["dokku postgres:destroy shop"]
    shouldPass: ["dokku apps:list"]
  - name: kamal-remove
    program: kamal
    valueOptions: [--destination|-d, --hosts]
    subcommand: [remove, app|accessory|proxy remove]
    irreversible: true
    reason: Removes an app or an accessory from its servers, with its data.
    shouldMatch: [kamal accessory remove db -d live]
    shouldPass: [kamal app logs]
