#include "support/sandbox.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

using Catch::Contains;

TEST_CASE("A remote command's target comes from no local file or variable") {
    Sandbox sandbox;
    sandbox.write_file("~/.kube/config", "current-context: kind-dev\n");
    sandbox.set_environment("AWS_PROFILE=heron");
    CHECK_THAT(sandbox.send_bash_event("ssh web kubectl delete ns a").text,
               Contains("host web") && !Contains("kind-dev"));
    CHECK_THAT(sandbox.send_bash_event("ssh web aws s3 rb s3://a").text,
               Contains("host web") && !Contains("heron"));
    CHECK(sandbox.send_bash_event("kubectl exec db -- rm -r /data").decision == "none");
    CHECK_THAT(sandbox.send_bash_event("kubectl --context live exec db -- rm -r /data").text,
               Contains("context live"));
    CHECK(sandbox.send_bash_event("docker exec web pkill node").decision == "none");
    CHECK(sandbox.send_bash_event("ssh web pkill node").decision == "ask");
}

} // namespace
} // namespace gatehouse::test
