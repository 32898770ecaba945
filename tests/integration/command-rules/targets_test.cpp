#include "support/sandbox.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;

TEST_CASE("A Kubernetes hold names its context, and a local cluster passes") {
    Sandbox sandbox;
    sandbox.write_file("~/.kube/config", R"(current-context: kind-dev
contexts:
- {name: live, context: {cluster: eu, namespace: shop}}
clusters:
- {name: eu, cluster: {server: 'https://127.0.0.1:6443'}}
)");
    sandbox.write_file("live.yaml", "current-context: live\n");
    CHECK(sandbox.send_bash_event("kubectl delete ns a").decision == "none");
    for (const char* command : {"kubectl --context live delete ns a",
                                "KUBECONFIG=live.yaml:$HOME/.kube/config kubectl delete ns a",
                                "kubectl config use-context live && kubectl delete ns a",
                                "HELM_KUBECONTEXT=live helm uninstall a"}) {
        CAPTURE(command);
        CHECK_THAT(sandbox.send_bash_event(command).text, Contains("context live") &&
                                                              Contains("namespace shop") &&
                                                              Contains("127.0.0.1:6443"));
    }
    for (const char* command :
         {"kubectl --context kind-$X delete ns a", "kubectl -s https://k8s.example delete ns a",
          "kubectl --cluster eu delete ns a", "kubectl --kubeconfig absent delete ns a"}) {
        CAPTURE(command);
        CHECK(sandbox.send_bash_event(command).decision == "deny");
    }
}

TEST_CASE("The kinds in a manifest decide the verdict") {
    const Sandbox sandbox;
    sandbox.write_file("all.yaml", "kind: Service\n---\nkind: \"PersistentVolumeClaim\"\n");
    sandbox.write_file("job.yaml", "kind: Job\n");
    CHECK(sandbox.send_bash_event("kubectl delete -f all.yaml").decision == "deny");
    CHECK(sandbox.send_bash_event("kubectl delete -f job.yaml").decision == "none");
    CHECK(sandbox.send_bash_event("kubectl delete -f job.yaml -f absent.yaml").decision == "ask");
}

TEST_CASE("A Terraform hold names the workspace and its resources") {
    const Sandbox sandbox;
    sandbox.write_file("infra/.terraform/environment", "live");
    sandbox.write_file(
        "infra/terraform.tfstate.d/live/terraform.tfstate",
        R"({"resources": [{"mode": "managed", "type": "aws_db_instance", "name": "main"},
                                    {"mode": "data", "type": "aws_ami", "name": "base"}]})");
    CHECK_THAT(sandbox.send_bash_event("terraform -chdir=infra destroy").text,
               Contains("workspace live") && Contains("aws_db_instance.main") &&
                   !Contains("aws_ami"));
}

TEST_CASE("A cloud hold names the account") {
    const Sandbox sandbox;
    sandbox.write_file("~/.aws/config", "[profile live]\nregion = eu-north-1\n"
                                        "[profile test]\nendpoint_url = http://localhost:4566\n");
    sandbox.write_file("~/.config/gcloud/configurations/config_default",
                       "[core]\nproject = heron\n");
    sandbox.write_file(
        "~/.azure/azureProfile.json",
        "\xEF\xBB\xBF"
        R"({"subscriptions": [{"name": "A"}, {"name": "Egret", "isDefault": true}]})");
    CHECK_THAT(sandbox.send_bash_event("AWS_PROFILE=live aws s3 rb s3://a").text,
               Contains("eu-north-1"));
    CHECK(sandbox.send_bash_event("aws --profile test s3 rb s3://a").decision == "none");
    CHECK(sandbox.send_bash_event("aws --endpoint-url http://localhost.example s3 rb s3://a")
              .decision == "deny");
    CHECK_THAT(sandbox.send_bash_event("gcloud sql instances delete a").text,
               Contains("project heron"));
    CHECK_THAT(sandbox.send_bash_event("az group delete -n a").text,
               Contains("subscription Egret"));
}

TEST_CASE("A Compose hold names the volumes that it deletes") {
    const Sandbox sandbox;
    sandbox.write_file("compose.yaml",
                       "name: shop\nvolumes:\n  pgdata:\n  shared: {external: true}\n");
    CHECK_THAT(sandbox.send_bash_event("docker compose down -v").text,
               Contains("project shop") && Contains("volume pgdata") && !Contains("volume shared"));
}

TEST_CASE("A hold names the package or repository") {
    const Sandbox sandbox(FixtureKind::clean);
    sandbox.write_file("package.json", R"({"name": "@acme/shop", "version": "1.2.3"})");
    sandbox.write_file("Cargo.toml",
                       "[package]\nname = \"heron\" # The crate\nversion = \"0.4.0\"\n");
    CHECK_THAT(sandbox.send_bash_event("npm publish").text,
               Contains("@acme/shop") && Contains("1.2.3"));
    CHECK_THAT(sandbox.send_bash_event("cargo publish").text,
               Contains("package heron (") && Contains("0.4.0"));
    sandbox.write_file(".npmrc", "registry=http://localhost:4873\n");
    CHECK(sandbox.send_bash_event("npm publish").decision == "none");
    sandbox.write_file("~/.npmrc", "@acme:registry=https://npm.example\n");
    CHECK_THAT(sandbox.send_bash_event("npm publish").text, Contains("npm.example"));
    sandbox.run_script("git config remote.origin.url git@git.example:acme/site.git");
    CHECK_THAT(sandbox.send_bash_event("gh repo delete --yes").text, Contains("acme/site"));
}

TEST_CASE("A command that a team rule holds is not held again") {
    const Sandbox sandbox;
    sandbox.write_file("~/.config/gatehouse/config.json",
                       R"({"plugins": {"shellgate": {"denyStacks": {"Data": "Live."}}}})");
    CHECK_THAT(sandbox.run_gatehouse({"explain", "cdk destroy --all"}).output,
               Contains("from shellgate") && !Contains("from command-rules"));
    CHECK_THAT(sandbox.run_gatehouse({"explain", "cdk destroy Web"}).output,
               Contains("from command-rules"));
}

} // namespace
} // namespace gatehouse::test
