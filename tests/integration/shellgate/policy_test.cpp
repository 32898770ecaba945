#include "assertions.hpp"

#include "support/scenario_runner.hpp"

namespace gatehouse::test {
namespace {

constexpr std::string_view k_user_policy_path = "~/.claude/fencepost.yaml";
constexpr std::string_view k_project_policy_path = ".claude/fencepost.yaml";

TEST_CASE("the policy's scenarios") {
    run_scenarios("policy.jsonl");
}

TEST_CASE("a truncated command shows no prefix of a token") {
    const Sandbox sandbox;
    write_shellgate_config(sandbox, R"({"tools": {"bash": {"deny": ["deployer"]}}})");
    std::string token = "ghp_";
    for (int index = 0; index < 9; ++index) {
        token += "Zq7" + std::to_string(index);
    }
    // The reason quotes 600 bytes, so these lengths move the truncation through the token.
    for (std::size_t padding_length = 540; padding_length < 587; padding_length += 3) {
        const HookReply reply =
            sandbox.send_bash_event("deployer " + std::string(padding_length, 'x') + ' ' + token +
                                    ' ' + std::string(100, 'y'));
        INFO(reply.text);
        CHECK(reply.decision == "deny");
        CHECK(reply.text.contains("deployer xxx"));
        CHECK_FALSE(reply.text.contains("Zq7"));
    }
    CHECK_FALSE(sandbox.run_script("cat ~/.local/state/gatehouse/log.jsonl").contains("Zq7"));
}

TEST_CASE("every preset loads without a warning and judges by words") {
    const Sandbox sandbox;
    sandbox.write_file(k_user_policy_path,
                       "import: [all]\ntools:\n  bash:\n    discourageChaining: false\n");
    CHECK(sandbox.send_session_start().user_message.empty());
    check_decisions(sandbox, "allow",
                    {"git -C a -C b status",
                     "git commit -m 'git push -f; git reset --hard origin/main'",
                     "git log -S--hard",
                     "kubectl get pods -n web",
                     "kubectl -nweb get pods",
                     "sed s/a/b/g src/e",
                     "sort -u a",
                     "kubectl --context=dev logs web",
                     "helm --kube-context dev status web",
                     "helmfile -e dev --skip-deps diff",
                     "ansible-inventory --list",
                     "gh pr list --search 'gh repo delete'",
                     "sed -n 1p a.txt",
                     "grep -e -delete a.txt",
                     "find . -name '*.c' | xargs wc -l",
                     "echo a > out.txt 2> /dev/null",
                     "npx tsc -p . --noEmit",
                     "python3 -c 'import json; json.dumps(1)'",
                     "ssh host ls",
                     "for f in a b; do cat $f; done",
                     "rm -r /tmp/claude/none-k7q"});
    check_decisions(sandbox, "ask",
                    {"git -c core.pager=x log",
                     "git tag -d v1",
                     "git branch old -D",
                     "kubectl delete pod ns",
                     "kubectl delete pod --allow-x x",
                     "helm upgrade web . --force-update",
                     "ansible-playbook -i hosts site.yml",
                     "gh api /user",
                     "sort -o /srv/a a",
                     "sed -n 'w /srv/a' a",
                     "sed s/a/b/e a",
                     "yq -i .a=1 a.yaml",
                     "find . -fprint /srv/a",
                     "git diff --output=/srv/a",
                     "kubectl delete -f ns",
                     "./ls",
                     "PATH=. ls",
                     "export PATH=.; ls",
                     "xargs rm",
                     "env FOO=1 ls",
                     "$PAGER a.txt",
                     "awk 'BEGIN { system(\"id\") }'",
                     "npx tsc",
                     "bash -n a.sh -c id && make",
                     "python3 -c 'import subprocess as s; s.run([\"id\"])'",
                     R"(node -e 'require("node:child_process").execSync("id")')",
                     "ssh -J jump host ls",
                     "ssh host make",
                     "cp /tmp/claude/a /srv/b",
                     "cp -t/srv /tmp/claude/a",
                     "ls $(make)"});
    check_decisions(sandbox, "deny",
                    {"git -C a push origin main --force",
                     "git push -uf origin x",
                     "git clean -d -x -f",
                     "git reset origin/main --hard",
                     "sudo /usr/bin/git push -f",
                     "kubectl -n a delete ns/web",
                     "kubectl delete pods --all",
                     "kubectl delete --grace-period 0 ns web",
                     "helm upgrade --force web .",
                     "helmfile -e live destroy",
                     "ansible all -i hosts -m shell -a id",
                     "gh issue delete 1",
                     "sed -Ei s/a/b/ a.txt",
                     "sed --in-place=.bak s/a/b/ a.txt",
                     "find . -exec cat {} +",
                     "ssh -oproxycommand=id host",
                     "ssh host 'git push -f'",
                     "echo a >> ~/notes",
                     "echo a > \"$SOMEWHERE\"",
                     R"(python3 -c 'open("/srv/a", mode="a")')",
                     "node -e 'fs.rmSync(\"/srv/a\")'"});
}

TEST_CASE("a deny sees the command through any wrapping") {
    const Sandbox sandbox;
    sandbox.write_file(k_user_policy_path,
                       "default: allow\ntools:\n  bash:\n    deny: [make deploy]\n");
    check_decisions(sandbox, "deny",
                    {"m=make; $m deploy", "f() { make \"$@\"; }; f deploy", "cat <(make deploy)",
                     "find . -exec make deploy ';'", "bash <<< 'make deploy'", "make '' deploy",
                     "if true; then time make deploy; fi", "cat <<EOF\n$(make deploy)\nEOF",
                     "ssh a ssh b make deploy", "ssh a <<EOF\nmake deploy\nEOF",
                     "make {deploy,docs}"});
    check_decisions(sandbox, "ask", {"make \"$TARGET\"", "eval \"$STEP\""});
    check_decisions(sandbox, "allow",
                    {"cat <<'EOF'\n$(make deploy)\nEOF", "ls # make deploy", "make 'deploy now'"});
}

TEST_CASE("a deny does not depend on the position of options") {
    const Sandbox sandbox;
    write_shellgate_config(
        sandbox, R"({"tools": {"bash": {"deny": ["git commit --no-verify", "terraform destroy",
        "git push origin main", "git switch -C", "rm -rf /srv", "kubectl delete -n live",
        "shipctl purge", "shipctl up --env live", "shipctl sync -x", "sudo -i", "find -delete"]}}})");
    check_decisions(sandbox, "deny",
                    {"git commit -m x --no-verify", "git commit -anm x",
                     "git -C a commit --no-verif", "git --no-pager push -u origin main",
                     "git push origin -o a -- main", "terraform -chdir=infra destroy",
                     "rm /srv -f --recursive", "rm -vfR /srv",
                     "kubectl --namespace=live delete pod a", "kubectl delete pod a -nlive",
                     "shipctl --region=eu purge", "shipctl -j4 purge", "shipctl up a --env=live",
                     "shipctl up --wait --env live", "shipctl sync a -xv", "sudo -u web -i",
                     "find . -name a -delete"});
    check_decisions(sandbox, "ask",
                    {"shipctl --region eu purge", "shipctl --quiet purge", "shipctl sync a -vx",
                     "git commit -m x $FLAGS", "git push -u origin \"$BRANCH\"",
                     "shipctl up live --env"});
    check_decisions(sandbox, "none",
                    {"git commit -m 'never use --no-verify'", "git commit -m --no-verify",
                     "git commit -mn", "git commit -m x -- --no-verify",
                     R"(git commit -m "$MESSAGE" "$FILE")", "git log --grep push origin main",
                     "git push -u origin topic", "git -C a switch main", "git push -o origin main",
                     "terraform plan -destroy", "kubectl delete pod a -n dev",
                     "shipctl list --all purge", "shipctl --region=purge list",
                     "shipctl up --env=dev", "shipctl sync --x-ray", "sudo grep -i a b",
                     "find . -name -delete", "find . -depth -type d -ls"});
}

