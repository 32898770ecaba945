# A secret manager's values have no format, so they cannot be redacted once they are printed.
without: [-h]
takesOperands: true
lesson: Whatever a command prints goes to the model's provider and stays in the transcript.
alternative: Capture the value, as in `TOKEN=$(...)`, or redirect it to a file. To see what exists, list the names.
rules:
  - name: vault
    program: [vault, bao]
    valueOptions: [-address, -namespace, -mount, -format, -field, -version]
    subcommand: [kv get, "read *|!sys/*|!auth/*|!identity/*|!*/config*|!*/roles/*|!*/metadata/*|!*/cert/*", unwrap, print token, token create]
    without: [-output-curl-string, -output-policy]
    withOutput: true
    reason: Prints values from Vault.
    shouldMatch: [vault kv get secret/db, vault kv get -mount=secret -field=password db, vault read database/creds/app,
      "vault kv get -format=json secret/db | jq .data.data", 'echo "$(vault print token)"', "ssh bastion 'vault kv get secret/db | head'"]
    shouldPass: [vault kv list secret, vault kv metadata get secret/db, vault read sys/health, vault $ACTION secret/db --help,
      'PASSWORD=$(vault kv get -field=password secret/db)', vault kv get -field=key secret/tls > /tmp/tls.key,
      "vault kv get -format=json secret/db | jq '.data.data | keys'", "vault kv get -field=token secret/ci | docker login --password-stdin",
      "vault kv get secret/db > /dev/null 2>&1", "vault kv get -field=password secret/db | wc -c"]
  - name: aws
    program: aws
    valueOptions: &aws [--profile, --region, --output, --query, --endpoint-url]
    subcommand: [secretsmanager get-secret-value|batch-get-secret-value, ecr|ecr-public get-login-password|get-authorization-token,
      codeartifact get-authorization-token, configure export-credentials, configure get aws_secret_access_key|aws_session_token]
    without: ["--query=Name|ARN|VersionId|VersionStages|CreatedDate|length(*", --generate-cli-skeleton]
    withOutput: true
    target: aws
    reason: Prints a secret from AWS.
    shouldMatch: [aws secretsmanager get-secret-value --secret-id db, aws --profile live ecr get-login-password,
      "aws secretsmanager get-secret-value --secret-id db --query SecretString --output text | jq -r .password"]
    shouldPass: [aws secretsmanager list-secrets, aws secretsmanager get-secret-value --secret-id db --query ARN, aws configure get region,
      "aws ecr get-login-password | docker login --username AWS --password-stdin registry.example.com",
      'eval "$(aws configure export-credentials --format env)"']
  - name: aws-parameters
    program: aws
    valueOptions: *aws
    subcommand: ssm get-parameter|get-parameters|get-parameters-by-path|get-parameter-history
    with: [--with-decryption]
    without: ["--query=*.Name|*.Version|*.Type"]
    withOutput: true
    target: aws
    reason: Prints decrypted values from the AWS parameter store.
    shouldMatch: [aws ssm get-parameter --name /app/key --with-decryption]
    shouldPass: [aws ssm get-parameter --name /app/region, "aws ssm get-parameters-by-path --path /app --with-decryption --query 'Parameters[].Name'"]
  - name: gcloud
    program: gcloud
    valueOptions: [--project, --account, --configuration, --format, --secret]
    subcommand: ["** secrets versions access", "** print-access-token|print-identity-token"]
    without: [--out-file]
    withOutput: true
    reason: Prints a secret from Google Cloud.
    shouldMatch: [gcloud secrets versions access latest --secret db, gcloud auth application-default print-access-token]
    shouldPass: [gcloud secrets versions list db, gcloud secrets versions access 1 --secret db --out-file /tmp/db,
      'curl -H "Authorization: Bearer $(gcloud auth print-access-token)" https://api.example.com']
  - name: azure
    program: az
    valueOptions: [--subscription, --resource-group|-g, --name|-n, --output|-o, --query, --vault-name]
    subcommand: [keyvault secret show, account get-access-token, storage account keys list, storage account show-connection-string,
      acr credential show, cosmosdb keys list, redis list-keys]
    without: ["--query=id|name|attributes*|tags*|contentType|expires*|tenant|subscription", --output|-o=none]
    withOutput: true
    reason: Prints a secret from Azure.
    shouldMatch: [az keyvault secret show --vault-name live -n db, az account get-access-token --query accessToken -o tsv]
    shouldPass: [az keyvault secret list --vault-name live, az keyvault secret show --vault-name live -n db --query id]
  - name: kubernetes
    program: [kubectl, oc, kubecolor]
    valueOptions: &kubectl [--namespace|-n, --context, --cluster, --kubeconfig, --selector|-l, --field-selector, --output|-o]
    subcommand: "get secret|secrets|secret/*|secrets/*|secret,*|secrets,*|cm,secret*|configmap*,secret*|all,secret*"
    with: ["--output|-o=yaml|json|*.data*|go-template|template|jsonpath={}"]
    withOutput: true
    target: kubernetes
    reason: Prints the values of Kubernetes secrets.
    shouldMatch: [kubectl get secret db -o yaml, kubectl -n shop get secrets -ojson,
      "kubectl get secret db -o jsonpath='{.data.password}' | base64 -d"]
    shouldPass: [kubectl get secrets, kubectl describe secret db, kubectl get secret db -o name, kubectl get $KIND -o yaml,
      "kubectl get secrets -o jsonpath='{.items[*].metadata.name}'", "kubectl get secret db -o json | jq '.data | keys'",
      "kubectl get secret db -o yaml | kubectl apply -n other -f -", kubectl --context kind-dev get secret db -o yaml]
  - name: kubeconfig
    program: [kubectl, oc]
    valueOptions: *kubectl
    subcommand: config view
    with: [--raw|--flatten]
    withOutput: true
    reason: Prints the credentials of a kubeconfig.
    shouldMatch: [kubectl config view --raw]
    shouldPass: [kubectl config view --minify, kubectl config view --flatten > /tmp/merged]
  - name: 1password
    program: op
    valueOptions: [--account, --vault, --format, --out-file|-o]
    subcommand: [read, document get, inject]
    without: [--out-file|-o]
    withOutput: true
    reason: Prints a secret from 1Password.
    shouldMatch: ["op read op://live/db/password"]
    shouldPass: ["op read -o key.pem op://live/tls/key", 'export TOKEN="$(op read op://live/ci/token)"', op item list]
  - name: 1password-item
    program: op
    valueOptions: [--account, --vault, --format, --fields]
    subcommand: item get
    with: [--reveal|--otp|--format]
    withOutput: true
    reason: Prints the concealed fields of a 1Password item.
    shouldMatch: [op item get db --fields password --reveal, op item get db --format json]
    shouldPass: [op item get db]
  - name: password-store
    program: [pass, gopass]
    subcommand: [show *, grep, "*/*"]
    without: [--clip|-c, --qrcode|-q]
    withOutput: true
    reason: Prints a password from the password store.
    shouldMatch: [pass show work/db, pass work/db]
    shouldPass: [pass ls, pass insert work/db, pass show -c work/db, 'PASSWORD=$(pass show work/db | head -1)']
  - name: doppler
    program: [doppler, infisical]
    valueOptions: [--project|-p, --config|-c, --env, --format, --path]
    subcommand: [secrets, export]
    withoutOperands: set|delete|upload|substitute|notes|folders|generate-example-env|download
    without: [--only-names, --copy, --output-file]
    withOutput: true
    reason: Prints the values in a secret manager.
    shouldMatch: [doppler secrets, doppler secrets get API_KEY --plain, infisical export --env live]
    shouldPass: [doppler secrets --only-names, doppler secrets set A=1, doppler run -- npm test, "infisical export | cut -d= -f1"]
  - name: doppler-download
    program: doppler
    valueOptions: [--project|-p, --config|-c, --format]
    subcommand: secrets download
    with: [--no-file]
    withOutput: true
    reason: Prints the values in a secret manager.
    shouldMatch: [doppler secrets download --no-file --format env]
    shouldPass: [doppler secrets download secrets.json, "doppler secrets download --no-file --format env | sed 's/=.*//'"]
  - name: bitwarden
    program: [bw, bws]
    subcommand: [get password|item|notes|totp, list items, secret get|list]
    withOutput: true
    reason: Prints secrets from Bitwarden.
    shouldMatch: [bw get password db, bws secret list]
    shouldPass: [bw status, bw get username db]
  - name: sops
    program: sops
    with: [--decrypt|-d]
    without: [--in-place|-i, --output]
    withOutput: true
    reason: Prints a decrypted file.
    shouldMatch: [sops -d live.enc.yaml]
    shouldPass: [sops -d -i live.enc.yaml, "sops -d live.enc.yaml | kubectl apply -f -"]
  - name: ansible-vault
    program: ansible-vault
    subcommand: view
    withOutput: true
    reason: Prints a decrypted file.
    shouldMatch: [ansible-vault view group_vars/all.yml]
    shouldPass: [ansible-vault encrypt group_vars/all.yml]
  - name: sops-decrypt
    program: sops
    subcommand: decrypt
    without: [--in-place|-i, --output]
    withOutput: true
    reason: Prints a decrypted file.
    shouldMatch: [sops decrypt live.enc.yaml]
    shouldPass: [sops encrypt live.yaml]
  - name: access-token
    program: [gh, fly, flyctl, heroku]
    valueOptions: [--hostname, --user|-u]
    subcommand: [auth token, "auth:token"]
    withOutput: true
    reason: Prints the account's access token.
    shouldMatch: [gh auth token, "heroku auth:token"]
    shouldPass: [gh auth status, 'GH_TOKEN=$(gh auth token) ./release', "gh auth token | docker login ghcr.io --password-stdin -u me"]
  - name: access-token-status
    program: [gh, glab]
    subcommand: auth status
    with: [--show-token|-t]
    withOutput: true
    reason: Prints the account's access token.
    shouldMatch: [gh auth status --show-token]
    shouldPass: [gh auth status]
  - name: keychain
    program: security
    valueOptions: [-a, -s, -l]
    subcommand: find-generic-password|find-internet-password
    with: [-w|-g]
    withOutput: true
    reason: Prints a password from the keychain.
    shouldMatch: [security find-generic-password -s db -w]
    shouldPass: [security find-generic-password -s db]
  - name: keyring
    program: [secret-tool, keyring]
    subcommand: lookup|search|get
    withOutput: true
    reason: Prints a password from the keyring.
    shouldMatch: [secret-tool lookup service db]
    shouldPass: ['PASSWORD=$(secret-tool lookup service db)']
