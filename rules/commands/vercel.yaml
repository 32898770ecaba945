program: [vercel, vc]
valueOptions: [--token|-t, --scope|-S, --team|-T, --cwd, --local-config|-A, --global-config|-Q]
without: [-h]
safeVerbs: help|deploy|ls|list|inspect|logs|add|pull|set|get|switch|curl|api|promote|rollback|redeploy|buy|link|build|dev
takesOperands: true
rules:
  - name: remove-project
    subcommand: [remove|rm, project|projects remove|rm|delete, blob store remove|rm, blob delete-store|empty-store,
      integration-resource|ir remove|rm, integration resource remove|rm]
    irreversible: true
    reason: Deletes a project, its deployments or a store.
    impact: delete {operands}
    shouldMatch: [vercel rm shop --yes, vercel project rm shop]
    shouldPass: [vercel --prod, vercel ls]
  - name: remove
    subcommand: ["** remove|rm|delete|delete-group", blob del, domains|domain move]
    reason: Removes a setting, domain or file from a live project.
    impact: remove {operands}
    shouldMatch: [vercel env rm KEY production, vercel domains rm a.example]
    shouldPass: [vercel env pull, vercel inspect $URL, vercel env ls $TARGET, vercel logs $DEPLOYMENT]
  - name: api-delete
    subcommand: api
    with: [--method|-X=DELETE]
    reason: Deletes a resource through the API.
    shouldMatch: [vercel api /v9/projects/shop -X DELETE]
    shouldPass: [vercel api /v9/projects]