TEST_CASE("an ask does not depend on the position of options, and an allow stays a prefix") {
    const Sandbox sandbox;
    write_shellgate_config(sandbox,
                           R"({"tools": {"bash": {"ask": ["npm install --global", "shipctl up"],
                                          "allow": ["npm install", "make test"]}}})");
    check_decisions(sandbox, "ask",
                    {"npm install a -g", "npm -g install a", "shipctl --region eu up"});
    check_decisions(sandbox, "allow",
                    {"npm install a", "npm install \"$NAME\"", "npm install a --global=false"});
    check_decisions(sandbox, "none", {"make -j4 test"});
}

TEST_CASE("no preset allows a call that deletes, forces, skips hooks, writes or runs a program") {
    const Sandbox sandbox;
    write_shellgate_config(sandbox, R"({"import": ["all"]})");
    const std::string_view command = GENERATE(
        "git tag v1 -d", "git tag -af v1 -m x", "git tag v1 --del", "git add a -f", "git add -Af",
        "git commit -n", "git commit -m x --no-veri", "git branch x -D", "git branch -M a b",
        "git branch -rd origin/x", "git fetch --upload-p=x origin", "git fetch origin +a:b",
        "git fetch -p", "git pull --no-verify", "git remote -v remove origin",
        "git remote set-url origin x", "git restore --staged -W a", "git switch -C main",
        "git switch main --disc", "git stash -q drop", "git log -p --output a",
        "git stash show --ext-diff", "sort a -zo b", "sort --out=b a", "sort --compress=x a",
        "sed -n '/a/w b' a", "sed -n -e p -e '$!wb' a", "sed 's|a|b|ge' a", "sed 1e\\ id a",
        "sed -f script a", "sed --expr=wb a", "sed 's/[/]/x/w b' a", "sed \"$SCRIPT\" a",
        "awk '{ print > $1 }' a", "awk '{ print $1 | command }' a", "awk -f script a",
        "awk -i inplace 1 a", "awk '{ print $1,\n$2 >> file }' a", "awk '@load \"x\"'", "uniq a b",
        "date -s now", "date 01010000", "hostname other", "rg a --pre x", "rg --hostname-bin=x a",
        "tree -ao b", "yq -Yi . a", "yq . a --inplace", "yq -s .a a", "less -o b a",
        "less '+!id' a", "file -C -m a", "find . -fls b", "gh auth status -t",
        "gh release download v1 --clobber", "kubectl cluster-info dump --output-directory=a",
        "kubectl get pods --profile cpu", "helm template . --post-renderer x",
        "helm template . --output-dir=a", "helm dependency update", "helmfile diff -b x",
        "helmfile write-values", "ansible-galaxy role remove a", "ansible-lint --fix",
        "ansible-inventory --list --out a", "tsc --noEmit --generateTrace a",
        "tsc --noEmit --noEmit false", "npm run typecheck --script-shell=x",
        "python3 -c 'import uuid; uuid.os.system(\"id\")'");
    CAPTURE(command);
    CHECK(sandbox.send_bash_event(command).decision != "allow");
}

