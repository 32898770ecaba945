# DigitalOcean, and the other providers whose tools read `TOOL GROUP... VERB`.
program: [doctl, hcloud, linode-cli, vultr-cli, scw, civo, oci, openstack, ibmcloud, exo, upctl, yc, render, koyeb,
  databricks, confluent, atlas, linode, aliyun, ovhcloud, stackit, clever, scalingo, upsun, modal, snow, influx, temporal]
valueOptions: [--context, --access-token|-t, --config|-c, --output|-o, --api-url|-u, --profile, --region, --os-cloud,
  --http-retry-max, --http-retry-wait-max, --http-retry-wait-min]
without: [-h, --dry-run]
safeVerbs: help|list*|ls|get*|show|view|describe|create*|update*|set|add*|ssh|save|logs|login|init|use|apikey|plugin|connection|auth|context|config|start|stop|reboot
takesOperands: true
rules:
  - name: delete-data
    subcommand: "** droplet|server|instance|instances|linodes|volume|volumes|database|databases|db|cluster|clusters|kubernetes|snapshot|snapshots|backup|bucket|project|projects|registry|registries|catalogs|schemas|tables delete|d|del|rm|remove|terminate|destroy|drop"
    irreversible: true
    reason: Deletes a project, database, machine, volume, bucket or backup.
    impact: delete {operands}
    shouldMatch: [doctl compute droplet delete web -f, doctl databases rm 12, doctl compute droplet d web, hcloud server delete web, oci compute instance terminate]
    shouldPass: [doctl compute droplet list, hcloud server describe $NAME]
  - name: delete
    subcommand: ["** delete|delete-*|*-delete|del|rm|remove|destroy|terminate|rebuild|purge|drop", "** droplet-action restore", "** garbage-collection|gc start"]
    reason: Deletes a cloud resource.
    impact: delete {operands}
    shouldMatch: [doctl compute domain delete a.example, hcloud firewall delete web]
    shouldPass: [hcloud context delete old, doctl apps logs $APP]
