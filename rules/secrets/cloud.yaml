# Clouds, hosting, databases and secret managers. See docs/secret-formats.md.
aws-access-key: (AKIA|ASIA|ABIA|ACCA)<upper:16>
# After its key ID, as in the CSV file from the console, a table or an argument list.
aws-secret-key: "(AKIA|ASIA)<upper:16><[ ,:;|\"'`\t\r\n]:1-24><secret><base64:40>"
aws-secret-access-key: {keywords: [aws_secret, secretaccesskey], pattern: "<base64:40>"}
aws-session-token: (IQoJb3JpZ2lu|FwoGZXIvYXdz|FQoGZXIvYXdz)<base64:100+>
amazon-mws: amzn.mws.<uuid>
login-with-amazon: amzn1.oa2-cs.v1.<hex:64>
google-api-key:
  - AIza<base64url:33-39>
  - AQ.Ab8<base64url:40+>
google-oauth-secret: GOCSPX-<base64url:24+>
google-access-token: ya29.<[A-Za-z0-9_.-]:40+>
google-refresh-token: 1//0<base64url:40+>
firebase-messaging: <base64url:11>:APA91b<base64url:100+>
azure-client-secret: <[A-Za-z0-9_.~-]:3>(7Q~|8Q~)<[A-Za-z0-9_.~-]:31-34>
azure-storage: <base64:76>+ASt<base64:6>
azure-cosmos-db: <base64:76>ACDb<base64:6>
azure-batch: <base64:76>+ABa<base64:6>
azure-service-bus: <base64:33>+ASb<base64:6>
azure-event-hubs: <base64:33>+AEh<base64:6>
azure-container-registry: <base64:42>+ACR<base64:6>
azure-functions: <base64url:44>AzFu<base64url:6>
azure-search: <alnum:42>AzSe<alnum:6>
azure-redis: <alnum:33>AzCa<alnum:6>
azure-key: <alnum:52>JQQJ9<alnum:27-31>
alibaba-cloud: LTAI<alnum:12-20>
tencent-cloud: AKID<alnum:32>
yandex-cloud:
  - AQVN<base64url:35-38>
  - y0_<base64url:50-64>
ibm-cloud: {keywords: [ibmcloud, ibm_cloud], pattern: "<base64url:44>"}
digitalocean: (dop|doo|dor)_v1_<base64url:48+>
cloudflare: (cfk|cfut|cfat)_<base64url:40+>
cloudflare-origin-ca: v1.0-<hex:24>-<hex:140-150>
cloudflare-legacy: {keywords: [cloudflare, cf_api], pattern: ["<hex:37>", "<base64url:40>"]}
heroku: HRKU-<base64url:29+>
heroku-legacy: {keywords: heroku, pattern: "<uuid>"}
fly-io:
  - fo1_<base64url:35+>
  - (fm1a|fm1r|fm2)_<base64:100+>
vercel: (vcp|vci|vca|vcr|vck)_<alnum:20+>
vercel-blob: vercel_blob_rw_<alnum:16>_<alnum:24-32>
netlify: (nfp|nfc|nfo|nfu|nfb)_<alnum:24+>
render: rnd_<alnum:20+>
deno-deploy: (ddp|ddo)_<alnum:24+>
linode: {keywords: linode, pattern: "<hex:64>"}
vultr: {keywords: vultr, pattern: "<upper:36>"}
hetzner: {keywords: [hetzner, hcloud], pattern: "<alnum:64>"}
scaleway: {keywords: [scaleway, scw_secret], pattern: "<uuid>"}
fastly: {keywords: fastly, pattern: "<base64url:32>"}
akamai: akab-<lower:16>-<lower:16>
backblaze: {keywords: [backblaze, b2_app], pattern: "K00<base64:28>"}
tailscale: tskey-(auth|api|client|scim|webhook)-<alnum:8-20>-<alnum:20-64>
ngrok: {keywords: ngrok, pattern: "<alnum:24-28>_<alnum:20-22>"}
defined-networking: dnkey-<upper:26>-<upper:52>
openshift: sha256~<base64url:43>
rancher: (kubeconfig-u-|kubeconfig-user-|token-)<lower:5-20>:<lower:54>
vault: (hvs|hvb|hvr).<base64url:24+>
terraform-cloud: <alnum:14>.atlasv1.<base64url:60-90>
pulumi: pul-<alnum:28+>
doppler:
  - dp.(pt|ct|st|sa|scim|audit).<alnum:40-44>
  - dp.st.<[a-z0-9_-]:2-35>.<alnum:40-44>
onepassword: ops_eyJ<base64:100+>
onepassword-secret-key: A3-<upper:6>-<upper:6>-<upper:5>-<upper:5>-<upper:5>-<upper:5>
age: AGE-SECRET-KEY-1<upper:58>
databricks: (dapi|dose)<hex:32>
supabase:
  - sbp_(|oauth_|v0_)<hex:40>
  - sb_secret_<base64url:23+>
planetscale: pscale_(tkn|pw|oauth)_<base64url:26+>
neon:
  - napi_<base64url:44+>
  - npg_<alnum:12>
aiven: AVNS_<base64url:16-24>
mongodb-atlas: mdb_sa_sk_<base64url:29+>
cockroachdb: CCDB1_<alnum:22>_<alnum:40>
astra-db: AstraCS:<letter:24>:<hex:64>
xata: xau_<alnum:20+>
fauna: fnA<base64url:37>
elastic-cloud: essu_<base64:60+>
confluent: cflt<base64:60>
cloudinary: {keywords: cloudinary, pattern: "<base64url:27>"}
algolia: {keywords: algolia, pattern: "<hex:32>"}
azure-devops: <alnum:52-76>AZDO<alnum:4>
azure-iot: <base64:33>AIoT<base64:6>
azure-relay: <base64:33>+ARm<base64:6>
azure-functions-code: .azurewebsites.net/<[A-Za-z0-9/_-]:1-200>?code=<secret><[A-Za-z0-9/_%-]:40+>
aws-appsync: da2-<lower:26>
digitalocean-spaces: DO00<upper:16>
vault-legacy: {keywords: vault, pattern: "s.<alnum:24>"}
bitwarden-machine: {keywords: [bws_, bitwarden], pattern: "0.<uuid>.<alnum:30>:<base64:22>"}
infisical: {keywords: infisical, pattern: "st.<[A-Za-z0-9.-]:60+>"}
k3s: K10<hex:64>::(server|node):<[A-Za-z0-9.]:16+>
kubeadm: {keywords: kubeadm, pattern: "<lower:6>.<lower:16>"}
portainer: ptr_<base64:43>=
nats-seed: (SUA|SAA|SOA)<base32:55>
clickhouse-cloud: 4b1d<alnum:38>
prisma-accelerate: prisma-data.net/?api_key=<secret><[A-Za-z0-9_.-]:40+>
convex: {keywords: convex, pattern: "(prod|dev|preview):<[a-z0-9:-]:3-80>|<[A-Za-z0-9=]:40+>"}
zuplo: zpka_<hex:32>_<hex:8>
