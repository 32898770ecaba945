# Hosted services that keep data, models or releases.
without: [-h, --dry-run|--dry]
takesOperands: true
rules:
  - name: http-delete
    program: curl
    with: [--request|-X=DELETE]
    commandLine: ["*x delete *https://*|*xdelete *https://*|*request?delete *https://*|*https://* -*x delete*|*https://* -*xdelete*",
      "*https://* --request?delete*|*x delete *://*:9200*|*xdelete *://*:9200*|*://*:9200* -x delete*|*://*:9200* -xdelete*",
      &local "!*://localhost*|!*://127.*|!*://0.0.0.0*|!*.localhost*|!*.test[:/]*|!*.local[:/]*|!*://httpbin.org*"]
    reason: Deletes a resource through a remote service's API.
    alternative: Show the user the resource, with a GET request.
    shouldMatch: ["curl -X DELETE https://api.example/v1/projects/shop", "curl http://search.example:9200/orders -XDELETE"]
    shouldPass: ["curl -X DELETE https://localhost:8443/items/1", curl -X DELETE "$BASE_URL/items/1", "curl $FLAGS https://api.example/items"]
  - name: httpie-delete
    program: [http, https, xh, xhs]
    valueOptions: [--auth|-a, --auth-type|-A, --session]
    subcommand: DELETE
    commandLine: ["*delete *https://*", *local]
    without: [--offline]
    reason: Deletes a resource through a remote service's API.
    shouldMatch: ["http DELETE https://api.example/v1/projects/shop"]
    shouldPass: ["http DELETE :3000/items/1", "http $METHOD https://api.example/items"]
  - name: stripe-live
    program: stripe
    subcommand: "* cancel|void_invoice|detach"
    with: [--live]
    reason: Cancels a live subscription, payment or invoice.
    shouldMatch: [stripe subscriptions cancel sub_1 --live]
    shouldPass: [stripe subscriptions cancel sub_1]
  - name: hugging-face-delete
    program: [hf, huggingface-cli]
    subcommand: [repo|repos delete|delete-files, repo-files delete, "repo-files * delete", repo|repos branch|tag delete]
    irreversible: true
    reason: Deletes a model or dataset repository, or its files.
    impact: delete {operands}
    shouldMatch: [hf repo delete acme/model]
    shouldPass: [hf cache delete, hf download acme/model]
  - name: dvc-collect-remote
    program: dvc
    subcommand: gc
    with: [--cloud|-c]
    irreversible: true
    reason: Deletes unreferenced data from remote storage.
    shouldMatch: [dvc gc -w --cloud]
    shouldPass: [dvc gc -w --cloud --dry]
  - name: expo-delete
    program: [eas, eas-cli]
    subcommand: "*:delete"
    reason: Deletes an update, branch, channel, build or variable of an Expo project.
    shouldMatch: ["eas branch:delete live"]
    shouldPass: ["eas build:list"]
  - name: delete
    program: [stripe, sentry-cli, auth0, fastly, cloudflared, sf, shopify, sanity, tea, hub]
    valueOptions: [--api-key, --org|-o, --project|-p]
    subcommand: [delete, "*|!help|!alias|!config|!plugins|!logins delete"]
    commandLine: "*delete*"
    reason: Deletes a resource of a hosted service.
    impact: delete {operands}
    shouldMatch: [stripe customers delete cus_1, cloudflared tunnel delete web, sanity dataset delete live]
    shouldPass: [stripe customers list, sentry-cli releases $ACTION]
