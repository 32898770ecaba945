# The Serverless Framework, and the other tools that manage an application as AWS stacks.
valueOptions: [--stage|-s, --region|-r, --config|-c, --profile, --aws-profile, --stack-name]
without: [-h]
takesOperands: true
target: aws
rules:
  - name: remove
    program: [serverless, sls, sst, osls]
    subcommand: remove
    irreversible: true
    reason: Deletes the deployed service, with its tables and buckets.
    impact: "delete the stage: {--stage}"
    shouldMatch: [serverless remove --stage live, sls -s live remove, sst remove]
    shouldPass: [serverless deploy, sls info, sst secret list]
  - name: delete-stack
    program: [sam, amplify, ampx, eb, copilot, chalice, zappa]
    subcommand: [delete|terminate|undeploy, env remove, sandbox|app|env|svc|job delete]
    irreversible: true
    reason: Deletes the deployed stack or environment, with its resources.
    shouldMatch: [sam delete --no-prompts, amplify env remove live, eb terminate live]
    shouldPass: [sam build, sam local invoke, eb status]
