#include "execution.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <set>

namespace gatehouse::test {
namespace {

constexpr std::string_view k_shell_helpers = R"sh(
work() { mkdir -p "$(dirname "$1")"; echo "# WORK-$2" >> "$1"; }
commit() { work "$1" "$2"; git add "$1"; git commit -qm "Add $2" "$1"; }
)sh";

// Markers that are only in a reflog or a dangling object are not listed.
constexpr std::string_view k_list_markers_script = R"sh(
stored() {
    git --git-dir "$1" --work-tree . rev-list --objects --no-object-names --all --indexed-objects \
        $(git --git-dir "$1" --work-tree . rev-list -g --ignore-missing refs/stash --) |
        git --git-dir "$1" --work-tree . cat-file --batch
}
names() { grep -aoE 'WORK-[a-z0-9-]+' | sed "s/WORK-/$1/"; }
cd ~/code
stored remote.git | tee ~/remote | names remote-
{
    cat ~/remote
    grep -rh --exclude-dir=.git --exclude-dir=remote.git WORK- .
    stored project/.git
    stored project/.git/modules/vendor/lib
} | names
)sh";

std::set<std::string> list_remaining_markers(const Sandbox& sandbox) {
    const std::string names = sandbox.run_script(k_list_markers_script);
    const auto lines = kit::split_lines(names);
    return {lines.begin(), lines.end()};
}

} // namespace

std::string LossPrediction::format_impact() const {
    return kit::concat(impact, '\n', kit::join(impact_items, "\n"));
}

LossPrediction predict_loss(const Sandbox& sandbox, const std::string& command,
                            std::string_view plugin) {
    LossPrediction prediction;
    const Json explanation =
        Json::parse(sandbox.run_gatehouse({"explain", "--json", command}).output);
    for (const Json& finding : explanation["findings"].get_items()) {
        if (finding["plugin"].get_text() == plugin) {
            // A hold that passes once its stakes are saved has the verdict none.
            if (finding["verdict"].get_text() != "hold" && finding["stakes"].get_items().empty()) {
                throw std::runtime_error(finding["reason"].get_text());
            }
            prediction.is_held = true;
            prediction.impact += finding["impact"].get_text();
            prediction.impact_items.append_range(finding["impactItems"].get_strings());
            prediction.stakes.append_range(finding["stakes"].get_items());
        }
    }
    return prediction;
}

void run_setup_script(const Sandbox& sandbox, std::string_view script) {
    // The stat data in a copied index is stale until it is refreshed.
    sandbox.run_script(kit::concat(k_shell_helpers, "git update-index -q --refresh\n", script));
}

ExecutionResult execute_command(const Sandbox& sandbox, const std::string& command) {
    const auto initial_markers = list_remaining_markers(sandbox);
    const RunOptions options{.environment = {"GIT_ALLOW_PROTOCOL=file", "GIT_EDITOR=true"}};
    ExecutionResult result{.succeeded =
                               sandbox.run_program({"bash", "-c", command}, options).status == 0};
    std::ranges::set_difference(initial_markers, list_remaining_markers(sandbox),
                                std::back_inserter(result.lost_markers));
    return result;
}

} // namespace gatehouse::test
