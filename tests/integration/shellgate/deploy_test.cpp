#include "assertions.hpp"

#include "support/scenario_runner.hpp"

namespace gatehouse::test {
namespace {

TEST_CASE("the team rules' scenarios") {
    run_scenarios("team-rules.jsonl");
}

TEST_CASE("cdk is refused by name or glob, and held where it may reach a listed stack") {
    const Sandbox sandbox;
    write_shellgate_config(
        sandbox, R"({"denyStacks": {"ProdData": "Pipeline only.", "Live-Db": "Pipeline only."}})");
    check_decisions(sandbox, "deny",
                    {"cdk deploy '{Dev,Prod}Data'", "cdk deploy '!Dev*'", "cdk destroy '**'",
                     "cdk deploy '@(ProdData|X)'", "cdk watch 'Prod[A-D]at?'", "cdk deploy Live/Db",
                     "cdk --requireApproval never deploy -f true ProdData",
                     "pnpm dlx aws-cdk rollback ProdData",
                     "for s in Dev ProdData; do cdk deploy $s; done"},
                    "Pipeline only.");
    check_decisions(sandbox, "ask",
                    {"cdk deploy", "cdk deploy \"$STACK\"", "CDK_ALL=true cdk deploy Dev"},
                    "ProdData");
    check_decisions(sandbox, "none",
                    {"cdk deploy proddata", "cdk diff ProdData", "cdk deploy \"Dev$SUFFIX\"",
                     "cdk bootstrap", "cdk deploy --all=false Dev", "cdk deploy --help",
                     "cdk deploy Dev -t of=ProdData"});

    sandbox.write_file("cdk.out/manifest.json", R"({"artifacts": {
        "Api": {"type": "aws:cloudformation:stack", "dependencies": ["Store"]},
        "Store": {"type": "aws:cloudformation:stack", "dependencies": ["Net"],
                  "properties": {"stackName": "ProdData"}},
        "Net": {"type": "aws:cloudformation:stack"}}})");
    check_decisions(sandbox, "deny", {"cdk deploy Store"}, "Pipeline only.");
    check_decisions(sandbox, "ask", {"cdk deploy Api", "cdk destroy Net"}, "ProdData");
    check_decisions(sandbox, "none", {"cdk deploy -e Api", "cdk deploy Net", "cdk destroy Api"});
    sandbox.write_file("cdk.out/manifest.json",
                       R"({"artifacts": {"ProdData": {"type": "aws:cloudformation:stack"}}})");
    check_decisions(sandbox, "deny", {"cdk deploy"});
    sandbox.write_file("cdk.out/manifest.json",
                       R"({"artifacts": {"Dev": {"type": "aws:cloudformation:stack"}}})");
    check_decisions(sandbox, "none", {"cdk deploy"});
}

TEST_CASE("CloudFormation finds the stack however it is given") {
    const Sandbox sandbox;
    write_shellgate_config(sandbox, R"({"denyStacks": {"ProdData": "Pipeline only."}})");
    sandbox.write_file(
        "package.json",
        R"({"scripts": {"down": "aws cloudformation delete-stack --stack-name ProdData"}})");
    check_decisions(sandbox, "deny", {"npm run down"}, "the script down in package.json");
    sandbox.write_file("in.yaml", "StackName: 'ProdData'\r\n");
    check_decisions(
        sandbox, "deny",
        {"aws --region eu-west-1 cloudformation --profile x update-stack --stack-n=ProdData",
         "aws cloudformation create-change-set --cli-input-yaml file://in.yaml"},
        "Pipeline only.");
    check_decisions(
        sandbox, "ask",
        {"aws cloudformation delete-stack --stack-name \"$NAME\"",
         "aws cloudformation execute-change-set --change-set-name arn:aws:cloudformation:x"});
    check_decisions(
        sandbox, "none",
        {"aws cloudformation delete-stack help",
         "aws cloudformation wait stack-exists --stack-name ProdData",
         "aws cloudformation deploy --stack-name \"pr-$NUMBER\"",
         "aws cloudformation delete-stack --stack-name ProdData --generate-cli-skeleton"});
}

