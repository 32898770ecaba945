// Tests the host's predictions as a plugin written in C receives them.
#include "fixtures.hpp"

#include <catch2/catch.hpp>

namespace gatehouse::test {
namespace {

class EffectsSandbox : public Sandbox {
public:
    EffectsSandbox() : Sandbox(FixtureKind::clean) {
        write_file(k_user_config,
                   make_plugins_config(
                       R"("chaining": false, "destructive-fs": false, "effects": )" +
                       Json::make_object({{"path", get_fixture_path("effects")}}).format_json()));
        write_file("data/a.txt", "old");
    }

    /// Checks that the plugin's report on `command` contains `expected`.
    void check_report(std::string_view command, std::string_view expected) const {
        INFO(command);
        CHECK_THAT(send_bash_event(command).reason, Catch::Contains(expand_placeholders(expected)));
    }
};

} // namespace

TEST_CASE("A C plugin is triggered by commands with effects, and receives them") {
    const EffectsSandbox sandbox;
    sandbox.check_report("rm -r data", "[0 remove {{repo}}/data recursive]");
    sandbox.check_report("find data -name '*.txt' -delete", "[0 remove {{repo}}/data/a.txt]");
    sandbox.check_report("mv data/a.txt b; rm b", "[1 remove {{repo}}/b was={{repo}}/data/a.txt]");
    sandbox.check_report("rm \"$(mystery)\"", "[1 remove $(mystery)]");
    sandbox.check_report("inspect-text 'truncate -s0 x'", "[0 truncate {{repo}}/x]");
    sandbox.check_report("git -c alias.m=mv m data/a.txt b; inspect b", "[0 replace {{repo}}/b]");
    CHECK(sandbox.send_bash_event("cat data/a.txt").decision == "none");
    CHECK(sandbox.send_bash_event("echo rm -r data").decision == "none");
}

TEST_CASE("A C plugin receives word values and the calls of inline code") {
    const EffectsSandbox sandbox;
    sandbox.check_report("rm $(git -C data ls-files -o)", "value=a.txt");
    const std::string_view command = R"sh(python3 -c 'import os as o; o.remove("da" + "ta/x")')sh";
    sandbox.check_report(command, "[call os.remove data/x] import=os");
    sandbox.check_report(command, "[0 remove {{repo}}/data/x]");
}

TEST_CASE("A C plugin receives the content of a file after earlier commands") {
    const EffectsSandbox sandbox;
    sandbox.check_report("inspect data/a.txt; printf new > data/a.txt", "[known:old]");
    sandbox.check_report("printf new > data/a.txt; inspect data/a.txt", "[known:new]");
    sandbox.check_report("cp data/a.txt b; printf er | tee -a b; inspect b", "[known:older]");
    sandbox.check_report("cp data/a.txt b; printf x > data/a.txt; inspect b", "[known:old]");
    sandbox.check_report("mv data moved; inspect moved/a.txt", "[known:old]");
    sandbox.check_report("cp -n README.md data/a.txt; inspect data/a.txt", "[known:old]");
    sandbox.check_report("sed -i s/o/x/ data/a.txt; inspect data/a.txt", "[unknown:old]");
    sandbox.check_report("printf x > b; curl -o b \"$URL\"; inspect b", "[unknown:");
    sandbox.check_report("rm -r data; inspect data/a.txt", "[missing:]");
    sandbox.check_report("mystery || rm -r data; inspect data/a.txt", "[known:old]");
}

TEST_CASE("A C plugin receives the state of the index and stash, with aliases expanded") {
    const EffectsSandbox sandbox;
    sandbox.run_script("git config alias.keep 'stash -u'; git config alias.cycle cycle");
    sandbox.check_report("git --no-pager -C data keep && inspect data", "[git stash saved=:/]");
    sandbox.check_report("git keep && inspect data", "[state saved]");
    sandbox.check_report("git config alias.a add; git a data; inspect data", "[git staged=data]");
    sandbox.check_report("git add . && git commit -m x && inspect data", "[state saved]");
    for (const char* command :
         {"git stash", "git cycle", "git keep -- src", "git add -u && git commit -m x",
          "git -C src add . && git commit -m x", "git add -A && git reset && git commit -m x",
          "git keep && git stash pop", "git --git-dir=../other/.git keep"}) {
        sandbox.check_report(kit::concat(command, " && inspect data"), "[state]");
    }
}

TEST_CASE("A C plugin learns which earlier commands are certain to have run") {
    const EffectsSandbox sandbox;
    sandbox.check_report("mv data b && inspect data", "[state moved][prior 2]");
    sandbox.check_report("mv data b; inspect data", "[state moved][prior 1]");
    sandbox.check_report("mv data b || exit; inspect data", "[state moved][prior 1]");
    sandbox.check_report("mv data b || inspect data", "[state][prior 0]");
    sandbox.check_report("mv data b & inspect data", "[state][prior 0]");
    sandbox.check_report("cp -r data b && inspect data", "[state copied]");
    sandbox.check_report("cp -r data b && inspect data; rm -r b", "[state]");
}

} // namespace gatehouse::test
