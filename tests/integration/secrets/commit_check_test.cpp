#include "integration/secrets/credential_project.hpp"

namespace gatehouse::test {
namespace {

constexpr std::string_view k_source_with_key = "import os\nkey = '{{stripe_key}}'\n";

TEST_CASE("A commit of an untracked credential file is refused") {
    const Sandbox sandbox(FixtureKind::clean);
    write_secret_file(sandbox, ".env", k_dotenv_text);
    sandbox.run_script("echo change >> README.md; git config alias.ci commit; "
                       "git config alias.save '!git add -A && git commit'");
    check_command_table(sandbox, "deny", ".env:3: BILLING_API_KEY", R"x(
        git add -A && git commit -m wip
        git add . ; git commit -m wip
        git add .env && git commit --amend --no-edit
        git add '*.env' && git commit -m wip
        git add -A && git ci -m wip
        git save -m wip
        cd src && git add .. && git commit -m wip
        git -C src add -A && git -C src commit -m wip
        git add -A && git commit -m wip -- .env
        git add -A && git reset README.md && git commit -m wip
        echo '*.tmp' >> .gitignore && git add -A && git commit -m wip
    )x");
    check_command_table(sandbox, "none", "", R"x(
        git add README.md && git commit -m docs
        git commit -am docs
        git add -u && git commit -m docs
        git add -A
        git add -A && git commit --dry-run
        git add -A && git commit -m docs README.md
        git add -A -- . ':!.env' && git commit -m docs
        cd src && git add . && git commit -m docs
        git add -A && git reset -q HEAD .env && git commit -m docs
        git add -A && git restore --staged .env && git commit -m docs
        echo .env >> .gitignore && git add -A && git commit -m docs
        printf '\n.env*\n' >> .gitignore; git add .; git commit -m docs
        mv .env ../saved.env && git add -A && git commit -m docs
        git -C ../review commit -am docs
    )x");

    sandbox.run_script("echo .env >> .gitignore");
    check_command_table(sandbox, "none", "", "git add -A && git commit -m docs");
    check_command_table(sandbox, "deny", ".env:3", "git add -f .env && git commit -m wip");
}

TEST_CASE("A commit is checked as it is staged") {
    const Sandbox sandbox(FixtureKind::clean);
    write_secret_file(sandbox, "src/app.py", k_source_with_key);
    check_command_table(sandbox, "none", "", "git commit -m wip\ngit commit -m wip docs");
    check_command_table(sandbox, "deny", "src/app.py:2: stripe", R"x(
        git commit -am wip
        git commit -m wip src
        git commit -a --amend -C HEAD
    )x");

    sandbox.run_script("git add src/app.py; echo 'key = None' > src/app.py");
    check_command_table(sandbox, "deny", "src/app.py:2", R"x(
        git commit -m wip
        git commit --amend --no-edit
        git commit -i README.md -m wip
    )x");
    check_command_table(sandbox, "none", "", R"x(
        git commit -am wip
        git add src && git commit -m wip
        git commit -m wip README.md
        git commit --amend --only -m reworded
    )x");
}

TEST_CASE("A file that the same call writes is checked before its commit") {
    const Sandbox sandbox(FixtureKind::clean);
    write_secret_file(sandbox, "~/key.py", k_source_with_key);
    check_command_table(sandbox, "deny", "would add secrets", R"x(
        echo "key = '{{stripe_key}}'" > new.py && git add new.py && git commit -m wip
        echo "key = '{{stripe_key}}'" >> src/util.py && git commit -am wip
        cp ~/key.py src/ && git add -A && git commit -m wip
        mkdir ../new && cd ../new && git init && cp ~/key.py . && git add . && git commit -m wip
    )x");
    check_command_table(sandbox, "none", "", R"x(
        echo "key = '{{stripe_key}}'" > new.py && git commit -am wip
        echo "key = '{{stripe_key}}'" > out.log && git add -A && git commit -m wip
        git add -A && git commit -m wip && cp ~/key.py src/
        cp ~/key.py ../key.py && git add -A && git commit -m wip
    )x");

    write_secret_file(sandbox, "~/code/fresh/.env", k_dotenv_text);
    const std::string command = "cd ../fresh && git init && git add . && git commit -m start";
    check_command_table(sandbox, "deny", ".env:3", command);
    sandbox.write_file("~/code/fresh/.gitignore", ".env\n");
    check_command_table(sandbox, "none", "", command);
}

TEST_CASE("Only added lines of text count in a commit") {
    const Sandbox sandbox(FixtureKind::clean);
    const std::string command = "git add -A && git commit -m wip";
    write_secret_file(sandbox, "src/app.py", k_source_with_key);
    sandbox.run_script("git commit -qam Add; echo 'limit = 1' >> src/app.py");
    check_command_table(sandbox, "none", "", command);
    sandbox.run_script("git mv src/app.py src/main.py");
    write_secret_file(sandbox, "fixture.py",
                      "key = '{{gitlab_token}}'  # gatehouse:allow-secret\n");
    write_secret_file(sandbox, "image.bin", kit::concat('\0', "\nkey = '{{gitlab_token}}'\n"));
    check_command_table(sandbox, "none", "", command);

    write_secret_file(sandbox, "data.txt",
                      std::string(300'000, '\n') + "key = '{{gitlab_token}}'\n");
    check_command_table(sandbox, "deny", "data.txt:300001", command);
    sandbox.write_file("~/.config/gatehouse/config.json",
                       R"({"plugins": {"secrets": {"allowPaths": ["*.txt"]}}})");
    check_command_table(sandbox, "none", "", command);
}

TEST_CASE("A first commit and a filtered file are checked without running the filter") {
    const Sandbox sandbox;
    write_secret_file(sandbox, ".env", k_dotenv_text);
    sandbox.run_script("git add .env");
    check_command_table(sandbox, "deny", ".env:3", "git commit -m start");
    check_command_table(sandbox, "none", "", "git rm --cached .env && git commit -m start");

    sandbox.run_script("git config filter.encrypt.clean 'touch ~/filter-ran; base64'; "
                       "echo '.env filter=encrypt' > .gitattributes; echo A=1 >> .env");
    check_command_table(sandbox, "none", "", "git add -A && git commit -m start");
    CHECK(!sandbox.has_path("~/filter-ran"));
}

} // namespace
} // namespace gatehouse::test