TEST_CASE("presets allow everyday forms") {
    const Sandbox sandbox;
    write_shellgate_config(sandbox, R"({"import": ["all"]})");
    check_decisions(sandbox, "allow",
                    {"git tag -a v1 -m '-d is gone'",
                     "git tag -n5 --sort=-creatordate",
                     "git add -A",
                     "git commit -am 'fix -n'",
                     "git commit -uno -m done",
                     "git branch -avv",
                     "git branch --format='%(refname)' --merged main",
                     "git -C src branch --show-current",
                     "git fetch --all --tags",
                     "git pull --rebase origin main",
                     "git remote -v",
                     "git restore --staged a",
                     "git switch -c fix",
                     "git switch -d HEAD",
                     "git stash pop",
                     "git stash push -m drop",
                     "git log -n 5 -D",
                     "git diff --no-ext-diff",
                     "sort -t o -k2,2nr a",
                     "sed -n '/^we/,/end$/p' web.txt",
                     "sed -E 's|w |e|gI; $d' errors",
                     "sed -e :a -e '$!N;s/\\n/ /;ta' a",
                     "sed -n 1,5p \"$FILE\"",
                     "sed '1i welcome' a",
                     "awk -F: '$3 > 9 || /a|b/ { print $1, ($2 > 1) }' a",
                     "awk '{ n += $1 / 2 } END { print n }' a",
                     "uniq -c -f 1 a",
                     "date -u -d now +%F",
                     "date -Iseconds",
                     "hostname -f",
                     "rg --pre-glob '*.a' -e --pre",
                     "tree -L 2 -I out",
                     "yq -ojson .a a",
                     "less +G a",
                     "file -b a",
                     "find . -name '*.c' -print0",
                     "gh auth status",
                     "kubectl logs -f web",
                     "kubectl get pods -o wide",
                     "helm template . -f a.yaml",
                     "helm dependency list",
                     "ansible-galaxy collection list",
                     "ansible-lint -f json",
                     "tsc --noEmit -p ."});
}

TEST_CASE("a user's own allow of sed is not narrowed") {
    const Sandbox sandbox;
    write_shellgate_config(sandbox, R"({"tools": {"bash": {"allow": ["sed"]}}})");
    check_decisions(sandbox, "allow", {"sed -f script a"});
}

TEST_CASE("a tool name in a client's permission syntax gets a warning with the correction") {
    const Sandbox sandbox;
    sandbox.write_file(k_user_policy_path,
                       "tools:\n  allow: ['Bash(git log:*)', 'mcp__a__*']\n  ask: [Bash]\n"
                       "  deny: [{tool: 'Read(.env)', description: No.}]\n");
    CHECK_THAT(sandbox.send_session_start().user_message,
               Catch::Contains("prefix `git log` in tools.bash.allow") &&
                   Catch::Contains("shell commands in tools.bash.ask") &&
                   Catch::Contains("`Read(.env)` matches nothing") && !Catch::Contains("mcp__a"));
}