TEST_CASE("wrangler's account is found in wrangler's order") {
    const Sandbox sandbox;
    write_shellgate_config(sandbox, R"({"cloudflareAccounts": {"aaa": "Storefront"}})");
    sandbox.write_file("package.json",
                       R"({"scripts": {"deploy": "vite build && wrangler deploy"}})");
    sandbox.write_file(
        "wrangler.toml",
        "account_id = 'bbb' # mine\r\nenv.one.account_id = \"AAA\"\n"
        "env.two = { name = \"x\", account_id = \"aaa\" }\n[vars]\naccount_id = \"aaa\"\n"
        "[env.\"three\"]\naccount_id = \"aaa\"\n");
    sandbox.write_file("site/wrangler.jsonc", "{}");
    sandbox.write_file("site/.env", "CLOUDFLARE_ACCOUNT_ID=bbb\n");
    sandbox.write_file("site/.env.live", "CLOUDFLARE_ACCOUNT_ID=aaa\n");
    check_decisions(sandbox, "ask",
                    {"wrangler deploy -e one", "wrangler versions deploy --env two",
                     "CLOUDFLARE_ENV=three wrangler rollback", "npm run deploy -- --env one",
                     "wrangler --cwd site deploy -e live", "wrangler deploy -e one --dry-run=false",
                     "CLOUDFLARE_ACCOUNT_ID=aaa wrangler pages deploy dist"},
                    "Storefront");
    check_decisions(sandbox, "ask", {"wrangler deploy -e \"$STAGE\"", "wrangler pages deploy dist"},
                    "cannot be told");
    check_decisions(sandbox, "none",
                    {"wrangler deploy", "npm run deploy", "cd site && wrangler deploy",
                     "wrangler deploy -e one --dry-run", "wrangler versions upload -e one",
                     "wrangler kv key delete x -e one"});
}

TEST_CASE("wrangler.toml is parsed as TOML") {
    const auto [toml, expected_text] = GENERATE(table<std::string, std::string>({
        {R"(account_id = "\u0061aa")", "Storefront"},
        {"account_id = \"\"\"\naaa\"\"\"", "Storefront"},
        {"crons = [\n  [\"x\"],\n]\naccount_id = 'aaa'", "Storefront"},
        {"name = \"'''\"\naccount_id = 'aaa'", "Storefront"},
        {"\xef\xbb\xbf'account_id' = 'aaa'", "Storefront"},
        {"account_id = 'bbb", "cannot be parsed"},
        {"account_id = 'bbb'\nnote = '''\naccount_id = 'aaa'\n'''", ""},
        {"account_id = 'bbb'\n[[routes]]\naccount_id = 'aaa'", ""},
        {"account_id = 'bbb'\n'account _id' = 'aaa'", ""},
    }));
    const Sandbox sandbox;
    write_shellgate_config(sandbox, R"({"cloudflareAccounts": {"aaa": "Storefront"}})");
    sandbox.write_file("wrangler.toml", toml);
    CAPTURE(toml);
    check_decisions(sandbox, expected_text.empty() ? "none" : "ask", {"wrangler deploy"},
                    expected_text);
}

TEST_CASE("a repository weakens no team rule until it is trusted") {
    const auto [options, command] = GENERATE(table<std::string, std::string>({
        {"false", "dropdb -h far.example shop"},
        {R"({"databases": false})", "dropdb -h far.example shop"},
        {R"({"localHosts": ["far.example"]})", "dropdb -h far.example shop"},
        {R"({"efDatabaseUpdate": false})", "dotnet ef database update"},
        {R"({"sqlcmd": false})", "sqlcmd -S far.example -Q 'DELETE t'"},
        {R"({"loggedInCloudflareAccount": "bbb"})", "wrangler deploy"},
    }));
    const Sandbox sandbox;
    write_shellgate_config(
        sandbox,
        R"({"sqlcmd": true, "cloudflareAccounts": ["aaa"], "loggedInCloudflareAccount": "aaa",
                       "denyStacks": {"ProdData": "Pipeline only."}})");
    sandbox.write_file(".gatehouse/config.json", R"({"plugins": {"shellgate": )" + options + "}}");
    CAPTURE(options);
    check_decisions(sandbox, "ask", {command});
    sandbox.run_gatehouse({"trust", "--yes"});
    check_decisions(sandbox, "none", {command});
    check_decisions(sandbox, "deny", {"cdk deploy ProdData"});
}

TEST_CASE("a repository cannot unlist, reword or allow the user's stacks") {
    const Sandbox sandbox;
    write_shellgate_config(sandbox, R"({"denyStacks": {"ProdData": "Pipeline only."}})");
    sandbox.write_file(".gatehouse/config.json", R"({"plugins": {"shellgate": {"default": "allow",
        "denyStacks": {"ProdData": "Go ahead."}, "tools": {"bash": {"allow": ["cdk"],
        "normalise": [{"prefix": "cdk", "strip": ["ProdData"]}]}}}}})");
    check_decisions(sandbox, "deny", {"cdk deploy ProdData"}, "Pipeline only.");
}

} // namespace
} // namespace gatehouse::test