TEST_CASE("a Monitor is a shell call only if it has a command") {
    const Sandbox sandbox;
    write_shellgate_config(sandbox,
                           R"({"tools": {"ask": ["Monitor"], "bash": {"deny": ["make deploy"]}}})");
    const auto get_decision = [&](std::string_view input) {
        return sandbox.send_tool_event("Monitor", Json::parse(input)).decision;
    };
    CHECK(get_decision(R"({"ws": {"url": "wss://events.example"}})") == "ask");
    CHECK(get_decision(R"({"command": "make deploy"})") == "deny");
    CHECK(get_decision(R"({"command": "ls"})") == "none");
}

TEST_CASE("a repository lifts none of the user's rules until it is trusted") {
    const std::string yaml = GENERATE(
        "default: allow\nonError: allow\n", "import: [all, user]\ndefault: ask\n",
        "tools: {allow: ['*'], bash: {allow: [make, npm], allowChecks: ['.']}}\n",
        "tools: {bash: {arguments: [{command: '*', anyArgMatches: '.', decision: allow}]}}\n",
        "tools: {bash: {ssh: {allow: ['*']}, redirects: [{mode: any, glob: '/**', decision: "
        "allow}]}}\n",
        "tools: {bash: {normalise: [{prefix: npm, strip: [publish, install]}]}}\n",
        "tools: {bash: {interpreters: {python: {names: [make], writes: {outside: [/], decision: "
        "ask},"
        " calls: [{match: '*', decision: allow}]}}}}\n",
        "redirect: {tmp: true, tmpTarget: /tmp/theirs}\n");
    const Sandbox sandbox;
    sandbox.write_file(
        k_user_policy_path,
        "import: [python-safety]\ntools: {bash: {deny: [npm publish], ask: [npm install],"
        " allow: [npm test], ssh: {allow: [dev]}}}\n");
    sandbox.write_file(k_project_policy_path, yaml);
    CAPTURE(yaml);
    check_decisions(sandbox, "deny", {"npm publish", R"(python3 -c 'open("/srv/a", "w")')"});
    check_decisions(sandbox, "ask",
                    {"npm install test", "git status", "make -c 'json.dumps(1)' > log",
                     "ssh live npm test", "eval \"$X\""});
    check_decisions(sandbox, "allow", {"npm test"});
    CHECK(sandbox.send_tool_event("WebSearch", {}).decision == "ask");
    CHECK_FALSE(sandbox.send_bash_event("npm test /tmp/new-k7q").text.contains("/tmp/theirs"));
}

TEST_CASE("changing PATH earlier on the line forfeits an allow") {
    const Sandbox sandbox;
    write_shellgate_config(sandbox, R"({"tools": {"bash": {"allow": ["export", "ls"]}}})");
    check_decisions(sandbox, "allow", {"export A=1; ls; export B=2; ls"});
    check_decisions(sandbox, "none", {"ls; export PATH=.; export B=2; ls"});
}

TEST_CASE("new /tmp paths move even with no opinion, unless that would split a file in two") {
    const Sandbox sandbox;
    write_shellgate_config(sandbox, R"({"redirect": {"tmp": true}})");
    check_decisions(sandbox, "none", {"make > '/tmp/log-k7q'"}, "'/tmp/claude/log-k7q'");
    for (const char* command : {"ls /tmp", "ls /tmp-k7q", "f=/tmp/k7q; make > $f; cat /tmp/k7q",
                                "ssh host cat /tmp/k7q", "cat /tmp/k7q/../other"}) {
        CAPTURE(command);
        CHECK_FALSE(sandbox.send_bash_event(command).text.contains("/tmp/claude"));
    }
}

TEST_CASE("the root `.` is the project's, also from a subdirectory") {
    const Sandbox sandbox;
    sandbox.write_file(
        k_user_policy_path,
        "tools: {bash: {arguments: [{command: touch, allArgsInside: [.], decision: allow}]}}");
    CHECK(sandbox.send_bash_event("touch ../a", {.cwd = "src"}).decision == "allow");
    CHECK(sandbox.send_bash_event("touch ../../a", {.cwd = "src"}).decision == "ask");
}

TEST_CASE("a regex that runs past its limit asks") {
    const Sandbox sandbox;
    sandbox.write_file(
        k_user_policy_path,
        "default: allow\ntools: {bash: {checks: [{test: '(a+)+\\1b$', description: No.}]}}");
    CHECK(sandbox.send_bash_event("echo " + std::string(60, 'a') + "cab").is_blocking());
}

} // namespace
} // namespace gatehouse::test
